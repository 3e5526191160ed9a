/* Where rows and segments begin, as one bit for each item. The kernel that takes these bits
 * costs the same however many are set. */
#include "internal.h"

static head_cursor row_heads_from(size_t length, size_t position) {
    head_cursor cursor = {.distance = (length - position % length) % length, .shift = 64 % length};
    for (size_t head = 0; head < 64; head += length) cursor.pattern |= UINT64_C(1) << head;
    return cursor;
}

/* The first offset that is at least `least`, which is at most the count. */
static const uint64_t *find_offset(const sb_call *call, uint64_t least) {
    const uint64_t *low = call->segment_offsets, *high = low + call->segment_count;
    while (low < high) {
        const uint64_t *middle = low + (high - low) / 2;
        if (*middle < least)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

head_cursor heads_from(const request *r, size_t position) {
    const sb_call *call = r->call;
    if (call->features & SB_ROWS) return row_heads_from(call->row_length, position);
    if (!(call->features & SB_SEGMENTS)) return (head_cursor){0};
    if (!r->in.reverse) return (head_cursor){.offset = find_offset(call, position)};
    const uint64_t *offset = find_offset(call, call->count - position);
    return (head_cursor){.offset = offset - (*offset > call->count - position)};
}

static void mark_rows(size_t length, head_cursor *cursor, size_t count, uint64_t *words) {
    if (length == 0) __builtin_unreachable();
    const head_cursor c = *cursor;
    const size_t word_count = divide_up(count, 64), period = min_size(length, word_count);
    size_t distance = c.distance;
    for (size_t w = 0; w < period; w++) {
        words[w] = distance < 64 ? c.pattern << distance : 0;
        distance += (distance < c.shift ? length : 0) - c.shift;
    }
    repeat((char *)words, period * sizeof *words, word_count * sizeof *words);
    cursor->distance = (c.distance + length - 64 * word_count % length) % length;
}

/* The end of the array counts as the last head, and stops the walk. A word grows in a register,
 * since reading it back from memory would take longer than all the rest. */
static inline const uint64_t *mark_offsets(const uint64_t *offset, uint64_t origin, ptrdiff_t step,
                                           size_t count, uint64_t *words) {
    uint64_t word = 0;
    for (size_t at, previous = 0; (at = (*offset - origin) * step) < count; previous = at) {
        word = (word & -(uint64_t)((at ^ previous) < 64)) | UINT64_C(1) << at % 64;
        words[at / 64] = word;
        offset += step;
    }
    return offset;
}

static void mark_segments(const request *r, head_cursor *cursor, size_t position, size_t count,
                          uint64_t *words) {
    const uint64_t *offset = cursor->offset;
    if (r->in.reverse)
        offset = mark_offsets(offset, r->call->count - position, -1, count, words);
    else
        offset = mark_offsets(offset, position, 1, count, words);
    cursor->offset = offset;
}

void mark_heads(const request *r, head_cursor *cursor, size_t position, size_t count,
                uint64_t *words) {
    if (r->call->features & SB_ROWS) {
        mark_rows(r->call->row_length, cursor, count, words);
        return;
    }
    memset(words, 0, divide_up(count, 64) * sizeof *words);
    if (r->call->features & SB_SEGMENTS) mark_segments(r, cursor, position, count, words);
}

size_t first_marked(const uint64_t *words, size_t count) {
    for (size_t w = 0; w < divide_up(count, 64); w++)
        if (words[w]) return 64 * w + __builtin_ctzll(words[w]);
    return SIZE_MAX;
}
