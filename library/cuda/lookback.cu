/* The plain scan: a single pass with decoupled look-back (Merrill and Garland, 2016).
 *
 * A block loads a tile, and publishes its aggregate at once. It then combines what the tiles before
 * it have published, back to one that knows its inclusive prefix, and publishes its own. Each item
 * is read once and written once, by the same warp, so the scan works in place.
 *
 * slice.cuh moves the items, and chain.cuh holds the tickets and the slots that tiles publish in.
 */
#include "job.cuh"
#include "slice.cuh"

__device__ static void prefetch(const void *address) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(address)));
}

/* A ticket, a tile and a poll are three trips to DRAM in a row, which is most of a small scan's
 * time. So while warp 0 draws the ticket, the others bring into L2 what tile blockIdx.x will need,
 * whichever block draws it. Only the first blocks fetch items: later ones find DRAM busy anyway. */
template <typename Op>
__device__ void prefetch_tile(const Job<Op> &job, unsigned tile_items) {
    using T = typename Op::Item;
    constexpr unsigned LINE_ITEMS = 128 / sizeof(T);
    const unsigned rank = threadIdx.x - WARP, ranks = blockDim.x - WARP;
    if (rank == 0) prefetch(Slots<T>(job.chain, 0, blockIdx.x).words);
    if (blockIdx.x >= SPREAD) return;

    const uint64_t first = uint64_t(blockIdx.x) * tile_items;
    const unsigned count = part_below(job.count, first, tile_items);
#pragma unroll 1
    for (unsigned i = rank * LINE_ITEMS; i < count; i += ranks * LINE_ITEMS)
        prefetch(job.in + first + i);
}

template <typename Op>
__global__ void __launch_bounds__(MAX_THREADS) scan_tiles(const Job<Op> job) {
    using T = typename Op::Item;
    __shared__ T warp_sums[MAX_THREADS / WARP]; /* each warp's total, and later its prefix */
    const Op op = job.op;
    const unsigned warp = threadIdx.x / WARP, warps = blockDim.x / WARP, lane = lane_id();

    /* Take the next tile and load it. */
    const unsigned tile_items = blockDim.x * job.vectors * Vector<T>::ITEMS;
    if (job.chain.words && warp > 0) prefetch_tile(job, tile_items);
    const Ticket ticket = block_ticket(job.chain);
    const Slice<T> slice(dynamic_shared<Vector<T>>(), uint64_t(ticket.tile) * tile_items, warp,
                         job.vectors, job.count);
    slice.start_load(job.in, op.identity());
    slice.finish_load();

    /* Reduce each thread's run, and scan those sums within the warp. */
    T sum = op.identity();
    slice.read([&](T item) { sum = op(sum, item); });
    sum = sb::warp_inclusive_scan(sum, op);
    if (lane == WARP - 1) warp_sums[warp] = sum;
    const T earlier_lanes = sb::shuffle_up(sum, 1);
    __syncthreads();

    /* One warp scans the warps' totals, and finds what comes before the tile. */
    if (warp == 0) {
        T aggregate;
        const T earlier_warps = sb::warp_exclusive_scan(
            lane < warps ? warp_sums[lane] : op.identity(), op.identity(), op, &aggregate);

        const Slots<T> slots(job.chain, ticket.epoch);
        T prefix = job.init;
        if (ticket.tile > 0) {
            slots.publish(ticket.tile, AGGREGATE, aggregate);
            prefix = look_back(job.chain, slots, ticket.tile, op);
        }
        const T inclusive = op(prefix, aggregate);
        if (job.chain.words) slots.publish(ticket.tile, INCLUSIVE, inclusive);
        if (job.total && ticket.tile == gridDim.x - 1 && lane == 0) *job.total = inclusive;
        if (lane < warps) warp_sums[lane] = op(prefix, earlier_warps);
    }
    __syncthreads();

    /* Scan each run from its prefix, and store. */
    T running = lane > 0 ? op(warp_sums[warp], earlier_lanes) : warp_sums[warp];
    slice.update([&](T item) { return job.advance(running, item); });
    slice.store(job.out);
}

int launch_plain(const sb_call *call, sb_cuda_plan plan, const layout *tiling) {
    return with_job(call, plan, tiling, [&](auto job) {
        return launch(scan_tiles<decltype(job.op)>, call, tiling->tiles, tiling->threads,
                      tiling->tile_bytes, job);
    });
}
