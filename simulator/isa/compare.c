/* Comparisons. */
#include <math.h>

#include "isa/isa.h"

LANEWISE(equal, ((a ^ b) & type.mask) == 0)
LANEWISE(unequal, ((a ^ b) & type.mask) != 0)
LANEWISE(less, ordinal(type, a) < ordinal(type, b))
LANEWISE(at_most, ordinal(type, a) <= ordinal(type, b))
LANEWISE(more, ordinal(type, a) > ordinal(type, b))
LANEWISE(at_least, ordinal(type, a) >= ordinal(type, b))

INLINE double real(type_info type, uint64_t bits) {
    return type.bits == 32 ? as_f32(bits) : as_f64(bits);
}

#define X real(type, a)
#define Y real(type, b)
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

#define FLOAT_ROW(test)                                                                            \
    { "setp." #test, T(F32) | T(F64), 2, .compute = float_##test }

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
    {0},
};
