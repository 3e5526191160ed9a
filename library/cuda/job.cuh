/* From a call to a kernel launch. */
#pragma once

#include "chain.cuh"

/* What every kernel is told. */
template <typename Op>
struct Job {
    using T = typename Op::Item;

    const T *in; /* may be `out`, so neither is __restrict__ */
    T *out, *total;
    uint64_t count;
    T init;
    Chain chain;
    unsigned vectors; /* for each thread */
    bool exclusive;
    Op op;

    Job(const sb_call *call, sb_cuda_plan plan, const layout *tiling, Op chosen)
        : in(static_cast<const T *>(call->in)), out(static_cast<T *>(call->out)),
          total(static_cast<T *>(call->total)), count(call->count),
          init(chosen.identity()), chain{static_cast<workspace_header *>(call->workspace),
                                         tiling->status_words, plan.windows, plan.sleep_ns,
                                         plan.method == SB_CUDA_REPRODUCIBLE},
          vectors(tiling->vectors), exclusive(call->mode == SB_EXCLUSIVE), op(chosen) {
        if (call->init) memcpy(&init, call->init, sizeof init);
        /* Sleeping spares the L2 cache, which so few tiles cannot crowd. */
        if (tiling->tiles <= SPREAD) chain.sleep_ns = 0;
    }

    /* Takes `item` into `running`, and returns the output for it. */
    __device__ T advance(T &running, T item) const {
        const T before = running;
        running = op(running, item);
        return exclusive ? before : running;
    }
};

/* The minimum after flipping some bits. That turns signed order into unsigned, and the minimum
 * into the maximum, so the twelve such scans compile to four kernels. */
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

/* Returns body(job), with the Job for the call's type and operator. */
template <typename Body>
int with_job(const sb_call *call, sb_cuda_plan plan, const layout *tiling, Body body) {
    if (call->op & (SB_SUM | SB_AFFINE))
        return sb::dispatch<SB_SUM | SB_AFFINE>(
            call, [&](auto op) { return body(Job(call, plan, tiling, op)); });
    return sb::dispatch<SB_MIN | SB_MAX>(call, [&](auto op) {
        using T = typename decltype(op)::Item;
        return body(Job(call, plan, tiling, flipped_min<T>(call->op == SB_MAX)));
    });
}

/* Unlike <<<>>> and cudaGetLastError, this neither reports nor clears an error of the caller's. */
template <typename... Arguments>
int launch(void (*kernel)(Arguments...), const sb_call *call, unsigned blocks, unsigned threads,
           size_t shared_bytes, Arguments... arguments) {
    constexpr size_t GRANTED_UNASKED = 48 << 10;
    if (shared_bytes + STATIC_SHARED_BYTES > GRANTED_UNASKED) {
        /* The limit is the kernel's, not the launch's. Were it set to just what is needed, host
         * threads with different needs would undo each other's setting. */
        int most;
        cudaError_t error = device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, &most);
        if (!error)
            error = cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                         most - STATIC_SHARED_BYTES);
        if (error) return error;
    }
    void *pointers[] = {&arguments...};
    return cudaLaunchKernel(kernel, blocks, threads, pointers, shared_bytes,
                            static_cast<cudaStream_t>(call->stream));
}
