#include "plan/plan.h"

#include <scanbench/combinations.h>

#include "common/counts.h"
#include "common/names.h"
#include "plan/combinations.h"

/* A size that the user named gets more than a default one, so that a repeat misses nothing. */
enum { THOROUGH_IF_NAMED_UP_TO = 1 << 22, DETECTED_IF_NAMED_UP_TO = 1 << 16 };
enum { DETECTED_UP_TO = 1 << 14, DETECTED_TILES = 6 };

enum { CPU_PEERS_UP_TO = 1 << 28 };

typedef struct planner {
    const selection *asked;
    const catalog *found;
    GArray *cases;
    const variant *variant;
    adviser adviser;
    bool is_thinned;

    /* What earlier combinations have had. */
    uint32_t types, ops, kinds;
    uint32_t widened[32]; /* the outputs of integer sums, by the number of the input's bit */
    GHashTable *forms;    /* each a mode with a set of features */
    bool bad_workspace;
} planner;

static const char *undeclared(const vocabulary *names, uint32_t wanted, uint32_t declared) {
    if (!(wanted & ~declared)) return NULL;
    g_autofree char *missing = join_names(names, wanted & ~declared);
    g_autofree char *reason = g_strdup_printf("does not declare the %s %s", names->noun, missing);
    return g_intern_string(reason);
}

static const char *reason_to_skip(const planner *self, const job *task) {
    const variant *which = self->variant;
    if (task->kind == TASK_RACE && which->memory == SB_HOST)
        return "the race detectors run CUDA kernels only; build CPU code with -fsanitize=thread";
    if (task->device == DEVICE_SIM && !self->found->simulator) return self->found->no_simulator;
    if (task->kind == TASK_BENCH && !self->asked->sizes && task->device == DEVICE_CPU &&
        which->traits & SB_PEER && task->problem.count > CPU_PEERS_UP_TO)
        return "CPU peers stop at 2^28 to save time, unless --sizes asks for more";
    const sb_call call = call_for(&task->problem);
    const char *reason = sb_mismatch(&call);
    if (!reason) reason = undeclared(&type_names, task->problem.type, which->types);
    if (!reason) reason = undeclared(&op_names, task->problem.op, which->ops);
    if (!reason) reason = undeclared(&mode_names, task->problem.mode, which->modes);
    if (!reason) reason = undeclared(&feature_names, task->problem.features, which->features);
    return reason;
}

static void add_case(planner *self, job task, uint64_t count, uint64_t detected_up_to) {
    const variant *which = self->variant;
    const bool check = task.kind == TASK_CHECK, simulated = task.device == DEVICE_SIM;
    task.problem.count = count;
    task.thorough =
        check && count <= (self->asked->sizes ? THOROUGH_IF_NAMED_UP_TO : THOROUGH_UP_TO);
    /* The built-in variants are held to `race`, and so is a known fault. */
    task.detects = check && simulated && which->given_as && !(which->traits & SB_KNOWN_FAULTY) &&
                   count <= detected_up_to;
    task.replays = which->traits & SB_CAPTURABLE && task.device != DEVICE_CPU &&
                   (task.thorough || (which->given_as && (check || task.kind == TASK_RACE)));
    task.deadline_per_call = simulated && self->asked->timeout_seconds <= 0;
    const planned_case added = {.variant = which,
                                .job = task,
                                .skip = reason_to_skip(self, &task),
                                .is_thinned = self->is_thinned};
    g_array_append_val(self->cases, added);
}

static void add_cases(planner *self, const job *combination, const GArray *sizes,
                      uint64_t detected_up_to) {
    for (unsigned i = 0; i < sizes->len; i++)
        add_case(self, *combination, g_array_index(sizes, uint64_t, i), detected_up_to);
}

/* Each type, each operator, each widening of integers and each mode with each set of features gets
 * the far sizes once. The built-in variants name their boundaries, and need none. */
static extra_sizes extra_sizes_for(planner *self, const job *combination) {
    const problem *posed = &combination->problem;
    const uint32_t parts = posed->features & PART_FEATURES;
    const bool check = combination->kind == TASK_CHECK;
    const bool new_form =
        g_hash_table_add(self->forms, GUINT_TO_POINTER(posed->features << 2 | posed->mode));
    const bool novel = new_form || posed->type & ~self->types || posed->op & ~self->ops;
    const bool may_go_far = check && self->variant->given_as && !parts;
    uint32_t *widened = &self->widened[__builtin_ctz(posed->type)];
    const bool overflow =
        may_go_far && is_widening_integer_sum(posed) && posed->out_type & ~*widened;
    if (overflow) *widened |= posed->out_type;
    const extra_sizes extra = {.leading = !self->types,
                               .far = may_go_far && (novel || overflow),
                               .overflow = overflow,
                               .many_parts = check && parts & ~self->kinds};
    self->types |= posed->type;
    self->ops |= posed->op;
    self->kinds |= parts;
    return extra;
}

/* The sizes that it declines stay, to be recorded as skipped. */
static void add_taken_sizes(planner *self, const job *combination, GArray *sizes) {
    for (unsigned i = 0, wanted = sizes->len; i < wanted; i++) {
        const uint64_t size = g_array_index(sizes, uint64_t, i);
        const uint64_t taken = size ? ask_for_taken_count(&self->adviser, combination, size) : 0;
        if (taken) g_array_append_val(sizes, taken);
    }
    sort_unique(sizes);
}

static void add_default_cases(planner *self, const job *combination) {
    g_auto(landmarks) marks = ask_for_landmarks(&self->adviser, combination);
    g_autoptr(GArray) sizes =
        default_sizes(combination, &marks, extra_sizes_for(self, combination));
    if (self->variant->bare && g_array_index(sizes, uint64_t, 0) == 0)
        g_array_remove_index(sizes, 0);
    if (marks.picky) add_taken_sizes(self, combination, sizes);
    const uint64_t tiles = DETECTED_TILES * g_array_index(marks.tiles, uint64_t, 0);
    add_cases(self, combination, sizes, CLAMP(tiles, DETECTED_UP_TO, DETECTED_IF_NAMED_UP_TO));

    /* The case asks again, and fails before it would need the memory. */
    const uint64_t bad =
        self->bad_workspace ? 0 : ask_for_bad_workspace(&self->adviser, combination);
    if (bad) add_case(self, *combination, bad, 0);
    self->bad_workspace |= bad > 0;
}

static void add_combination(planner *self, const job *combination) {
    if (self->asked->sizes) {
        add_cases(self, combination, self->asked->sizes, DETECTED_IF_NAMED_UP_TO);
    } else if (reason_to_skip(self, combination)) {
        /* One entry is enough to say so. */
        add_case(self, *combination, USUAL_TILE, 0);
    } else if (combination->kind == TASK_BENCH) {
        g_autoptr(GArray) sizes = default_sizes(combination, NULL, (extra_sizes){0});
        add_cases(self, combination, sizes, 0);
    } else {
        add_default_cases(self, combination);
    }
}

/* No case calls `boundary`, so a crash there must be recorded here. */
static void add_failed_question(planner *self) {
    const case_result *failure = &self->adviser.failure;
    if (failure->verdict == VERDICT_PASS) return;
    const planned_case failed = {.variant = self->variant,
                                 .job = self->adviser.failed_job,
                                 .failure = g_intern_string(failure->reason),
                                 .failed_with = failure->verdict};
    g_array_append_val(self->cases, failed);
}

/* A case's key is unique within a run. Of two with one key, the later stays. */
static void drop_repeats(GArray *cases, unsigned first) {
    g_autoptr(GHashTable) keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned i = cases->len; i-- > first;)
        if (!g_hash_table_add(keys, case_key(&g_array_index(cases, planned_case, i))))
            g_array_remove_index(cases, i);
}

/* One case past each limit of a 32-bit index, in place if possible, to halve the memory. */
static void add_huge_cases(planner *self, job task, const GArray *combinations) {
    task.problem = g_array_index(combinations, problem, 0);
    for (unsigned i = combinations->len; i-- > 0;) {
        const problem *posed = &g_array_index(combinations, problem, i);
        if (posed->type == SB_U32 && !posed->features) task.problem = *posed;
    }
    if (!self->asked->no_features && !task.problem.out_type)
        task.problem.features = self->variant->features & SB_IN_PLACE;
    add_case(self, task, (UINT64_C(1) << 31) + 5, 0);
    add_case(self, task, (UINT64_C(1) << 32) + 5, 0);
}

/* Types mostly share their synchronisation, and a sweep of everything has thousands of cases. So
 * there only the first type tries every seed, and the others take one each, by turns. */
static void choose_seeds(const selection *asked, job *task, uint32_t types) {
    if (!asked->spreads_seeds) return;
    const uint32_t earlier_types = __builtin_popcount(types & (task->problem.type - 1));
    task->seed = asked->base.seed + earlier_types % asked->base.seeds;
    task->seeds = earlier_types ? 1 : asked->base.seeds;
}

static void add_variant(planner *self) {
    const selection *asked = self->asked;
    const variant *which = self->variant;
    job task = asked->base;
    task.device = device_of(self->found, which);
    task.variant_index = which->index;
    if (!which->given_as) *task.function = '\0';
    if (which->load_failure) {
        task.problem.type = task.problem.op = task.problem.mode = 1;
        const planned_case only = {.variant = which,
                                   .job = task,
                                   .failure = which->load_failure->reason,
                                   .failed_with = which->load_failure->verdict};
        g_array_append_val(self->cases, only);
        return;
    }

    g_autoptr(GArray) combinations = combinations_for(&self->adviser, &task, &self->is_thinned);
    uint32_t types = 0;
    for (unsigned i = 0; i < combinations->len; i++) {
        task.problem = g_array_index(combinations, problem, i);
        types |= task.problem.type;
        choose_seeds(asked, &task, types);
        add_combination(self, &task);
    }
    if (task.kind == TASK_CHECK && asked->all && !asked->sizes && !asked->features)
        add_huge_cases(self, task, combinations);
    add_failed_question(self);
}

/* Timed cases come first. On the CPU, those that will be compared are adjacent, to share a heat.
 * A variant's cases under the detector are adjacent, to share workers. The sort is stable. */
static int in_running_order(const void *left, const void *right) {
    const planned_case *a = left, *b = right;
    if (is_timed(a) != is_timed(b)) return is_timed(a) ? -1 : 1;
    if (!is_timed(a) && a->variant != b->variant)
        return a->variant->place < b->variant->place ? -1 : 1;
    if (!is_timed(a)) return b->job.detects - a->job.detects;
    if (a->job.device != b->job.device) return a->job.device == DEVICE_GPU ? -1 : 1;
    if (a->job.device == DEVICE_GPU) return 0;
    if (a->job.problem.count != b->job.problem.count)
        return a->job.problem.count < b->job.problem.count ? -1 : 1;
    if (a->job.problem.type != b->job.problem.type)
        return (int)a->job.problem.type - (int)b->job.problem.type;
    if (a->job.problem.out_type != b->job.problem.out_type)
        return (int)a->job.problem.out_type - (int)b->job.problem.out_type;
    if (a->job.problem.op != b->job.problem.op)
        return (int)a->job.problem.op - (int)b->job.problem.op;
    if (a->job.problem.mode != b->job.problem.mode)
        return (int)a->job.problem.mode - (int)b->job.problem.mode;
    return (int)a->job.problem.features - (int)b->job.problem.features;
}

GArray *plan_cases(const selection *asked, const catalog *found) {
    GArray *cases = g_array_new(FALSE, FALSE, sizeof(planned_case));
    const bool chosen = asked->variants || asked->plugins;
    for (unsigned i = 0; i < found->variants->len; i++) {
        const variant *which = found->variants->pdata[i];
        const bool on_host = which->memory == SB_HOST && !which->load_failure;
        if (asked->base.kind == TASK_RACE && on_host && !chosen) continue;
        g_autoptr(GHashTable) forms = g_hash_table_new(NULL, NULL);
        planner self = {
            asked,         found, cases, which, .adviser = {.asked = asked, .variant = which},
            .forms = forms};
        const unsigned first = cases->len;
        add_variant(&self);
        drop_repeats(cases, first);
        adviser_clear(&self.adviser);
    }
    g_array_sort(cases, in_running_order);
    return cases;
}
