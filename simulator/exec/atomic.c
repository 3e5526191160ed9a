/* Atomics. The lanes take their turns in order, or under one kind of schedule in reverse. */
#include "exec/move.h"
#include "isa/isa.h"

/* The set of observers that want to see each lane. */
INLINE uint32_t find_watchers(const memory_access *a) {
    const observer *const *all = a->warp->observers;
    uint32_t watchers = 0;
    for (unsigned i = 0; all && all[i]; i++)
        if (all[i]->atomic && !(all[i]->atomics_at_once && all[i]->atomics_at_once(a)))
            watchers |= 1U << i;
    return watchers;
}

INLINE void announce_lane(const memory_access *a, unsigned lane, uint32_t watchers) {
    FOR_LANES (i, watchers) a->warp->observers[i]->atomic(a, lane);
}

/* These return whether they changed memory. `adds` is for an addition of integers. */
INLINE bool update_lane(const memory_access *a, unsigned lane, unsigned size, bool adds,
                        uint32_t watchers) {
    const instruction *in = a->in;
    const warp *w = a->warp;
    uint8_t *at = a->storage->bytes + a->offset.lane[lane];
    const uint64_t old = read_bytes(at, size), b = lane_value(w, in->src[1], lane);
    const uint64_t new =
        adds ? old + b : atomic_update(in, a->space, old, b, lane_value(w, in->src[2], lane));
    announce_lane(a, lane, watchers);
    memcpy(at, &new, size);
    if (in->dst[0].is_register) set_lane(result_row(w, in->dst[0]), lane, old);
    return (old ^ new) & low_bits(8 * size);
}

/* An exchange, or a compare and swap, of 16 bytes. */
static bool update_wide_lane(const memory_access *a, unsigned lane, uint32_t watchers) {
    const instruction *in = a->in;
    uint8_t *at = a->storage->bytes + a->offset.lane[lane];
    uint64_t old[2], operands[4];
    memcpy(old, at, sizeof old);
    for (unsigned i = 0; i < 4; i++) operands[i] = lane_value(a->warp, in->src[1 + i], lane);
    const uint64_t *new = in->mode == ATOMIC_EXCH                  ? operands
                          : memcmp(old, operands, sizeof old) == 0 ? operands + 2
                                                                   : old;
    announce_lane(a, lane, watchers);
    memcpy(at, new, sizeof old);
    for (unsigned i = 0; i < 2; i++) set_lane(result_row(a->warp, in->dst[i]), lane, old[i]);
    return memcmp(old, new, sizeof old) != 0;
}

INLINE bool update_lanes(const memory_access *a, unsigned size, bool adds, uint32_t watchers) {
    const bool backwards = launch_of(a->warp)->schedule.kind == SCHEDULE_YOUNGEST_FIRST;
    bool changed = false;
    for (lane_mask rest = a->lanes; rest;) {
        const unsigned lane = backwards ? last_lane(rest) : first_lane(rest);
        changed |= size == 16 ? update_wide_lane(a, lane, watchers)
                              : update_lane(a, lane, size, adds, watchers);
        rest &= ~lane_bit(lane);
    }
    return changed;
}

/* The commonest atomic of all, where nobody watches and nobody wants the old values. */
INLINE bool count_into_words(const memory_access *a) {
    const word_row *amounts = &source_row(a->warp, a->in->src[1])->low;
    uint8_t *bytes = a->storage->bytes;
    uint32_t any = 0;
    FOR_ALL_WORDS (l) any |= amounts->lane[l] & ones_in(a->lanes, l);
    if (a->lanes == ALL_LANES) {
#pragma GCC unroll 32
        for (unsigned l = 0; l < WARP_SIZE; l++)
            *(any_word *)(bytes + a->offset.lane[l]) += amounts->lane[l];
    } else {
        FOR_LANES (l, a->lanes) *(any_word *)(bytes + a->offset.lane[l]) += amounts->lane[l];
    }
    return any;
}

/* The cases give the inlined loops a constant size. */
void update_memory(const memory_access *a) {
    const instruction *in = a->in;
    const bool adds = in->mode == ATOMIC_ADD && !is_float(in->type);
    const uint32_t watchers = find_watchers(a);
    const bool counts = adds && !in->result_used && !watchers;
    const bool changed = a->size == 4 && counts ? count_into_words(a)
                         : a->size == 4         ? update_lanes(a, 4, adds, watchers)
                         : a->size == 8         ? update_lanes(a, 8, adds, watchers)
                         : a->size == 16        ? update_lanes(a, 16, false, watchers)
                                                : update_lanes(a, 2, false, watchers);
    if (!changed || a->space == SPACE_LOCAL) return;
    launch_of(a->warp)->progress++;
    watch_work(a->warp);
}

static void update_part(memory_access *a) {
    update_memory(a);
}

VECTORISED static void update(warp *w, const instruction *in, lane_mask lanes) {
    placed p;
    pattern scratch;
    announce_use(w, in, in->src[0], lanes, USE_ADDRESS);
    /* One that changes nothing is still work, unless the thread looks at what it read. */
    if (in->result_used)
        watch_addresses(w, in, lanes);
    else
        watch_work(w);
    if (!place_access(&p, w, in, ACCESS_UPDATE, lanes, &scratch)) {
        access_in_parts(w, in, ACCESS_UPDATE, lanes, update_part);
        return;
    }
    count_placed(&p, w, in, ACCESS_UPDATE);
    memory_access a;
    describe_access(&a, &p, w, in, ACCESS_UPDATE);
    update_memory(&a);
}

void run_atomic(warp *w, const instruction *in, lane_mask lanes) {
    update(w, in, lanes);
}
