/* Runs each scenario under many seeds: with its fault it must be reported, and without it be clean.
 */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "support.h"

enum { NAME, KIND, WORDS, WRONG_OUTPUT = 3, SCHEDULES = 4 };

static unsigned seeds = SEEDS;

static const char *text_of(const cJSON *object, const char *key) {
    const char *text = cJSON_GetStringValue(cJSON_GetObjectItem(object, key));
    return text ? text : "";
}

static outcome run_scenario(char **scenario, const char *version, unsigned seed) {
    /* Replacing a file that holds something would wait for the disk. */
    remove(scratch_path("log"));
    const char *log = scratch_file("log", "", 0);
    g_setenv("SBSIM_LOG", log, true);
    g_setenv("SBSIM_SEED", format("%u", seed), true);
    outcome result = run(SCENARIOS, scenario[NAME], version);
    result.out = read_text(log);
    return result;
}

static bool blames_marked_line(const cJSON *finding) {
    const cJSON *location;
    cJSON_ArrayForEach(location, cJSON_GetObjectItem(finding, "locations")) {
        if (g_str_has_suffix(text_of(location, "text"), "// here")) return true;
    }
    return false;
}

static bool has_kind(const cJSON *finding, const char *kinds) {
    const bool is_warning = g_str_equal(text_of(finding, "severity"), "warning");
    g_auto(GStrv) words = g_strsplit_set(kinds, " |", -1);
    return g_strv_contains((const char *const *)words,
                           is_warning ? "warning" : text_of(finding, "kind"));
}

static bool is_reported(char **scenario, const char *log, unsigned seed) {
    g_auto(GStrv) lines = g_strsplit(log, "\n", -1);
    const bool only_warns = g_str_has_suffix(scenario[KIND], "warning");
    bool found = false, failed = false;
    for (char **line = lines; *line; line++) {
        cJSON *event = cJSON_Parse(*line), *finding = cJSON_GetObjectItem(event, "finding");
        found |= finding && has_kind(finding, scenario[KIND]) &&
                 (only_warns || blames_marked_line(finding)) &&
                 strstr(text_of(finding, "report"), scenario[WORDS]) &&
                 g_str_equal(text_of(finding, "seed"), format("%u", seed));
        failed |= finding && !has_kind(finding, "warning");
        cJSON_Delete(event);
    }
    return found && !(only_warns && failed);
}

static bool is_silent(outcome result) {
    return !strstr(result.out, "\"event\":\"finding\"") &&
           !strstr(result.out, "\"event\":\"error\"") &&
           !strstr(result.out, "\"event\":\"unchecked\"");
}

static void check_correct_form(char **scenario, unsigned seed) {
    const outcome result = run_scenario(scenario, "correct", seed);
    assert_contains(result.out, "\"event\":\"kernel\"");
    if (result.status || !is_silent(result))
        fail_msg("correct, seed %u: exit %d\n%s%s", seed, result.status, result.out, result.err);
}

static void check_scenario(void **state) {
    char **scenario = *state;
    const char *kind = scenario[KIND];
    const bool only_wrong = g_str_equal(kind, "wrong"), rare = g_str_has_prefix(kind, "rare ");
    const int worst_status = g_str_has_suffix(kind, "warning") ? 0 : WRONG_OUTPUT;
    unsigned wrong = 0, last_caught = 0;
    for (unsigned seed = 1; seed <= (rare ? seeds + SCHEDULES - 1 : seeds); seed++) {
        if (!g_str_equal(kind, "always warning")) check_correct_form(scenario, seed);
        if (g_str_equal(kind, "none")) continue;

        const outcome result = run_scenario(scenario, "fault", seed);
        wrong += result.status == WRONG_OUTPUT;
        if (only_wrong ? is_silent(result) : is_reported(scenario, result.out, seed))
            last_caught = seed;
        if (result.status > worst_status || result.status == 1 ||
            seed - last_caught >= (rare ? SCHEDULES : 1))
            fail_msg("fault, seed %u: exit %d\n%s%s", seed, result.status, result.out, result.err);
    }
    if (only_wrong && 4 * wrong < 3 * seeds) fail_msg("wrong under only %u seeds", wrong);
}

/* usage: test-simulator-scenarios [SEEDS [PATTERN]] */
int main(int argc, char **argv) {
    if (argc > 1) seeds = strtoul(argv[1], NULL, 10);
    if (argc > 2) cmocka_set_test_filter(argv[2]);
    const outcome list = run(SCENARIOS);
    g_auto(GStrv) lines = g_strsplit(list.out, "\n", -1);
    g_autoptr(GPtrArray) scenarios = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_autoptr(GArray) tests = g_array_new(false, false, sizeof(struct CMUnitTest));
    for (char **line = lines; *line && **line; line++) {
        char **scenario = g_strsplit(*line, "\t", -1);
        const struct CMUnitTest test = {scenario[NAME], check_scenario, .initial_state = scenario};
        g_ptr_array_add(scenarios, scenario);
        g_array_append_val(tests, test);
    }
    if (list.status || !tests->len) return 1;
    return _cmocka_run_group_tests("scenarios", &g_array_index(tests, struct CMUnitTest, 0),
                                   tests->len, NULL, NULL);
}
