/* A variant is tried with every combination of what is selected. A built-in variant that takes
 * everything has thousands, most of which run the same code. So for those a seeded few are kept,
 * among which each pair of choices that might interact comes at least once. */
#include "plan/combinations.h"

#include <scanbench/combinations.h>

#include "common/counts.h"
#include "common/names.h"

enum { MODIFIERS = SB_IN_PLACE | SB_INIT | SB_UNALIGNED };
enum { MOST_UNTHINNED = 512 };

static bool is_wide_command(const selection *asked) {
    return asked->base.kind == TASK_CHECK || asked->base.kind == TASK_RACE;
}

bool wants_whole(const selection *asked, const variant *which) {
    return asked->all || (is_wide_command(asked) && which->given_as);
}

/* What was named; or else what is usual and declared; or else the first that is declared. */
static uint32_t choose(bool whole, uint32_t named, uint32_t usual, uint32_t declared) {
    if (named) return named;
    if (whole) return declared;
    return usual & declared ? usual & declared : lowest_bit(declared);
}

static void add_set(GArray *sets, uint64_t set) {
    g_array_append_val(sets, set);
}

/* Of the whole: none, each alone, and each kind of scan with all the modifiers, in each direction.
 */
static GArray *feature_sets(const selection *asked, const variant *which) {
    const uint32_t declared = which->features & ~SB_WIDEN, named = asked->features & ~SB_WIDEN;
    GArray *sets = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    add_set(sets, named);
    if (!wants_whole(asked, which) || asked->features || asked->no_features) return sets;
    FOR_EACH_BIT(feature, declared) {
        add_set(sets, feature);
        if (!(feature & KIND_FEATURES)) continue;
        add_set(sets, feature | (declared & MODIFIERS));
        add_set(sets, feature | (declared & (MODIFIERS | SB_REVERSE)));
    }
    if (!(declared & KIND_FEATURES)) {
        add_set(sets, declared & MODIFIERS);
        add_set(sets, declared);
    }
    sort_unique(sets);
    return sets;
}

/* A set of types, in which the input's own stands for no widening. */
static uint32_t outputs_for(const selection *asked, const variant *which, uint32_t type) {
    uint32_t wider = 0;
    FOR_EACH_BIT(other, all_bits(&type_names)) wider |= sb_widens(type, other) ? other : 0;
    const int bit = __builtin_ctz(type);
    const uint32_t named = asked->out_types[bit] ? asked->out_types[bit] : which->out_types[bit];
    if (asked->features & SB_WIDEN) return named & wider ? named & wider : wider;
    if (named) return named;
    const bool every = wants_whole(asked, which) && !asked->types && !asked->no_features;
    return every && which->features & SB_WIDEN ? type | wider : type;
}

/* A ceiling bounds every problem, by doing without what it lacks. */
static void reduce_for_ceiling(const variant *which, problem *posed) {
    posed->features &= which->features;
    if (!(posed->features & SB_WIDEN)) posed->out_type = 0;
    if (!(which->traits & SB_REDUCTION) && posed->op & (SB_PRODUCT | SB_LOGSUMEXP | SB_RECURRENCE))
        posed->op = SB_SUM;
}

static bool is_mismatch(const problem *posed) {
    const sb_call call = call_for(posed);
    return sb_mismatch(&call);
}

static void add_forms(const selection *asked, const variant *which, problem posed, GArray *all) {
    const bool whole = wants_whole(asked, which);
    uint32_t modes =
        choose(whole, asked->modes, is_wide_command(asked) ? ~0U : SB_INCLUSIVE, which->modes);
    if (which->traits & SB_CEILING) modes = lowest_bit(modes);
    g_autoptr(GArray) sets = feature_sets(asked, which);
    FOR_EACH_BIT(mode, modes) {
        for (unsigned i = 0; i < sets->len; i++) {
            problem form = posed;
            form.mode = mode;
            form.features = (uint32_t)g_array_index(sets, uint64_t, i);
            /* The other modifiers are still worth trying together. */
            if (posed.out_type && !asked->features) form.features &= ~SB_IN_PLACE;
            if (posed.out_type) form.features |= SB_WIDEN;
            if (which->traits & SB_CEILING) reduce_for_ceiling(which, &form);
            g_array_append_val(all, form);
        }
    }
}

static uint32_t named_types(const selection *asked, const variant *which) {
    uint32_t own = 0;
    FOR_EACH_BIT(type, all_bits(&type_names))
    own |= which->out_types[__builtin_ctz(type)] ? type : 0;
    return asked->types ? asked->types : own;
}

static GArray *all_combinations(const selection *asked, const variant *which) {
    const bool whole = wants_whole(asked, which);
    const uint32_t usual_types = is_wide_command(asked) ? SB_ALL_TYPES : SB_I32 | SB_F32;
    GArray *all = g_array_new(FALSE, FALSE, sizeof(problem));
    problem posed = asked->base.problem;
    FOR_EACH_BIT(type, choose(whole, named_types(asked, which), usual_types, which->types)) {
        const uint32_t outputs = outputs_for(asked, which, type);
        /* The input's own type comes first, though a wider one may have a lower bit. */
        for (uint32_t rest = outputs, output; (output = rest & type ? type : lowest_bit(rest));
             rest ^= output) {
            FOR_EACH_BIT(op, choose(whole, asked->ops, SB_SUM, which->ops)) {
                posed.type = type;
                posed.out_type = output == type ? 0 : output;
                posed.op = op;
                add_forms(asked, which, posed, all);
            }
        }
    }
    return all;
}

/* Frees `kept`. */
static GArray *only_kept(const GArray *all, bool *kept) {
    GArray *some = g_array_new(FALSE, FALSE, sizeof(problem));
    for (unsigned i = 0; i < all->len; i++)
        if (kept[i]) g_array_append_val(some, g_array_index(all, problem, i));
    g_free(kept);
    return some;
}

/* The user hears of those that they named, or of one if there is nothing else. */
static GArray *without_mismatches(const selection *asked, const GArray *all) {
    const bool named = asked->types && (asked->ops || asked->features);
    bool *kept = g_new0(bool, all->len + 1);
    bool any = false;
    for (unsigned i = 0; i < all->len; i++) {
        kept[i] = named || !is_mismatch(&g_array_index(all, problem, i));
        any |= kept[i];
    }
    kept[0] |= !any;
    return only_kept(all, kept);
}

/* Whether the combination has a pair of choices that is not yet seen. With `notes`, they then are.
 */
static bool covers_more(GHashTable *seen, const problem *posed, bool notes) {
    const sb_call call = call_for(posed);
    const uint32_t set = posed->features & ~SB_WIDEN, accumulator = ref_accumulator(&call);
    const uint32_t pairs[][3] = {{posed->type, posed->out_type, posed->op},
                                 {sb_item_bytes(&call), sb_out_item_bytes(&call), set},
                                 {accumulator, posed->op, set & PART_FEATURES},
                                 {accumulator, posed->op, posed->mode},
                                 {posed->op, set},
                                 {posed->mode, set}};
    bool more = false;
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        g_autofree char *key =
            g_strdup_printf("%zu %x %x %x", i, pairs[i][0], pairs[i][1], pairs[i][2]);
        more |= !g_hash_table_contains(seen, key);
        if (notes) g_hash_table_add(seen, g_steal_pointer(&key));
    }
    return more;
}

/* A peer declines most combinations, and those would cover nothing. */
static bool is_taken(adviser *asker, job task, const problem *posed) {
    task.problem = *posed;
    g_auto(landmarks) marks = ask_for_landmarks(asker, &task);
    return !marks.picky;
}

static GArray *thinned(const GArray *all, adviser *asker, const job *task) {
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool *kept = g_new0(bool, all->len);
    unsigned *order = g_new(unsigned, all->len);
    for (unsigned i = 0; i < all->len; i++) {
        const problem *posed = &g_array_index(all, problem, i);
        /* What a run without --all would try always stays. */
        kept[i] = posed->type & SB_ALL_TYPES && posed->op == SB_SUM && !posed->features;
        if (kept[i]) covers_more(seen, posed, true);
        const unsigned other = ref_random(task->seed, i) % (i + 1);
        order[i] = other < i ? order[other] : i;
        order[other] = i;
    }
    for (unsigned i = 0; i < all->len; i++) {
        const problem *posed = &g_array_index(all, problem, order[i]);
        if (covers_more(seen, posed, false) && is_taken(asker, *task, posed))
            kept[order[i]] = covers_more(seen, posed, true);
    }
    g_free(order);
    return only_kept(all, kept);
}

GArray *combinations_for(adviser *asker, const job *task, bool *is_thinned) {
    const selection *asked = asker->asked;
    const variant *which = asker->variant;
    g_autoptr(GArray) all = all_combinations(asked, which);
    g_autoptr(GArray) valid = without_mismatches(asked, all);
    *is_thinned = !which->given_as && !asked->types && valid->len > MOST_UNTHINNED;
    return *is_thinned ? thinned(valid, asker, task) : g_steal_pointer(&valid);
}
