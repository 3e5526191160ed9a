/* Numbers from one type to another. No value changes but by rounding, and that is reported. */
#include <inttypes.h>
#include <math.h>
#include <unistd.h>

#include "data/data.h"

/* A long double holds every value of every type. */
static long double value_at(uint32_t type, const char *scalars, uint64_t index) {
    long double value;
    if (type == LONG_DOUBLE)
        memcpy(&value, scalars + index * sizeof value, sizeof value);
    else
        value = ref_is_float_type(type) ? (long double)ref_float_at(type, scalars, index)
                                        : (long double)ref_integer_at(type, scalars, index);
    return value;
}

/* False if the type has nothing like the value. */
static bool put_value(cast *self, long double value, void *scalars, uint64_t index) {
    const uint32_t type = self->to;
    if (ref_is_float_type(type)) {
        ref_put_float(type, scalars, index, (double)value);
        const double held = ref_float_at(type, scalars, index);
        const bool exact = held == value || isnan(value);
        self->rounded |= !exact;
        return exact || (held != 0 && !isinf(held));
    }
    const bool fits = value == truncl(value) && value >= (long double)ref_lowest(type) &&
                      value <= (long double)ref_highest(type);
    if (fits) ref_put_integer(type, scalars, index, (ref_integer)value);
    return fits;
}

bool cast_scalars(cast *self, const void *in, void *out, uint64_t count, GError **error) {
    if (self->from == self->to || sb_widens(self->from, self->to)) {
        ref_convert(self->from, in, self->to, out, count);
        return true;
    }
    for (uint64_t i = 0; i < count; i++) {
        const long double value = value_at(self->from, in, i);
        if (!put_value(self, value, out, i))
            return refusal(error, "number %" PRIu64 " of %s is %.20Lg, which %s cannot hold%s",
                           i + 1, self->source, value, sb_type_of(self->to)->name,
                           self->to == SB_F64 ? "; no type is wider, so scale the values"
                                              : "; choose another with --types");
    }
    return true;
}

bool cast_items(cast *self, shared_bytes *items, GError **error) {
    g_autoptr(GBytes) file = map_shared(*items, error);
    const uint64_t count = items->size / scalar_bytes_of(self->from);
    shared_bytes converted;
    char *place = file ? share_blank(count * scalar_bytes_of(self->to), &converted, error) : NULL;
    if (!place) return false;
    const bool done =
        !count || cast_scalars(self, (const char *)g_bytes_get_data(file, NULL) + items->offset,
                               place, count, error);
    finish_blank(place, converted);
    close(items->fd);
    *items = converted;
    return done;
}
