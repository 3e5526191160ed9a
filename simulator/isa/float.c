/* Floating-point arithmetic. The approximate instructions are as exact as their formats allow. */
#include "isa/real.h"

/* The common forms, which the host's vector instructions compute. */

INLINE uint64_t f32_result(float x) {
    return isnan(x) ? CANONICAL_F32_NAN : f32_bits(x);
}

LANEWISE(add_f32, f32_result(as_f32(a) + as_f32(b)))
LANEWISE(add_f64, f64_bits(as_f64(a) + as_f64(b)))
LANEWISE(subtract_f32, f32_result(as_f32(a) - as_f32(b)))
LANEWISE(subtract_f64, f64_bits(as_f64(a) - as_f64(b)))
LANEWISE(multiply_f32, f32_result(as_f32(a) * as_f32(b)))
LANEWISE(multiply_f64, f64_bits(as_f64(a) * as_f64(b)))
LANEWISE(fused_f32, f32_result(fmaf(as_f32(a), as_f32(b), as_f32(c))))
LANEWISE(fused_f64, f64_bits(fma(as_f64(a), as_f64(b), as_f64(c))))

INLINE uint64_t sign_bit(type_info type) {
    return 1ULL << (type.bits - 1);
}

EACH_LANE(flip_sign, a ^ sign_bit(type))
EACH_LANE(clear_sign, a & ~sign_bit(type))
EACH_LANE(copy_sign, (a & sign_bit(type)) | (b & ~sign_bit(type)))

/* Every form. */

/* For a narrow type the product is exact. An inexact sum is made odd, so that it cannot look like
 * a tie when it is rounded again. */
static double fused_sum(const instruction *in, double x, double y, double z) {
    if (in->type == TYPE_F64 || in->options & DIRECTED_ROUNDING) return fma(x, y, z);
    const double product = x * y, sum = product + z, part = sum - product;
    const double error = (product - (sum - part)) + (z - part);
    if (!islessgreater(error, 0) || f64_bits(sum) & 1) return sum;
    return nextafter(sum, copysign(INFINITY, error));
}

/* A NaN loses to a number, and -0 is below +0. */
static double extreme(const instruction *in, bool greatest, double x, double y) {
    if (isunordered(x, y) && in->options & OPTION_NAN) return NAN;
    const bool signs_differ = !signbit(x) != !signbit(y);
    if (in->options & OPTION_ABS) x = fabs(x), y = fabs(y);
    const bool x_is_less = x < y || (x == y && signbit(x));
    const double chosen = isnan(y) || (!isnan(x) && x_is_less != greatest) ? x : y;
    return in->options & OPTION_XORSIGN ? copysign(chosen, signs_differ ? -1 : 1) : chosen;
}

/* div.approx multiplies by a reciprocal, which is 0 for the largest divisors. */
static double quotient(const instruction *in, double x, double y) {
    return in->options & OPTION_APPROX && fabs(y) > 0x1p126 ? x * copysign(0, y) : x / y;
}

/* rcp.approx.ftz.f64 and rsqrt.approx.ftz.f64 work on the upper word alone. */
static double upper_word(double x) {
    return as_f64(f64_bits(x) & ~(uint64_t)UINT32_MAX);
}

static double rough(double x) {
    return isnan(x) ? as_f64((uint64_t)CANONICAL_F32_NAN << 32) : upper_word(x);
}

EACH_REAL(add, x + y)
EACH_REAL(subtract, x - y)
EACH_REAL(multiply, (x * y))
EACH_REAL(fused, fused_sum(in, x, y, z))
EACH_REAL(divide, quotient(in, x, y))
EACH_REAL(minimum, extreme(in, false, x, y))
EACH_REAL(maximum, extreme(in, true, x, y))
EACH_REAL(negate, -x)
EACH_REAL(absolute, fabs(x))
EACH_REAL(reciprocal, 1 / x)
EACH_REAL(root, sqrt(x))
EACH_REAL(reciprocal_root, 1 / sqrt(x))
EACH_REAL(rough_reciprocal, rough(1 / upper_word(x)))
EACH_REAL(rough_reciprocal_root, rough(1 / sqrt(upper_word(x))))
EACH_REAL(sine, sin(x))
EACH_REAL(cosine, cos(x))
EACH_REAL(logarithm, log2(x))
EACH_REAL(power_of_two, exp2(x))
EACH_REAL(hyperbolic_tangent, tanh(x))

enum {
    ARITHMETIC = ANY_ROUNDING | OPTION_FTZ | OPTION_SAT,
    APPROXIMATE = OPTION_APPROX | OPTION_FTZ,
    EXTREMES = OPTION_FTZ | OPTION_NAN | OPTION_XORSIGN | OPTION_ABS,
};
#define WIDE_TYPES (T(F32) | T(F64))

const operation float_operations[] = {
    {"add", T(F32), 2, add_f32, .options = OPTION_RN},
    {"add", T(F64), 2, add_f64, .options = OPTION_RN},
    {"add", FLOAT_TYPES, 2, add, .options = ARITHMETIC},
    {"sub", T(F32), 2, subtract_f32, .options = OPTION_RN},
    {"sub", T(F64), 2, subtract_f64, .options = OPTION_RN},
    {"sub", FLOAT_TYPES, 2, subtract, .options = ARITHMETIC},
    {"mul", T(F32), 2, multiply_f32, .options = OPTION_RN},
    {"mul", T(F64), 2, multiply_f64, .options = OPTION_RN},
    {"mul", FLOAT_TYPES, 2, multiply, .options = ARITHMETIC},
    {"fma", T(F32), 3, fused_f32, .options = OPTION_RN},
    {"fma", T(F64), 3, fused_f64, .options = OPTION_RN},
    {"fma", FLOAT_TYPES, 3, fused, .options = ARITHMETIC | OPTION_RELU},
    {"mad", WIDE_TYPES, 3, fused, .options = ARITHMETIC},
    {"div", WIDE_TYPES, 2, divide, .options = ANY_ROUNDING | APPROXIMATE | OPTION_FULL},
    {"min", FLOAT_TYPES, 2, minimum, .options = EXTREMES},
    {"max", FLOAT_TYPES, 2, maximum, .options = EXTREMES},
    {"neg", WIDE_TYPES, 1, .compute = flip_sign},
    {"neg", FLOAT_TYPES, 1, negate, .options = OPTION_FTZ},
    {"abs", WIDE_TYPES, 1, .compute = clear_sign},
    {"abs", FLOAT_TYPES, 1, absolute, .options = OPTION_FTZ},
    {"copysign", WIDE_TYPES, 2, copy_sign, .moves_bits = true},
    {"rcp", WIDE_TYPES, 1, reciprocal, .options = ANY_ROUNDING | OPTION_FTZ},
    {"rcp", T(F32), 1, reciprocal, .options = APPROXIMATE},
    {"rcp", T(F64), 1, rough_reciprocal, .options = APPROXIMATE},
    {"sqrt", WIDE_TYPES, 1, root, .options = ANY_ROUNDING | APPROXIMATE},
    {"rsqrt", T(F32), 1, reciprocal_root, .options = APPROXIMATE},
    {"rsqrt", T(F64), 1, reciprocal_root, .options = OPTION_APPROX},
    {"rsqrt", T(F64), 1, rough_reciprocal_root, .options = APPROXIMATE},
    {"sin", T(F32), 1, sine, .options = APPROXIMATE},
    {"cos", T(F32), 1, cosine, .options = APPROXIMATE},
    {"lg2", T(F32), 1, logarithm, .options = APPROXIMATE},
    {"ex2", T(F32) | HALF_TYPES, 1, power_of_two, .options = APPROXIMATE},
    {"tanh", T(F32) | HALF_TYPES, 1, hyperbolic_tangent, .options = OPTION_APPROX},
    {0},
};
