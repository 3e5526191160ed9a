/* What the CUB and Thrust peers share. Thrust's scans run CUB's kernels. */
#pragma once

/* Otherwise Thrust compiles every kernel twice. It picks these ones anyway below 2^32 items. */
#define THRUST_FORCE_32_BIT_OFFSET_TYPE

#include <cuda/functional>
#include <cuda/std/functional>
#include <cuda/version>
#include <scanbench/operators.cuh>
#include <string>

/* Whether CUB has its segmented and its deterministic scan. That of CUDA 13.0 has neither. */
#define HAVE_RECENT_CUB (CCCL_VERSION >= 3005000)

/* CUB has tuned kernels for its own operators only, so it gets those wherever they mean the same.
 * Its minimum and maximum do not for floats: they can drop a NaN. */
template <typename Op>
static auto cccl_operator(Op op) {
    using Item = typename Op::Item;
    if constexpr (std::is_same_v<Op, sb::Sum<Item>>)
        return cuda::std::plus<>{};
    else if constexpr (std::is_same_v<Op, sb::Min<Item>> && std::is_integral_v<Item>)
        return cuda::minimum<>{};
    else if constexpr (std::is_same_v<Op, sb::Max<Item>> && std::is_integral_v<Item>)
        return cuda::maximum<>{};
    else
        return op;
}

template <typename Op>
constexpr bool is_sum = std::is_same_v<Op, sb::Sum<typename Op::Item>>;

/* `init` is null in a query for the workspace. */
template <typename Op>
static typename Op::Item first_value(const sb_call *call, Op) {
    return call->init ? *(const typename Op::Item *)call->init : Op::identity();
}

/* CUB's tiles on sm_90, in 3.0 and 3.5. They only steer the sizes that `check` tries. */
static inline uint64_t tile_items(const sb_call *call) {
    const size_t scalar = sb_type_of(sb_type_of(sb_out_type(call))->accumulator)->bytes;
    const size_t bytes = call->op & (SB_AFFINE | SB_RECURRENCE) ? 2 * scalar : scalar;
    const bool floats = call->type & (SB_F32 | SB_F64);
    const bool tuned = call->op == SB_SUM || (call->op != SB_AFFINE && !floats);
    if (tuned) return bytes == 4 ? 128 * 24 : 224 * 12;
    return 128 * (15 * 4 / bytes);
}

/* A second tile, then more earlier tiles than one warp looks back at in a step. */
static inline uint64_t boundary(const sb_call *call, uint32_t index) {
    const uint64_t tiles[] = {1, 33};
    return index < 2 ? tiles[index] * tile_items(call) : 0;
}

/* The results take their `context.cccl` from the end of this text. */
static inline std::string with_version(const char *summary) {
    return std::string(summary) + " (CCCL " + std::to_string(CCCL_MAJOR_VERSION) + "." +
           std::to_string(CCCL_MINOR_VERSION) + "." + std::to_string(CCCL_PATCH_VERSION) + ")";
}
