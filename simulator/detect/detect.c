/* Hands each event to the race checks and to the definedness checks. */
#include "detect/detect.h"

#include "detect/defined.h"
#include "detect/race.h"
#include "detect/signal.h"
#include "detect/task.h"

void detect_launch_begin(launch *l) {
    task_begin(l->config.stream, l->config.program, l->config.grid, l->config.block);
}

void detect_launch_end(void) {
    bytes_end_launch();
    task_end();
}

void detect_block_begin(block *b) {
    order_begin_block(b);
    values_begin_block(b);
    if (b->shared.size) bytes_set(&b->shared, 0, b->shared.size, false);
    const shared_array *system = program_system_array(b->launch->config.program);
    if (system->size) bytes_set(&b->shared, system->offset, system->size, true);
    if (b->order->serial) return;
    session_error("the process has run more blocks than the detector can count");
    abort_launch(b->launch, LAUNCH_UNSUPPORTED);
}

void detect_block_end(block *b) {
    signal_end_block(b);
    order_end_block(b);
}

void detect_block_free(block *b) {
    detect_forget(&b->shared);
    for (unsigned i = 0; i < b->launch->warp_count; i++) detect_forget(&b->warps[i].local);
    values_free_block(b);
    order_free_block(b);
}

void detect_forget(storage *s) {
    g_clear_pointer(&s->history, history_free);
    bytes_forget(s);
}

void detect_host_copy(timeline *stream, allocation *target, uint64_t to, allocation *source,
                      uint64_t from, uint64_t size) {
    task_begin(stream, NULL, (extent){0}, (extent){0});
    const uint32_t serial = task_next_serial();
    if (source) {
        from -= allocation_base(source);
        check_host_access(source, (host_access){from, size, serial, .writes = false});
    }
    if (target) {
        to -= allocation_base(target);
        check_host_access(target, (host_access){to, size, serial, .writes = true});
    }
    bytes_host_copy(target, to, source, from, size);
    task_end();
}

void detect_host_fill(timeline *stream, allocation *target, uint64_t to, uint64_t size) {
    detect_host_copy(stream, target, to, NULL, 0, size);
}

/* In the system's shared memory only the barriers count. The toolkit races on the rest, with lanes
 * that store equal values, and a program can neither name those bytes nor cure it. */
static bool can_race(const memory_access *a) {
    if (a->space != SPACE_SHARED) return a->space == SPACE_GLOBAL;
    if (a->in->order || a->in->op == OP_ASYNC) return true;
    const shared_array *system = program_system_array(launch_of(a->warp)->config.program);
    return a->offset.lane[first_lane(a->lanes)] - system->offset >= system->size;
}

void detect_load(const memory_access *a) {
    bytes_load(a);
    if (!can_race(a)) return;
    if (a->in->order)
        FOR_LANES (lane, a->lanes) signal_read(a, lane);
    else
        check_access(a, a->lanes, RECORD_PLAIN);
}

void detect_store(const memory_access *a) {
    bytes_store(a);
    if (!can_race(a)) return;
    if (a->in->order)
        FOR_LANES (lane, a->lanes) signal_write(a, lane);
    else
        check_access(a, a->lanes, RECORD_PLAIN);
}

void detect_atomic(const memory_access *a, unsigned lane) {
    bytes_atomic(a, lane);
    if (can_race(a)) signal_write(a, lane);
}

void detect_fence(warp *w, const instruction *in, lane_mask lanes) {
    order_fence(w, in, lanes);
    signal_fence(w->block, in);
}

/* Of the collectives, only the warp barrier orders memory. */
void detect_collective(warp *w, const group *parts, unsigned count, const row *members,
                       const row *shuffle_sources) {
    if (group_at(w, parts)->mode != WARP_BARRIER) {
        values_collective(w, parts, count, members, shuffle_sources);
        return;
    }
    lane_mask rest = 0;
    for (unsigned i = 0; i < count; i++) rest |= parts[i].lanes;
    while (rest) {
        const lane_mask team =
            (members->lane[first_lane(rest)] & rest) | lane_bit(first_lane(rest));
        order_warp_barrier(w, team);
        rest &= ~team;
    }
}

/* Uses of an mbarrier never race with each other, only with its creation and its reuse. */
void detect_mbarrier_access(const memory_access *a) {
    const unsigned lane = first_lane(a->lanes);
    if (a->kind == ACCESS_WRITE) {
        bytes_set(a->storage, a->offset.lane[lane], a->size, true);
        order_forget_mbarrier(a->warp->block, a->offset.lane[lane]);
    } else {
        bytes_require(a, lane);
    }
    if (a->in->op == OP_MBARRIER) check_access(a, a->lanes, RECORD_PLAIN);
}

void detect_transfer_begin(const memory_access *to, const memory_access *from) {
    if (from->size && can_race(from)) check_access(from, from->lanes, RECORD_PENDING);
    if (can_race(to)) check_access(to, to->lanes, RECORD_PENDING);
}

void detect_transfer_read(const memory_access *to, const memory_access *from, lane_mask lanes,
                          uint32_t mbarrier) {
    bytes_transfer(to, from, lanes);
    if (from->size && can_race(from)) settle_access(from, lanes, mbarrier);
}

void detect_transfer_written(const memory_access *to, lane_mask lanes, uint32_t mbarrier) {
    if (can_race(to)) settle_access(to, lanes, mbarrier);
}
