/* The scan of one tile, in a single pass with decoupled look-back (Merrill and Garland, 2016). Not
 * for direct use.
 *
 * Each thread reduces a run of consecutive items, each warp scans those sums, and one warp scans
 * the warps' totals. That warp publishes the tile's aggregate at once. It then combines what the
 * tiles before have published, back to one that knows its inclusive prefix, and publishes its own.
 * Last, each thread scans its run from all that comes before it.
 *
 * The scan may start afresh at heads. Every sum then covers only the items since the last head,
 * `init` included. A tile that holds a head therefore knows at once what it passes on, and looks
 * back only for the sake of the items before that head.
 */
#ifndef SCANBENCH_DETAIL_TILE_SCAN_CUH
#define SCANBENCH_DETAIL_TILE_SCAN_CUH

#include <scanbench/detail/chain.cuh>

namespace sb::detail {

constexpr unsigned MAX_WARPS = 16;

/* How much of [first, first + most) lies below `end`. */
template <typename Index>
__device__ unsigned part_below(Index end, Index first, unsigned most) {
    return end > first ? min(end - first, Index(most)) : 0;
}

/* Shared memory for items whose type may have a constructor, which must not run there. */
template <typename T, unsigned COUNT>
struct Room {
    alignas(T) unsigned char bytes[COUNT * sizeof(T)];

    __device__ T *items() { return reinterpret_cast<T *>(bytes); }
    __device__ T &operator[](unsigned index) { return items()[index]; }
};

/* The last step towards an output. An operator may overload it, to take care that carries need not.
 */
template <typename Op, typename T>
__device__ T next_output(Op op, T sum, T item) {
    return op(sum, item);
}

/* All that comes before some place. It is built from the outside in: tiles, warps, lanes, items. */
template <typename Op, bool = MONOTONE<Op>>
struct Prefix {
    using T = typename Op::Item;
    T sum;

    __device__ void restart(T first, Op) { sum = first; }
    /* Goes one level in, past `inner`. Unless it is `open`, a head cuts off the outer levels. */
    __device__ void enter(T inner, bool open, Op op) { sum = open ? op(sum, inner) : inner; }
    __device__ void enter_run(Op) {}
    /* Takes in an item of the run, and returns the output for it. */
    __device__ T advance(T item, bool exclusive, Op op) {
        const T before = sum;
        sum = next_output(op, sum, item);
        return exclusive ? before : sum;
    }
};

/* A rounded sum never steps down if every carry is the very value that was last written. So the
 * levels stay apart, and each output adds them from the inside out, just as the carries do. */
template <typename Op>
struct Prefix<Op, true> {
    using T = typename Op::Item;
    T levels[4];

    __device__ void restart(T first, Op op) { enter(first, false, op); }
    __device__ void enter(T inner, bool open, Op op) {
        for (unsigned i = 0; i < 3; i++) levels[i] = open ? levels[i + 1] : op.identity();
        levels[3] = inner;
    }
    __device__ void enter_run(Op op) { enter(op.identity(), true, op); }
    __device__ T advance(T item, bool exclusive, Op op) {
        const T before = levels[3], after = levels[3] = op(before, item);
        return op(levels[0], op(levels[1], op(levels[2], exclusive ? before : after)));
    }
};

template <typename Op>
struct Scan {
    using T = typename Op::Item;
    Op op;
    T init;
    bool exclusive;
    Chain chain;
};

/* Which items of a thread's run are heads. Each call of next() tells of one more. */
struct NoHeads {
    static constexpr bool POSSIBLE = false;
    static constexpr uint64_t bits = 0;
    __device__ bool next() const { return false; }
};

struct RunHeads {
    static constexpr bool POSSIBLE = true;
    uint64_t bits;
    __device__ bool next() {
        const bool head = bits & 1;
        bits >>= 1;
        return head;
    }
};

/* A scan across the first LANES lanes of a warp. If there are HEADS, some lanes may hold one. */
template <typename Op, unsigned LANES, bool HEADS>
struct LaneScan {
    using T = typename Op::Item;
    T before, through;   /* the earlier lanes, without and with this one, since their last head */
    bool open, has_head; /* no earlier lane holds a head; some lane does */

    __device__ LaneScan(T sum, bool head, Op op) {
        const unsigned lane = lane_id(), heads = HEADS ? __ballot_sync(ALL_LANES, head) : 0;
        const unsigned reach = HEADS ? __clz((heads | 1) << (WARP - 1 - lane)) : lane;
        through = MONOTONE<Op> ? one_by_one(sum, reach, op) : by_doubling(sum, reach, op);
        before = shuffle_up(through, 1);
        if (lane == 0) before = op.identity();
        open = (heads & ((1u << lane) - 1)) == 0;
        has_head = heads != 0;
    }

    /* Both combine this lane's sum with those of the `reach` lanes before it. */
    __device__ static T by_doubling(T sum, unsigned reach, Op op) {
#pragma unroll
        for (unsigned distance = 1; distance < LANES; distance *= 2) {
            const T earlier = shuffle_up(sum, distance);
            if (distance <= reach) sum = op(earlier, sum);
        }
        return sum;
    }

    __device__ static T one_by_one(T sum, unsigned reach, Op op) {
        T all = op.identity();
#pragma unroll
        for (unsigned distance = LANES - 1; distance > 0; distance--) {
            const T earlier = shuffle_up(sum, distance);
            if (distance <= reach) all = op(all, earlier);
        }
        return op(all, sum);
    }
};

/* The whole block calls this, with its items loaded. slice.read(visit) shows a thread's run in
 * order, and slice.update(change) replaces it. One thread gives the grand total to `finish`. */
template <typename Op, typename Slice, typename Heads, typename Finish>
__device__ void scan_tile(const Scan<Op> &scan, Ticket ticket, const Slice &slice, Heads heads,
                          Finish finish) {
    using T = typename Op::Item;
    constexpr bool HEADS = Heads::POSSIBLE;
    __shared__ Room<T, MAX_WARPS> warp_sums;
    __shared__ bool warp_has_head[MAX_WARPS];
    __shared__ Room<Prefix<Op>, MAX_WARPS> warp_prefixes;
    const Op op = scan.op;
    const unsigned warp = threadIdx.x / WARP, warps = blockDim.x / WARP, lane = lane_id();

    /* Reduce each thread's run, and scan those sums within the warp. */
    T sum = op.identity();
    Heads ahead = heads;
    slice.read([&](T item) { sum = op(ahead.next() ? scan.init : sum, item); });
    const LaneScan<Op, WARP, HEADS> lanes(sum, heads.bits != 0, op);
    if (lane == WARP - 1) {
        warp_sums[warp] = lanes.through;
        if (HEADS) warp_has_head[warp] = lanes.has_head;
    }
    __syncthreads();

    /* One warp scans the warps' totals, and finds what reaches the tile. */
    if (warp == 0) {
        const LaneScan<Op, MAX_WARPS, HEADS> totals(lane < warps ? warp_sums[lane] : op.identity(),
                                                    HEADS && lane < warps && warp_has_head[lane],
                                                    op);
        const T aggregate = shuffle(totals.through, warps - 1);
        const Slots<T> slots(scan.chain, ticket.epoch);
        if (totals.has_head ? scan.chain.words > 0 : ticket.tile > 0)
            slots.publish(ticket.tile, totals.has_head ? INCLUSIVE : AGGREGATE, aggregate);

        const bool starts_with_head = HEADS && shuffle(unsigned(heads.bits), 0) & 1;
        T earlier = scan.init;
        if (ticket.tile > 0 && !starts_with_head)
            earlier = look_back(scan.chain, slots, ticket.tile, op);
        if (!totals.has_head) {
            const T inclusive = op(earlier, aggregate);
            if (scan.chain.words) slots.publish(ticket.tile, INCLUSIVE, inclusive);
            if (ticket.tile == gridDim.x - 1 && lane == 0) finish(inclusive);
        }

        Prefix<Op> prefix = {};
        prefix.restart(earlier, op);
        prefix.enter(totals.before, totals.open, op);
        if (lane < warps) warp_prefixes[lane] = prefix;
    }
    __syncthreads();

    /* Scan each run from its prefix. */
    Prefix<Op> running = warp_prefixes[warp];
    running.enter(lanes.before, lanes.open, op);
    running.enter_run(op);
    slice.update([&](T item) {
        if (heads.next()) running.restart(scan.init, op);
        return running.advance(item, scan.exclusive, op);
    });
}

} // namespace sb::detail

#endif
