#include "plan/catalog.h"

#include <math.h>

#include "common/names.h"
#include "plan/compile.h"
#include "process/gpu_worker.h"
#include "process/worker_command.h"

enum { SIMULATED_ARCHITECTURE = 90, PROBE_SECONDS = 120 };

static catalog found;

/* The worker that probed the simulator has loaded no plugin, so it can describe the first. */
static remote *spare_worker;

char *file_stem(const char *path) {
    char *name = g_path_get_basename(path);
    char *dot = strrchr(name, '.');
    if (dot) *dot = '\0';
    return name;
}

static int by_name(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* A built-in plugin's file is named after its one variant, so none is loaded just for its name. */
static GPtrArray *builtin_names(void) {
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *folder = installed_path("lib/scanbench/variants");
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *file; files && (file = g_dir_read_name(files));)
        if (g_str_has_suffix(file, ".so")) g_ptr_array_add(names, file_stem(file));
    g_ptr_array_sort(names, by_name);
    return names;
}

char *builtin_plugin(const char *name) {
    g_autofree char *lower = g_ascii_strdown(name, -1);
    g_autofree char *relative = g_strdup_printf("lib/scanbench/variants/%s.so", lower);
    g_autofree char *path = installed_path(relative);
    const bool exists = !strchr(name, '/') && g_file_test(path, G_FILE_TEST_EXISTS);
    return exists ? g_steal_pointer(&path) : NULL;
}

static void end_spare_worker(void) {
    if (spare_worker) remote_end(g_steal_pointer(&spare_worker), 0);
}

static cJSON *probe(const selection *asked, device_kind kind, remote *worker, char **why_not) {
    const job task = {.kind = TASK_PROBE, .device = kind, .gpu = asked->base.gpu};
    g_autoptr(job_answer) answer =
        worker ? remote_ask(worker, &task, PROBE_SECONDS) : ask_once(NULL, &task, PROBE_SECONDS);
    if (!answer->device) *why_not = g_strdup(answer->result.reason);
    return g_steal_pointer(&answer->device);
}

static void find_gpu(const selection *asked) {
    const bool cases_follow = asked->base.kind == TASK_CHECK || asked->base.kind == TASK_BENCH;
    remote *worker = cases_follow ? gpu_worker_for(NULL, 0, true) : NULL;
    found.gpu = probe(asked, DEVICE_GPU, worker, &found.no_gpu);
    if (!found.gpu && cases_follow) gpu_worker_end(0);
}

static void find_simulator(const selection *asked) {
    spare_worker = remote_start(NULL, NULL);
    found.simulator = probe(asked, DEVICE_SIM, spare_worker, &found.no_simulator);
    if (!found.simulator) end_spare_worker();
}

static bool find_devices(const selection *asked, GError **error) {
    if (asked->device == CHOOSE_SIM)
        found.no_gpu = g_strdup("--device sim was given");
    else if (asked->base.kind != TASK_DESCRIBE)
        find_gpu(asked);
    if (asked->device == CHOOSE_GPU && !found.gpu)
        return refusal(
            error,
            "a GPU was asked for, but none can be used: %s. With --device sim, CUDA variants are "
            "checked and counted without one",
            found.no_gpu);

    /* The race detector is the simulator's, whether or not there is a GPU as well. */
    found.cuda_device = found.gpu && asked->base.kind != TASK_RACE ? DEVICE_GPU : DEVICE_SIM;
    if (found.cuda_device == DEVICE_SIM) find_simulator(asked);
    if (asked->device == CHOOSE_SIM && !found.simulator)
        return refusal(error, "%s. It is built where there is nvcc: see scripts/setup",
                       found.no_simulator);
    return true;
}

static void free_variant(void *pointer) {
    variant *self = pointer;
    g_free(self->name);
    g_free(self->summary);
    g_free(self->known_finding);
    g_free(self->plugin);
    if (self->load_failure) case_result_clear(self->load_failure);
    g_free(self->load_failure);
    g_free(self);
}

static variant *read_variant(const declaration *declared, uint32_t index) {
    variant *self = g_new0(variant, 1);
    self->name = g_strdup(declared->name);
    self->summary = g_strdelimit(g_strdup(declared->summary), "\n\r\t\033", ' ');
    self->known_finding = g_strdup(declared->known_finding);
    self->index = index;
    self->memory = declared->memory;
    /* A newer plugin may declare more than this program knows to ask for. */
    self->types = declared->types & all_bits(&type_names);
    self->ops = declared->ops & all_bits(&op_names);
    self->modes = declared->modes & all_bits(&mode_names);
    self->features = declared->features & all_bits(&feature_names);
    self->traits = declared->traits;
    self->bare = declared->bare;
    memcpy(self->out_types, declared->out_types, sizeof self->out_types);
    return self;
}

static variant *named(const GPtrArray *variants, const char *name) {
    for (unsigned i = 0; i < variants->len; i++) {
        variant *each = variants->pdata[i];
        if (g_ascii_strcasecmp(each->name, name) == 0) return each;
    }
    return NULL;
}

/* Takes over the text. */
static char *as_variant_name(char *text) {
    g_autofree char *bytes = text;
    return g_strdelimit(g_utf8_make_valid(bytes, -1), "\n\r\t\033", ' ');
}

/* The first that is free, of the file's stem, its name, and its path as given. */
static char *name_bare_function(const GPtrArray *variants, const char *given_as) {
    g_autofree char *stem = as_variant_name(file_stem(given_as)), *builtin = builtin_plugin(stem);
    if (*stem && !builtin && !named(variants, stem)) return g_steal_pointer(&stem);
    g_autofree char *file = as_variant_name(g_path_get_basename(given_as));
    return named(variants, file) ? as_variant_name(g_strdup(given_as)) : g_steal_pointer(&file);
}

static bool add_variant(GPtrArray *variants, variant *added, const char *path, const char *given_as,
                        GError **error) {
    added->plugin = g_strdup(path);
    added->given_as = given_as;
    if (added->bare && given_as) {
        g_free(added->name);
        added->name = name_bare_function(variants, given_as);
    }
    const variant *twin = named(variants, added->name);
    g_autofree char *builtin = builtin_plugin(added->name);
    g_ptr_array_add(variants, added);
    if (twin || (builtin && !added->load_failure && !same_file(builtin, path)))
        return refusal(error, "%s: the name '%s' is already taken, by %s; give the variant another",
                       given_as ? given_as : path, added->name,
                       twin && twin->given_as ? twin->given_as : "a built-in variant");
    return true;
}

static job_answer *ask_to_describe(const char *path, const job *task, double timeout_seconds) {
    if (!spare_worker || is_python(path)) return ask_once(path, task, timeout_seconds);
    remote_change_plugin(spare_worker, path);
    job_answer *answer = remote_ask(spare_worker, task, timeout_seconds);
    end_spare_worker();
    return answer;
}

static bool describe_plugin(const selection *asked, GPtrArray *variants, const char *path,
                            const char *given_as, GError **error) {
    job task = {.kind = TASK_DESCRIBE,
                .device = found.simulator ? DEVICE_SIM : DEVICE_CPU,
                .gpu = asked->base.gpu,
                .problem = {.type = asked->types,
                            .op = asked->ops,
                            .mode = asked->modes,
                            .features = asked->features}};
    FOR_EACH_BIT(type, asked->types) {
        if (asked->out_types[__builtin_ctz(type)] & ~type) task.problem.features |= SB_WIDEN;
    }
    /* Loading a Python file runs it, and it may need what only the GPU has. */
    if (is_python(path)) task.device = found.cuda_device;
    if (given_as) g_strlcpy(task.function, asked->base.function, sizeof task.function);
    g_autoptr(job_answer) answer = ask_to_describe(path, &task, timeout_for(asked, 0));
    if (answer->refused && given_as)
        return refusal(error, "%s is not a usable plugin: %s", given_as, answer->result.reason);

    if (answer->result.verdict == VERDICT_PASS) {
        for (uint32_t i = 0; i < answer->declarations->len; i++) {
            variant *added = read_variant(&g_array_index(answer->declarations, declaration, i), i);
            if (!add_variant(variants, added, path, given_as, error)) return false;
        }
        return true;
    }

    /* It never gave its names, so it goes by its file's. */
    g_autofree char *name = as_variant_name(given_as ? g_strdup(given_as) : file_stem(path));
    variant *failed = read_variant(&(declaration){.name = name, .summary = ""}, 0);
    failed->load_failure = g_new0(case_result, 1);
    fail_case(failed->load_failure, answer->result.verdict, "while loading: %s",
              answer->result.reason);
    return add_variant(variants, failed, path, given_as, error);
}

static bool add_plugin(const selection *asked, GPtrArray *variants, const char *given,
                       GError **error) {
    if (!g_file_test(given, G_FILE_TEST_IS_REGULAR))
        return refusal(error, "cannot read the plugin %s: %s", given,
                       g_file_test(given, G_FILE_TEST_EXISTS) ? "it is not a file"
                                                              : "there is no such file");
    if (g_regex_match_simple("\\.(cuh|h|hpp|ptx|cubin|o|a|ipynb|jl)$", given,
                             G_REGEX_RAW | G_REGEX_CASELESS, 0))
        return refusal(error,
                       "cannot use the plugin %s: it must be .cu, .c, .cpp or .py source, or a "
                       "shared object",
                       given);
    g_autofree char *python = is_python(given) ? g_find_program_in_path("python3") : NULL;
    if (is_python(given) && !python)
        return refusal(error, "cannot use the plugin %s: there is no python3 on PATH", given);
    /* PTX for the simulator also runs on any newer GPU, but machine code for that GPU is better. */
    const unsigned on_gpu =
        lround(10 * g_ascii_strtod(json_text(found.gpu, "compute_capability"), NULL));
    const unsigned architecture = !found.gpu ? SIMULATED_ARCHITECTURE
                                  : found.cuda_device == DEVICE_GPU
                                      ? on_gpu
                                      : MIN(on_gpu, SIMULATED_ARCHITECTURE);
    g_autofree char *path = is_python(given) ? real_folder_and_name(given)
                            : language_of(given) == NOT_SOURCE
                                ? realpath(given, NULL)
                                : compile_plugin(given, architecture, asked->cflags, error);
    if (!path) return false;
    for (unsigned i = 0; i < variants->len; i++)
        if (same_file(((variant *)variants->pdata[i])->plugin, path)) return true;
    return describe_plugin(asked, variants, path, given, error);
}

static bool refuse_name(const char *name, const GPtrArray *plugged, GError **error) {
    g_autoptr(GPtrArray) valid = builtin_names();
    for (unsigned i = 0; i < plugged->len; i++)
        g_ptr_array_add(valid, g_strdup(((variant *)plugged->pdata[i])->name));
    g_ptr_array_add(valid, NULL);
    g_autofree char *list = g_strjoinv(", ", (char **)valid->pdata);
    return refusal(error, "unknown variant '%s'; valid: %s", name, list);
}

static bool add_named(const selection *asked, GPtrArray *plugged, const char *name,
                      GError **error) {
    if (named(found.variants, name)) return true;
    unsigned index = 0;
    if (g_ptr_array_find(plugged, named(plugged, name), &index)) {
        g_ptr_array_add(found.variants, g_ptr_array_steal_index(plugged, index));
        return true;
    }
    g_autofree char *with_hyphens = g_strdelimit(g_strdup(name), "_", '-');
    g_autofree char *builtin = builtin_plugin(with_hyphens);
    if (builtin)
        return named(found.variants, with_hyphens) ||
               describe_plugin(asked, found.variants, builtin, NULL, error);
    /* The name may be one that a plugin did not live to give. */
    for (unsigned i = 0; i < plugged->len; i++)
        if (((variant *)plugged->pdata[i])->load_failure) return true;
    return refuse_name(name, plugged, error);
}

static bool add_builtins(const selection *asked, GError **error) {
    g_autoptr(GPtrArray) names = builtin_names();
    if (names->len == 0) return refusal(error, "no variants are built; run make");
    for (unsigned i = 0; i < names->len; i++) {
        g_autofree char *path = builtin_plugin(names->pdata[i]);
        if (path && !describe_plugin(asked, found.variants, path, NULL, error)) return false;
    }
    return true;
}

/* A built-in variant is benched beside bare functions to be compared, so it takes their types. */
static void share_bare_types(const GPtrArray *variants) {
    uint32_t shared[32] = {0};
    for (unsigned i = 0; i < variants->len; i++) {
        const variant *each = variants->pdata[i];
        if (each->given_as && !each->bare) return;
        for (size_t bit = 0; bit < G_N_ELEMENTS(shared); bit++) shared[bit] |= each->out_types[bit];
    }
    for (unsigned i = 0; i < variants->len; i++) {
        variant *each = variants->pdata[i];
        if (!each->given_as) memcpy(each->out_types, shared, sizeof shared);
    }
}

void offer_file_type(const catalog *listed, const selection *asked) {
    if (asked->base.kind != TASK_SCAN || !asked->type_is_from_file) return;
    const uint32_t type = asked->types;
    /* It cannot widen narrow items itself, so they may be widened for it. */
    const uint32_t wider = type & SB_NARROW_TYPES ? SB_I32 | SB_F32 : 0;
    for (unsigned i = 0; i < listed->variants->len; i++) {
        variant *each = listed->variants->pdata[i];
        if (is_python(each->plugin)) each->types |= type | wider;
    }
}

const catalog *find_variants(const selection *asked, GError **error) {
    found.variants = g_ptr_array_new_with_free_func(free_variant);
    if (!find_devices(asked, error)) return NULL;

    g_autoptr(GPtrArray) plugged = g_ptr_array_new_with_free_func(free_variant);
    for (char **given = asked->plugins; given && *given; given++)
        if (!add_plugin(asked, plugged, *given, error)) return NULL;
    for (char **name = asked->variants; name && *name; name++)
        if (!add_named(asked, plugged, *name, error)) return NULL;
    if (!asked->plugins && !asked->variants && !add_builtins(asked, error)) return NULL;
    end_spare_worker();

    /* A plugin that --variants leaves out altogether is more likely meant as an addition. */
    for (unsigned i = 0; i < plugged->len;) {
        const variant *each = plugged->pdata[i];
        bool picked_from = false;
        for (char **name = asked->variants; name && *name; name++) {
            const variant *picked = named(found.variants, *name);
            picked_from |= picked && picked->given_as == each->given_as;
        }
        if (picked_from)
            i++;
        else
            g_ptr_array_add(found.variants, g_ptr_array_steal_index(plugged, i));
    }
    for (unsigned i = 0; i < found.variants->len; i++)
        ((variant *)found.variants->pdata[i])->place = i;
    if (asked->base.kind == TASK_BENCH && !asked->all) share_bare_types(found.variants);
    return &found;
}
