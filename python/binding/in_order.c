#include "in_order.h"

#include <float.h>
#include <math.h>

/* Its constant arguments select the loop that is compiled. */
#define SPECIALISED static inline __attribute__((always_inline))

enum { STRIP_COLUMNS = 256, CHECKED_AT_ONCE = 1024 };

/* x -> factor * x + term. A product uses only the factor, and a recurrence only the term. */
typedef struct affine {
    double factor, term;
} affine;

SPECIALISED double read_float(uint32_t type, const void *array, size_t index) {
    return type == SB_F32 ? ((const float *)array)[index] : ((const double *)array)[index];
}

SPECIALISED void write_float(uint32_t type, void *array, size_t index, double value) {
    if (type == SB_F32)
        ((float *)array)[index] = (float)value;
    else
        ((double *)array)[index] = value;
}

SPECIALISED affine read_item(uint32_t type, uint32_t op, const void *array, size_t index) {
    if (op == SB_PRODUCT) return (affine){.factor = read_float(type, array, index)};
    if (op == SB_RECURRENCE) return (affine){.term = read_float(type, array, index)};
    return (affine){read_float(type, array, 2 * index), read_float(type, array, 2 * index + 1)};
}

SPECIALISED void write_item(uint32_t type, uint32_t op, void *array, size_t index, affine item) {
    if (op != SB_RECURRENCE) write_float(type, array, index << (op == SB_AFFINE), item.factor);
    if (op != SB_PRODUCT)
        write_float(type, array, op == SB_AFFINE ? 2 * index + 1 : index, item.term);
}

/* Looks at every `step`th of the floats. The inner loop has no exit, so that it vectorises. */
SPECIALISED bool any_exceeds(uint32_t type, double limit, const void *array, size_t count,
                             size_t step) {
    unsigned found = 0;
    for (size_t i = 0; i < count && !found;)
        for (const size_t end = count - i < CHECKED_AT_ONCE ? count : i + CHECKED_AT_ONCE; i < end;
             i++)
            found += type == SB_F32 ? fabsf(((const float *)array)[i * step]) > (float)limit
                                    : fabs(((const double *)array)[i * step]) > limit;
    return found;
}

SPECIALISED bool has_large_factor(uint32_t type, const sb_call *call) {
    if (call->op == SB_RECURRENCE) return any_exceeds(type, 1, call->factors, call->count, 1);
    if (call->init && any_exceeds(type, 1, call->init, 1, 1)) return true;
    return call->op == SB_AFFINE ? any_exceeds(type, 1, call->in, call->count, 2)
                                 : any_exceeds(type, 1, call->in, call->count, 1);
}

SPECIALISED bool has_infinite_term(uint32_t type, const sb_call *call) {
    if (call->op == SB_PRODUCT) return false;
    const double largest = type == SB_F32 ? FLT_MAX : DBL_MAX;
    const size_t floats = call->op == SB_AFFINE ? 2 : 1;
    return (call->init && any_exceeds(type, largest, call->init, floats, 1)) ||
           any_exceeds(type, largest, call->in, floats * call->count, 1);
}

bool needs_its_order(const sb_call *call) {
    if (call->type == SB_F32)
        return has_large_factor(SB_F32, call) || has_infinite_term(SB_F32, call);
    return call->type == SB_F64 &&
           (has_large_factor(SB_F64, call) || has_infinite_term(SB_F64, call));
}

/* Neighbouring scans of one length. Each one's items lie `stride` apart. */
typedef struct strip {
    size_t first, length, stride, columns;
} strip;

SPECIALISED void scan_columns(uint32_t type, uint32_t op, const sb_call *call, strip s) {
    const affine init = call->init ? read_item(type, op, call->init, 0) : (affine){1, 0};
    const bool reverse = call->features & SB_REVERSE, exclusive = call->mode == SB_EXCLUSIVE;
    affine carries[STRIP_COLUMNS];
    carries[0] = init;
    for (size_t column = 1; column < s.columns; column++) carries[column] = init;
    for (size_t row = 0; row < s.length; row++) {
        const size_t start = s.first + (reverse ? s.length - 1 - row : row) * s.stride;
        for (size_t column = 0; column < s.columns; column++) {
            affine step = read_item(type, op, call->in, start + column);
            if (op == SB_RECURRENCE) step.factor = read_float(type, call->factors, start + column);
            const affine before = carries[column];
            carries[column] =
                (affine){before.factor * step.factor, step.factor * before.term + step.term};
            write_item(type, op, call->out, start + column, exclusive ? before : carries[column]);
        }
    }
    if (call->total) write_item(type, op, call->total, 0, carries[0]);
}

SPECIALISED void scan_strip_of(uint32_t type, const sb_call *call, strip s) {
    /* One column's carry can stay in a register. */
    const strip single = {s.first, s.length, s.stride, 1};
    if (call->op == SB_PRODUCT && s.columns == 1)
        scan_columns(type, SB_PRODUCT, call, single);
    else if (call->op == SB_PRODUCT)
        scan_columns(type, SB_PRODUCT, call, s);
    else if (call->op == SB_RECURRENCE && s.columns == 1)
        scan_columns(type, SB_RECURRENCE, call, single);
    else if (call->op == SB_RECURRENCE)
        scan_columns(type, SB_RECURRENCE, call, s);
    else
        scan_columns(type, SB_AFFINE, call, s);
}

static void scan_strip(const sb_call *call, strip s) {
    if (call->type == SB_F32)
        scan_strip_of(SB_F32, call, s);
    else
        scan_strip_of(SB_F64, call, s);
}

static void scan_run(const sb_call *call, size_t first, size_t end) {
    scan_strip(call, (strip){first, end - first, 1, 1});
}

static void scan_planes(const sb_call *call) {
    const size_t length = call->row_length, stride = call->row_stride;
    for (size_t plane = 0; plane < call->count; plane += length * stride) {
        for (size_t column = 0; column < stride; column += STRIP_COLUMNS) {
            const size_t left = stride - column;
            scan_strip(call, (strip){plane + column, length, stride,
                                     left < STRIP_COLUMNS ? left : STRIP_COLUMNS});
        }
    }
}

static uint64_t key_at(const sb_call *call, size_t index) {
    return call->key_bytes == 4 ? ((const uint32_t *)call->keys)[index]
                                : ((const uint64_t *)call->keys)[index];
}

static void scan_keyed_runs(const sb_call *call) {
    for (size_t first = 0, end = 1; first < call->count; end++) {
        if (end < call->count && key_at(call, end) == key_at(call, first)) continue;
        scan_run(call, first, end);
        first = end;
    }
}

void scan_in_order(const sb_call *call) {
    if (call->features & SB_ROWS)
        scan_planes(call);
    else if (call->features & SB_KEYS)
        scan_keyed_runs(call);
    else if (call->features & SB_SEGMENTS)
        for (size_t s = 0; s < call->segment_count; s++)
            scan_run(call, call->segment_offsets[s], call->segment_offsets[s + 1]);
    else
        scan_run(call, 0, call->count);
}
