/* The operators as the kernels have them. Kernels are compiled for an operator and an accumulator,
 * and convert the items of other types as they go. */
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <scanbench/detail/tile_scan.cuh>
#include <scanbench/operators.cuh>

using namespace sb::detail;
using sb::ALL_LANES;
using sb::lane_id;
using sb::WARP;

/* The identities are -0 because adding +0 would turn a leading -0 into +0. */
template <typename T>
struct Add : sb::Sum<T> {
    __host__ __device__ static T identity() { return -T(0); }
};

template <typename T>
struct Compose : sb::Affine<T> {
    __host__ __device__ static sb::AffineMap<T> identity() { return {1, -T(0)}; }
};

/* A negative factor would turn the identity's -0 into +0, and with it a leading -0. */
template <typename T>
__device__ sb::AffineMap<T> next_output(Compose<T> op, sb::AffineMap<T> sum,
                                        sb::AffineMap<T> item) {
    if constexpr (std::is_floating_point_v<T>) {
        using Bits = std::conditional_t<sizeof(T) == 4, int32_t, int64_t>;
        Bits zero;
        memcpy(&zero, &sum.b, sizeof zero);
        const T factor = sum.a == 1 && zero == lowest<Bits> ? fabs(item.a) : item.a;
        return {sum.a * item.a, fma(factor, sum.b, item.b)};
    } else {
        return op(sum, item);
    }
}

/* A float sum that is reproducible and never steps down. */
template <typename T>
struct OrderedAdd : Add<T> {};

/* In f64 it is long, and a kernel combines items in dozens of places. */
__device__ __attribute__((noinline)) inline double log_add(double a, double b) {
    return sb::LogSumExp<double>{}(a, b);
}

__device__ inline float log_add(float a, float b) {
    return sb::LogSumExp<float>{}(a, b);
}

template <typename T>
struct LogAdd : sb::LogSumExp<T> {
    __device__ T operator()(T a, T b) const { return log_add(a, b); }
};

/* The minimum after flipping some bits. That turns signed order into unsigned, and the minimum
 * into the maximum, so the twelve such operators compile to four. */
template <typename T>
struct FlippedMin {
    using Item = T;
    using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
    Bits mask;

    __host__ __device__ T flip(T item) const {
        Bits bits;
        memcpy(&bits, &item, sizeof bits);
        bits ^= mask;
        memcpy(&item, &bits, sizeof bits);
        return item;
    }
    __host__ __device__ T identity() const { return flip(sb::Min<T>::identity()); }
    __device__ T operator()(T a, T b) const { return flip(sb::Min<T>{}(flip(a), flip(b))); }
};

template <typename T>
auto flipped_min(bool maximum) {
    using Bits = typename FlippedMin<T>::Bits;
    constexpr Bits SIGN = Bits(1) << (8 * sizeof(T) - 1);
    if constexpr (std::is_floating_point_v<T>)
        return FlippedMin<T>{maximum ? SIGN : 0};
    else
        return FlippedMin<Bits>{(std::is_signed_v<T> ? SIGN : 0) ^ (maximum ? ~Bits(0) : 0)};
}

namespace sb::detail {
template <typename T>
constexpr bool COMMUTES<Add<T>> = true;
/* Of two NaNs the first wins. In any other order, timing would choose the result's bits. */
template <typename T>
constexpr bool COMMUTES<FlippedMin<T>> = std::is_integral_v<T>;
template <typename T>
constexpr bool COMMUTES<LogAdd<T>> = true;

template <typename T>
constexpr bool ROUNDS<Compose<T>> = std::is_floating_point_v<T>;
template <typename T>
constexpr bool ROUNDS<Product<T>> = std::is_floating_point_v<T>;
template <typename T>
constexpr bool ROUNDS<LogAdd<T>> = true;

template <typename T>
constexpr bool MONOTONE<OrderedAdd<T>> = true;
} // namespace sb::detail

/* Whether the operator is one of SB_NARROW_OPS, and whether it also serves SB_RECURRENCE. */
template <typename Op, typename T = typename Op::Item>
constexpr bool CONVERTS = std::is_base_of_v<Add<T>, Op> || std::is_same_v<Op, FlippedMin<T>>;
template <typename Op>
constexpr bool RECURS = false;
template <typename T>
constexpr bool RECURS<Compose<T>> = true;

/* Its kernels would spill if they were held to 64 registers. */
template <typename Op>
constexpr bool
    NEEDS_MANY_REGISTERS = sizeof(typename Op::Item) > 8 || std::is_same_v<Op, LogAdd<double>>;

/* Returns body(op), with the operator for a valid call. */
template <typename Body>
int with_operator(const sb_call *call, bool reproducible, Body body) {
    sb_call wide = *call;
    wide.type = sb_type_of(sb_out_type(call))->accumulator;
    if (call->op == SB_RECURRENCE) wide.op = SB_AFFINE;
    constexpr uint32_t OPS = SB_SUM | SB_MIN | SB_MAX | SB_AFFINE | SB_PRODUCT | SB_LOGSUMEXP;
    return sb::dispatch<OPS>(&wide, [&](auto op) {
        using Op = decltype(op);
        using T = typename Op::Item;
        if constexpr (std::is_class_v<T>) {
            return body(Compose<decltype(T::a)>{});
        } else if constexpr (std::is_same_v<Op, sb::Sum<T>>) {
            if constexpr (std::is_floating_point_v<T>) {
                if (reproducible) return body(OrderedAdd<T>{});
            }
            return body(Add<T>{});
        } else if constexpr (std::is_same_v<Op, sb::Product<T>>) {
            return body(op);
        } else if constexpr (std::is_same_v<Op, sb::LogSumExp<T>>) {
            return body(LogAdd<T>{});
        } else {
            return body(flipped_min<T>(call->op == SB_MAX));
        }
    });
}

/* Calls body(S{}), where S is how items of `type` lie in memory. On the device the choice is the
 * same for every thread, and costs a branch or two. */
#pragma nv_exec_check_disable
template <typename Op, typename Body>
__host__ __device__ void with_stored_type(uint32_t type, Body body) {
    using T = typename Op::Item;
    if constexpr (CONVERTS<Op> && std::is_floating_point_v<T>) {
        if (type & SB_NARROW_TYPES) return type == SB_F16 ? body(__half{}) : body(__nv_bfloat16{});
        if constexpr (sizeof(T) == 8) {
            if (type == SB_F32) return body(float{});
        }
    } else if constexpr (CONVERTS<Op>) {
        if (type & SB_NARROW_TYPES) {
            if (type & (SB_I8 | SB_U8)) return type == SB_I8 ? body(int8_t{}) : body(uint8_t{});
            return type == SB_I16 ? body(int16_t{}) : body(uint16_t{});
        }
        if constexpr (sizeof(T) == 8) {
            if (type & (SB_I32 | SB_U32))
                return type == SB_I32 ? body(int32_t{}) : body(uint32_t{});
        }
    }
    body(T{});
}

/* The same for the output, whose sign does not matter, and which is narrow only beside 4 bytes. */
template <typename Op, typename Body>
__device__ void with_output_type(uint32_t type, Body body) {
    using T = typename Op::Item;
    if constexpr (sizeof(T) == 4 && CONVERTS<Op> && std::is_floating_point_v<T>) {
        if (type & SB_NARROW_TYPES) return type == SB_F16 ? body(__half{}) : body(__nv_bfloat16{});
    } else if constexpr (sizeof(T) == 4 && CONVERTS<Op>) {
        if (type & SB_NARROW_TYPES)
            return type & (SB_I8 | SB_U8) ? body(uint8_t{}) : body(uint16_t{});
    }
    body(T{});
}

/* The 16-bit floats convert only to and from f32, which holds them exactly. */
template <typename To, typename From>
__host__ __device__ To convert(From item) {
    if constexpr (std::is_same_v<To, From>)
        return item;
    else if constexpr (std::is_class_v<To> || std::is_class_v<From>)
        return To(float(item));
    else
        return To(item);
}
