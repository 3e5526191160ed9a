/* The loops along an array, for any operator. A part of template.h.
 *
 * Timing decides which loop takes a batch, and where one task ends and the next begins. So neither
 * may change how a float is rounded. */

/* A product of factors just below 1 sinks into the subnormals and stays there, where some
 * processors are a hundred times slower. A recurrence never shows that product. */
INLINE vec flush_subnormals(vec x, size_t bytes) {
    if (bytes == 4) return x & (vec)((x & 0x7f800000) != 0);
    return x & (vec)(((u64s)x & UINT64_C(0x7ff) << 52) != 0);
}

INLINE uint64_t heads_of_batch(const monoid *m, char *heads, key_source keys, size_t at,
                               bool reverse) {
    const size_t first = at / m->bytes, count = BATCH_BYTES / m->bytes;
    uint64_t bits = 0;
    if (__builtin_expect(keys.bytes == 0, 1)) {
        memcpy(&bits, heads + first / 8, count / 8);
    } else {
        bits = heads_of_keys(keys, first, count, reverse);
        memcpy(heads + first / 8, &bits, count / 8);
    }
    return bits;
}

/* The second stage, where it goes on within the loop of the first. */
typedef struct side_task {
    value prefix;
    values from;
    sink to;
    bool is_open;
} side_task;

/* Streamed stores go faster a few lines together. Many more would fill the processor's queue, and
 * leave it nothing else to do. */
enum { BURST_BYTES = 8 * LINE_BYTES };

INLINE void finish_beside(const monoid *m, side_task *side, size_t begin, size_t end, style s) {
    for (size_t at = begin; at < end; at += BATCH_BYTES) {
        value x[BATCH];
        EACH_VECTOR (v) x[v] = load_value(m, side->from, at + v * VECTOR_BYTES);
        if (!s.may_have_heads || __builtin_expect(side->is_open, 0))
            EACH_VECTOR (v) x[v] = combine(m, side->prefix, x[v]);
        write_batch(m, &side->to, x);
    }
}

INLINE void scan_batches(const monoid *m, const scan_task *task, encoding in, style s,
                         side_task *side) {
    const source task_from = {task->from.items, task->from.factors, task->from.ahead, in};
    source from = task_from;
    const key_source keys = task->keys;
    const values results = task->to;
    const size_t bytes = task->bytes;
    char *heads = task->heads;
    const value carry = splat_value(m, task->carry);
    pipeline p;
    start_pipeline(m, &p, carry, s.may_have_heads ? splat_value(m, task->init) : carry);
    p.flip = splat_bits(m->family == LEAST_RANK && !side ? task->flip : 0);

    alignas(LINE_BYTES) char unwanted[BATCH_BYTES];
    values to = {unwanted, unwanted};
    /* The last batch is read once more, to push its results out. */
    for (size_t at = 0; at <= bytes; at += BATCH_BYTES) {
        if (__builtin_expect(at < bytes, 1)) {
            from = batch_at(m, task_from, at);
            if (side && at % BURST_BYTES == 0)
                finish_beside(m, side, at, min_size(at + BURST_BYTES, bytes), s);
            if (s.may_have_heads) p.heads[1] = heads_of_batch(m, heads, keys, at, in.reverse);
        }
        if (m->family == FLOAT_AFFINE && in.conversion == AS_IS)
            p.carry.factors = flush_subnormals(p.carry.factors, m->bytes);
        advance(m, &p, &from, to, s);
        to.terms = results.terms + at;
        if (is_affine(m) && (side || results.factors)) to.factors = results.factors + at;
    }
    store_value(m, task->carry, 0, p.carry);
}

INLINE bool is_plain(encoding e) {
    return e.conversion == AS_IS && !e.reverse;
}

/* Plain sums and integer ranks are quick enough to feel the branches on an encoding, so they get
 * loops without. */
INLINE void scan(const monoid *m, const scan_task *task) {
    const encoding in = task->from.encoding;
    if (m->bytes >= 4 && task->heads)
        scan_batches(m, task, in, (style){.may_have_heads = true, .exclusive = task->exclusive},
                     NULL);
    else if (m->family == LEAST_RANK && m->bytes >= 4 && is_plain(in) && !in.ranking.rotation)
        scan_batches(m, task, (encoding){.ranking.flip = in.ranking.flip},
                     (style){.exclusive = task->exclusive, .known_encoding = true}, NULL);
    else if (!is_sum(m) || !is_plain(in))
        scan_batches(m, task, in, (style){.exclusive = task->exclusive}, NULL);
    else if (task->exclusive)
        scan_batches(m, task, (encoding){0}, (style){.exclusive = true, .known_encoding = true},
                     NULL);
    else
        scan_batches(m, task, (encoding){0}, (style){.known_encoding = true}, NULL);
}

INLINE void read_values(const monoid *m, source from, values to, size_t bytes) {
    for (size_t at = 0; at < bytes; at += BATCH_BYTES) {
        const source batch = batch_at(m, from, at);
        value x[BATCH];
        read_batch(m, &batch, x);
        EACH_VECTOR (v) store_value(m, to, at + v * VECTOR_BYTES, x[v]);
    }
}

INLINE void finish_batch(const monoid *m, finish_task *task, size_t at) {
    value x[BATCH], joined[BATCH];
    EACH_VECTOR (v) x[v] = load_value(m, task->from, at + v * VECTOR_BYTES);
    if (__builtin_expect(at < task->open_bytes, 1)) {
        EACH_VECTOR (v)
            joined[v] =
                combine(m, load_value(m, task->prefix, task->phase + v * VECTOR_BYTES), x[v]);
        if (m->bytes >= 4 && __builtin_expect(task->open_bytes - at < BATCH_BYTES, 0)) {
            const uint64_t open = (UINT64_C(1) << (task->open_bytes - at) / m->bytes) - 1;
            EACH_VECTOR (v) joined[v] = select_value(m, open, v, joined[v], x[v]);
        }
        EACH_VECTOR (v) x[v] = joined[v];
        task->phase += task->phase_step;
        if (task->phase >= task->period) task->phase -= task->period;
    }
    write_batch(m, &task->to, x);
}

INLINE void finish_batches(const monoid *m, finish_task task) {
    for (size_t at = 0; at < task.bytes; at += BATCH_BYTES) finish_batch(m, &task, at);
}

INLINE void finish(const monoid *m, finish_task task) {
    if (is_sum(m) && is_plain(task.to.encoding)) {
        task.to.encoding = (encoding){0};
        finish_batches(m, task);
    } else {
        finish_batches(m, task);
    }
}
