/* Hillis-Steele, fixed with a second barrier.
 *
 * Every item adds the one d places to its left, for d = 1, 2, 4, ...: a[i] += a[i - d], in place in
 * global memory. After the step with distance d, a[i] is the sum of the 2d items that end at i.
 * This is hillis-steele-naive.cu with one more line, which makes all threads load before any
 * stores. A barrier holds one block, so a block takes one tile and later launches join them. */
#include "teaching.cuh"

template <typename T>
static __global__ void scan_tiles(const T *in, T *a, uint64_t count, bool exclusive, T *totals) {
    const uint64_t i = item_index();
    if (i < count) a[i] = shifted_item(in, i, exclusive);

    for (unsigned d = 1; d < TILE; d *= 2) {
        __syncthreads(); /* the last step's stores come before this step's loads */
        const bool adds = i < count && threadIdx.x >= d;
        const T earlier = adds ? a[i - d] : 0;
        __syncthreads(); /* this step's loads come before its stores */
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
    static const sb_variant variant = sum_variant(
        "hillis-steele-barrier", "Hillis-Steele in place in global memory, two barriers a step",
        tile_totals_bytes);
    return index == 0 ? &variant : nullptr;
}
