/* The loops that scan down columns, where each lane is a scan of its own. A part of template.h. */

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
