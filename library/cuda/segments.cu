/* Segments, and rows along the last axis: the scan of lookback.cu, starting afresh at each head.
 *
 * Tiles ignore the segments, so the work is even whatever their lengths. Every sum here covers
 * only the items since the last head, `init` included. A tile that holds a head therefore knows at
 * once what it passes on, and looks back only for the sake of the items before that head.
 */
#include "job.cuh"
#include "slice.cuh"

/* Where segments start: at each offset or, without offsets, every `period` items. */
struct Heads {
    const uint64_t *offsets;
    uint64_t offset_count, period;
};

/* Bit i says whether a row starts at item first + i, for i below `count`. */
__device__ static unsigned row_heads(uint64_t period, uint64_t first, unsigned count) {
    const uint64_t past = first % period;
    unsigned bits = 0;
#pragma unroll 1
    for (uint64_t i = past ? period - past : 0; i < count; i += period) bits |= 1u << i;
    return bits;
}

/* How many offsets lie below `item`. A whole warp searches, with a probe a lane. */
__device__ static uint64_t offsets_below(const Heads &heads, uint64_t item) {
    uint64_t low = 0, high = heads.offset_count;
    while (low < high) {
        const uint64_t step = (high - low + WARP - 1) / WARP;
        const uint64_t probe = low + (lane_id() + 1) * step - 1;
        low += step * __popc(__ballot_sync(ALL_LANES, probe < high && heads.offsets[probe] < item));
        high = min(high, low + step - 1);
    }
    return low;
}

/* The same bits as row_heads, for each thread's run of the tile. The whole block calls this. */
__device__ static unsigned segment_heads(const Heads &heads, uint64_t tile_first,
                                         unsigned tile_count, unsigned run_items) {
    __shared__ unsigned bits[SEGMENT_THREADS];
    __shared__ uint64_t bounds[2];
    const unsigned warp = threadIdx.x / WARP;

    /* Item 0 is a head whatever the offsets say, or tile 0 would wait for ever. */
    bits[threadIdx.x] = tile_first == 0 && threadIdx.x == 0;
    if (warp < 2) {
        const uint64_t bound = offsets_below(heads, tile_first + warp * tile_count);
        if (lane_id() == 0) bounds[warp] = bound;
    }
    __syncthreads();

#pragma unroll 1
    for (uint64_t i = bounds[0] + threadIdx.x; i < bounds[1]; i += SEGMENT_THREADS) {
        const uint64_t item = heads.offsets[i] - tile_first;
        if (item < tile_count) /* unless the offsets are out of order */
            atomicOr(&bits[unsigned(item) / run_items], 1u << unsigned(item) % run_items);
    }
    __syncthreads();
    return bits[threadIdx.x];
}

/* A scan across a warp in which some lanes hold a head. */
template <typename T>
struct LaneScan {
    T before, total;     /* of the earlier lanes and of all, since their last head */
    bool open, has_head; /* no earlier lane holds a head; some lane does */

    template <typename Op>
    __device__ LaneScan(T sum, bool head, Op op) {
        const unsigned lane = lane_id(), heads = __ballot_sync(ALL_LANES, head);
        const unsigned reach = __clz((heads | 1) << (WARP - 1 - lane));
#pragma unroll
        for (unsigned distance = 1; distance < WARP; distance *= 2) {
            const T earlier = sb::shuffle_up(sum, distance);
            if (distance <= reach) sum = op(earlier, sum);
        }
        before = sb::shuffle_up(sum, 1);
        if (lane == 0) before = op.identity();
        total = sb::shuffle(sum, WARP - 1);
        open = (heads & ((1u << lane) - 1)) == 0;
        has_head = heads != 0;
    }

    /* What reaches this lane, given what reaches the warp. */
    template <typename Op>
    __device__ T prefix(T carry, Op op) const {
        return open ? op(carry, before) : before;
    }
};

template <typename Op>
__global__ void __launch_bounds__(SEGMENT_THREADS)
    scan_segments(const Job<Op> job, const Heads heads) {
    using T = typename Op::Item;
    constexpr unsigned WARPS = SEGMENT_THREADS / WARP;
    static_assert(SEGMENT_VECTORS * Vector<T>::ITEMS <= 32, "a run's heads must fit in a word");
    __shared__ T warp_sums[WARPS]; /* each warp's total, and later its prefix */
    __shared__ bool warp_has_head[WARPS];
    const Op op = job.op;
    const unsigned warp = threadIdx.x / WARP, lane = lane_id();

    /* Take the next tile, and find its heads while it loads. */
    const Ticket ticket = block_ticket(job.chain);
    const unsigned run_items = job.vectors * Vector<T>::ITEMS;
    const uint64_t tile_first = uint64_t(ticket.tile) * SEGMENT_THREADS * run_items;
    const Slice<T> slice(dynamic_shared<Vector<T>>(), tile_first, warp, job.vectors, job.count);
    slice.start_load(job.in, op.identity());
    const unsigned run_heads =
        heads.offsets
            ? segment_heads(heads, tile_first,
                            part_below(job.count, tile_first, SEGMENT_THREADS * run_items),
                            run_items)
            : row_heads(heads.period, tile_first + threadIdx.x * run_items, run_items);
    slice.finish_load();

    /* Reduce each thread's run, and scan those sums within the warp. */
    T sum = op.identity();
    unsigned bits = run_heads;
    slice.read([&](T item) {
        sum = op(bits & 1 ? job.init : sum, item);
        bits >>= 1;
    });
    const LaneScan<T> lanes(sum, run_heads != 0, op);
    if (lane == 0) {
        warp_sums[warp] = lanes.total;
        warp_has_head[warp] = lanes.has_head;
    }
    __syncthreads();

    /* One warp scans the warps' totals, and finds what reaches the tile. */
    if (warp == 0) {
        const LaneScan<T> warps(lane < WARPS ? warp_sums[lane] : op.identity(),
                                lane < WARPS && warp_has_head[lane], op);
        const Slots<T> slots(job.chain, ticket.epoch);
        if (job.chain.words)
            slots.publish(ticket.tile, warps.has_head ? INCLUSIVE : AGGREGATE, warps.total);

        const bool starts_with_head = sb::shuffle(run_heads, 0) & 1;
        const T prefix =
            starts_with_head ? op.identity() : look_back(job.chain, slots, ticket.tile, op);
        if (!warps.has_head) slots.publish(ticket.tile, INCLUSIVE, op(prefix, warps.total));
        if (lane < WARPS) warp_sums[lane] = warps.prefix(prefix, op);
    }
    __syncthreads();

    /* Scan each run from its prefix, and store. */
    T running = lanes.prefix(warp_sums[warp], op);
    bits = run_heads;
    slice.update([&](T item) {
        if (bits & 1) running = job.init;
        bits >>= 1;
        return job.advance(running, item);
    });
    slice.store(job.out);
}

int launch_segments(const sb_call *call, sb_cuda_plan plan, const layout *tiling) {
    const Heads heads = {call->segment_offsets, call->segment_count, call->row_length};
    return with_job(call, plan, tiling, [&](auto job) {
        return launch(scan_segments<decltype(job.op)>, call, tiling->tiles, tiling->threads,
                      tiling->tile_bytes, job, heads);
    });
}
