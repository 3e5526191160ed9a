/* Conversions. */
#include "isa/isa.h"

/* The result may go to a wider register, so it is extended too. */
LANEWISE(resize, extend(type, extend(source_type, a)))
EACH_LANE(signed_to_f32, f32_bits((float)(int64_t)extend(source_type, a)))
EACH_LANE(signed_to_f64, f64_bits((double)(int64_t)extend(source_type, a)))
EACH_LANE(unsigned_to_f32, f32_bits((float)extend(source_type, a)))
EACH_LANE(unsigned_to_f64, f64_bits((double)extend(source_type, a)))
EACH_LANE(widen, f64_bits(as_f32(a)))
EACH_LANE(narrow, f32_bits((float)as_f64(a)))

const operation convert_operations[] = {
    {"cvt", INTEGER_TYPES, 1, resize, .source_types = INTEGER_TYPES, .moves_bits = true},
    {"cvt", T(F32), 1, signed_to_f32, OPTION_RN, .source_types = SIGNED_TYPES},
    {"cvt", T(F64), 1, signed_to_f64, OPTION_RN, .source_types = SIGNED_TYPES},
    {"cvt", T(F32), 1, unsigned_to_f32, OPTION_RN, .source_types = UNSIGNED_TYPES},
    {"cvt", T(F64), 1, unsigned_to_f64, OPTION_RN, .source_types = UNSIGNED_TYPES},
    {"cvt", T(F64), 1, widen, .source_types = T(F32)},
    {"cvt", T(F32), 1, narrow, OPTION_RN, .source_types = T(F64)},
    {0},
};
