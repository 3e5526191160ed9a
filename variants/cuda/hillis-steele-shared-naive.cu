/* Hillis-Steele with the classic race, in shared memory. KNOWN FAULTY.
 *
 * Moving the tile into shared memory makes hillis-steele-naive.cu faster, and no more right: thread
 * t still loads tile[t - d] while thread t - d stores to it. compute-sanitizer's racecheck watches
 * shared memory only, so this is the one known fault that it must see. */
#include "teaching.cuh"

template <typename T>
static __global__ void scan_tiles(const T *in, T *out, uint64_t count, bool exclusive, T *totals) {
    __shared__ T tile[TILE];
    const uint64_t i = item_index();
    const unsigned t = threadIdx.x;
    tile[t] = i < count ? shifted_item(in, i, exclusive) : 0;

    for (unsigned d = 1; d < TILE; d *= 2) {
        __syncthreads(); /* the last step's stores come before this step's loads */
        const T earlier = t >= d ? tile[t - d] : 0;
        if (t >= d) tile[t] += earlier;
    }

    if (i < count) out[i] = tile[t];
    if (totals && t == TILE - 1) totals[blockIdx.x] = tile[t];
}

template <typename T>
static void scan(const Job<T> &job) {
    scan_then_add(job, TILE, scan_tiles<T>);
}

const sb_variant *scanbench_variant(uint32_t index) {
    static const sb_variant variant = known_faulty(
        "shared-race",
        sum_variant("hillis-steele-shared-naive",
                    "Hillis-Steele in place in shared memory, a barrier short", tile_totals_bytes));
    return index == 0 ? &variant : nullptr;
}
