/* Comparisons. */
#include "isa/real.h"

LANEWISE(equal, ((a ^ b) & type.mask) == 0)
LANEWISE(unequal, ((a ^ b) & type.mask) != 0)
LANEWISE(less, ordinal(type, a) < ordinal(type, b))
LANEWISE(at_most, ordinal(type, a) <= ordinal(type, b))
LANEWISE(more, ordinal(type, a) > ordinal(type, b))
LANEWISE(at_least, ordinal(type, a) >= ordinal(type, b))

INLINE double real(const instruction *in, uint64_t bits) {
    if (in->type == TYPE_F32 && !in->options) return as_f32(bits);
    return in->type == TYPE_F64 ? as_f64(bits) : real_value(in->type, in->options, bits, 0);
}

static int class_of(type_info type, uint64_t bits) {
    return type.bits == 32 ? fpclassify(as_f32(bits)) : fpclassify(as_f64(bits));
}

#define X real(in, a)
#define Y real(in, b)
EACH_LANE(float_eq, X == Y)
EACH_LANE(float_ne, islessgreater(X, Y))
EACH_LANE(float_lt, X < Y)
EACH_LANE(float_le, X <= Y)
EACH_LANE(float_gt, X > Y)
EACH_LANE(float_ge, X >= Y)
EACH_LANE(float_equ, !islessgreater(X, Y))
EACH_LANE(float_neu, X != Y)
EACH_LANE(float_ltu, !(X >= Y))
EACH_LANE(float_leu, !(X > Y))
EACH_LANE(float_gtu, !(X <= Y))
EACH_LANE(float_geu, !(X < Y))
EACH_LANE(float_num, !isunordered(X, Y))
EACH_LANE(float_nan, isunordered(X, Y))
EACH_LANE(is_finite, isfinite(X))
EACH_LANE(is_infinite, isinf(X) != 0)
EACH_LANE(is_number, !isnan(X))
EACH_LANE(is_not_a_number, isnan(X) != 0)
EACH_LANE(is_subnormal, class_of(type, a) == FP_SUBNORMAL)
EACH_LANE(is_normal, class_of(type, a) == FP_NORMAL || X == 0) /* PTX counts zeros as normal */

#define FLOAT_ROW(test)                                                                            \
    { "setp." #test, T(F16) | T(BF16) | T(F32) | T(F64), 2, float_##test, .options = OPTION_FTZ }

const operation compare_operations[] = {
    {"setp.eq", INTEGER_TYPES, 2, .compute = equal},
    {"setp.ne", INTEGER_TYPES, 2, .compute = unequal},
    {"setp.lt", INTEGER_TYPES, 2, .compute = less},
    {"setp.le", INTEGER_TYPES, 2, .compute = at_most},
    {"setp.gt", INTEGER_TYPES, 2, .compute = more},
    {"setp.ge", INTEGER_TYPES, 2, .compute = at_least},
    {"setp.lo", UNSIGNED_TYPES, 2, .compute = less},
    {"setp.ls", UNSIGNED_TYPES, 2, .compute = at_most},
    {"setp.hi", UNSIGNED_TYPES, 2, .compute = more},
    {"setp.hs", UNSIGNED_TYPES, 2, .compute = at_least},
    FLOAT_ROW(eq),
    FLOAT_ROW(ne),
    FLOAT_ROW(lt),
    FLOAT_ROW(le),
    FLOAT_ROW(gt),
    FLOAT_ROW(ge),
    FLOAT_ROW(equ),
    FLOAT_ROW(neu),
    FLOAT_ROW(ltu),
    FLOAT_ROW(leu),
    FLOAT_ROW(gtu),
    FLOAT_ROW(geu),
    FLOAT_ROW(num),
    FLOAT_ROW(nan),
    {"testp.finite", T(F32) | T(F64), 1, .compute = is_finite},
    {"testp.infinite", T(F32) | T(F64), 1, .compute = is_infinite},
    {"testp.number", T(F32) | T(F64), 1, .compute = is_number},
    {"testp.notanumber", T(F32) | T(F64), 1, .compute = is_not_a_number},
    {"testp.normal", T(F32) | T(F64), 1, .compute = is_normal},
    {"testp.subnormal", T(F32) | T(F64), 1, .compute = is_subnormal},
    {0},
};
