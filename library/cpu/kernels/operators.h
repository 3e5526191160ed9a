/* The operators of plugin.h, item by item on two vectors: x is the earlier operand.
 * A part of template.h. */
#include <math.h>

typedef int32_t i32s __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t u32s __attribute__((vector_size(VECTOR_BYTES)));
typedef int64_t i64s __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t u64s __attribute__((vector_size(VECTOR_BYTES)));
typedef float f32s __attribute__((vector_size(VECTOR_BYTES)));
typedef double f64s __attribute__((vector_size(VECTOR_BYTES)));

/* Sums and products. Signed types use the unsigned ones, which wrap to the same bits. */
#define DEFINE_ARITHMETIC(type)                                                                    \
    INLINE vec sum_##type(vec x, vec y) {                                                          \
        return (vec)((type##s)x + (type##s)y);                                                     \
    }                                                                                              \
    INLINE vec affine_##type(vec x, vec y) {                                                       \
        const size_t scalar_bytes = sizeof((type##s){0}[0]);                                       \
        const unsigned b_words = scalar_bytes == 4 ? 0xaaaa : 0xcccc;                              \
        const type##s scaled = (type##s)x * (type##s)repeat_first_of_pairs(y, scalar_bytes);       \
        return select_words(b_words, (vec)(scaled + (type##s)y), (vec)scaled);                     \
    }

DEFINE_ARITHMETIC(u32)
DEFINE_ARITHMETIC(u64)
DEFINE_ARITHMETIC(f32)
DEFINE_ARITHMETIC(f64)

/* C has no minimum of two vectors, but compilers make one instruction of this loop. */
#define DEFINE_CHOICE(name, type, beats)                                                           \
    INLINE vec name(vec x, vec y) {                                                                \
        const type##s a = (type##s)x, b = (type##s)y;                                              \
        type##s chosen = a;                                                                        \
        _Pragma("GCC unroll 1") for (size_t i = 0; i < sizeof a / sizeof a[0]; i++) chosen[i] =    \
            a[i] beats b[i] ? a[i] : b[i];                                                         \
        return (vec)chosen;                                                                        \
    }

#define DEFINE_INTEGER_ORDER(type)                                                                 \
    DEFINE_CHOICE(min_##type, type, <)                                                             \
    DEFINE_CHOICE(max_##type, type, >)

DEFINE_INTEGER_ORDER(i32)
DEFINE_INTEGER_ORDER(u32)
DEFINE_INTEGER_ORDER(i64)
DEFINE_INTEGER_ORDER(u64)

/* Where neither operand is less, the minimum is the OR of their bits: that keeps a NaN a NaN, and
 * makes -0 of the two zeros. The maximum is its mirror image. */
#define DEFINE_FLOAT_ORDER(type)                                                                   \
    DEFINE_CHOICE(less_or_second_##type, type, <)                                                  \
    INLINE vec min_##type(vec x, vec y) {                                                          \
        return less_or_second_##type(x, y) | less_or_second_##type(y, x);                          \
    }                                                                                              \
    INLINE vec max_##type(vec x, vec y) {                                                          \
        return (vec)(-(type##s)min_##type((vec)(-(type##s)x), (vec)(-(type##s)y)));                \
    }

DEFINE_FLOAT_ORDER(f32)
DEFINE_FLOAT_ORDER(f64)

INLINE vec select_mask(vec mask, vec chosen, vec otherwise) {
    return (chosen & mask) | (otherwise & ~mask);
}

/* Which NaN a sum of two NaNs gives depends on how the compiler ordered the operands. */
INLINE vec canonical_nans(vec x, size_t scalar_bytes) {
    if (scalar_bytes == 4)
        return select_mask((vec)((f32s)x <= INFINITY), x, (vec)((f32s){0} + NAN));
    return select_mask((vec)((f64s)x <= (double)INFINITY), x, (vec)((f64s){0} + (double)NAN));
}
