/* Floating-point arithmetic. */
#include <math.h>

#include "isa/isa.h"

/* A NaN loses to a number, and -0 is below +0. */
INLINE bool first_is_less(double a, double b) {
    return a < b || (a == b && signbit(a));
}
INLINE double lesser(double a, double b) {
    return isnan(b) || first_is_less(a, b) ? a : b;
}
INLINE double greater(double a, double b) {
    return isnan(b) || first_is_less(b, a) ? a : b;
}

#define BOTH_WIDTHS(define, name, expression)                                                      \
    define(name##_f32, f32_bits(expression(as_f32(a), as_f32(b), as_f32(c))))                      \
        define(name##_f64, f64_bits(expression(as_f64(a), as_f64(b), as_f64(c))))

#define ADD(x, y, z) ((x) + (y))
#define SUBTRACT(x, y, z) ((x) - (y))
#define MULTIPLY(x, y, z) ((x) * (y))
#define DIVIDE(x, y, z) ((x) / (y))
#define FUSED(x, y, z) _Generic((x), float : fmaf, double : fma)(x, y, z)
#define MINIMUM(x, y, z) lesser(x, y)
#define MAXIMUM(x, y, z) greater(x, y)

BOTH_WIDTHS(LANEWISE, add, ADD)
BOTH_WIDTHS(LANEWISE, subtract, SUBTRACT)
BOTH_WIDTHS(LANEWISE, multiply, MULTIPLY)
BOTH_WIDTHS(LANEWISE, fused, FUSED)
BOTH_WIDTHS(EACH_LANE, divide, DIVIDE)
BOTH_WIDTHS(EACH_LANE, minimum, MINIMUM)
BOTH_WIDTHS(EACH_LANE, maximum, MAXIMUM)
EACH_LANE(negate, a ^ 1ULL << (type.bits - 1))
EACH_LANE(absolute, a &(type.mask >> 1))

#define ROWS(form, sources, name, accepted)                                                        \
    {form, T(F32), sources, name##_f32, .options = (accepted)}, {                                  \
        form, T(F64), sources, name##_f64, .options = (accepted)                                   \
    }

const operation float_operations[] = {
    ROWS("add", 2, add, OPTION_RN),
    ROWS("sub", 2, subtract, OPTION_RN),
    ROWS("mul", 2, multiply, OPTION_RN),
    ROWS("fma", 3, fused, OPTION_RN),
    ROWS("div", 2, divide, OPTION_RN),
    ROWS("min", 2, minimum, 0),
    ROWS("max", 2, maximum, 0),
    {"neg", T(F32) | T(F64), 1, .compute = negate},
    {"abs", T(F32) | T(F64), 1, .compute = absolute},
    {0},
};
