/* The loops that scan along an array, for any operator. A part of template.h. */
#include <string.h>

/* Always a compile-time constant, so each function below folds into one plain loop. */
typedef struct monoid {
    vec (*combine)(vec x, vec y);
    item (*identity)(void);
    size_t scalar_bytes, item_bytes;
    uint32_t op;
    bool is_float;
} monoid;

/* Far enough to cover the latency of memory. See prefetch_ahead for the other two. */
enum { PREFETCH_BYTES = 16 << 10, REPEAT_PREFETCH_BYTES = 10 << 10, NEAR_PREFETCH_BYTES = 4 << 10 };

/* Vectors in a batch. AVX-512 has the registers for more, but memory likes an even pace. */
enum { BATCH = VECTOR_BYTES == 64 ? 8 : 4, STREAMING_BATCH = 4 };

/* Within one vector */

INLINE vec load(const char *from) {
    vec x;
    memcpy(&x, from, sizeof x);
    return x;
}

INLINE void store(char *to, vec x, bool stream) {
    if (stream)
        store_streaming(to, x);
    else
        memcpy(to, &x, sizeof x);
}

/* In integers, since the address may lie past the end of the array. */
INLINE void prefetch(const char *base, size_t offset) {
    __builtin_prefetch((const void *)((uintptr_t)base + offset));
}

INLINE void prefetch_to_l2(const char *base, size_t offset) {
    __builtin_prefetch((const void *)((uintptr_t)base + offset), 0, 2);
}

INLINE item unsplat(vec x) {
    return (item){((u64s)x)[0], ((u64s)x)[1]};
}

/* The inclusive scan of the items within each of these vectors, in log2(items) steps. Each step is
 * slow to finish, and taking the vectors in turn gives the processor other work meanwhile. */
INLINE void scan_within_each(const monoid *m, vec *x, size_t vectors) {
#pragma GCC unroll 4
    for (size_t distance = m->item_bytes; distance < VECTOR_BYTES; distance *= 2)
#pragma GCC unroll BATCH
        for (size_t v = 0; v < vectors; v++)
            x[v] = m->combine(shift_up(x[v], splat(m->identity()), distance), x[v]);
}

INLINE vec scan_within(const monoid *m, vec x) {
    scan_within_each(m, &x, 1);
    return x;
}

/* The results for a vector that has been scanned within. The carry advances by the vector's own
 * total, not from the results, so that only one operation a vector waits on the vector before. */
INLINE vec apply_carry(const monoid *m, vec scanned, vec *carry, bool exclusive) {
    const vec before = *carry, inclusive = m->combine(before, scanned);
    *carry = m->combine(before, spread_last(scanned, m->item_bytes));
    return exclusive ? shift_up(inclusive, before, m->item_bytes) : inclusive;
}

/* The results for x, where an item with a head at or before it takes nothing from further left. */
INLINE vec segment_step(const monoid *m, vec x, unsigned heads, vec init, vec *carry,
                        bool exclusive) {
    unsigned closed = heads;
#pragma GCC unroll 4
    for (size_t distance = m->item_bytes; distance < VECTOR_BYTES; distance *= 2) {
        x = select_words(closed, x, m->combine(shift_up(x, splat(m->identity()), distance), x));
        closed |= closed << distance / 4;
    }
    const vec before = *carry, inclusive = m->combine(select_words(closed, init, before), x);
    *carry = spread_last(inclusive, m->item_bytes);
    if (!exclusive) return inclusive;
    return select_words(heads, init, shift_up(inclusive, before, m->item_bytes));
}

/* Where the operator commutes, each lane keeps a total of its own. Affine must keep the order. */
INLINE vec reduce_step(const monoid *m, vec totals, vec x) {
    if (m->op != SB_AFFINE) return m->combine(totals, x);
    return m->combine(totals, spread_last(scan_within(m, x), m->item_bytes));
}

INLINE item reduce_finish(const monoid *m, vec totals) {
    if (m->op != SB_AFFINE) totals = spread_last(scan_within(m, totals), m->item_bytes);
    return unsplat(m->is_float ? canonical_nans(totals, m->scalar_bytes) : totals);
}

/* Along an array */

INLINE item reduce(const monoid *m, const char *in, size_t bytes) {
    vec totals = splat(m->identity());
    size_t at = 0;
    for (; at + VECTOR_BYTES <= bytes; at += VECTOR_BYTES)
        totals = reduce_step(m, totals, load(in + at));
    if (at < bytes)
        totals = reduce_step(m, totals, load_part(in + at, bytes - at, splat(m->identity())));
    return reduce_finish(m, totals);
}

/* A scan in progress. With `reduces`, the same loop reduces `ahead`: that keeps reads from memory
 * and writes to it in flight together, as a copy does. */
typedef struct pass {
    vec carry, totals;
    const char *in, *ahead, *next;
    char *out;
    size_t at, bytes;
    bool reduces;
} pass;

/* What this thread will read after `distance` more bytes. The bytes that follow `ahead` belong to
 * another thread, and fetching even 2 KiB of them costs a tenth of the speed across two dies. */
INLINE const char *upcoming(const pass *p, size_t distance) {
    const size_t at = p->at + distance;
    return (const char *)(at < p->bytes ? (uintptr_t)p->ahead + at
                                        : (uintptr_t)p->next + (at - p->bytes));
}

/* While one range is scanned from L2, the other comes from memory in two steps. Fetching it
 * straight into L1 holds up the reads from L2, and costs a third of the speed. The first step
 * is made twice, since a busy core seems to drop some prefetches; that gains up to a tenth. */
INLINE void prefetch_ahead(const pass *p, size_t offset) {
    prefetch_to_l2(upcoming(p, PREFETCH_BYTES), offset);
    prefetch_to_l2(upcoming(p, REPEAT_PREFETCH_BYTES), offset);
    prefetch(upcoming(p, NEAR_PREFETCH_BYTES), offset);
}

INLINE void load_batch(const monoid *m, pass *p, vec *x, size_t batch, output_style style) {
#pragma GCC unroll BATCH
    for (size_t v = 0; v < batch; v++) {
        const size_t offset = v * VECTOR_BYTES;
        if (p->reduces) {
            if (p->next && offset % LINE_BYTES == 0) prefetch_ahead(p, offset);
            p->totals = reduce_step(m, p->totals, load(p->ahead + p->at + offset));
        } else if (style.stream && offset % LINE_BYTES == 0) {
            prefetch(p->in, p->at + PREFETCH_BYTES + offset);
        }
        x[v] = load(p->in + p->at + offset);
    }
}

/* Goes on for as long as a whole batch is left. */
INLINE void scan_by_carry(const monoid *m, pass *p, size_t batch, output_style style) {
    for (; p->at + batch * VECTOR_BYTES <= p->bytes; p->at += batch * VECTOR_BYTES) {
        vec x[BATCH];
        load_batch(m, p, x, batch, style);
        scan_within_each(m, x, batch);
#pragma GCC unroll BATCH
        for (size_t v = 0; v < batch; v++)
            store(p->out + p->at + v * VECTOR_BYTES,
                  apply_carry(m, x[v], &p->carry, style.exclusive), style.stream);
    }
}

/* The same with no carry to spread. Each step doubles a window that slides across the vectors'
 * edges. Once it is a vector wide, a result is its window plus the result one vector earlier.
 * Not for floats: each lane would gather a rounding error of its own, apart from its neighbours. */
INLINE void scan_by_windows(const monoid *m, pass *p, size_t batch, output_style style) {
    const vec identity = splat(m->identity());
    vec results = p->carry, last_windows[] = {identity, identity, identity, identity};
    for (; p->at + batch * VECTOR_BYTES <= p->bytes; p->at += batch * VECTOR_BYTES) {
        vec x[BATCH], *last = last_windows;
        load_batch(m, p, x, batch, style);
#pragma GCC unroll 4
        for (size_t distance = m->item_bytes; distance < VECTOR_BYTES; distance *= 2, last++) {
#pragma GCC unroll BATCH
            for (size_t v = 0; v < batch; v++) {
                const vec earlier = shift_up(x[v], *last, distance);
                *last = x[v];
                x[v] = m->combine(earlier, x[v]);
            }
        }
#pragma GCC unroll BATCH
        for (size_t v = 0; v < batch; v++) {
            const vec before = results;
            results = m->combine(before, x[v]);
            store(p->out + p->at + v * VECTOR_BYTES,
                  style.exclusive ? shift_up(results, before, m->item_bytes) : results,
                  style.stream);
        }
    }
    p->carry = spread_last(results, m->item_bytes);
}

INLINE void scan_batches(const monoid *m, pass *p, size_t batch, output_style style) {
    if (m->is_float)
        scan_by_carry(m, p, batch, style);
    else
        scan_by_windows(m, p, batch, style);
}

/* Sums get batches, and a loop for each style. Other operators gain too little for the code. */
INLINE void scan_vectors(const monoid *m, pass *p, output_style style) {
    if (m->op == SB_SUM) {
        if (style.exclusive && style.stream)
            scan_batches(m, p, STREAMING_BATCH, (output_style){.exclusive = true, .stream = true});
        else if (style.exclusive)
            scan_batches(m, p, BATCH, (output_style){.exclusive = true});
        else if (style.stream)
            scan_batches(m, p, STREAMING_BATCH, (output_style){.stream = true});
        else
            scan_batches(m, p, BATCH, (output_style){0});
    }
    scan_by_carry(m, p, 1, style);
}

INLINE item scan(const monoid *m, const char *in, char *out, size_t bytes, item carry,
                 output_style style) {
    pass p = {.in = in, .out = out, .bytes = bytes, .carry = splat(carry)};
    scan_vectors(m, &p, style);
    if (p.at < bytes) {
        const vec x = scan_within(m, load_part(in + p.at, bytes - p.at, splat(m->identity())));
        store_part(out + p.at, bytes - p.at, apply_carry(m, x, &p.carry, style.exclusive));
    }
    return unsplat(p.carry);
}

INLINE item scan_and_reduce(const monoid *m, const char *in, char *out, size_t bytes, item carry,
                            output_style style, read_ahead ahead) {
    pass p = {.in = in,
              .out = out,
              .bytes = bytes,
              .carry = splat(carry),
              .reduces = true,
              .ahead = ahead.in,
              .next = ahead.next,
              .totals = splat(m->identity())};
    scan_vectors(m, &p, style);
    return reduce_finish(m, p.totals);
}

INLINE unsigned heads_at(const line_heads *heads, size_t at) {
    return heads[at / LINE_BYTES] >> (at % LINE_BYTES / 4);
}

INLINE item scan_segments(const monoid *m, const char *in, char *out, size_t bytes,
                          item first_carry, output_style style, const line_heads *heads,
                          item init_item) {
    const size_t rest = bytes % VECTOR_BYTES, whole = bytes - rest;
    const vec init = splat(init_item);
    vec carry = splat(first_carry);
    for (size_t at = 0; at < whole; at += VECTOR_BYTES) {
        if (style.stream) prefetch(in, at + PREFETCH_BYTES);
        const vec x = load(in + at);
        store(out + at, segment_step(m, x, heads_at(heads, at), init, &carry, style.exclusive),
              style.stream);
    }
    if (rest) {
        const vec x = load_part(in + whole, rest, splat(m->identity()));
        store_part(out + whole, rest,
                   segment_step(m, x, heads_at(heads, whole), init, &carry, style.exclusive));
    }
    return unsplat(carry);
}
