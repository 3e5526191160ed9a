/* Loads and stores. A vector is one indivisible step, as CUB expects. */
#include "exec/move.h"

VECTORISED static void load_items(const warp *w, const instruction *in, const placed *p) {
    const unsigned size = type_bytes(in->type);
    const lane_mask written = written_lanes(w, p->pattern->lanes);
    const bool in_row = size >= 4 && p->pattern->layout == LAYOUT_ROW;
    if (in_row && in->bytes == 8)
        load_row(w, in, p, 2);
    else if (in_row && in->bytes == 16)
        load_row(w, in, p, 4);
    else if (size >= 4)
        for (unsigned i = 0; i < in->bytes / 4U; i++)
            gather(loaded_word(w, in, size == 8, i), p, 4 * i, 4, written);
    else if (size == 2)
        for (unsigned i = 0; i < in->width; i++)
            gather(loaded_word(w, in, false, i), p, 2 * i, 2, written);
    else
        for (unsigned i = 0; i < in->width; i++)
            gather(loaded_word(w, in, false, i), p, i, 1, written);
    for (const operand *to = in->dst; size < 8 && to < in->dst + in->width; to++)
        if (to->bits > 8 * size && (type_infos[in->type].sign || is_wide(*to)))
            extend_loaded(w, in, *to, written);
}

/* Returns whether memory changed. */
VECTORISED static bool store_items(const warp *w, const instruction *in, const placed *p) {
    const unsigned size = type_bytes(in->type);
    const bool in_row = size >= 4 && p->pattern->layout == LAYOUT_ROW;
    if (in_row && in->bytes == 8) return store_row(w, in, p, 2);
    if (in_row && in->bytes == 16) return store_row(w, in, p, 4);
    bool changed = false;
    if (size >= 4)
        for (unsigned i = 0; i < in->bytes / 4U; i++)
            changed = scatter(stored_word(w, in, size == 8, i), p, 4 * i, 4, changed);
    else if (size == 2)
        for (unsigned i = 0; i < in->width; i++)
            changed = scatter(stored_word(w, in, false, i), p, 2 * i, 2, changed);
    else
        for (unsigned i = 0; i < in->width; i++)
            changed = scatter(stored_word(w, in, false, i), p, i, 1, changed);
    return changed;
}

/* The same two, for an access that address.c has resolved. */
static void load_lanes(const memory_access *a) {
    const instruction *in = a->in;
    const unsigned size = type_bytes(in->type);
    FOR_LANES (l, a->lanes) {
        const uint8_t *at = a->storage->bytes + a->offset.lane[l];
        for (unsigned i = 0; i < in->width; i++, at += size)
            set_lane(result_row(a->warp, in->dst[i]), l,
                     extend(type_infos[in->type], read_bytes(at, size)));
    }
}

static bool store_lanes(const memory_access *a) {
    const instruction *in = a->in;
    const unsigned size = type_bytes(in->type);
    bool changed = false;
    FOR_LANES (l, a->lanes) {
        uint8_t *at = a->storage->bytes + a->offset.lane[l];
        for (unsigned i = 0; i < in->width; i++, at += size) {
            const uint64_t value = lane_value(a->warp, in->src[1 + i], l);
            changed |= memcmp(at, &value, size) != 0;
            memcpy(at, &value, size);
        }
    }
    return changed;
}

void zero_rejected(const memory_access *a) {
    for (unsigned i = 0; i < a->in->width && a->in->dst[i].is_register; i++)
        set_lane(result_row(a->warp, a->in->dst[i]), first_lane(a->rejected), 0);
    announce_results(a->warp, a->in, a->rejected);
}

/* An older value is a change that a waiting warp has yet to see, so it counts as progress. */
VECTORISED static lane_mask let_observers_choose(const memory_access *a) {
    if (launch_of(a->warp)->pacer) return 0; /* the clock decides what a load sees */
    const operand *dst = a->in->dst;
    row values[MAX_RESULTS], *results[MAX_RESULTS];
    for (unsigned i = 0; i < a->in->width; i++)
        read_operand(results[i] = &values[i], a->warp, dst[i]);
    lane_mask stale = 0;
    for (const observer *const *each = a->warp->observers; *each; each++)
        if ((*each)->choose_loaded) stale |= (*each)->choose_loaded(a, results);
    for (unsigned i = 0; stale && i < a->in->width; i++)
        split_into(result_row(a->warp, dst[i]), &values[i], is_wide(dst[i]));
    launch_of(a->warp)->progress += stale != 0;
    return stale;
}

INLINE void announce_load(memory_access *a) {
    a->stale = a->in->order ? let_observers_choose(a) : 0;
    ANNOUNCE(a->warp, load, a);
}

INLINE void note_load(warp *w, const instruction *in, state_space space) {
    if (!in->order && (space == SPACE_GLOBAL || space == SPACE_SHARED)) watch_work(w);
}

INLINE void note_store(warp *w, state_space space, bool changed) {
    if (space == SPACE_LOCAL) return;
    launch_of(w)->progress += changed;
    watch_work(w);
}

static void load_part(memory_access *a) {
    note_load(a->warp, a->in, a->space);
    load_lanes(a);
    if (a->warp->observers) announce_load(a);
}

static void store_part(memory_access *a) {
    ANNOUNCE(a->warp, store, a);
    note_store(a->warp, a->space, store_lanes(a));
}

G_GNUC_NO_INLINE static void load_in_parts(warp *w, const instruction *in, lane_mask lanes) {
    access_in_parts(w, in, ACCESS_READ, lanes, load_part);
}

G_GNUC_NO_INLINE static void store_in_parts(warp *w, const instruction *in, lane_mask lanes) {
    access_in_parts(w, in, ACCESS_WRITE, lanes, store_part);
}

INLINE void load_placed(warp *w, const instruction *in, const placed *p, lane_mask lanes,
                        bool one_word) {
    note_load(w, in, p->where.space);
    count_placed(p, w, in, ACCESS_READ);
    if (one_word)
        gather(loaded_word(w, in, false, 0), p, 0, 4,
               lanes == ALL_LANES ? lanes : written_lanes(w, lanes));
    else
        load_items(w, in, p);
    if (!w->observers) return;
    memory_access a;
    describe_access(&a, p, w, in, ACCESS_READ);
    announce_load(&a);
}

INLINE void store_placed(warp *w, const instruction *in, const placed *p, bool one_word) {
    count_placed(p, w, in, ACCESS_WRITE);
    if (w->observers) {
        memory_access a;
        describe_access(&a, p, w, in, ACCESS_WRITE);
        ANNOUNCE(w, store, &a);
    }
    note_store(w, p->where.space,
               one_word ? scatter(stored_word(w, in, false, 0), p, 0, 4, false)
                        : store_items(w, in, p));
}

VECTORISED static void load_any(warp *w, const instruction *in, lane_mask lanes) {
    placed p;
    pattern scratch;
    announce_use(w, in, in->src[0], lanes, USE_ADDRESS);
    if (in->order) watch_addresses(w, in, lanes);
    if (place_access(&p, w, in, ACCESS_READ, lanes, &scratch))
        load_placed(w, in, &p, lanes, in->one_word);
    else
        load_in_parts(w, in, lanes);
}

VECTORISED static void store_any(warp *w, const instruction *in, lane_mask lanes) {
    placed p;
    pattern scratch;
    announce_use(w, in, in->src[0], lanes, USE_ADDRESS);
    if (place_access(&p, w, in, ACCESS_WRITE, lanes, &scratch))
        store_placed(w, in, &p, in->one_word);
    else
        store_in_parts(w, in, lanes);
}

/* The commonest access has a copy of its own: a word for every lane, in a pattern that is known. */
INLINE bool place_usual(placed *p, warp *w, const instruction *in, access_kind kind,
                        lane_mask lanes) {
    if (G_UNLIKELY(lanes != ALL_LANES || !in->one_word || in->order || is_marked(w, in)))
        return false;
    return place_access(p, w, in, kind, ALL_LANES, NULL);
}

VECTORISED static void load(warp *w, const instruction *in, lane_mask lanes) {
    placed p;
    if (G_LIKELY(place_usual(&p, w, in, ACCESS_READ, lanes)))
        load_placed(w, in, &p, ALL_LANES, true);
    else
        load_any(w, in, lanes);
}

VECTORISED static void store(warp *w, const instruction *in, lane_mask lanes) {
    placed p;
    if (G_LIKELY(place_usual(&p, w, in, ACCESS_WRITE, lanes)))
        store_placed(w, in, &p, true);
    else
        store_any(w, in, lanes);
}

void run_load(warp *w, const instruction *in, lane_mask lanes) {
    load(w, in, lanes);
}

void run_store(warp *w, const instruction *in, lane_mask lanes) {
    store(w, in, lanes);
}

/* st.async and red.async. They end at once, as they may; only their mbarrier says so. */
void run_async_store(warp *w, const instruction *in, lane_mask lanes) {
    memory_access a;
    row addresses;
    begin_access(&a, w, in, in->op == OP_ASYNC_STORE ? ACCESS_WRITE : ACCESS_UPDATE);
    compute_addresses(w, in, lanes, &addresses);
    announce_use(w, in, in->src[5], lanes, USE_ADDRESS);
    watch_work(w);
    FOR_LANES (l, lanes) {
        resolve_access(&a, &addresses, lane_bit(l));
        if (a.rejected) abort_launch(launch_of(w), LAUNCH_BAD_ADDRESS);
        const uint32_t mbarrier = find_mbarrier_beside(&a, l, lane_value(w, in->src[5], l));
        a.transfer = ++w->block->transfers_started;
        if (in->op == OP_ASYNC_REDUCE) {
            update_memory(&a);
        } else {
            ANNOUNCE(w, store, &a);
            store_lanes(&a);
        }
        ANNOUNCE(w, transfer_written, &a, a.lanes, mbarrier);
        ANNOUNCE(w, mbarrier_arrive, w, in, a.lanes, mbarrier);
        update_mbarrier(w, in, l, mbarrier, 0, -(int64_t)a.size);
    }
}
