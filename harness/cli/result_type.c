/* `scan` delivers results, so they must never wrap unasked: where the variant cannot widen, the
 * items are widened for it. `check` and `bench` judge variants on the file as it is, so they widen
 * only if all can, and change the items only if no variant could take them otherwise. */
#include "cli/result_type.h"

#include <math.h>

#include "cli/refuse.h"
#include "common/names.h"
#include "data/data.h"

static const variant *variant_at(const catalog *found, unsigned index) {
    return found->variants->pdata[index];
}

/* The types that some variant has. */
static uint32_t types_of(const catalog *found) {
    uint32_t types = 0;
    for (unsigned i = 0; i < found->variants->len; i++)
        if (!(variant_at(found, i)->traits & SB_CEILING)) types |= variant_at(found, i)->types;
    return types;
}

/* A peer or a bare function has only a few of the pairs of types. */
static bool all_can_widen(const selection *asked, const catalog *found) {
    for (unsigned i = 0; i < found->variants->len; i++) {
        const variant *which = variant_at(found, i);
        if (which->traits & SB_CEILING || !(which->types & asked->types)) continue;
        if (!(which->features & SB_WIDEN) || which->traits & SB_PEER || which->bare) return false;
    }
    return types_of(found) & asked->types && !(asked->ops & ~SB_NARROW_OPS) &&
           !(asked->features & SB_IN_PLACE);
}

/* The largest of these types that holds every value of `type`, or else `type`. */
static uint32_t widest_for(uint32_t type, uint32_t types) {
    uint32_t widest = type;
    FOR_EACH_BIT(other, types) {
        if (sb_widens(type, other) && sb_type_of(other)->bytes > sb_type_of(widest)->bytes)
            widest = other;
    }
    return widest;
}

static void convert(selection *asked, uint32_t type) {
    g_autoptr(GError) error = NULL;
    cast widening = {"--input", asked->types, type, false};
    if (type != asked->types && !cast_items(&widening, &asked->base.input, &error))
        refuse_with(error);
    asked->types = type;
}

static bool can_grow(const selection *asked) {
    return !ref_is_float_type(asked->types) && asked->ops & ~(SB_MIN | SB_MAX);
}

static void choose_for_file(selection *asked, const catalog *found) {
    const uint32_t wanted = asked->numpy_type, available = types_of(found);
    const bool delivers = asked->base.kind == TASK_SCAN;
    const bool grows = can_grow(asked) && wanted != asked->types;
    if (grows && all_can_widen(asked, found)) {
        asked->out_types[__builtin_ctz(asked->types)] = wanted;
        return;
    }
    const bool lacks_op = asked->types & SB_NARROW_TYPES && asked->ops & ~SB_NARROW_OPS;
    if (!(grows && delivers) && !lacks_op && available & asked->types) return;

    const uint32_t natural = wanted ? wanted : SB_F32;
    const bool has_natural = available & natural && sb_widens(asked->types, natural);
    convert(asked, has_natural ? natural : widest_for(asked->types, available));
}

void choose_result_type(selection *asked, const catalog *found) {
    if (asked->type_is_from_file) choose_for_file(asked, found);
    /* A bare function's signatures say what it writes. */
    const int bit = __builtin_ctz(asked->types);
    if (asked->base.kind == TASK_SCAN && !asked->out_types[bit])
        asked->out_types[bit] = widest_for(asked->types, variant_at(found, 0)->out_types[bit]);
}

/* Bounds every result so far, wherever a row or segment may have begun. */
typedef struct reach {
    double lowest, highest;
} reach;

static void reach_further(reach *self, double factor, double item) {
    const double size = fmax(self->highest, -self->lowest);
    if (factor < 0) *self = (reach){-size, size};
    self->lowest = self->lowest * fmax(fabs(factor), 1) + fmin(item, 0);
    self->highest = self->highest * fmax(fabs(factor), 1) + fmax(item, 0);
}

static bool results_fit(const selection *asked, uint32_t out_type) {
    const shared_bytes input = asked->base.input;
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) file = map_shared(input, &error);
    if (!file) refuse_with(error);
    const sb_call call = {.type = asked->types, .op = asked->ops};
    const size_t parts = ref_step_parts(&call), steps = input.size / ref_step_bytes(&call);

    reach bound = {0, call.op & (SB_PRODUCT | SB_AFFINE) ? 1 : 0};
    if (asked->base.has_init) {
        const double first = (double)ref_integer_at(out_type, &asked->base.init, 0);
        const double last =
            (double)ref_integer_at(out_type, &asked->base.init, ref_out_parts(&call) - 1);
        reach_further(&bound, first, call.op == SB_PRODUCT ? 0 : last);
    }
    for (size_t i = 0; i < steps; i++) {
        const size_t place = asked->features & SB_REVERSE ? steps - 1 - i : i;
        const char *step = (const char *)g_bytes_get_data(file, NULL) + input.offset +
                           place * ref_step_bytes(&call);
        const double factor = (double)ref_integer_at(call.type, step, 0);
        const double item = (double)ref_integer_at(call.type, step, parts - 1);
        reach_further(&bound, call.op == SB_SUM ? 1 : factor, call.op == SB_PRODUCT ? 0 : item);
    }
    return bound.lowest >= (double)ref_lowest(out_type) &&
           bound.highest <= (double)ref_highest(out_type);
}

void refuse_wrapping(const selection *asked, const catalog *found, const char *source) {
    if (asked->base.kind != TASK_SCAN || !can_grow(asked) || !(types_of(found) & asked->types))
        return;
    const uint32_t out_type = asked->out_types[__builtin_ctz(asked->types)];
    if (sb_type_of(out_type)->bytes == 8 || results_fit(asked, out_type)) return;
    const char *in = name_of(&type_names, asked->types), *out = name_of(&type_names, out_type);
    const bool widens = out_type != asked->types;
    refuse(
        "the results for %s may not fit %s, and %s has no wider type; give --types %s%s%s to let "
        "them wrap",
        source, out, variant_at(found, 0)->name, in, widens ? ":" : "", widens ? out : "");
}
