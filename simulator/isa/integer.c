/* Integer arithmetic. The low bits of a sum or product do not depend on the type. */
#include "isa/isa.h"

INLINE uint64_t high_product(type_info type, uint64_t a, uint64_t b) {
    if (type.bits < 64) return extend(type, a) * extend(type, b) >> type.bits;
    if (type.sign) return (uint64_t)((__int128)(int64_t)a * (int64_t)b >> 64);
    return (unsigned __int128)a * b >> 64;
}

/* PTX leaves division by zero unspecified; GPUs give all ones. */
static uint64_t quotient(type_info type, uint64_t a, uint64_t b) {
    a = extend(type, a), b = extend(type, b);
    if (!b) return UINT64_MAX;
    if (!type.sign) return a / b;
    return b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
}

LANEWISE(add, a + b)
LANEWISE(subtract, a - b)
LANEWISE(negate, -a)
LANEWISE(multiply_add_low, (a * b) + c)
LANEWISE(multiply_add_wide, extend(type, a) * extend(type, b) + c)
LANEWISE(minimum, ordinal(type, a) < ordinal(type, b) ? a : b)
LANEWISE(maximum, ordinal(type, a) > ordinal(type, b) ? a : b)
EACH_LANE(multiply_add_high, high_product(type, a, b) + c)
EACH_LANE(absolute, (a & type.sign) ? -a : a)
EACH_LANE(divide, quotient(type, a, b))
EACH_LANE(modulo, (b & type.mask) ? a - quotient(type, a, b) * b : UINT64_MAX)

/* A missing source is 0, so mul is mad. */
const operation integer_operations[] = {
    {"add", INTEGER_TYPES, 2, .compute = add},
    {"sub", INTEGER_TYPES, 2, .compute = subtract},
    {"neg", SIGNED_TYPES, 1, .compute = negate},
    {"abs", SIGNED_TYPES, 1, .compute = absolute},
    {"mul.lo", INTEGER_TYPES, 2, .compute = multiply_add_low},
    {"mad.lo", INTEGER_TYPES, 3, .compute = multiply_add_low},
    {"mul.wide", INTEGER_TYPES, 2, .compute = multiply_add_wide},
    {"mad.wide", INTEGER_TYPES, 3, .compute = multiply_add_wide},
    {"mul.hi", INTEGER_TYPES, 2, .compute = multiply_add_high},
    {"mad.hi", INTEGER_TYPES, 3, .compute = multiply_add_high},
    {"div", INTEGER_TYPES, 2, .compute = divide},
    {"rem", INTEGER_TYPES, 2, .compute = modulo},
    {"min", INTEGER_TYPES, 2, .compute = minimum},
    {"max", INTEGER_TYPES, 2, .compute = maximum},
    {0},
};
