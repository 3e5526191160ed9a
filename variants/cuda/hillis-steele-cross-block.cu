/* Hillis-Steele with both barriers, stretched over the whole array. KNOWN FAULTY.
 *
 * The loop of hillis-steele-barrier.cu, but a[i - d] may now lie in another block's tile. A block
 * barrier does not order blocks: that block may be at any step, or may not have started. Up to one
 * tile the scan is right. hillis-steele-pingpong.cu and hillis-steele-grid-sync.cu are fixes. */
#include "teaching.cuh"

template <typename T>
static __global__ void copy_items(const T *in, T *a, uint64_t count, bool exclusive) {
    const uint64_t i = item_index();
    if (i < count) a[i] = shifted_item(in, i, exclusive);
}

template <typename T>
static __global__ void scan_array(T *a, uint64_t count) {
    const uint64_t i = item_index();
    for (uint64_t d = 1; d < count; d *= 2) {
        const bool adds = i < count && i >= d;
        const T earlier = adds ? a[i - d] : 0;
        __syncthreads(); /* this block's loads come before this block's stores */
        if (adds) a[i] += earlier;
        __syncthreads(); /* and its stores before its next loads */
    }
}

template <typename T>
static void scan(const Job<T> &job) {
    const unsigned tiles = tile_count(job.count);
    copy_items<<<tiles, TILE, 0, job.stream>>>(job.in, job.out, job.count, job.exclusive);
    scan_array<<<tiles, TILE, 0, job.stream>>>(job.out, job.count);
}

const sb_variant *scanbench_variant(uint32_t index) {
    static const sb_variant variant = known_faulty(
        "global-race", sum_variant("hillis-steele-cross-block",
                                   "Hillis-Steele across blocks, with only block barriers", nullptr,
                                   step_boundary));
    return index == 0 ? &variant : nullptr;
}
