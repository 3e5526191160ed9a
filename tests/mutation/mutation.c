/* Removes or weakens, one at a time, every synchronising instruction in the PTX of four variants.
 * `scanbench race` must catch each mutant. That tests the detector, and shows that the variants
 * hold no needless synchronisation. */
#include "binary.h"
#include "support.h"

#include <stdbool.h>
#include <string.h>

typedef struct mutation {
    const char *name, *pattern, *replacement;
} mutation;

static const mutation MUTATIONS[] = {
    {"removed", "\\b(bar|barrier)(\\.warp)?\\.sync[^;]*;", ""},
    {"removed", "\\b(membar|fence)\\.[^;]*;", ""},
    {"removed", "\\bcp\\.async\\.(commit_group|wait_group|wait_all)[^;]*;", ""},
    {"made relaxed", "\\b((?:ld|st|atom|red)\\S*)\\.(acquire|release|acq_rel)\\b", "\\1.relaxed"},
    {"made weak", "\\b(ld|st)\\.(relaxed\\.(cta|gpu|sys)|volatile)\\b", "\\1"},
    {"narrowed to the block", "\\.(gpu|sys|gl)\\b", ".cta"},
    {"narrowed to the block", "\\b(atom|red)\\.global(?!\\S*\\.(cta|gpu|sys)\\b)", "\\0.cta"},
};

/* An instruction that matches this and none of the above needs a new mutation. A call could hide
 * any of them. */
static const char SYNCHRONISING[] =
    "^[\\s{]*(@\\S+\\s+)?(m?bar|membar|fence|atom|red\\.|call|cp\\.async\\S*(wait|commit))|"
    "\\.(acquire|release|acq_rel|relaxed|volatile)\\b";

/* A mutant that is not a fault, and why the instruction stays as it is. */
typedef struct survivor {
    const char *instruction, *mutation;
    int ordinal; /* among its kernel's lines with that instruction, from 1 */
    const char *reason;
} survivor;

typedef struct subject {
    const char *variant;
    const char *file;       /* holds the kernels; under lib/ */
    const char *kernels;    /* part of the mangled names of those for u32 sums */
    const char *size;       /* reaches all their synchronisation */
    const char *small_size; /* if any, it is tried first, as it catches most mutants far sooner */
    survivor survivors[3];  /* ends in an empty one */
} subject;

static const subject SUBJECTS[] = {
    {.variant = "hillis-steele-barrier",
     .file = "scanbench/variants/hillis-steele-barrier.so",
     .kernels = "_tilesIjE",
     .size = "1024",
     .survivors = {{"bar.sync", "removed", 20,
                    "the last step loads from one half of the tile and stores to the other, but "
                    "the other nine unrolled steps need this same source line"}}},
    {.variant = "blelloch",
     .file = "scanbench/variants/blelloch.so",
     .kernels = "_tilesIjE",
     .size = "1024"},
    {.variant = "warp-shuffle",
     .file = "scanbench/variants/warp-shuffle.so",
     .kernels = "_tilesIjE",
     .size = "2048"},
    /* For integers this plugin runs lookback's kernel with all its polling windows, however few the
     * tuner has left to lookback itself. The size gives blocks of few warps, enough of which can
     * run at once to reach the last window. */
    {.variant = "lookback-reproducible",
     .file = "libscanbench_cuda.so.0",
     .kernels = "sum_tilesIjE",
     .size = "2800000",
     .small_size = "150000",
     .survivors = {{"atom.global.exch", "narrowed to the block", 1,
                    "its thread has observed all other draws from that word, which orders them; "
                    "the scope is atomicExch's own, and a narrower one would save nothing"},
                   {"atom.global.max", "narrowed to the block", 1,
                    "one thread of a launch runs it, so it orders nothing; it is an atomic only so "
                    "as not to wait for a load"}}},
};

/* The copy keeps the layout of lib/, so that the plugin finds the copy of its library. It needs a
 * name of its own, since the original's is taken. */
static const char *write_copy(const subject *tested, const char *ptx) {
    const char *plugin = format("scanbench/variants/%s.so", tested->variant);
    g_mkdir_with_parents(scratch_path("scanbench/variants"), 0700);
    const char *files[] = {plugin, tested->file};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autoptr(GByteArray) binary = binary_load(format(BUILD_DIR "/lib/%s", files[i]));
        if (g_str_equal(files[i], plugin))
            binary_rename(binary, tested->variant, format("x%s", tested->variant + 1));
        if (g_str_equal(files[i], tested->file)) binary_set_ptx(binary, tested->kernels, ptx);
        scratch_file(files[i], binary->data, binary->len);
    }
    return scratch_path(plugin);
}

/* The kind of the first finding, or NULL if the run passes. Anything else fails the test: a mutant
 * that merely cannot run has not been caught. */
static const char *finding_in(const subject *tested, const char *ptx, const char *size, int seed) {
    const outcome result =
        run(SCANBENCH, "race", "--plugin", write_copy(tested, ptx), "--device", "sim", "--types",
            "u32", "--ops", "sum", "--features", "none", "--modes", "inclusive", "--sizes", size,
            "--seed", format("%d", seed), "--seeds", "1", "--strict", "--out", "race.json");
    const cJSON *findings = cJSON_GetObjectItem(read_json(scratch_path("race.json")), "findings");
    const cJSON *first = cJSON_GetArrayItem(findings, 0);
    assert_status(result, first ? 1 : 0);
    return cJSON_GetStringValue(cJSON_GetObjectItem(first, "kind"));
}

static const char *reason_to_survive(const subject *tested, char **lines, size_t at,
                                     const mutation *change) {
    for (const survivor *known = tested->survivors; known->instruction; known++) {
        if (!strstr(lines[at], known->instruction) || !g_str_equal(change->name, known->mutation))
            continue;
        int ordinal = 0;
        for (size_t i = at; !strstr(lines[i], ".entry "); i--)
            ordinal += strstr(lines[i], known->instruction) != NULL;
        if (ordinal == known->ordinal) return known->reason;
    }
    return NULL;
}

typedef struct tally {
    int caught, explained, unexpected;
} tally;

static void try_mutant(const subject *tested, char **lines, size_t at, const mutation *change,
                       const GRegex *pattern, tally *mutants) {
    char *original = lines[at];
    g_autofree char *mutated =
        g_regex_replace(pattern, original, -1, 0, change->replacement, 0, NULL);
    lines[at] = mutated;
    g_autofree char *ptx = g_strjoinv("\n", lines);
    lines[at] = original;

    /* The seed decides how many blocks run at once, and so how far back a poll can meet a store. */
    enum { MOST_SEEDS = 12 };
    const char *reason = reason_to_survive(tested, lines, at, change), *kind = NULL;
    if (tested->small_size) kind = finding_in(tested, ptx, tested->small_size, 1);
    for (int seed = 1; !kind && seed <= (reason ? 1 : MOST_SEEDS); seed++)
        kind = finding_in(tested, ptx, tested->size, seed);
    print_message("PTX line %zu, %s %s: ", at + 1, original, change->name);
    if (kind && !reason) {
        print_message("%s\n", kind);
        mutants->caught++;
    } else if (!kind && reason) {
        print_message("survives; %s\n", reason);
        mutants->explained++;
    } else {
        print_message("%s\n", kind ? "CAUGHT, but listed as a survivor" : "NOT CAUGHT");
        mutants->unexpected++;
    }
}

static void try_line(const subject *tested, char **lines, size_t at, tally *mutants) {
    if (!g_regex_match_simple(SYNCHRONISING, lines[at], 0, 0)) return;
    bool mutated = false;
    for (size_t i = 0; i < G_N_ELEMENTS(MUTATIONS); i++) {
        g_autoptr(GRegex) pattern = g_regex_new(MUTATIONS[i].pattern, 0, 0, NULL);
        if (!g_regex_match(pattern, lines[at], 0, NULL)) continue;
        try_mutant(tested, lines, at, &MUTATIONS[i], pattern, mutants);
        mutated = true;
    }
    if (!mutated) fail_msg("no mutation applies to %s", lines[at]);
}

static void every_mutant_is_caught(void **state) {
    const subject *tested = *state;
    g_autoptr(GByteArray) binary = binary_load(format(BUILD_DIR "/lib/%s", tested->file));
    g_autofree char *ptx = binary_get_ptx(binary, tested->kernels);
    assert_null(finding_in(tested, ptx, tested->size, 1));
    if (tested->small_size) assert_null(finding_in(tested, ptx, tested->small_size, 1));

    g_auto(GStrv) lines = g_strsplit(ptx, "\n", -1);
    tally mutants = {0};
    bool in_kernel = false;
    for (size_t at = 0; lines[at]; at++) {
        if (strstr(lines[at], ".entry ") || strstr(lines[at], ".func "))
            in_kernel = strstr(lines[at], tested->kernels);
        else if (in_kernel)
            try_line(tested, lines, at, &mutants);
    }
    print_message("%s: %d mutants caught, %d explained\n", tested->variant, mutants.caught,
                  mutants.explained);
    assert_int_equal(mutants.unexpected, 0);
    assert_true(mutants.caught > 0);
}

int main(void) {
    struct CMUnitTest tests[G_N_ELEMENTS(SUBJECTS)];
    for (size_t i = 0; i < G_N_ELEMENTS(SUBJECTS); i++)
        tests[i] = (struct CMUnitTest){.name = SUBJECTS[i].variant,
                                       .test_func = every_mutant_is_caught,
                                       .initial_state = (void *)&SUBJECTS[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
