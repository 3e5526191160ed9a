#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "reference.h"

static void format_float(char *text, size_t size, double value, bool single) {
    if (isnan(value)) {
        snprintf(text, size, "nan");
        return;
    }
    /* Starting at the digits that the type always holds keeps 100 from becoming 1e+02. */
    for (int digits = single ? 6 : 15; digits <= 17; digits++) {
        snprintf(text, size, "%.*g", digits, value);
        if ((single ? strtof(text, NULL) : strtod(text, NULL)) == value) return;
    }
}

static void format_scalar(char *text, size_t size, uint32_t type, const ref_item *item, int part) {
    switch (type) {
    case SB_I32: snprintf(text, size, "%" PRId32, item->i32[part]); break;
    case SB_U32: snprintf(text, size, "%" PRIu32, item->u32[part]); break;
    case SB_I64: snprintf(text, size, "%" PRId64, item->i64[part]); break;
    case SB_U64: snprintf(text, size, "%" PRIu64, item->u64[part]); break;
    case SB_F32: format_float(text, size, item->f32[part], true); break;
    default: format_float(text, size, item->f64[part], false);
    }
}

ref_text ref_format(const sb_call *call, const void *item) {
    ref_item value = {0};
    memcpy(&value, item, sb_item_bytes(call));
    ref_text result;
    format_scalar(result.text, sizeof result.text / 2, call->type, &value, 0);
    if (call->op == SB_AFFINE) {
        char *end = strchr(result.text, '\0');
        *end++ = ' ';
        format_scalar(end, sizeof result.text / 2, call->type, &value, 1);
    }
    return result;
}
