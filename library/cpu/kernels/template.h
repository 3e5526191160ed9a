/* The kernel table of one instruction set: each loop with each operator.
 *
 * The file that includes this defines KERNEL_TABLE and VECTOR_BYTES, includes
 * vectors.h, and supplies what compilers do not work out well:
 *
 *   blend(words, a, b)                  a's words where a constant has a bit, else b's
 *   load_group(from)                    16 bytes, and zeros
 *   multiply_add(x, y, z, bytes)        x * y + z in floats, fused always or never
 *   load_integers(from, bytes, is_signed, to_bytes)  a vector's worth of integers, extended
 *   load_f16(from), to_f16(x, y)        between f32 and f16, to nearest even
 *   to_doubles(x, half)                 the first or second half of x, from f32 to f64
 *   least(x, y, bytes)                  the lesser of each two signed integers
 *   select_items(bits, v, bytes, a, b)  a's items where vector v of a batch has a bit, else b's
 *   equal_items(x, y, bytes)            a bit for each item that is the same in both
 *   store_streaming(to, x)              an aligned store that bypasses the cache
 *
 * There is no scalar code: a single value is a splat, and the caller pads a ragged end.
 */

/* The integer 1 of so many bytes, repeated to fill 8. */
#define ONES(bytes) (UINT64_MAX / (UINT64_MAX >> (64 - 8 * (bytes))))

/* An instruction set may look up what closed.h works out, in tables that PREPARE_MASKS fills. */
#ifndef PREPARE_MASKS
#include "closed.h"
#define PREPARE_MASKS NULL

/* What vector v of a batch needs to know of its heads. */
INLINE uint64_t closing_of(uint64_t heads, size_t v, size_t bytes) {
    (void)v, (void)bytes;
    return heads;
}

INLINE vec select_where_closed(uint64_t heads, size_t v, size_t bytes, unsigned step, vec chosen,
                               vec otherwise) {
    return select_items(closed_items(heads, VECTOR_BYTES / bytes, step), v, bytes, chosen,
                        otherwise);
}
#endif

#include "operators.h"

#include "encodings.h"

#include "network.h"

#include "keys.h"

#include "loops.h"

#include "fused_loops.h"

#include "column_loops.h"

/* The identity is given as bits. */
#define DEFINE_KERNELS(name, family, bytes, term, factor)                                          \
    static const monoid name##_monoid = {                                                          \
        family, bytes, {ONES(bytes) * (term), ONES(bytes) * (factor)}};                            \
    static void name##_read(const source *from, values to, size_t count) {                         \
        read_values(&name##_monoid, *from, to, count);                                             \
    }                                                                                              \
    static void name##_scan(const scan_task *task) {                                               \
        scan(&name##_monoid, task);                                                                \
    }                                                                                              \
    static void name##_finish(const finish_task *task) {                                           \
        finish(&name##_monoid, *task);                                                             \
    }                                                                                              \
    static void name##_scan_columns(const column_task *task, const finish_task *old) {             \
        scan_columns(&name##_monoid, *task, old, name##_finish);                                   \
    }                                                                                              \
    static bool name##_scan_and_finish(const scan_task *fresh, const finish_task *old) {           \
        return scan_and_finish(&name##_monoid, fresh, old);                                        \
    }                                                                                              \
    static const kernels name = {.identity = name##_monoid.identity,                               \
                                 .read = name##_read,                                              \
                                 .scan = name##_scan,                                              \
                                 .finish = name##_finish,                                          \
                                 .scan_columns = name##_scan_columns,                              \
                                 .scan_and_finish = name##_scan_and_finish};

/* The identity of a float's addition is -0, since +0 would turn a -0 into +0. */
DEFINE_KERNELS(sum_u32, INTEGER_SUM, 4, 0, 0)
DEFINE_KERNELS(sum_u64, INTEGER_SUM, 8, 0, 0)
DEFINE_KERNELS(sum_f32, FLOAT_SUM, 4, 0x80000000, 0)
DEFINE_KERNELS(sum_f64, FLOAT_SUM, 8, 0x8000000000000000, 0)
DEFINE_KERNELS(product_u32, INTEGER_PRODUCT, 4, 1, 0)
DEFINE_KERNELS(product_u64, INTEGER_PRODUCT, 8, 1, 0)
DEFINE_KERNELS(product_f32, FLOAT_PRODUCT, 4, 0x3f800000, 0)
DEFINE_KERNELS(product_f64, FLOAT_PRODUCT, 8, 0x3ff0000000000000, 0)
DEFINE_KERNELS(affine_u32, INTEGER_AFFINE, 4, 0, 1)
DEFINE_KERNELS(affine_u64, INTEGER_AFFINE, 8, 0, 1)
DEFINE_KERNELS(affine_f32, FLOAT_AFFINE, 4, 0x80000000, 0x3f800000)
DEFINE_KERNELS(affine_f64, FLOAT_AFFINE, 8, 0x8000000000000000, 0x3ff0000000000000)
DEFINE_KERNELS(least_i32, LEAST_RANK, 4, INT32_MAX, 0)
DEFINE_KERNELS(least_i64, LEAST_RANK, 8, INT64_MAX, 0)
DEFINE_KERNELS(logsumexp_f32, LOGSUMEXP, 4, 0xff800000, 0)
DEFINE_KERNELS(logsumexp_f64, LOGSUMEXP, 8, 0xfff0000000000000, 0)

/* Integers wrap and ranks are exact, so narrow items can stay narrow. That needs a shuffle of
 * bytes, which the baseline of x86 lacks. */
#if VECTOR_BYTES > 16
DEFINE_KERNELS(sum_u8, INTEGER_SUM, 1, 0, 0)
DEFINE_KERNELS(sum_u16, INTEGER_SUM, 2, 0, 0)
DEFINE_KERNELS(least_i8, LEAST_RANK, 1, INT8_MAX, 0)
DEFINE_KERNELS(least_i16, LEAST_RANK, 2, INT16_MAX, 0)
#define NARROW(name) &name
#else
#define NARROW(name) NULL
#endif

#ifdef HAS_HALF_SUMS
#include "avx2_half_sums.h"
#define HALF_SUMS &half_sums
#else
#define HALF_SUMS NULL
#endif

const kernel_table KERNEL_TABLE = {
    .vector_bytes = VECTOR_BYTES,
    .kernels = {[INTEGER_SUM] = {NARROW(sum_u8), NARROW(sum_u16), &sum_u32, &sum_u64},
                [FLOAT_SUM] = {NULL, NULL, &sum_f32, &sum_f64},
                [INTEGER_PRODUCT] = {NULL, NULL, &product_u32, &product_u64},
                [FLOAT_PRODUCT] = {NULL, NULL, &product_f32, &product_f64},
                [INTEGER_AFFINE] = {NULL, NULL, &affine_u32, &affine_u64},
                [FLOAT_AFFINE] = {NULL, NULL, &affine_f32, &affine_f64},
                [LEAST_RANK] = {NARROW(least_i8), NARROW(least_i16), &least_i32, &least_i64},
                [LOGSUMEXP] = {NULL, NULL, &logsumexp_f32, &logsumexp_f64}},
    .half_sums = HALF_SUMS,
    .prepare = PREPARE_MASKS};
