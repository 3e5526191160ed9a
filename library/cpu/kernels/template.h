/* The kernel table of one instruction set: each loop with each operator of operators.h.
 *
 * The file that includes this defines KERNEL_TABLE, VECTOR_BYTES, the type `vec`, and:
 *
 *   splat(item)                      the item in every place
 *   select_words(words, a, b)        a's 4-byte words where `words` has a bit set, b's elsewhere
 *   permute_words(x, from)           word i is x's word from[i], modulo the number of words
 *   shift_up(x, fill, bytes)         x moved toward its end; the end of `fill` enters at the start
 *   spread_last(x, item_bytes)       x's last item in every place
 *   repeat_first_of_pairs(x, bytes)  {a, a} for each pair of scalars {a, b}
 *   load_part, store_part            the first bytes of a vector, touching nothing beyond them
 *   store_streaming                  an aligned store that bypasses the cache
 *
 * There is no scalar code: a single value is a splat, and a ragged end is padded with identities.
 */
#include <scanbench/plugin.h>

#include "operators.h"

#include "loops.h"

#include "column_loops.h"

/* Defines name_kernels around the operator `name`. Its identity is a and b in turn. */
#define DEFINE_KERNELS(name, op_, scalar, a, b)                                                    \
    INLINE item name##_identity(void) {                                                            \
        item x;                                                                                    \
        memcpy(&x, (const scalar[]){a, b, a, b}, sizeof x);                                        \
        return x;                                                                                  \
    }                                                                                              \
    static const monoid name##_monoid = {.combine = (name),                                        \
                                         .identity = name##_identity,                              \
                                         .scalar_bytes = sizeof(scalar),                           \
                                         .item_bytes =                                             \
                                             ((op_) == SB_AFFINE ? 2 : 1) * sizeof(scalar),        \
                                         .op = (op_),                                              \
                                         .is_float = _Generic((scalar)0, float                     \
                                                              : true, double                       \
                                                              : true, default                      \
                                                              : false)};                           \
    static item name##_combine(item left, item right) {                                            \
        return unsplat(name(splat(left), splat(right)));                                           \
    }                                                                                              \
    static item name##_reduce(const char *in, size_t bytes) {                                      \
        return reduce(&name##_monoid, in, bytes);                                                  \
    }                                                                                              \
    static item name##_scan(const char *in, char *out, size_t bytes, item carry,                   \
                            output_style style) {                                                  \
        return scan(&name##_monoid, in, out, bytes, carry, style);                                 \
    }                                                                                              \
    static item name##_scan_and_reduce(const char *in, char *out, size_t bytes, item carry,        \
                                       output_style style, read_ahead ahead) {                     \
        return scan_and_reduce(&name##_monoid, in, out, bytes, carry, style, ahead);               \
    }                                                                                              \
    static item name##_scan_segments(const char *in, char *out, size_t bytes, item carry,          \
                                     output_style style, const line_heads *heads, item init) {     \
        return scan_segments(&name##_monoid, in, out, bytes, carry, style, heads, init);           \
    }                                                                                              \
    static void name##_scan_columns(const column_block *block, output_style style) {               \
        scan_columns(&name##_monoid, block, style);                                                \
    }                                                                                              \
    static const kernels name##_kernels = {.identity = name##_identity,                            \
                                           .combine = name##_combine,                              \
                                           .reduce = name##_reduce,                                \
                                           .scan = name##_scan,                                    \
                                           .scan_and_reduce = name##_scan_and_reduce,              \
                                           .scan_segments = name##_scan_segments,                  \
                                           .scan_columns = name##_scan_columns};

#define DEFINE_ARITHMETIC_KERNELS(type, scalar)                                                    \
    DEFINE_KERNELS(sum_##type, SB_SUM, scalar, 0, 0)                                               \
    DEFINE_KERNELS(affine_##type, SB_AFFINE, scalar, 1, 0)

DEFINE_ARITHMETIC_KERNELS(u32, uint32_t)
DEFINE_ARITHMETIC_KERNELS(u64, uint64_t)
DEFINE_ARITHMETIC_KERNELS(f32, float)
DEFINE_ARITHMETIC_KERNELS(f64, double)

#define DEFINE_ORDER_KERNELS(type, scalar, lowest, largest)                                        \
    DEFINE_KERNELS(min_##type, SB_MIN, scalar, largest, largest)                                   \
    DEFINE_KERNELS(max_##type, SB_MAX, scalar, lowest, lowest)

DEFINE_ORDER_KERNELS(i32, int32_t, INT32_MIN, INT32_MAX)
DEFINE_ORDER_KERNELS(u32, uint32_t, 0, UINT32_MAX)
DEFINE_ORDER_KERNELS(i64, int64_t, INT64_MIN, INT64_MAX)
DEFINE_ORDER_KERNELS(u64, uint64_t, 0, UINT64_MAX)
DEFINE_ORDER_KERNELS(f32, float, -INFINITY, INFINITY)
DEFINE_ORDER_KERNELS(f64, double, -INFINITY, INFINITY)

kernel_table KERNEL_TABLE = {
    {&sum_u32_kernels, &sum_u32_kernels, &sum_u64_kernels, &sum_u64_kernels, &sum_f32_kernels,
     &sum_f64_kernels},
    {&min_i32_kernels, &min_u32_kernels, &min_i64_kernels, &min_u64_kernels, &min_f32_kernels,
     &min_f64_kernels},
    {&max_i32_kernels, &max_u32_kernels, &max_i64_kernels, &max_u64_kernels, &max_f32_kernels,
     &max_f64_kernels},
    {&affine_u32_kernels, &affine_u32_kernels, &affine_u64_kernels, &affine_u64_kernels,
     &affine_f32_kernels, &affine_f64_kernels},
};
