#include "run/omissions.h"

#include <inttypes.h>

#include "common/names.h"

static const planned_case *case_at(const record *run, unsigned index) {
    return &g_array_index(run->plan, planned_case, index);
}

static bool is_skipped(const case_result *result) {
    return result && result->verdict == VERDICT_SKIPPED;
}

static bool is_unchecked(const record *run, const variant *which) {
    bool had_work = false;
    for (unsigned i = 0; i < run->plan->len; i++) {
        const planned_case *each = case_at(run, i);
        if (each->variant != which || each->skip || each->job.problem.count == 0) continue;
        if (!is_skipped(run->cases[i])) return false;
        had_work = true;
    }
    return had_work;
}

static char *text_or_null(GString *text) {
    return g_string_free(text, text->len == 0);
}

char *unchecked_variants(const record *run, const catalog *found) {
    GString *names = g_string_new("");
    for (unsigned v = 0; v < found->variants->len && !run->asked->sizes; v++) {
        const variant *which = found->variants->pdata[v];
        if ((which->given_as || found->variants->len == 1) && is_unchecked(run, which))
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", which->name);
    }
    return text_or_null(names);
}

static GString *next_part(GString *text) {
    return g_string_append(text, text->len ? "; " : "");
}

static void add_names(GString *text, const vocabulary *names, uint32_t bits) {
    g_autofree char *words = join_names(names, bits);
    if (bits)
        g_string_append_printf(next_part(text), "the %s%s %s", names->noun,
                               bits == lowest_bit(bits) ? "" : "s", words);
}

/* What some variant declares, and none of that variant's cases has. They are adjacent in the plan.
 */
static problem unplanned(const record *run) {
    problem missing = {0}, planned = {0};
    for (unsigned i = 0; i < run->plan->len; i++) {
        const variant *which = case_at(run, i)->variant;
        const problem *posed = &case_at(run, i)->job.problem;
        planned.type |= posed->type;
        planned.op |= posed->op;
        planned.mode |= posed->mode;
        planned.features |= posed->features;
        if (i + 1 < run->plan->len && case_at(run, i + 1)->variant == which) continue;
        missing.type |= which->types & ~planned.type;
        /* A ceiling has no use for a mode, nor a copy for an operator. */
        const bool is_ceiling = which->traits & SB_CEILING;
        const bool is_copy = is_ceiling && !(which->traits & SB_REDUCTION);
        missing.op |= is_copy ? 0 : which->ops & ~planned.op;
        missing.mode |= is_ceiling ? 0 : which->modes & ~planned.mode;
        missing.features |= which->features & ~planned.features;
        planned = (problem){0};
    }
    return missing;
}

static bool any_is_thinned(const record *run) {
    for (unsigned i = 0; i < run->plan->len; i++)
        if (case_at(run, i)->is_thinned) return true;
    return false;
}

char *describe_omissions(const record *run) {
    GString *text = g_string_new("");
    unsigned skipped = 0;
    uint64_t unchecked_items = 0;
    for (unsigned i = 0; i < run->plan->len; i++) {
        skipped += is_skipped(run->cases[i]);
        if (run->cases[i]) unchecked_items = MAX(unchecked_items, run->cases[i]->unchecked_items);
    }
    if (skipped)
        g_string_append_printf(text, "%u skipped case%s", skipped, skipped == 1 ? "" : "s");
    if (unchecked_items)
        g_string_append_printf(next_part(text), "%" PRIu64 " unchecked of your items",
                               unchecked_items);

    const selection *asked = run->asked;
    if (asked->base.kind == TASK_BENCH) return text_or_null(text);
    const problem missing = unplanned(run);
    add_names(text, &type_names, missing.type);
    add_names(text, &op_names, missing.op);
    add_names(text, &mode_names, missing.mode);
    add_names(text, &feature_names, missing.features);
    if (any_is_thinned(run))
        g_string_append(
            next_part(text),
            "some combinations of the built-in variants that take the most, which --types adds");
    if (asked->base.kind == TASK_CHECK && !asked->all && !asked->sizes)
        g_string_append(next_part(text), "counts past 2^31, which --all adds");
    return text_or_null(text);
}
