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

static uint64_t saturated(int64_t value) {
    return CLAMP(value, INT32_MIN, INT32_MAX);
}

static uint64_t product24(type_info type, uint64_t a, uint64_t b) {
    const type_info narrow = {.mask = low_bits(24), .sign = type.sign ? 1 << 23 : 0};
    return extend(narrow, a) * extend(narrow, b);
}

/* Whether a + b + carry is too large for the type. */
static bool carries(type_info type, uint64_t a, uint64_t b, bool carry) {
    return (unsigned __int128)(a & type.mask) + (b & type.mask) + carry > type.mask;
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
EACH_LANE(add_saturated, saturated((int64_t)(int32_t)a + (int32_t)b))
EACH_LANE(subtract_saturated, saturated((int64_t)(int32_t)a - (int32_t)b))
EACH_LANE(multiply_add_saturated,
          saturated((int64_t)(int32_t)high_product(type, a, b) + (int32_t)c))
EACH_LANE(multiply_add_low24, product24(type, a, b) + c)
EACH_LANE(multiply_add_high24, (product24(type, a, b) >> 16) + c)
EACH_LANE(distance, (ordinal(type, a) < ordinal(type, b) ? b - a : a - b) + c)
EACH_LANE(minimum_relu, MAX(0, MIN((int32_t)a, (int32_t)b)))
EACH_LANE(maximum_relu, MAX(0, MAX((int32_t)a, (int32_t)b)))
EACH_LANE(add_with_carry, a + b + (c & 1))
EACH_LANE(carry_out, carries(type, a, b, c & 1))

/* A missing source is 0, so mul is mad. */
const operation integer_operations[] = {
    {"add", INTEGER_TYPES, 2, .compute = add, .carries_up = true},
    {"sub", INTEGER_TYPES, 2, .compute = subtract, .carries_up = true},
    {"neg", SIGNED_TYPES, 1, .compute = negate, .carries_up = true},
    {"abs", SIGNED_TYPES, 1, .compute = absolute},
    {"mul.lo", INTEGER_TYPES, 2, .compute = multiply_add_low, .carries_up = true},
    {"mad.lo", INTEGER_TYPES, 3, .compute = multiply_add_low, .carries_up = true},
    {"mul.wide", INTEGER_TYPES, 2, .compute = multiply_add_wide, .carries_up = true},
    {"mad.wide", INTEGER_TYPES, 3, .compute = multiply_add_wide, .carries_up = true},
    {"mul.hi", INTEGER_TYPES, 2, .compute = multiply_add_high},
    {"mad.hi", INTEGER_TYPES, 3, .compute = multiply_add_high},
    {"div", INTEGER_TYPES, 2, .compute = divide},
    {"rem", INTEGER_TYPES, 2, .compute = modulo},
    {"min", INTEGER_TYPES, 2, .compute = minimum},
    {"max", INTEGER_TYPES, 2, .compute = maximum},
    {"add", T(S32), 2, add_saturated, .options = OPTION_SAT},
    {"sub", T(S32), 2, subtract_saturated, .options = OPTION_SAT},
    {"mad.hi", T(S32), 3, multiply_add_saturated, .options = OPTION_SAT},
    {"min", T(S32), 2, minimum_relu, .options = OPTION_RELU},
    {"max", T(S32), 2, maximum_relu, .options = OPTION_RELU},
    {"mul24.lo", T(U32) | T(S32), 2, .compute = multiply_add_low24},
    {"mad24.lo", T(U32) | T(S32), 3, .compute = multiply_add_low24},
    {"mul24.hi", T(U32) | T(S32), 2, .compute = multiply_add_high24},
    {"mad24.hi", T(U32) | T(S32), 3, .compute = multiply_add_high24},
    {"sad", INTEGER_TYPES, 3, .compute = distance},
    /* The parts of addc and subc; no statement can spell these. */
    {"add with carry", INTEGER_TYPES, 3, .compute = add_with_carry},
    {"carry out", INTEGER_TYPES, 3, .compute = carry_out},
    {0},
};
