/* Heats too large for each case to have its own arrays. A limit on the address space makes three
 * cases of 2^24 items that large. */
#include "harness_test.h"

static const char *const SHORT_OF_MEMORY = "ulimit -v 700000";

static const cJSON *bench(const char *limits, const char *variants, const char *options) {
    const char *script = format("%s; exec \"$0\" bench --plugin \"$1\" --variants %s %s "
                                "--sizes 2^24 --threads 2 --out results.json",
                                limits, variants, options);
    return with_results(run("sh", "-c", script, SCANBENCH, PLUGIN("common_arrays"))).results;
}

static const cJSON *case_of(const cJSON *results, const char *variant) {
    return entry_with(results, "cases", "variant", variant);
}

static void cases_that_do_not_fit_apart_are_timed_on_common_arrays(void **state G_GNUC_UNUSED) {
    const cJSON *results = bench(SHORT_OF_MEMORY, "needs-common,needs-common-too,needs-common-also",
                                 "--features unaligned");
    assert_string_equal(verdicts_of(results), "pass pass pass");
    assert_true(json_number(case_of(results, "needs-common-too"), "median_ns") > 0);
}

static void cases_in_place_can_have_their_array_in_common(void **state G_GNUC_UNUSED) {
    const cJSON *results =
        bench("ulimit -v 380000", "needs-common,needs-common-too,needs-common-also",
              "--features in-place");
    assert_string_equal(verdicts_of(results), "pass pass pass");
}

static void cases_that_fit_keep_their_own_arrays(void **state G_GNUC_UNUSED) {
    const cJSON *results = bench(SHORT_OF_MEMORY, "needs-common,needs-its-own", "");
    assert_string_equal(verdicts_of(results), "error pass");
}

static void no_case_gets_credit_or_blame_for_another(void **state G_GNUC_UNUSED) {
    const cJSON *results = bench(SHORT_OF_MEMORY, "needs-common,turns-vandal,turns-idle", "");
    assert_string_equal(verdicts_of(results), "pass wrong wrong");
    assert_contains(json_text(case_of(results, "turns-vandal"), "reason"), "timed calls");
    assert_contains(json_text(case_of(results, "turns-idle"), "reason"), "timed calls");
    assert_null(json_get(case_of(results, "turns-idle"), "median_ns"));
}

static void a_case_that_finds_no_room_runs_alone_afterwards(void **state G_GNUC_UNUSED) {
    const cJSON *results =
        bench(SHORT_OF_MEMORY, "needs-common,needs-common-too,finds-no-room", "");
    assert_string_equal(verdicts_of(results), "pass pass pass");
}

static void a_limit_on_file_size_leaves_each_its_own_arrays(void **state G_GNUC_UNUSED) {
    const cJSON *results = bench(format("%s; ulimit -f 10000", SHORT_OF_MEMORY),
                                 "needs-common,needs-common-too,needs-its-own", "");
    assert_string_equal(verdicts_of(results), "error error pass");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cases_that_do_not_fit_apart_are_timed_on_common_arrays),
        cmocka_unit_test(cases_in_place_can_have_their_array_in_common),
        cmocka_unit_test(cases_that_fit_keep_their_own_arrays),
        cmocka_unit_test(no_case_gets_credit_or_blame_for_another),
        cmocka_unit_test(a_case_that_finds_no_room_runs_alone_afterwards),
        cmocka_unit_test(a_limit_on_file_size_leaves_each_its_own_arrays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
