/* Hillis-Steele with the classic race. KNOWN FAULTY.
 *
 * Every item adds the one d places to its left, for d = 1, 2, 4, ...: a[i] += a[i - d], in place in
 * global memory. One barrier a step is not enough. Within a step, thread i loads a[i - d] while
 * thread i - d stores to it, so it may get either step's value. A single warp tends to load before
 * it stores, which is why small tests pass. hillis-steele-barrier.cu is the fix. */
#include "teaching.cuh"

template <typename T>
static __global__ void scan_tiles(const T *in, T *a, uint64_t count, bool exclusive, T *totals) {
    const uint64_t i = item_index();
    if (i < count) a[i] = shifted_item(in, i, exclusive);

    for (unsigned d = 1; d < TILE; d *= 2) {
        __syncthreads(); /* the last step's stores come before this step's loads */
        const bool adds = i < count && threadIdx.x >= d;
        const T earlier = adds ? a[i - d] : 0;
        if (adds) a[i] += earlier;
    }

    const bool ends_tile = i < count && (threadIdx.x == TILE - 1 || i == count - 1);
    if (totals && ends_tile) totals[blockIdx.x] = a[i];
}

template <typename T>
static void scan(const Job<T> &job) {
    scan_then_add(job, TILE, scan_tiles<T>);
}

const sb_variant *scanbench_variant(uint32_t index) {
    static const sb_variant variant = known_faulty(
        "global-race",
        sum_variant("hillis-steele-naive",
                    "Hillis-Steele in place in global memory, a barrier short", tile_totals_bytes));
    return index == 0 ? &variant : nullptr;
}
