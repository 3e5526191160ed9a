/* What makes a request unfit to run. Each check returns the reason, or NULL. */
#include <scanbench/cpu_scan.h>
#include <stdbool.h>

enum {
    ALL_OPS = SB_SUM | SB_MIN | SB_MAX | SB_AFFINE,
    ALL_FEATURES = SB_IN_PLACE | SB_TOTAL | SB_INIT | SB_UNALIGNED | SB_ROWS | SB_SEGMENTS
};

static bool at_most_one(uint32_t bits) {
    return (bits & (bits - 1)) == 0;
}

static bool one_of(uint32_t bits, uint32_t choices) {
    return (bits & choices) && at_most_one(bits);
}

static bool overlap(const void *a, size_t a_bytes, const void *b, size_t b_bytes) {
    return (uintptr_t)a < (uintptr_t)b + b_bytes && (uintptr_t)b < (uintptr_t)a + a_bytes;
}

static const char *choice_fault(const sb_call *call) {
    if (!one_of(call->type, SB_ALL_TYPES)) return "type is not exactly one of SB_I32 to SB_F64";
    if (!one_of(call->op, ALL_OPS))
        return "op is not exactly one of SB_SUM, SB_MIN, SB_MAX and SB_AFFINE";
    if (!one_of(call->mode, SB_INCLUSIVE | SB_EXCLUSIVE))
        return "mode is not exactly one of SB_INCLUSIVE and SB_EXCLUSIVE";
    if (call->features & ~ALL_FEATURES) return "features has an unknown bit";
    if (!at_most_one(call->features & (SB_TOTAL | SB_ROWS | SB_SEGMENTS)))
        return "features has more than one of SB_TOTAL, SB_ROWS and SB_SEGMENTS";
    return NULL;
}

static const char *array_fault(const sb_call *call, size_t bytes) {
    if (bytes == 0) return NULL;
    if (!call->in) return "in is NULL";
    if (!call->out) return "out is NULL";
    const size_t scalar_bytes = sb_item_bytes(call) >> (call->op == SB_AFFINE);
    if (((uintptr_t)call->in | (uintptr_t)call->out) & (scalar_bytes - 1))
        return "in or out is not aligned to its type";
    if (call->in == call->out) return NULL;
    if (call->features & SB_IN_PLACE) return "SB_IN_PLACE is set, but out is not in";
    if (overlap(call->in, bytes, call->out, bytes)) return "in and out overlap in part";
    return NULL;
}

static const char *rows_fault(const sb_call *call) {
    if (call->row_length == 0 || call->row_stride == 0) return "row_length or row_stride is 0";
    if (call->count % call->row_length || call->count / call->row_length % call->row_stride)
        return "count is not a multiple of row_length times row_stride";
    return NULL;
}

static const char *segments_fault(const sb_call *call, size_t bytes) {
    const uint64_t *offsets = call->segment_offsets, segments = call->segment_count;
    if (!offsets) return segments || call->count ? "segment_offsets is NULL" : NULL;
    if (segments >= PTRDIFF_MAX / sizeof *offsets) return "segment_count is too large";
    if (bytes && overlap(offsets, (segments + 1) * sizeof *offsets, call->out, bytes))
        return "segment_offsets overlaps out";
    if (offsets[0] != 0 || offsets[segments] != call->count)
        return "segment_offsets does not run from 0 to count";
    /* In sign bits rather than comparisons, so that it vectorises on any processor. */
    uint64_t signs = 0;
    for (uint64_t s = 0; s < segments; s++) signs |= offsets[s] | (offsets[s + 1] - offsets[s]);
    return signs >> 63 ? "segment_offsets decreases" : NULL;
}

const char *sb_cpu_fault(const sb_call *call) {
    if (!call) return "the call is NULL";
    if (call->struct_size < sizeof *call) return "struct_size is less than sizeof(sb_call)";
    const char *fault = choice_fault(call);
    if (fault) return fault;

    ptrdiff_t bytes;
    if (__builtin_mul_overflow(call->count, sb_item_bytes(call), &bytes))
        return "count is too large";
    fault = array_fault(call, bytes);
    if (fault) return fault;

    if ((call->features & SB_INIT) && !call->init) return "SB_INIT is set, but init is NULL";
    if ((call->features & SB_TOTAL) && !call->total) return "SB_TOTAL is set, but total is NULL";
    if ((call->features & SB_TOTAL) && bytes &&
        overlap(call->total, sb_item_bytes(call), call->out, bytes))
        return "total overlaps out";
    if (call->features & SB_ROWS) return rows_fault(call);
    if (call->features & SB_SEGMENTS) return segments_fault(call, bytes);
    return NULL;
}
