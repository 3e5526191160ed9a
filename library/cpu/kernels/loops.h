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

/* Far enough to cover the latency of memory, and a small part of L1. */
enum { PREFETCH_BYTES = 4096 };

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
INLINE void prefetch_ahead(const char *at) {
    __builtin_prefetch((const void *)((uintptr_t)at + PREFETCH_BYTES));
}

INLINE item unsplat(vec x) {
    return (item){((u64s)x)[0], ((u64s)x)[1]};
}

/* The inclusive scan of the items of x, in log2(items) steps. */
INLINE vec scan_within(const monoid *m, vec x) {
#pragma GCC unroll 4
    for (size_t distance = m->item_bytes; distance < VECTOR_BYTES; distance *= 2)
        x = m->combine(shift_up(x, splat(m->identity()), distance), x);
    return x;
}

/* The results for x. The carry advances by the vector's own total, not from the results, so that
 * only one operation a vector waits on the vector before. */
INLINE vec scan_step(const monoid *m, vec x, vec *carry, bool exclusive) {
    const vec before = *carry, local = scan_within(m, x), inclusive = m->combine(before, local);
    *carry = m->combine(before, spread_last(local, m->item_bytes));
    return exclusive ? shift_up(inclusive, before, m->item_bytes) : inclusive;
}

/* The same, where an item that has a head at or before it takes nothing from further left. */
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

/* Scans whole vectors. With `totals`, it reduces `ahead` in the same loop: that keeps reads from
 * memory and writes to it in flight together, as a copy does. */
INLINE vec scan_loop(const monoid *m, const char *in, char *out, size_t bytes, vec carry,
                     bool exclusive, bool stream, const char *ahead, vec *totals) {
    for (size_t at = 0; at < bytes; at += VECTOR_BYTES) {
        if (totals) {
            prefetch_ahead(ahead + at);
            *totals = reduce_step(m, *totals, load(ahead + at));
        }
        store(out + at, scan_step(m, load(in + at), &carry, exclusive), stream);
    }
    return carry;
}

INLINE vec scan_vectors(const monoid *m, const char *in, char *out, size_t bytes, vec carry,
                        output_style style, const char *ahead, vec *totals) {
    /* Only sums are cheap enough to notice a branch on the style inside the loop. */
    if (m->op != SB_SUM)
        return scan_loop(m, in, out, bytes, carry, style.exclusive, style.stream, ahead, totals);
    if (style.exclusive && style.stream)
        return scan_loop(m, in, out, bytes, carry, true, true, ahead, totals);
    if (style.exclusive) return scan_loop(m, in, out, bytes, carry, true, false, ahead, totals);
    if (style.stream) return scan_loop(m, in, out, bytes, carry, false, true, ahead, totals);
    return scan_loop(m, in, out, bytes, carry, false, false, ahead, totals);
}

INLINE item scan(const monoid *m, const char *in, char *out, size_t bytes, item first_carry,
                 output_style style) {
    const size_t rest = bytes % VECTOR_BYTES, whole = bytes - rest;
    vec carry = scan_vectors(m, in, out, whole, splat(first_carry), style, NULL, NULL);
    if (rest) {
        const vec x = load_part(in + whole, rest, splat(m->identity()));
        store_part(out + whole, rest, scan_step(m, x, &carry, style.exclusive));
    }
    return unsplat(carry);
}

INLINE item scan_and_reduce(const monoid *m, const char *in, char *out, size_t bytes,
                            item first_carry, output_style style, const char *ahead,
                            item *reduced) {
    vec totals = splat(m->identity());
    const vec carry = scan_vectors(m, in, out, bytes, splat(first_carry), style, ahead, &totals);
    *reduced = reduce_finish(m, totals);
    return unsplat(carry);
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

/* Less than one vector wide. A vector takes as many rows as fit, and is scanned as in scan_step,
 * with a row in the place of an item. */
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
            prefetch_ahead(b.in + at);
            if (b.out) prefetch_ahead(b.out + at);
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
