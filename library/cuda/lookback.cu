/* The scan of a whole array, in one launch. A block takes the next tile, loads it, scans it as
 * scanbench/detail/tile_scan.cuh says, and stores it. Each item is read once and written once, by
 * the same warp, so the scan works in place.
 *
 * Plain sums have a kernel that does nothing else. All other forms go through any_slice.cuh.
 */
#include "any_slice.cuh"

__device__ static void prefetch(const void *address) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(address)));
}

/* A ticket, a tile and a poll are three trips to DRAM in a row, which is most of a small scan's
 * time. So while warp 0 draws the ticket, the others bring into L2 what tile blockIdx.x will need,
 * whichever block draws it. Only the first blocks fetch items: later ones find DRAM busy anyway. */
template <typename Op>
__device__ void prefetch_tile(const Job<Op> &job, unsigned place, unsigned item_bytes) {
    using T = typename Op::Item;
    constexpr unsigned LINE_BYTES = 128;
    if (job.chain.words == 0 || threadIdx.x < WARP) return;
    const unsigned rank = threadIdx.x - WARP, ranks = blockDim.x - WARP;
    if (rank == 0) prefetch(Slots<T>(job.chain, 0, blockIdx.x).words);
    if (blockIdx.x >= SPREAD) return;

    const unsigned tile_items = blockDim.x * job.vectors * Vector<T>::ITEMS;
    const uint64_t first = uint64_t(place) * tile_items;
    const unsigned bytes = part_below(job.count, first, tile_items) * item_bytes;
#pragma unroll 1
    for (unsigned i = rank * LINE_BYTES; i < bytes; i += ranks * LINE_BYTES)
        prefetch(static_cast<const char *>(job.in) + first * item_bytes + i);
}

template <typename T>
__global__ void __launch_bounds__(MAX_THREADS) sum_tiles(const Job<Add<T>> job) {
    prefetch_tile(job, blockIdx.x, sizeof(T));
    const Ticket ticket = block_ticket(job.chain);
    const unsigned tile_items = blockDim.x * job.vectors * Vector<T>::ITEMS;
    const Slice<T> slice(dynamic_shared<Vector<T>>(), uint64_t(ticket.tile) * tile_items,
                         threadIdx.x / WARP, job.vectors, job.count);
    slice.start_load(job.in, job.op.identity());
    finish_load();
    scan_tile(job, ticket, slice, NoHeads{}, [&](T total) {
        if (job.total) *static_cast<T *>(job.total) = total;
    });
    slice.store(job.out);
}

template <typename Op>
__global__ void __launch_bounds__(MAX_THREADS, LARGEST_BLOCKS_PER_SM<Op>)
    scan_tiles(const Job<Op> job) {
    prefetch_tile(job, job.place_of(blockIdx.x), job.in_bytes);
    const Ticket ticket = block_ticket(job.chain);
    const AnySlice<Op> slice(job, ticket.tile);
    slice.start_load();
    finish_load();
    scan_tile(job, ticket, slice, NoHeads{}, [&](typename Op::Item total) {
        if (job.total) job.put(job.total, 0, total);
    });
    slice.store();
}

int launch_plain(const sb_call *call, sb_cuda_plan plan, const layout *tiling) {
    const auto start = [&](auto kernel, auto job) {
        return launch(kernel, call, tiling->tiles, tiling->threads, tiling->tile_bytes, job);
    };
    const bool ordered =
        plan.method == SB_CUDA_REPRODUCIBLE && sb_type_of(call->type)->kind == SB_KIND_FLOAT;
    if (is_plain_sum(call) && !ordered) {
        /* A small sum is all latency, so one poll sees every tile. */
        if (tiling->tiles <= MOST_SHRUNK_TILES) plan.windows = SB_MAX_WINDOWS;
        return with_sum_job(call, plan, tiling,
                            [&](auto job) { return start(sum_tiles<decltype(job.init)>, job); });
    }
    return with_job(call, plan, tiling,
                    [&](auto job) { return start(scan_tiles<decltype(job.op)>, job); });
}
