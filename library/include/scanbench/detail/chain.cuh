/* How tiles pass their sums on, through a workspace that need not be cleared between launches.
 * Not for direct use.
 *
 * A block draws its tile from a counter, so it waits only for blocks that are already running.
 * The same draw tells it the epoch, the number of launches so far. The epoch lives on the device
 * because a CUDA graph replays with the same arguments.
 *
 * A tile has a slot of one 64-bit word for every 4 bytes of an item. Each word holds a tag (epoch
 * and state) above its 4 bytes, and words of another epoch read as empty. So a word vouches for
 * itself and publishes nothing else, and relaxed accesses suffice: there is no fence here.
 */
#ifndef SCANBENCH_DETAIL_CHAIN_CUH
#define SCANBENCH_DETAIL_CHAIN_CUH

#include <scanbench/block_scan.cuh>
#include <scanbench/detail/workspace.h>
#include <type_traits>

namespace sb::detail {

/* An operator has a type Item, an identity() and a call operator. It may also have these traits. */
template <typename Op>
constexpr bool COMMUTES = false;
template <typename Op>
constexpr bool ROUNDS = false; /* a reproducible chain must bracket it alike every time */
template <typename Op>
constexpr bool MONOTONE = false; /* it is always bracketed so that sums cannot step down */

struct Chain {
    sb_workspace_header *header;
    uint64_t words; /* this launch writes all of these; 0 if its tiles are independent */
    unsigned reach; /* the tiles that one poll sees */
    unsigned sleep_ns;
    bool reproducible;

    __device__ uint64_t *status() const { return reinterpret_cast<uint64_t *>(header + 1); }
};

struct Ticket {
    unsigned tile, epoch;
};

/* A tag comes round again after 2^SB_EPOCH_BITS launches, and would revive a word that a larger
 * launch left behind. So twice in each round, the words beyond the launch's own are zeroed. */
__device__ inline void retire_old_words(const Chain &chain, unsigned epoch) {
    if (epoch % (1u << (SB_EPOCH_BITS - 1)) == 0) {
        const uint64_t used = chain.header->words_used;
#pragma unroll 1
        for (uint64_t word = chain.words; word < used; word++) chain.status()[word] = 0;
    }
    atomicMax(&chain.header->words_used, chain.words);
}

/* The launch must draw exactly `draws` times. The last draw makes ready for the next launch. */
__device__ inline Ticket draw_ticket(const Chain &chain, unsigned draws) {
    const uint64_t drawn = atomicAdd(&chain.header->counter, 1);
    const Ticket ticket = {unsigned(drawn), unsigned(drawn >> 32)};
    if (ticket.tile == draws - 1) {
        atomicExch(&chain.header->counter, uint64_t(ticket.epoch + 1) << 32);
        retire_old_words(chain, ticket.epoch);
    }
    return ticket;
}

/* The tile of a block that scans just one. Ends in a barrier if tiles depend on each other. */
__device__ inline Ticket block_ticket(const Chain &chain) {
    __shared__ Ticket ticket;
    if (chain.words == 0) return {blockIdx.x, 0};
    if (threadIdx.x == 0) ticket = draw_ticket(chain, gridDim.x);
    __syncthreads();
    return ticket;
}

/* AGGREGATE: the value covers the tile alone. INCLUSIVE: it covers all that later tiles need. */
enum State : unsigned { EMPTY, AGGREGATE, INCLUSIVE };

/* One tile's words, as loaded. A slot starts out empty in any epoch. */
template <typename T>
struct Slot {
    static constexpr unsigned WORDS = (sizeof(T) + 3) / 4;
    uint64_t words[WORDS] = {};

    __device__ static unsigned tag(unsigned epoch, State state) {
        return epoch << (32 - SB_EPOCH_BITS) | state;
    }

    /* PTX lets even a vector access tear, so a slot caught between two states is in neither. */
    __device__ bool is(unsigned epoch, State state) const {
        bool all = true;
        for (const uint64_t word : words) all &= unsigned(word >> 32) == tag(epoch, state);
        return all;
    }

    __device__ T value() const {
        unsigned parts[WORDS];
        for (unsigned i = 0; i < WORDS; i++) parts[i] = unsigned(words[i]);
        T item;
        memcpy(&item, parts, sizeof item);
        return item;
    }
};

/* The slots of a run of tiles, in this launch's epoch. */
template <typename T>
struct Slots {
    static constexpr unsigned WORDS = Slot<T>::WORDS;
    uint64_t *words;
    unsigned epoch;

    __device__ Slots(const Chain &chain, unsigned launch_epoch, uint64_t first = 0)
        : words(chain.status() + first * WORDS), epoch(launch_epoch) {}

    __device__ void store(unsigned tile, State state, T value) const {
        unsigned parts[WORDS] = {};
        memcpy(parts, &value, sizeof value);
        const uint64_t tag = uint64_t(Slot<T>::tag(epoch, state)) << 32;
        const size_t address = __cvta_generic_to_global(words + size_t(tile) * WORDS);
        if constexpr (WORDS % 2) {
            for (unsigned i = 0; i < WORDS; i++)
                asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(address + 8 * i),
                             "l"(tag | parts[i])
                             : "memory");
        } else {
            for (unsigned i = 0; i < WORDS; i += 2)
                asm volatile("st.relaxed.gpu.global.v2.u64 [%0], {%1, %2};" ::"l"(address + 8 * i),
                             "l"(tag | parts[i]), "l"(tag | parts[i + 1])
                             : "memory");
        }
    }

    __device__ Slot<T> load(unsigned tile) const {
        Slot<T> slot;
        const size_t address = __cvta_generic_to_global(words + size_t(tile) * WORDS);
        if constexpr (WORDS % 2) {
            for (unsigned i = 0; i < WORDS; i++)
                asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];"
                             : "=l"(slot.words[i])
                             : "l"(address + 8 * i)
                             : "memory");
        } else {
            for (unsigned i = 0; i < WORDS; i += 2)
                asm volatile("ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];"
                             : "=l"(slot.words[i]), "=l"(slot.words[i + 1])
                             : "l"(address + 8 * i)
                             : "memory");
        }
        return slot;
    }

    /* For a whole warp that agrees on the value. */
    __device__ void publish(unsigned tile, State state, T value) const {
        if (lane_id() == 0) store(tile, state, value);
    }
};

/* The lanes' items combined in order, in every lane. */
template <typename T, typename Op>
__device__ T warp_reduce(T item, Op op) {
    if constexpr (COMMUTES<Op>) {
#pragma unroll
        for (unsigned distance = 1; distance < WARP; distance *= 2)
            item = op(item, shuffle(item, lane_id() ^ distance));
        return item;
    } else {
        return shuffle(warp_inclusive_scan(item, op), WARP - 1);
    }
}

/* One round trip's view of the tiles before `end`, in windows of a tile a lane. Window 0 is the
 * nearest, and lane 31 is the nearest in it. Tiles out of reach look empty, so a reach of less
 * than a window waits until a tile within it is inclusive. */
template <typename T>
struct Poll {
    /* Wide items would cost too many registers. */
    static constexpr unsigned WINDOWS = sizeof(T) > 16  ? 1
                                        : sizeof(T) > 8 ? SB_MAX_WINDOWS / 2
                                                        : SB_MAX_WINDOWS;
    Slot<T> windows[WINDOWS];

    __device__ Poll(Slots<T> slots, int end, unsigned reach) {
        const int farthest = max(end - int(reach), 0);
#pragma unroll
        for (unsigned i = 0; i < WINDOWS; i++) {
            const int tile = end - int((i + 1) * WARP - lane_id());
            if (tile >= farthest) windows[i] = slots.load(tile);
        }
    }
};

/* What a window offers. Lanes before `first` do not matter, and none before tile 0 ever does. */
struct Survey {
    bool ready, inclusive;
    unsigned first;

    template <typename T>
    __device__ Survey(const Slot<T> &slot, unsigned epoch) {
        const unsigned inclusives = __ballot_sync(ALL_LANES, slot.is(epoch, INCLUSIVE));
        const unsigned aggregates = __ballot_sync(ALL_LANES, slot.is(epoch, AGGREGATE));
        inclusive = inclusives != 0;
        first = WARP - 1 - __clz(inclusives | 1);
        ready = ~(inclusives | aggregates) >> first == 0;
    }
};

/* Walks back a window at a time, as far as the nearest inclusive slot. Where order is free, each
 * lane keeps a sum of its own, and the warp is reduced only once. */
template <typename T, typename Op>
__device__ T look_back_by_windows(const Chain &chain, Slots<T> slots, unsigned tile, Op op) {
    T prefix = op.identity();
    for (int end = tile;;) {
        const Poll<T> poll(slots, end, chain.reach);
#pragma unroll
        for (unsigned i = 0; i < poll.WINDOWS; i++) {
            if (i * WARP >= chain.reach) break;
            const Survey survey(poll.windows[i], slots.epoch);
            if (!survey.ready) {
                __nanosleep(chain.sleep_ns);
                break;
            }
            const T mine = lane_id() >= survey.first ? poll.windows[i].value() : op.identity();
            prefix = op(COMMUTES<Op> ? mine : warp_reduce(mine, op), prefix);
            if (survey.inclusive) return COMMUTES<Op> ? warp_reduce(prefix, op) : prefix;
            end -= WARP;
        }
    }
}

/* Timing decides where a look-back ends, and so how it brackets a float sum. This one waits for an
 * inclusive slot within one poll, and adds the aggregates after it strictly from left to right.
 * Their owners do just the same, so every starting point leads to the same bits. */
template <typename T, typename Op>
__device__ T look_back_in_order(const Chain &chain, Slots<T> slots, unsigned tile, Op op) {
    for (;; __nanosleep(chain.sleep_ns)) {
        const Poll<T> poll(slots, tile, chain.reach);
        int start_window = -1;
        unsigned lane = 0;
        T prefix = op.identity();
        /* Were the value read on the way out, nvcc would keep the windows in local memory. */
#pragma unroll
        for (int i = 0; i < int(poll.WINDOWS); i++) {
            const Survey survey(poll.windows[i], slots.epoch);
            if (!survey.ready) break;
            prefix = shuffle(poll.windows[i].value(), survey.first);
            lane = survey.first + 1;
            if (!survey.inclusive) continue;
            start_window = i;
            break;
        }
        if (start_window < 0) continue;

#pragma unroll
        for (int i = poll.WINDOWS - 1; i >= 0; i--) {
            if (i > start_window) continue;
#pragma unroll 8
            for (; lane < WARP; lane++) prefix = op(prefix, shuffle(poll.windows[i].value(), lane));
            lane = 0;
        }
        return prefix;
    }
}

/* What the tiles before `tile` pass on to it. A whole warp calls this, and each lane gets the
 * answer. Tile 0 must not call it, and must publish only an inclusive value. */
template <typename T, typename Op>
__device__ T look_back(const Chain &chain, Slots<T> slots, unsigned tile, Op op) {
    if constexpr (ROUNDS<Op> || MONOTONE<Op>) {
        if (MONOTONE<Op> || chain.reproducible) return look_back_in_order(chain, slots, tile, op);
    }
    return look_back_by_windows(chain, slots, tile, op);
}

} // namespace sb::detail

#endif
