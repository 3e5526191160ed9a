/* A range of the array, on one thread. Contiguous rows are segments of equal length, and the first
 * item of either is a head. Stretches without a head go to the plain kernel. The rest go, a strip
 * at a time, to the segmented one, whose cost does not depend on how short the segments are. */
#include "internal.h"

enum { STRIP_LINES = 16, STRIP_BYTES = STRIP_LINES * LINE_BYTES };

/* Walks the heads in order. The end of the array counts as the last. */
typedef struct head_cursor {
    size_t at;
    const uint64_t *offset; /* for segments: the entry that gave `at` */
} head_cursor;

static head_cursor first_head_from(const request *r, size_t position) {
    const sb_call *call = r->call;
    if (call->features & SB_ROWS) {
        const size_t row_bytes = call->row_length * r->item_bytes;
        return (head_cursor){divide_up(position, row_bytes) * row_bytes, NULL};
    }
    const uint64_t *low = call->segment_offsets, *high = low + call->segment_count;
    while (low < high) {
        const uint64_t *middle = low + (high - low) / 2;
        if (*middle * r->item_bytes < position)
            low = middle + 1;
        else
            high = middle;
    }
    return (head_cursor){*low * r->item_bytes, low};
}

/* The last head before `end`, which is not 0. */
static size_t last_head_before(const request *r, size_t end) {
    const head_cursor next = first_head_from(r, end);
    if (next.offset) return next.offset[-1] * r->item_bytes;
    return next.at - r->call->row_length * r->item_bytes;
}

static bool holds_head(const request *r, span s) {
    return has_heads(r) && last_head_before(r, s.end) >= s.begin;
}

/* Marks the heads in a strip, and returns the first one after it. */
static head_cursor mark_heads(const request *r, span strip, head_cursor head, line_heads *marks) {
    const size_t item_bytes = r->item_bytes, row_bytes = r->call->row_length * item_bytes;
    const line_heads item_words = (1u << item_bytes / 4) - 1;
    while (head.at < strip.end) {
        const size_t at = head.at - strip.begin;
        marks[at / LINE_BYTES] |= item_words << (at % LINE_BYTES / 4);
        head.at = head.offset ? *++head.offset * item_bytes : head.at + row_bytes;
    }
    return head;
}

/* How far `position` in the output lies past a line's edge. */
static size_t past_line(const request *r, size_t position) {
    return (uintptr_t)(r->out + position) % LINE_BYTES;
}

/* Every piece but the last is whole lines, so each begins as well aligned as the first. */
static item scan_lines(const request *r, span s, item carry, output_style style) {
    const kernels *k = r->kernels;
    if (!has_heads(r))
        return k->scan(r->in + s.begin, r->out + s.begin, s.end - s.begin, carry, style);

    head_cursor head = first_head_from(r, s.begin);
    for (size_t at = s.begin, bytes; at < s.end; at += bytes) {
        if (head.at >= s.end) return k->scan(r->in + at, r->out + at, s.end - at, carry, style);
        if (head.at - at >= STRIP_BYTES / 2) {
            bytes = (head.at - at) / LINE_BYTES * LINE_BYTES;
            carry = k->scan(r->in + at, r->out + at, bytes, carry, style);
        } else {
            line_heads marks[STRIP_LINES] = {0};
            bytes = min_size(STRIP_BYTES, s.end - at);
            head = mark_heads(r, (span){at, at + bytes}, head, marks);
            carry = k->scan_segments(r->in + at, r->out + at, bytes, carry, style, marks, r->init);
        }
    }
    return carry;
}

item span_scan(const request *r, span s, item carry) {
    /* Items up to the first line's edge go separately, so that no later store straddles two. */
    const size_t past = past_line(r, s.begin);
    if (past && past % r->item_bytes == 0) {
        const size_t edge = min_size(s.begin + LINE_BYTES - past, s.end);
        const output_style cached = {.exclusive = r->style.exclusive};
        carry = scan_lines(r, (span){s.begin, edge}, carry, cached);
        s.begin = edge;
    }
    return scan_lines(r, s, carry, r->style);
}

summary span_summarise(const request *r, span s) {
    const kernels *k = r->kernels;
    if (!holds_head(r, s)) return (summary){k->reduce(r->in + s.begin, s.end - s.begin), false};
    const size_t head = last_head_before(r, s.end);
    return (summary){k->combine(r->init, k->reduce(r->in + head, s.end - head)), true};
}

summary span_scan_and_summarise(const request *r, span s, item carry, span ahead, size_t next) {
    const size_t bytes = s.end - s.begin;
    if (bytes == ahead.end - ahead.begin && bytes % LINE_BYTES == 0 && !holds_head(r, s) &&
        !holds_head(r, ahead)) {
        const read_ahead reading = {.in = r->in + ahead.begin,
                                    .next = r->uncached ? r->in + next : NULL};
        const item reduced = r->kernels->scan_and_reduce(r->in + s.begin, r->out + s.begin, bytes,
                                                         carry, r->style, reading);
        return (summary){reduced, false};
    }
    span_scan(r, s, carry);
    return span_summarise(r, ahead);
}
