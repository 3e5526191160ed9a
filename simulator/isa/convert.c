/* Conversions. An integer result may go to a wider register, so it is extended too. */
#include "isa/real.h"

static uint64_t clamped(type_info type, __int128 value) {
    const __int128 least = -(__int128)type.sign, most = type.mask - type.sign;
    return (uint64_t)CLAMP(value, least, most);
}

static __int128 integer_value(type_info type, uint64_t bits) {
    return type.sign ? (__int128)(int64_t)extend(type, bits) : (__int128)(bits & type.mask);
}

/* Here .ftz concerns only f32. */
static uint32_t options_for(const instruction *in, ptx_type type) {
    return type == TYPE_F32 ? in->options : in->options & ~OPTION_FTZ;
}

static double float_source(const instruction *in, uint64_t bits, unsigned index) {
    const double x = real_value(in->source_type, options_for(in, in->source_type), bits, index);
    return in->options & OPTION_RZI   ? trunc(x)
           : in->options & OPTION_RNI ? nearbyint(x)
           : in->options & OPTION_RMI ? floor(x)
           : in->options & OPTION_RPI ? ceil(x)
                                      : x;
}

static uint64_t float_as_integer(const instruction *in, type_info type, uint64_t a) {
    const double x = float_source(in, a, 0);
    if (fabs(x) < 0x1p63) return clamped(type, (int64_t)x);
    if (!isnan(x)) return clamped(type, (__int128)CLAMP(x, -0x1p64, 0x1p64));
    const bool wide = in->source_type == TYPE_F64 || type.bits == 64;
    return wide ? extend(type, 1ULL << (type.bits - 1)) : 0;
}

/* For a narrower float, bits that a double has no room for count as one, so it is rounded once. */
static double integer_source(const instruction *in, uint64_t bits) {
    const type_info type = type_infos[in->source_type];
    const __int128 value = integer_value(type, bits);
    const uint64_t lost = 0x7ff, exact = 1ULL << 53;
    bits = (uint64_t)value;
    if (in->type != TYPE_F64 && bits & lost && (value > exact || -value > exact))
        bits = (bits & ~lost) | (lost + 1);
    return type.sign ? (double)(int64_t)bits : (double)bits;
}

/* A pair is made from another pair, or from a and b, with a on top. */
static uint64_t as_floats(const instruction *in, uint64_t a, uint64_t b) {
    const unsigned count = real_count(in->type);
    uint64_t bits = 0;
    for (unsigned i = 0; i < count; i++) {
        const double x = !is_float(in->source_type) ? integer_source(in, a)
                         : real_count(in->source_type) > 1
                             ? float_source(in, a, i)
                             : float_source(in, i + 1 < count ? b : a, 0);
        bits |= real_bits(in->type, options_for(in, in->type), x, i);
    }
    return bits;
}

static void to_float(const instruction *in, row *out, const row *a, const row *b,
                     const row *c G_GNUC_UNUSED, const row *d G_GNUC_UNUSED) {
    begin_rounding(in);
    for (unsigned l = 0; l < WARP_SIZE; l++) out->lane[l] = as_floats(in, a->lane[l], b->lane[l]);
    end_rounding(in);
}

static uint64_t saturated_pair(type_info type, int32_t a, int32_t b, uint64_t rest) {
    return (rest << type.bits | (clamped(type, a) & type.mask)) << type.bits |
           (clamped(type, b) & type.mask);
}

LANEWISE(resize, extend(type, extend(source_type, a)))
EACH_LANE(saturate, clamped(type, integer_value(source_type, a)))
EACH_LANE(pack_saturated, saturated_pair(type, (int32_t)a, (int32_t)b, c))
EACH_LANE(to_integer, float_as_integer(in, type, a))
EACH_LANE(signed_to_f32, f32_bits((float)(int64_t)extend(source_type, a)))
EACH_LANE(signed_to_f64, f64_bits((double)(int64_t)extend(source_type, a)))
EACH_LANE(unsigned_to_f32, f32_bits((float)extend(source_type, a)))
EACH_LANE(unsigned_to_f64, f64_bits((double)extend(source_type, a)))
EACH_LANE(widen, f64_bits(as_f32(a)))

enum {
    TO_WHOLE = OPTION_RNI | OPTION_RZI | OPTION_RMI | OPTION_RPI | OPTION_FTZ | OPTION_SAT,
    TO_FLOAT = TO_WHOLE | ANY_ROUNDING | OPTION_RNA | OPTION_RELU | OPTION_SATFINITE,
};
#define SINGLE_TYPES (T(F16) | T(BF16) | T(F32) | T(F64))
#define PAIR_TYPES (T(F16X2) | T(BF16X2) | T(E4M3X2) | T(E5M2X2))

const operation convert_operations[] = {
    {"cvt", INTEGER_TYPES, 1, resize, .source_types = INTEGER_TYPES, .moves_bits = true},
    {"cvt", INTEGER_TYPES, 1, saturate, OPTION_SAT, .source_types = INTEGER_TYPES},
    {"cvt", INTEGER_TYPES, 1, to_integer, TO_WHOLE, .source_types = SINGLE_TYPES},
    {"cvt", T(F32), 1, signed_to_f32, OPTION_RN, .source_types = SIGNED_TYPES},
    {"cvt", T(F64), 1, signed_to_f64, OPTION_RN, .source_types = SIGNED_TYPES},
    {"cvt", T(F32), 1, unsigned_to_f32, OPTION_RN, .source_types = UNSIGNED_TYPES},
    {"cvt", T(F64), 1, unsigned_to_f64, OPTION_RN, .source_types = UNSIGNED_TYPES},
    {"cvt", T(F64), 1, widen, .source_types = T(F32)},
    {"cvt", SINGLE_TYPES | T(TF32), 1, to_float, TO_FLOAT,
     .source_types = INTEGER_TYPES | SINGLE_TYPES},
    {"cvt", PAIR_TYPES, 2, to_float, TO_FLOAT, .source_types = T(F32)},
    {"cvt", PAIR_TYPES, 1, to_float, TO_FLOAT, .source_types = PAIR_TYPES},
    {"cvt.pack", T(U16) | T(S16), 2, pack_saturated, OPTION_SAT, .source_types = T(S32)},
    {"cvt.pack", T(U8) | T(S8), 3, pack_saturated, OPTION_SAT, .source_types = T(S32)},
    {0},
};
