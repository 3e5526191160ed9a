/* The flags that list, check, bench, race and scan share. */
#include <inttypes.h>

#include "cli/cli.h"
#include "cli/flags.h"
#include "cli/values.h"
#include "common/command_line.h"
#include "common/host.h"
#include "data/data.h"

enum {
    LIST = 1 << TASK_DESCRIBE,
    BENCH = 1 << TASK_BENCH,
    RACE = 1 << TASK_RACE,
    SCAN = 1 << TASK_SCAN,
    RUNS = 1 << TASK_CHECK | BENCH | RACE,
};

enum { DEFAULT_SEED = 1, DEFAULT_RACE_SEEDS = 4, MOST_THREADS = 1024 };

static flags typed;
static selection asked;

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order is the table's, for reading.
typedef struct flag {
    unsigned commands;
    const char *name;
    GOptionArg kind;
    void *place;
    const char *value, *help;
} flag;

/* "Filename" arguments are bytes, which no locale can make invalid. */
#define ONE G_OPTION_ARG_FILENAME
#define MANY G_OPTION_ARG_FILENAME_ARRAY
#define SWITCH G_OPTION_ARG_NONE

static const flag all_flags[] = {
    {LIST | RUNS | SCAN, "variants", MANY, &typed.variants, "A,B",
     "Variants, from `scanbench list`"},
    {LIST | RUNS | SCAN, "plugin", MANY, &typed.plugins, "FILE",
     "A .cu, .c, .cpp, .py or .so file; repeatable. Alone, it selects that file's variants"},
    {LIST | RUNS | SCAN, "function", ONE, &typed.function, "NAME",
     "The plugin's NAME(in, out, count) (default: its table, or else solve)"},
    {LIST | RUNS | SCAN, "cflags", MANY, &typed.cflags, "FLAGS",
     "More compiler flags for .cu, .c and .cpp plugins"},
    {RUNS, "sizes", MANY, &typed.sizes, "SIZES", "As 2^10..2^30 (doubling) or 0,1000,2^20+1"},
    {RUNS | SCAN, "types", MANY, &typed.types, "TYPES",
     "Of i8,u8,i16,u16,i32,u32,i64,u64,f16,bf16,f32,f64; u8:u32 for a wider output"},
    {RUNS | SCAN, "ops", MANY, &typed.ops, "OPS",
     "Of sum,min,max,product,logsumexp,affine,recurrence (default: sum; all, to check a plugin)"},
    {RUNS | SCAN, "modes", MANY, &typed.modes, "MODES", "Of inclusive,exclusive"},
    {RUNS | SCAN, "features", MANY, &typed.features, "FEATURES",
     "Used together; of in-place,total,init,unaligned,rows,segments,keys,reverse; or none"},
    {RUNS, "all", SWITCH, &typed.all, NULL, "All that each variant declares, and counts past 2^31"},
    {SCAN, "values", MANY, &typed.values, "1,2,3",
     "The numbers; for affine and recurrence, a,b of each pair"},
    {RUNS | SCAN, "input", ONE, &typed.input, "FILE",
     "Your own items: .npy; .txt, .csv, .tsv or -; .bin or .raw with --types"},
    {RUNS | SCAN, "format", ONE, &typed.format, "npy|raw|text",
     "What --input holds, whatever its name"},
    {RUNS | SCAN, "column", ONE, &typed.column, "TITLE|N",
     "Which column of a table in --input, from 1"},
    {RUNS | SCAN, "factors", MANY, &typed.factors, "2,3,4|FILE",
     "For recurrence: each item's a, apart from the items, which are then b"},
    {SCAN, "output", ONE, &typed.output, "FILE",
     "Write the result as .npy, as text (.txt, .csv, .tsv) or else as raw binary; - is a pipe"},
    {RUNS | SCAN, "total", SWITCH, &typed.total, NULL, "The grand total too"},
    {RUNS | SCAN, "init", ONE, &typed.init, "VALUE", "The initial value; for affine, A,B"},
    {RUNS | SCAN, "shape", ONE, &typed.shape, "128x64", "Scan the rows of an array of this shape"},
    {RUNS | SCAN, "axis", ONE, &typed.axis, "N",
     "The axis to scan along, from 0 (default: the last)"},
    {RUNS | SCAN, "offsets", MANY, &typed.offsets, "0,3,10", "Scan segments: from 0 to the count"},
    {RUNS | SCAN, "keys", MANY, &typed.keys, "7,7,9|FILE", "Scan each run of equal keys"},
    {RUNS | SCAN, "key-column", ONE, &typed.key_column, "TITLE|N",
     "Which column of a table in --keys"},
    {RUNS | SCAN, "device", ONE, &typed.device, "auto|gpu|sim",
     "Where CUDA variants run (default: the GPU if there is one)"},
    {RUNS | SCAN, "gpu", ONE, &typed.gpu, "N", "Which GPU (default: 0)"},
    {RUNS | SCAN, "threads", ONE, &typed.threads, "N",
     "Threads for CPU variants (default: 0, all cores)"},
    {RUNS | SCAN, "seed", ONE, &typed.seed, "N",
     "For inputs and the simulator's scheduler (default: 1)"},
    {RACE, "seeds", ONE, &typed.seeds, "N", "Try N schedules, from --seed on (default: 4)"},
    {RACE, "strict", SWITCH, &typed.strict, NULL, "Fail on a warning too"},
    {RACE, "suppress", MANY, &typed.suppress, "FILE", SUPPRESS_HELP},
    {BENCH, "cache", ONE, &typed.cache, "cold|warm",
     "On a GPU: flush L2 before each call (default), or time batches"},
    {BENCH, "turns", ONE, &typed.turns, "N",
     "On the CPU: average each sample over N turns (default: 1)"},
    {LIST | RUNS | SCAN, "timeout", ONE, &typed.timeout, "SECONDS",
     "The deadline for one case (default: 60, more from 2^22 items)"},
    {RUNS | SCAN, "sim-budget", ONE, &typed.sim_budget, "N",
     "Skip simulated calls of over N warp instructions (default: 100000000)"},
    {RUNS, "jobs", ONE, &typed.jobs, "N",
     "Untimed cases to run at once (default: one a core, up to 8)"},
    {RACE, "require-sanitizer", SWITCH, &typed.require_sanitizer, NULL,
     "Exit 2 if compute-sanitizer cannot run"},
    {RACE, "sanitizer-only", SWITCH, &typed.sanitizer_only, NULL,
     "Run compute-sanitizer, and not the simulator's detector"},
    {RUNS, "out", ONE, &typed.out, "F.json", "Save the results, as the run goes"},
    {RUNS, "resume", SWITCH, &typed.resume, NULL,
     "Go on from the file of --out, if it was cut short"},
    {RUNS, "junit", ONE, &typed.junit, "F.xml", "Save the verdicts as JUnit XML"},
    {RACE, "sarif", ONE, &typed.sarif, "F.sarif", SARIF_HELP},
};

static void read_flags(task_kind purpose, const char *summary, int argc, char **argv) {
    GOptionEntry entries[G_N_ELEMENTS(all_flags) + 1] = {0};
    size_t used = 0;
    for (const flag *each = all_flags; each < all_flags + G_N_ELEMENTS(all_flags); each++)
        if (each->commands & 1U << purpose)
            entries[used++] =
                (GOptionEntry){each->name, 0, 0, each->kind, each->place, each->help, each->value};
    parse_options(&argc, &argv, "", summary, entries);

    /* `--resume F.json` reads as `--resume --out F.json`. */
    if (argc == 2 && typed.resume && !typed.out)
        typed.out = argv[1];
    else if (argc > 1)
        refuse(
            "unexpected argument '%s'; lists are joined by commas, and a plugin follows --plugin",
            argv[1]);
    if (typed.resume && !typed.out) refuse("--resume needs the results file: add --out F.json");
}

static void protect_inputs(const char *name, const char *written) {
    if (g_strcmp0(written, "-") == 0) return;
    bool clash = same_file(written, typed.input);
    const GStrv lists[] = {typed.plugins, typed.keys, typed.factors};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (char **path = lists[i]; path && *path; path++) clash |= same_file(written, *path);
    if (clash) refuse("%s would overwrite %s, which this run reads", name, written);
}

static GStrv split_compiler_flags(char *const *given) {
    g_autofree char *line = g_strjoinv(" ", (char **)given);
    GStrv words = NULL;
    g_autoptr(GError) error = NULL;
    if (*g_strstrip(line) && !g_shell_parse_argv(line, NULL, &words, &error))
        refuse("--cflags: %s", error->message);
    return words;
}

static void keep_for_repeats(const char *name, const char *value) {
    if (!value) return;
    append_word(asked.fixed_flags, name);
    append_word(asked.fixed_flags, value);
}

static void keep_list_for_repeats(const char *name, char *const *values) {
    for (; values && *values; values++) keep_for_repeats(name, *values);
}

static void take_suppressions(void) {
    g_autoptr(GError) error = NULL;
    asked.suppressions = parse_suppressions(typed.suppress);
    if (asked.suppressions && !share_bytes(asked.suppressions, strlen(asked.suppressions) + 1,
                                           &asked.base.suppressions, &error))
        refuse_with(error);
    keep_list_for_repeats("--suppress", typed.suppress);
}

static void take_settings(void) {
    job *base = &asked.base;
    if (typed.device)
        asked.device = parse_choice("--device", typed.device,
                                    (const char *const[]){"auto", "gpu", "sim", NULL});
    if (typed.function && !typed.plugins) refuse("--function needs the file: add --plugin FILE");
    if (typed.function &&
        (!*g_strstrip(typed.function) ||
         g_strlcpy(base->function, typed.function, sizeof base->function) >= sizeof base->function))
        refuse("--function takes a name of 1 to %zu bytes", sizeof base->function - 1);
    if (typed.gpu) base->gpu = parse_whole_number("--gpu", typed.gpu, 0, 1023);
    /* Naming a GPU is asking for it. */
    if (base->gpu > 0 && asked.device == CHOOSE_AUTO) asked.device = CHOOSE_GPU;
    if (typed.threads)
        base->threads = parse_whole_number("--threads", typed.threads, 0, MOST_THREADS);
    base->seed =
        typed.seed ? parse_whole_number("--seed", typed.seed, 0, UINT64_MAX) : DEFAULT_SEED;
    base->seeds = typed.seeds ? parse_whole_number("--seeds", typed.seeds, 1, MOST_SEEDS)
                  : base->kind == TASK_RACE ? DEFAULT_RACE_SEEDS
                                            : 1;
    asked.spreads_seeds = base->kind == TASK_RACE && typed.all && !typed.seeds;
    base->strict = typed.strict;
    base->cold = !typed.cache ||
                 parse_choice("--cache", typed.cache, (const char *const[]){"warm", "cold", NULL});
    base->turns = typed.turns ? parse_whole_number("--turns", typed.turns, 1, MOST_TURNS) : 1;
    /* The full sweep has every variant go up to its budget, so it takes a smaller one. */
    const bool full_sweep = base->kind == TASK_BENCH && !asked.sizes;
    base->sim_budget = typed.sim_budget ? parse_count("--sim-budget", typed.sim_budget)
                       : full_sweep     ? 1 << 24
                                        : 100000000;

    if (typed.timeout) asked.timeout_seconds = parse_seconds("--timeout", typed.timeout);
    asked.workers =
        typed.jobs ? parse_whole_number("--jobs", typed.jobs, 1, 256) : MIN(host_cores(), 8);

    g_string_printf(asked.fixed_flags, " --seed %" PRIu64, base->seed);
    keep_for_repeats("--seeds", typed.seeds);
    if (typed.strict) append_word(asked.fixed_flags, "--strict");
    keep_for_repeats("--gpu", typed.gpu);
    keep_for_repeats("--threads", typed.threads);
    keep_for_repeats("--cache", typed.cache);
    keep_for_repeats("--turns", typed.turns);
    keep_for_repeats("--timeout", typed.timeout);
    keep_for_repeats("--sim-budget", typed.sim_budget);
    keep_for_repeats("--input", typed.input);
    keep_for_repeats("--format", typed.format);
    keep_for_repeats("--column", typed.column);
    keep_list_for_repeats("--factors", typed.factors);
    keep_list_for_repeats("--keys", typed.keys);
    keep_for_repeats("--key-column", typed.key_column);
    keep_for_repeats("--init", typed.init);
    keep_for_repeats("--shape", typed.shape);
    keep_for_repeats("--axis", typed.axis);
    keep_list_for_repeats("--offsets", typed.offsets);
    keep_list_for_repeats("--cflags", typed.cflags);
}

selection *parse_selection(task_kind purpose, const char *summary, int argc, char **argv) {
    asked.command = g_ascii_strdown(argv[0], -1);
    read_flags(purpose, summary, argc, argv);
    protect_inputs("--out", typed.out);
    protect_inputs("--junit", typed.junit);
    protect_inputs("--output", typed.output);
    protect_inputs("--sarif", typed.sarif);
    require_apart((const char *const[]){"--out", "--junit", "--sarif"},
                  (const char *const[]){typed.out, typed.junit, typed.sarif}, 3);
    asked.base.kind = purpose;
    asked.fixed_flags = g_string_new("");

    if (typed.variants) asked.variants = split_entries("--variants", typed.variants);
    if (typed.cflags) asked.cflags = split_compiler_flags(typed.cflags);
    if (typed.sizes) asked.sizes = parse_sizes(typed.sizes);
    asked.plugins = typed.plugins;
    asked.types = parse_types(typed.types, asked.out_types);
    asked.ops = parse_names("--ops", typed.ops, &op_names);
    if (typed.factors && !asked.ops) asked.ops = SB_RECURRENCE;
    asked.modes = parse_names("--modes", typed.modes, &mode_names);
    asked.no_features = typed.features && !typed.features[1] &&
                        g_ascii_strcasecmp(g_strstrip(typed.features[0]), "none") == 0;
    if (!asked.no_features)
        asked.features = parse_names("--features", typed.features, &feature_names);
    asked.all = typed.all;
    asked.out = typed.out;
    asked.junit = typed.junit;
    asked.sarif = typed.sarif;
    asked.output = typed.output;
    asked.resume = typed.resume;
    asked.require_sanitizer = typed.require_sanitizer;
    asked.sanitizer_only = typed.sanitizer_only;
    if (purpose != TASK_SCAN) parse_problem(SB_ALL_TYPES);
    take_settings();
    take_suppressions();
    return &asked;
}

void parse_problem(uint32_t possible_types) {
    take_problem(&asked, &typed, possible_types);
}

void complete_problem(const catalog *found) {
    finish_problem(&asked, &typed, found);
}
