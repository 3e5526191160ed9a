/* Warp and block scans for a kernel of your own.
 *
 * T is any trivial type, structs included. `op(earlier, later)` must be associative; it need not
 * commute, needs no identity, and sees only the callers' items and `init`. Items are in the order
 * of the threads' ranks: x varies fastest, then y, then z.
 *
 * An exclusive scan puts `init` to the left of the first item. Where `total` is given, every
 * thread gets the combination of `init`, if any, and all the items.
 */
#ifndef SCANBENCH_BLOCK_SCAN_CUH
#define SCANBENCH_BLOCK_SCAN_CUH

#include <string.h>

namespace sb {

constexpr unsigned WARP = 32, ALL_LANES = 0xffffffffu;

__device__ inline unsigned lane_id() {
    unsigned lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    return lane;
}

namespace detail {

/* Keeps an argument out of type deduction, so that a plain 0 serves as `init`. */
template <typename T>
struct Given {
    using Type = T;
};

template <typename T, typename Move>
__device__ T move_words(T item, Move move) {
    constexpr unsigned WORDS = (sizeof(T) + 3) / 4;
    unsigned words[WORDS] = {};
    memcpy(words, &item, sizeof item);
#pragma unroll
    for (unsigned i = 0; i < WORDS; i++) words[i] = move(words[i]);
    memcpy(&item, words, sizeof item);
    return item;
}

} // namespace detail

/* __shfl_sync for any type. */
template <typename T>
__device__ T shuffle(T item, unsigned lane, unsigned mask = ALL_LANES) {
    return detail::move_words(item, [=](unsigned word) { return __shfl_sync(mask, word, lane); });
}

/* __shfl_up_sync for any type. */
template <typename T>
__device__ T shuffle_up(T item, unsigned distance, unsigned mask = ALL_LANES) {
    return detail::move_words(item,
                              [=](unsigned word) { return __shfl_up_sync(mask, word, distance); });
}

namespace detail {

/* The inclusive scan over `mask`, which holds lanes 0 to some last one. */
template <typename T, typename Op>
__device__ T scan_lanes(T item, Op op, unsigned mask) {
    const unsigned lane = lane_id();
#pragma unroll
    for (unsigned distance = 1; distance < WARP; distance *= 2) {
        const T earlier = shuffle_up(item, distance, mask);
        if (lane >= distance) item = op(earlier, item);
    }
    return item;
}

template <typename T>
__device__ T *warp_totals() {
    __shared__ T totals[WARP];
    return totals;
}

template <bool EXCLUSIVE, typename T, typename Op>
__device__ T scan_block(T item, T init, Op op, T *total) {
    const unsigned threads = blockDim.x * blockDim.y * blockDim.z;
    const unsigned rank = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    const unsigned warp = rank / WARP, lane = rank % WARP;
    const unsigned lanes = min(WARP, threads - warp * WARP), mask = ALL_LANES >> (WARP - lanes);
    T *const totals = warp_totals<T>();

    if (EXCLUSIVE && rank == 0) item = op(init, item);
    T result = scan_lanes(item, op, mask);
    if (lane == lanes - 1) totals[warp] = result;
    __syncthreads();

    T before = totals[0]; /* all earlier warps, unless this is the first */
    unsigned next = 1;
    for (; next < warp; next++) before = op(before, totals[next]);
    if (total) {
        T all = before;
        for (; next * WARP < threads; next++) all = op(all, totals[next]);
        *total = all;
    }
    __syncthreads(); /* the next call overwrites the totals */

    if (warp > 0) result = op(before, result);
    if (!EXCLUSIVE) return result;
    result = shuffle_up(result, 1, mask);
    return lane > 0 ? result : warp > 0 ? before : init;
}

} // namespace detail

/* All 32 lanes of the warp must call these together. They touch no memory, and order none. */

template <typename T, typename Op>
__device__ T warp_inclusive_scan(T item, Op op, T *total = nullptr) {
    item = detail::scan_lanes(item, op, ALL_LANES);
    if (total) *total = shuffle(item, WARP - 1);
    return item;
}

template <typename T, typename Op>
__device__ T warp_exclusive_scan(T item, typename detail::Given<T>::Type init, Op op,
                                 T *total = nullptr) {
    const bool first = lane_id() == 0;
    const T before = shuffle_up(warp_inclusive_scan(first ? op(init, item) : item, op, total), 1);
    return first ? init : before;
}

/* All threads of the block, which may have any size and shape, must call these together. Each acts
 * as a __syncthreads(), and may be called again at once. They keep 32 items in shared memory. */

template <typename T, typename Op>
__device__ T block_inclusive_scan(T item, Op op, T *total = nullptr) {
    return detail::scan_block<false>(item, item, op, total);
}

template <typename T, typename Op>
__device__ T block_exclusive_scan(T item, typename detail::Given<T>::Type init, Op op,
                                  T *total = nullptr) {
    return detail::scan_block<true>(item, init, op, total);
}

} // namespace sb

#endif
