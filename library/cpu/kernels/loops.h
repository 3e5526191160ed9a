/* The loops of kernels.h, for any operator. A part of template.h. */
#include <string.h>

/* Always a compile-time constant, so each function below folds into one plain loop. */
typedef struct monoid {
    vec (*combine)(vec x, vec y);
    item (*identity)(void);
    size_t scalar_bytes, item_bytes;
    uint32_t op;
    bool is_float;
} monoid;

/* Far enough to cover the latency of memory, and well within L1. */
enum { PREFETCH_BYTES = 12 << 10 };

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

/* Goes on for as long as a whole batch is left. */
INLINE void scan_batches(const monoid *m, pass *p, size_t batch, output_style style) {
    for (; p->at + batch * VECTOR_BYTES <= p->bytes; p->at += batch * VECTOR_BYTES) {
        const size_t soon = p->at + PREFETCH_BYTES;
        const char *soon_in = soon < p->bytes ? p->ahead : p->next;
        const size_t soon_at = soon < p->bytes ? soon : soon - p->bytes;
        vec x[BATCH];
#pragma GCC unroll BATCH
        for (size_t v = 0; v < batch; v++) {
            const size_t offset = v * VECTOR_BYTES;
            if (p->reduces) {
                if (p->next && offset % LINE_BYTES == 0) prefetch(soon_in, soon_at + offset);
                p->totals = reduce_step(m, p->totals, load(p->ahead + p->at + offset));
            } else if (style.stream && offset % LINE_BYTES == 0) {
                prefetch(p->in, soon + offset);
            }
            x[v] = load(p->in + p->at + offset);
        }
        scan_within_each(m, x, batch);
#pragma GCC unroll BATCH
        for (size_t v = 0; v < batch; v++)
            store(p->out + p->at + v * VECTOR_BYTES,
                  apply_carry(m, x[v], &p->carry, style.exclusive), style.stream);
    }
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
    scan_batches(m, p, 1, style);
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

/* Down columns: each lane is a scan of its own */

/* shift_up, for a distance that is not a constant. */
INLINE vec shift_up_any(vec x, vec fill, size_t bytes) {
    static const uint32_t places[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const u32s from = (u32s)load((const char *)places) - (uint32_t)(bytes / 4);
    return select_words((1u << bytes / 4) - 1, fill, permute_words(x, (vec)from));
}

/* Less than one vector wide. A vector takes as many rows as fit, and is scanned by shifts and a
 * carry, with a row in the place of an item. */
INLINE void scan_narrow_columns(const monoid *m, column_block b, output_style style) {
    const size_t group = b.width == b.pitch ? min_size(VECTOR_BYTES / b.width, b.rows) : 1;
    const uint32_t row_words = b.width / 4;
    u32s first_row;
    for (uint32_t i = 0; i < VECTOR_BYTES / 4; i++) first_row[i] = i % row_words;
    const vec last_row = (vec)(first_row + (uint32_t)(group - 1) * row_words);
    const vec identity = splat(m->identity()), start = permute_words(load(b.start), (vec)first_row);

    for (size_t plane = 0; plane < b.planes; plane++) {
        vec carry = start;
        for (size_t row = 0; row < b.rows; row += group) {
            const size_t at = (plane * b.rows + row) * b.pitch;
            const size_t bytes = min_size(group, b.rows - row) * b.width;
            /* The processor's own prefetcher may not follow masked accesses. */
            prefetch(b.in, at + PREFETCH_BYTES);
            if (b.out) prefetch(b.out, at + PREFETCH_BYTES);
            vec x = load_part(b.in + at, bytes, identity);
            for (size_t distance = b.width; distance < group * b.width; distance *= 2)
                x = m->combine(shift_up_any(x, identity, distance), x);
            vec result = m->combine(carry, x);
            if (style.exclusive) result = shift_up_any(result, carry, b.width);
            if (b.out) store_part(b.out + at, bytes, result);
            carry = m->combine(carry, permute_words(x, last_row));
        }
        store(b.carry, carry, false);
    }
}

INLINE void scan_wide_columns(const monoid *m, column_block b, output_style style) {
    const size_t rest = b.width % VECTOR_BYTES, whole = b.width - rest;
    for (size_t plane = 0, at = 0; plane < b.planes; plane++) {
        const char *above = b.start;
        for (size_t row = 0; row < b.rows; row++, at += b.pitch, above = b.carry) {
            for (size_t column = 0; column < whole; column += VECTOR_BYTES) {
                const vec carry = load(above + column);
                const vec next = m->combine(carry, load(b.in + at + column));
                store(b.carry + column, next, false);
                if (b.out) store(b.out + at + column, style.exclusive ? carry : next, style.stream);
            }
            if (rest) {
                const vec carry = load(above + whole);
                const vec x = load_part(b.in + at + whole, rest, splat(m->identity()));
                const vec next = m->combine(carry, x);
                store(b.carry + whole, next, false);
                if (b.out) store_part(b.out + at + whole, rest, style.exclusive ? carry : next);
            }
        }
    }
}

INLINE void scan_columns(const monoid *m, const column_block *block, output_style style) {
    if (block->width < VECTOR_BYTES)
        scan_narrow_columns(m, *block, style);
    else
        scan_wide_columns(m, *block, style);
}
