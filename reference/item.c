#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "reference.h"

/* Keeps the low bits. With a constant `from`, no item pays for choosing between the types. */
static inline __attribute__((always_inline)) void
convert_integers(uint32_t from, const void *in, uint32_t to, void *out, size_t count) {
    switch (sb_type_of(to)->bytes) {
    case 1:
        for (size_t i = 0; i < count; i++)
            ((uint8_t *)out)[i] = (uint8_t)ref_integer_at(from, in, i);
        break;
    case 2:
        for (size_t i = 0; i < count; i++)
            ((uint16_t *)out)[i] = (uint16_t)ref_integer_at(from, in, i);
        break;
    case 4:
        for (size_t i = 0; i < count; i++)
            ((uint32_t *)out)[i] = (uint32_t)ref_integer_at(from, in, i);
        break;
    case 8:
        for (size_t i = 0; i < count; i++)
            ((uint64_t *)out)[i] = (uint64_t)ref_integer_at(from, in, i);
        break;
    default: abort();
    }
}

void ref_convert(uint32_t from, const void *in, uint32_t to, void *out, size_t scalars) {
    switch (from) {
    case SB_I8: convert_integers(SB_I8, in, to, out, scalars); break;
    case SB_U8: convert_integers(SB_U8, in, to, out, scalars); break;
    case SB_I16: convert_integers(SB_I16, in, to, out, scalars); break;
    case SB_U16: convert_integers(SB_U16, in, to, out, scalars); break;
    case SB_I32: convert_integers(SB_I32, in, to, out, scalars); break;
    case SB_U32: convert_integers(SB_U32, in, to, out, scalars); break;
    case SB_I64: convert_integers(SB_I64, in, to, out, scalars); break;
    case SB_U64: convert_integers(SB_U64, in, to, out, scalars); break;
    default:
        for (size_t i = 0; i < scalars; i++) ref_put_float(to, out, i, ref_float_at(from, in, i));
    }
}

static void format_float(char *text, size_t size, uint32_t type, double value) {
    if (isnan(value)) {
        snprintf(text, size, "nan");
        return;
    }
    /* Starting at the digits that the type always holds keeps 100 from becoming 1e+02. A narrow
     * float is shown as the f32 that it equals, so that a whole number is shown whole. */
    for (int digits = type == SB_F64 ? 15 : 6; digits <= 17; digits++) {
        snprintf(text, size, "%.*g", digits, value);
        if ((type == SB_F64 ? strtod(text, NULL) : strtof(text, NULL)) == value) return;
    }
}

static void format_scalar(char *text, size_t size, uint32_t type, const ref_item *item, int part) {
    if (ref_is_float_type(type))
        format_float(text, size, type, ref_float_at(type, item, part));
    else if (ref_lowest(type) < 0)
        snprintf(text, size, "%" PRId64, (int64_t)ref_integer_at(type, item, part));
    else
        snprintf(text, size, "%" PRIu64, (uint64_t)ref_integer_at(type, item, part));
}

ref_text ref_format(const sb_call *call, const void *item) {
    ref_item value = {0};
    memcpy(&value, item, sb_out_item_bytes(call));
    ref_text result;
    format_scalar(result.text, sizeof result.text / 2, sb_out_type(call), &value, 0);
    if (call->op == SB_AFFINE) {
        char *end = strchr(result.text, '\0');
        *end++ = ' ';
        format_scalar(end, sizeof result.text / 2, call->type, &value, 1);
    }
    return result;
}
