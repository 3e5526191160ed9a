/* A plugin cannot take the run down or fool it, and a run that is cut short loses nothing. */
#include <glib/gstdio.h>
#include <signal.h>
#include <sys/wait.h>

#include "harness_test.h"

static const char *const UNRULY = PLUGIN("unruly");
static const char *const LOADING = PLUGIN("loading");

/* Only a plugin that hangs gets a short deadline, so that a busy machine fails no test. */
static const char *deadline_for(const char *verdict) {
    return g_str_equal(verdict, "timeout") ? "2" : "60";
}

static void misbehaviour_costs_one_case(void **state G_GNUC_UNUSED) {
    static const char *const kinds[][3] = {
        {"crashes", "crash", ""},
        {"aborts", "crash", "SIGABRT"},
        {"aborts", "crash", "my last words"},
        {"exits", "crash", "exited with status 0"},
        {"forges-answer", "crash", "exited with status 0"},
        {"kills-its-group", "crash", "SIGKILL"},
        {"hangs", "timeout", "within 2 s"},
        {"floods", "error", "flooded"},
        {"returns-error", "error", "run returned 7"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        const saved_run check = run_saving("check", "--plugin", UNRULY, "--variants", kinds[i][0],
                                           "--modes", "inclusive", "--sizes", "10,100,1000",
                                           "--timeout", deadline_for(kinds[i][1]));
        assert_status(check.outcome, 1);
        assert_string_equal(verdicts_of(check.results), format("pass %s pass", kinds[i][1]));
        assert_contains(check.outcome.out, kinds[i][2]);
        assert_true(strlen(check.outcome.err) < 20000);
    }
}

static void the_other_calls_are_isolated_too(void **state G_GNUC_UNUSED) {
    assert_contains(run(SCANBENCH, "check", "--plugin", UNRULY, "--variants", "fails-to-prepare",
                        "--sizes", "9")
                        .out,
                    "prepare returned 3");
    const outcome query = run(SCANBENCH, "check", "--plugin", UNRULY, "--variants",
                              "crashes-in-query", "--modes", "inclusive");
    assert_status(query, 1);
    assert_contains(query.out, "SIGABRT");
}

static void a_variant_that_keeps_hanging_is_given_up(void **state G_GNUC_UNUSED) {
    const saved_run check =
        run_saving("check", "--plugin", UNRULY, "--variants", "always-hangs", "--modes",
                   "inclusive", "--sizes", "1,2,3,4", "--timeout", "1", "--jobs", "1");
    assert_string_equal(verdicts_of(check.results), "timeout timeout timeout skipped");
}

static void skipping_work_earns_no_time(void **state G_GNUC_UNUSED) {
    const saved_run bench =
        run_saving("bench", "--plugin", UNRULY, "--sizes", "2^20", "--variants",
                   "right-only-once,skips-same-buffers,skips-same-data,tires,memoises");
    assert_string_equal(verdicts_of(bench.results), "wrong wrong wrong wrong wrong");
    assert_null(strstr(read_text(scratch_path("results.json")), "median_ns"));
    assert_contains(run(SCANBENCH, "bench", "--plugin", UNRULY, "--sizes", "2^20", "--variants",
                        "memoises", "--features", "in-place")
                        .out,
                    "skips work");
}

static void a_death_while_loading_gets_a_verdict(void **state G_GNUC_UNUSED) {
    static const char *const kinds[][2] = {{"crash", "crash"},
                                           {"abort", "crash"},
                                           {"exit", "crash"},
                                           {"hang", "timeout"},
                                           {"flood", "error"}};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        g_setenv("FLAW", kinds[i][0], TRUE);
        const saved_run check =
            run_saving("check", "--plugin", LOADING, "--plugin", PLUGIN("first_header"), "--sizes",
                       "9", "--timeout", deadline_for(kinds[i][1]));
        assert_status(check.outcome, 1);
        assert_string_equal(verdicts_of(check.results), format("%s pass", kinds[i][1]));
        assert_contains(check.outcome.out, "while loading");
    }
}

static void an_unusable_plugin_is_refused(void **state G_GNUC_UNUSED) {
    static const char *const flaws[][2] = {
        {"newer-abi", "ABI version 2, which is newer"},
        {"no-size", "struct_size"},
        {"null-run", "run function is null"},
        {"null-name", "needs a name"},
        {"taken", "'CPU-Serial' is already taken"},
        {"twins", "'loads' is already taken"},
        {"empty", "returns NULL"},
        {"endless", "NULL past the last"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(flaws); i++) {
        g_setenv("FLAW", flaws[i][0], TRUE);
        assert_refused(run(SCANBENCH, "check", "--plugin", LOADING), flaws[i][1]);
    }
    assert_refused(run(SCANBENCH, "check", "--plugin", "absent.so"), "no such file");
    assert_refused(run(SCANBENCH, "check", "--plugin", scratch_file("text.so", "text", -1)),
                   "not a usable plugin");
    assert_refused(run(SCANBENCH, "check", "--plugin", scratch_file("empty.c", "int unused;", -1)),
                   "does not export the symbol scanbench_variant");
}

static GPid start(const char *const *argv) {
    GPid pid = 0;
    assert_true(g_spawn_async(scratch_path(""), (char **)argv, NULL,
                              G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL,
                              &pid, NULL));
    return pid;
}

#define assert_soon(condition)                                                                     \
    for (int tries_ = 0; !(condition); g_usleep(5000))                                             \
        if (++tries_ == 12000) fail_msg("never true: %s", #condition)

static bool file_holds(const char *name, const char *text) {
    g_autofree char *contents = NULL;
    return g_file_get_contents(scratch_path(name), &contents, NULL, NULL) && strstr(contents, text);
}

/* Half an exit handler could leave half a file, such as a plugin's coverage data. */
static void a_worker_that_will_be_killed_begins_no_exit(void **state G_GNUC_UNUSED) {
    g_setenv("FLAW", "slow-exit", TRUE);
    assert_status(run(SCANBENCH, "list", "--plugin", LOADING), 0);
    assert_false(file_holds("exit-begun", ""));

    const GPid harness =
        start((const char *[]){SCANBENCH, "check", "--plugin", LOADING, "--plugin", UNRULY,
                               "--variants", "loads,always-hangs", "--modes", "inclusive",
                               "--sizes", "9", "--jobs", "2", "--out", "interrupted.json", NULL});
    assert_soon(file_holds("interrupted.json", "\"pass\""));
    kill(harness, SIGINT);
    waitpid(harness, NULL, 0);
    assert_false(file_holds("exit-begun", ""));
}

static void killing_the_harness_leaves_no_process(void **state G_GNUC_UNUSED) {
    const GPid harness =
        start((const char *[]){SCANBENCH, "check", "--plugin", UNRULY, "--variants",
                               "leaves-daemon", "--modes", "inclusive", "--sizes", "100", NULL});
    assert_soon(file_holds("daemon.pid", ""));
    const char *daemon = format("/proc/%s", read_text(scratch_path("daemon.pid")));
    assert_true(g_file_test(daemon, G_FILE_TEST_EXISTS));
    kill(harness, SIGKILL);
    waitpid(harness, NULL, 0);
    assert_soon(!g_file_test(daemon, G_FILE_TEST_EXISTS));
}

static int changes_of_caller(void) {
    g_auto(GStrv) callers = g_strsplit(read_text(scratch_path("calls.log")), "\n", 0);
    int changes = 0;
    for (char **caller = callers; caller[1]; caller++)
        changes += !g_str_equal(caller[0], caller[1]);
    return changes;
}

static void cases_of_one_size_take_turns(void **state G_GNUC_UNUSED) {
    g_unlink(scratch_path("calls.log"));
    const saved_run bench = run_saving("bench", "--plugin", UNRULY, "--sizes", "100", "--variants",
                                       "signs-in,signs-in-too,crashes");
    assert_string_equal(verdicts_of(bench.results), "pass pass crash");
    assert_in_range(changes_of_caller(), 21, 60);
}

static void a_sample_can_take_several_turns(void **state G_GNUC_UNUSED) {
    g_unlink(scratch_path("calls.log"));
    const saved_run bench = run_saving("bench", "--plugin", UNRULY, "--sizes", "100", "--variants",
                                       "signs-in,signs-in-too", "--turns", "3");
    assert_string_equal(verdicts_of(bench.results), "pass pass");
    assert_true(changes_of_caller() > 60);
    assert_int_equal(json_number(json_get(bench.results, "context"), "turns"), 3);
    /* A call sleeps for 3 ms, so a batch is one call. */
    const cJSON *row = cJSON_GetArrayItem(json_get(bench.results, "benchmarks"), 0);
    assert_int_equal(json_number(row, "iterations"), 3);
    assert_true(json_number(row, "real_time") >= 3e6);
    assert_refused(run(SCANBENCH, "bench", "--turns", "0"), "--turns '0'");
}

static void a_stall_does_not_end_the_growth_of_a_batch(void **state G_GNUC_UNUSED) {
    const saved_run bench =
        run_saving("bench", "--plugin", UNRULY, "--sizes", "10", "--variants", "stalls-once");
    const cJSON *row = cJSON_GetArrayItem(json_get(bench.results, "benchmarks"), 0);
    assert_true(json_number(row, "iterations") > 16);
}

static void the_turns_of_a_sample_lie_evenly_through_the_heat(void **state G_GNUC_UNUSED) {
    const saved_run bench = run_saving("bench", "--plugin", UNRULY, "--sizes", "100", "--variants",
                                       "slows-down", "--turns", "2");
    const cJSON *entry = entry_with(bench.results, "cases", "variant", "slows-down");
    /* Even the first has a turn from after the change, and so sleeps for (3 + 12) / 2 ms. */
    assert_true(cJSON_GetArrayItem(json_get(entry, "samples_ns"), 0)->valuedouble >= 7.5e6);
}

static void a_slow_case_spreads_its_fewer_samples_over_the_heat(void **state G_GNUC_UNUSED) {
    g_unlink(scratch_path("calls.log"));
    const saved_run bench = run_saving("bench", "--plugin", UNRULY, "--sizes", "100", "--variants",
                                       "signs-in,signs-in-slowly");
    const cJSON *slow = entry_with(bench.results, "cases", "variant", "signs-in-slowly");
    assert_int_equal(cJSON_GetArraySize(json_get(slow, "samples_ns")), 11);
    /* It is the second to start, and has the last turn. */
    g_auto(GStrv) callers = g_strsplit(read_text(scratch_path("calls.log")), "\n", 0);
    assert_string_not_equal(callers[0], callers[g_strv_length(callers) - 2]);
}

static void waiting_for_a_turn_is_no_time_out(void **state G_GNUC_UNUSED) {
    const saved_run bench = run_saving("bench", "--plugin", UNRULY, "--sizes", "100", "--variants",
                                       "signs-in,hangs", "--timeout", "3");
    assert_string_equal(verdicts_of(bench.results), "pass timeout");
}

static bool is_stopped(const char *process) {
    g_autofree char *path = g_build_filename(process, "status", NULL), *status = NULL;
    return g_file_get_contents(path, &status, NULL, NULL) && strstr(status, "(stopped)");
}

static void a_waiting_worker_is_stopped_and_dies_with_the_harness(void **state G_GNUC_UNUSED) {
    g_unlink(scratch_path("calls.log"));
    const GPid harness = start((const char *[]){SCANBENCH, "bench", "--plugin", UNRULY, "--sizes",
                                                "100", "--variants", "signs-in,hangs", NULL});
    assert_soon(file_holds("calls.log", "\n"));
    const char *worker =
        format("/proc/%ld", strtol(read_text(scratch_path("calls.log")), NULL, 10));
    assert_soon(is_stopped(worker));
    kill(harness, SIGKILL);
    waitpid(harness, NULL, 0);
    assert_soon(!g_file_test(worker, G_FILE_TEST_EXISTS));
}

#define SLOW_RUN                                                                                   \
    SCANBENCH, "check", "--plugin", UNRULY, "--variants", "takes-its-time", "--sizes", "1..2^14"

static void a_run_cut_short_resumes_to_the_same_cases(void **state G_GNUC_UNUSED) {
    assert_status(run(SLOW_RUN, "--out", "whole.json"), 0);
    const cJSON *whole = json_get(read_json(scratch_path("whole.json")), "cases");
    const int signals[] = {SIGKILL, SIGINT};
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        g_unlink(scratch_path("cut.json"));
        const GPid harness =
            start((const char *[]){SLOW_RUN, "--jobs", "1", "--out", "cut.json", NULL});
        assert_soon(file_holds("cut.json", "\"pass\""));
        kill(harness, signals[i]);
        int status = 0;
        waitpid(harness, &status, 0);
        assert_true(
            WIFSIGNALED(status) ||
            json_flag(json_get(read_json(scratch_path("cut.json")), "context"), "complete"));

        const outcome resumed = run(SLOW_RUN, "--out", "cut.json", "--resume");
        assert_status(resumed, 0);
        assert_null(strstr(resumed.out, ": 0 of"));
        assert_true(
            cJSON_Compare(whole, json_get(read_json(scratch_path("cut.json")), "cases"), true));
    }
}

static void resume_refuses_another_runs_file(void **state G_GNUC_UNUSED) {
    assert_status(
        run(SCANBENCH, "check", "--variants", "cpu-serial", "--sizes", "5", "--out", "r.json"), 0);
    const char *original = read_text(scratch_path("r.json"));
    assert_refused(
        run(SCANBENCH, "check", "--variants", "cpu-serial", "--sizes", "6", "--resume", "r.json"),
        "another selection");
    assert_refused(run(SCANBENCH, "check", "--variants", "cpu-serial", "--sizes", "5", "--seed",
                       "2", "--resume", "r.json"),
                   "another selection");
    assert_string_equal(read_text(scratch_path("r.json")), original);

    static const char *const edits[][2] = {{"cpu", "another machine"},
                                           {"build_id", "another build"}};
    for (size_t i = 0; i < G_N_ELEMENTS(edits); i++) {
        g_autoptr(cJSON) edited = cJSON_Parse(original);
        json_set_text(json_get(edited, "context"), edits[i][0], "other");
        g_autofree char *text = cJSON_Print(edited);
        assert_refused(run(SCANBENCH, "check", "--variants", "cpu-serial", "--sizes", "5",
                           "--resume", scratch_file("e.json", text, -1)),
                       edits[i][1]);
    }
}

static void a_full_disk_leaves_a_valid_file(void **state G_GNUC_UNUSED) {
    assert_refused(run("sh", "-c",
                       "ulimit -f 8; exec \"$0\" check --variants cpu-serial --out full.json",
                       SCANBENCH),
                   "cannot save full.json");
    assert_false(json_flag(json_get(read_json(scratch_path("full.json")), "context"), "complete"));
}

int main(void) {
    g_setenv("XDG_CACHE_HOME", scratch_path("cache"), TRUE);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(misbehaviour_costs_one_case),
        cmocka_unit_test(the_other_calls_are_isolated_too),
        cmocka_unit_test(a_variant_that_keeps_hanging_is_given_up),
        cmocka_unit_test(skipping_work_earns_no_time),
        cmocka_unit_test(a_death_while_loading_gets_a_verdict),
        cmocka_unit_test(an_unusable_plugin_is_refused),
        cmocka_unit_test(a_worker_that_will_be_killed_begins_no_exit),
        cmocka_unit_test(killing_the_harness_leaves_no_process),
        cmocka_unit_test(cases_of_one_size_take_turns),
        cmocka_unit_test(a_sample_can_take_several_turns),
        cmocka_unit_test(a_stall_does_not_end_the_growth_of_a_batch),
        cmocka_unit_test(the_turns_of_a_sample_lie_evenly_through_the_heat),
        cmocka_unit_test(a_slow_case_spreads_its_fewer_samples_over_the_heat),
        cmocka_unit_test(waiting_for_a_turn_is_no_time_out),
        cmocka_unit_test(a_waiting_worker_is_stopped_and_dies_with_the_harness),
        cmocka_unit_test(a_run_cut_short_resumes_to_the_same_cases),
        cmocka_unit_test(resume_refuses_another_runs_file),
        cmocka_unit_test(a_full_disk_leaves_a_valid_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
