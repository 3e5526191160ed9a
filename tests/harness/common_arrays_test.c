/* Heats on common arrays. A limit on the address space makes three cases of 2^24 items too large to
 * have their own, on any kernel. */
#include "harness_test.h"
#include "worker/common_arrays.h"

static const char *const SHORT_OF_MEMORY = "ulimit -v 700000";
static const char *const RAN_AGAIN = "run again";

static saved_run bench(const char *limits, const char *variants, const char *options) {
    scratch_file("arrays.log", "", 0);
    const char *script = format("%s; exec \"$0\" bench --plugin \"$1\" --variants %s %s "
                                "--sizes 2^24 --threads 2 --out results.json",
                                limits, variants, options);
    return with_results(run("sh", "-c", script, SCANBENCH, PLUGIN("common_arrays")));
}

/* `arrays` are those on which the variant "tells" was timed. */
static void assert_ended(saved_run done, const char *verdicts, const char *arrays) {
    assert_string_equal(verdicts_of(done.results), verdicts);
    assert_string_equal(read_text(scratch_path("arrays.log")), arrays);
    assert_true(json_number(entry_with(done.results, "cases", "variant", "tells"), "median_ns") >
                0);
}

static void cases_that_do_not_fit_apart_are_timed_on_common_arrays(void **state G_GNUC_UNUSED) {
    assert_ended(bench(SHORT_OF_MEMORY, "tells,plain,plain-too", "--features unaligned"),
                 "pass pass pass", "common");
    assert_ended(bench("ulimit -v 380000", "tells,plain,plain-too", "--features in-place"),
                 "pass pass pass", "common");
}

static void small_cases_keep_their_own_arrays(void **state G_GNUC_UNUSED) {
    assert_ended(run_saving("bench", "--plugin", PLUGIN("common_arrays"), "--variants",
                            "tells,plain", "--sizes", "2^20"),
                 "pass pass", "own");
}

static void cases_beyond_the_caches_get_the_same_pages(void **state G_GNUC_UNUSED) {
    if (!common_arrays_get_huge_pages()) {
        print_message("SKIPPED: this kernel gives shared memory no huge pages\n");
        skip();
    }
    assert_ended(bench(SHORT_OF_MEMORY, "tells,plain", ""), "pass pass", "common");
    assert_ended(bench(SHORT_OF_MEMORY, "tells,clears-input", ""), "pass wrong", "own");
}

static void a_limit_on_file_size_leaves_each_its_own_arrays(void **state G_GNUC_UNUSED) {
    assert_ended(bench(format("%s; ulimit -f 10000", SHORT_OF_MEMORY), "tells,plain,plain-too", ""),
                 "pass pass pass", "own");
}

static void a_ceiling_and_the_scans_do_not_disturb_each_other(void **state G_GNUC_UNUSED) {
    static const char *const options[] = {"--types f32", "--types i32 --features unaligned"};
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        const char *script =
            format("%s; exec \"$0\" bench --variants cpu-copy,cpu-lookback,cpu-serial "
                   "%s --sizes 2^24 --threads 2",
                   SHORT_OF_MEMORY, options[i]);
        const outcome done = run("sh", "-c", script, SCANBENCH);
        assert_status(done, 0);
        assert_null(strstr(done.err, RAN_AGAIN));
    }
}

static void no_case_gets_credit_for_the_output_of_another(void **state G_GNUC_UNUSED) {
    assert_ended(bench(SHORT_OF_MEMORY, "tells,plain,turns-idle", ""), "pass pass wrong", "common");
}

static void damage_costs_only_the_case_that_did_it(void **state G_GNUC_UNUSED) {
    static const char *const vandals[] = {"once-changes-input", "once-overruns", "clears-input"};
    for (size_t i = 0; i < G_N_ELEMENTS(vandals); i++) {
        const saved_run done = bench(SHORT_OF_MEMORY, format("tells,plain,%s", vandals[i]), "");
        assert_ended(done, "pass pass wrong", "own");
        assert_contains(done.outcome.err, RAN_AGAIN);
    }
}

static void an_inaccessible_page_follows_the_band(void **state G_GNUC_UNUSED) {
    assert_ended(bench(SHORT_OF_MEMORY, "reads-past-the-band,tells,plain", ""), "crash pass pass",
                 "common");
}

static void a_case_that_may_lack_memory_runs_alone_afterwards(void **state G_GNUC_UNUSED) {
    assert_ended(bench(SHORT_OF_MEMORY, "finds-no-room,killed-in-company,tells", ""),
                 "pass pass pass", "common");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cases_that_do_not_fit_apart_are_timed_on_common_arrays),
        cmocka_unit_test(small_cases_keep_their_own_arrays),
        cmocka_unit_test(cases_beyond_the_caches_get_the_same_pages),
        cmocka_unit_test(a_limit_on_file_size_leaves_each_its_own_arrays),
        cmocka_unit_test(a_ceiling_and_the_scans_do_not_disturb_each_other),
        cmocka_unit_test(no_case_gets_credit_for_the_output_of_another),
        cmocka_unit_test(damage_costs_only_the_case_that_did_it),
        cmocka_unit_test(an_inaccessible_page_follows_the_band),
        cmocka_unit_test(a_case_that_may_lack_memory_runs_alone_afterwards),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
