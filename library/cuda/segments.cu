/* Segments, runs of equal keys, and rows along the last axis: the scan of lookback.cu, starting
 * afresh at each head. Tiles ignore the segments, so the work is even whatever their lengths.
 *
 * Place p lies between items p - 1 and p, and is an edge if a segment starts or ends there. The
 * head is the item after the edge or, in reverse, the one before. Offsets and keys are turned into
 * a bitmap of the tile's edges while its items load.
 */
#include "any_slice.cuh"

/* The edges are at the offsets, or where the keys change, or else every `period` items. */
struct Edges {
    const uint64_t *offsets;
    uint64_t offset_count, period;
    const void *keys;
    unsigned key_bytes;
    unsigned bitmap_offset; /* in shared memory */
};

/* Bit i says whether place first + i is an edge, for i below `count`. */
__device__ static uint64_t row_edges(uint64_t period, uint64_t first, unsigned count) {
    const uint64_t past = first % period;
    uint64_t bits = 0;
#pragma unroll 1
    for (uint64_t i = past ? period - past : 0; i < count; i += period) bits |= uint64_t(1) << i;
    return bits;
}

/* A search for how many offsets lie below `item`. The answer is from `low` to `high`. */
struct Search {
    uint64_t item, low, high;
};

__device__ static uint64_t probe_step(Search search) {
    return (search.high - search.low + WARP - 1) / WARP;
}

__device__ static uint64_t probed_offset(const Edges &edges, Search search) {
    const uint64_t reach = (lane_id() + 1) * probe_step(search);
    return reach && search.low + reach <= search.high ? edges.offsets[search.low + reach - 1]
                                                      : UINT64_MAX;
}

__device__ static Search narrowed(Search search, uint64_t probed) {
    const uint64_t step = probe_step(search);
    search.low += step * __popc(__ballot_sync(ALL_LANES, probed < search.item));
    search.high = min(search.high, search.low + step - (step > 0));
    return search;
}

/* How many offsets lie below `first`, and below `end`. A whole warp searches, with a probe a lane.
 * The two searches share their probes until they part. */
__device__ static ulonglong2 offsets_below(const Edges &edges, uint64_t first, uint64_t end) {
    Search lower = {first, 0, edges.offset_count}, upper = {end, 0, edges.offset_count};
    while (lower.low < lower.high || upper.low < upper.high) {
        const bool together = lower.low == upper.low && lower.high == upper.high;
        const uint64_t own = together ? 0 : probed_offset(edges, upper);
        const uint64_t probed = probed_offset(edges, lower);
        lower = narrowed(lower, probed);
        upper = narrowed(upper, together ? probed : own);
    }
    return {lower.low, upper.low};
}

/* The whole block calls these two. Each fills the bitmap of the tile at `first`, with the edges
 * among its first `places` places. */

__device__ static void mark_offsets(const Edges &edges, unsigned *bitmap, uint64_t first,
                                    unsigned places, unsigned run_items) {
    __shared__ ulonglong2 bounds;
    const unsigned words = blockDim.x / WARP * run_items;
#pragma unroll 1
    for (unsigned i = threadIdx.x; i < words + SPARE_BITMAP_WORDS; i += blockDim.x) bitmap[i] = 0;
    if (threadIdx.x < WARP) {
        const ulonglong2 found = offsets_below(edges, first, first + places);
        if (lane_id() == 0) bounds = found;
    }
    __syncthreads();

#pragma unroll 1
    for (uint64_t i = bounds.x + threadIdx.x; i < bounds.y; i += blockDim.x) {
        const uint64_t place = edges.offsets[i] - first;
        if (place < places) /* unless the offsets are out of order */
            atomicOr(&bitmap[place / 32], 1u << place % 32);
    }
}

/* A warp reads its keys once, a word of the bitmap at a time. Past them all is an edge. */
template <typename Key>
__device__ static void mark_keys(const Key *all_keys, uint64_t count, unsigned *bitmap,
                                 uint64_t first, unsigned places, unsigned run_items) {
    constexpr unsigned BATCH = 64 / sizeof(Key); /* the loads that a lane has in flight */
    const unsigned lane = lane_id(), first_word = threadIdx.x / WARP * run_items;
    const unsigned words = run_items + (threadIdx.x >= blockDim.x - WARP ? SPARE_BITMAP_WORDS : 0);
    const unsigned here =
        part_below(part_below(count, first, places), first_word * WARP, words * WARP);
    const Key *keys = all_keys + first + first_word * WARP;

    Key earlier = lane == WARP - 1 && here > 0 && keys > all_keys ? keys[-1] : 0;
#pragma unroll 1
    for (unsigned word = 0; word < words; word += BATCH) {
        const int left = int(here - word * WARP - lane);
        const Key *mine = keys + word * WARP + lane;
        Key batch[BATCH];
#pragma unroll
        for (int i = 0; i < BATCH; i++) batch[i] = i * int(WARP) < left ? mine[i * WARP] : 0;
        unsigned kept = 0;
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            const Key before =
                sb::shuffle(lane == WARP - 1 ? earlier : batch[i], (lane - 1) % WARP);
            const unsigned bits =
                __ballot_sync(ALL_LANES, batch[i] != before || i * int(WARP) >= left);
            if (lane == i) kept = bits;
            earlier = batch[i];
        }
        if (lane < BATCH && word + lane < words) bitmap[first_word + word + lane] = kept;
    }
}

/* Bit i says whether item i of a thread's run is a head. The run starts at item `run_first` of the
 * tile at `first`. The whole block calls this. */
__device__ static uint64_t find_heads(const Edges &edges, uint64_t count, bool reverse,
                                      uint64_t first, unsigned run_first, unsigned run_items) {
    const unsigned place = run_first + reverse;
    if (edges.period) return row_edges(edges.period, first + place, run_items);

    unsigned *bitmap = dynamic_shared<unsigned>() + edges.bitmap_offset / sizeof *bitmap;
    const unsigned places = part_below(count, first, blockDim.x * run_items) + reverse;
    if (edges.offsets)
        mark_offsets(edges, bitmap, first, places, run_items);
    else if (edges.key_bytes == 4)
        mark_keys(static_cast<const uint32_t *>(edges.keys), count, bitmap, first, places,
                  run_items);
    else
        mark_keys(static_cast<const uint64_t *>(edges.keys), count, bitmap, first, places,
                  run_items);
    __syncthreads();

    const unsigned *words = bitmap + place / 32;
    return __funnelshift_r(words[0], words[1], place) |
           uint64_t(__funnelshift_r(words[1], words[2], place)) << 32;
}

template <typename Op>
__global__ void __launch_bounds__(MAX_THREADS, LARGEST_BLOCKS_PER_SM<Op>)
    scan_segments(const Job<Op> job, const Edges edges) {
    const Ticket ticket = block_ticket(job.chain);
    const AnySlice<Op> slice(job, ticket.tile);
    slice.start_load();
    const uint64_t heads = find_heads(edges, job.count, job.reverse, slice.tile_first,
                                      slice.run_start * slice.ITEMS, job.vectors * slice.ITEMS);
    finish_load();
    scan_tile(job, ticket, slice, RunHeads{slice.in_scan_order(heads)}, [](typename Op::Item) {});
    slice.store();
}

int launch_segments(const sb_call *call, sb_cuda_plan plan, const layout *tiling) {
    const Edges edges = {call->segment_offsets, call->segment_count + 1,
                         call->row_length,      call->keys,
                         call->key_bytes,       unsigned(tiling->tile_bytes)};
    return with_job(call, plan, tiling, [&](auto job) {
        return launch(scan_segments<decltype(job.op)>, call, tiling->tiles, tiling->threads,
                      tiling->tile_bytes + tiling->bitmap_bytes, job, edges);
    });
}
