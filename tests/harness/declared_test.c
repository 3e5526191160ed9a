/* Plain `check` of a plugin tries all that its table declares, and says what it left out. */
#include "harness_test.h"

static const char *const TABLES = PLUGIN("tables");

#define check(variant, ...)                                                                        \
    run_saving("check", "--plugin", TABLES, "--variants", variant, __VA_ARGS__)
#define plain_check(variant) check(variant, "--modes", "inclusive")

static const cJSON *first_with(saved_run done, int status, const char *verdict) {
    assert_status(done.outcome, status);
    const cJSON *entry = entry_with(done.results, "cases", "verdict", verdict);
    if (!entry) fail_msg("no case is %s:\n%s", verdict, done.outcome.out);
    return entry;
}

static void a_picky_variant_gets_sizes_that_it_takes(void **state G_GNUC_UNUSED) {
    assert_status(plain_check("thousands").outcome, 0);
    static const struct {
        const char *variant;
        int wrong_at;
    } picky[] = {{"thousands-wrong", 3000},
                 {"powers-wrong", 4096},
                 {"one-size-wrong", 1000000},
                 {"wrong-at-its-limit", 2001}};
    for (size_t i = 0; i < G_N_ELEMENTS(picky); i++)
        assert_int_equal(
            json_number(first_with(plain_check(picky[i].variant), 1, "wrong"), "count"),
            picky[i].wrong_at);
}

static void a_variant_that_takes_only_zero_has_not_passed(void **state G_GNUC_UNUSED) {
    const outcome done = plain_check("only-zero,thousands").outcome;
    assert_status(done, 2);
    assert_contains(done.out, "NOT CHECKED: only-zero,");
    assert_null(strstr(done.out, "No unexpected failure"));
}

static void a_wrapped_workspace_size_is_an_error(void **state G_GNUC_UNUSED) {
    assert_contains(
        json_text(first_with(check("negative-workspace", "--sizes", "0"), 1, "error"), "reason"),
        "absurd");
    const cJSON *wrapped = first_with(plain_check("workspace-in-32-bits"), 1, "error");
    assert_contains(json_text(wrapped, "reason"), "0 bytes for 2^32 items");
    assert_status(run("sh", "-c", json_text(wrapped, "repeat")), 1);
}

static void a_crash_in_a_query_fails_the_run(void **state G_GNUC_UNUSED) {
    assert_true(json_number(first_with(plain_check("workspace-aborts"), 1, "crash"), "count") ==
                0x1p31);
    assert_contains(json_text(first_with(plain_check("boundary-aborts"), 1, "crash"), "reason"),
                    "boundary");
}

static void inputs_keep_to_the_stated_range(void **state G_GNUC_UNUSED) {
    assert_status(plain_check("packs-flags").outcome, 0);
    first_with(check("packs-flags-unsaid", "--sizes", "100"), 1, "wrong");
    first_with(check("in-range-wrong", "--sizes", "3000"), 1, "wrong");
    assert_contains(
        json_text(first_with(check("empty-range", "--sizes", "9"), 1, "error"), "reason"),
        "holds no value");
    assert_refused(run(SCANBENCH, "scan", "--plugin", TABLES, "--variants", "packs-flags",
                       "--values", "1,2000000000"),
                   "outside its input_range");
}

static void segments_reach_past_65535(void **state G_GNUC_UNUSED) {
    first_with(plain_check("16-bit-segments"), 1, "wrong");
}

static void the_smallest_size_is_the_smallest_and_fails(void **state G_GNUC_UNUSED) {
    const cJSON *wrong = first_with(check("here-and-there", "--sizes", "1000"), 1, "wrong");
    assert_int_equal(json_number(wrong, "smallest_count"), 203);
    const outcome damaged = check("stays-damaged", "--sizes", "1000").outcome;
    assert_status(damaged, 1);
    assert_null(strstr(damaged.out, "size that fails"));
}

static void the_closing_line_says_what_was_left_out(void **state G_GNUC_UNUSED) {
    assert_contains(
        run(SCANBENCH, "check", "--variants", "cpu-serial", "--sizes", "9,2^40", "--types",
            "u32,i32,i64,u64,f32", "--modes", "inclusive")
            .out,
        "Left out: 5 skipped cases; the types f64,i8,u8,i16,u16,f16,bf16; the operators "
        "min,max,affine,product,logsumexp,recurrence; the mode exclusive; the features in-place,");
    assert_contains(plain_check("packs-flags").outcome.out, "counts past 2^31, which --all adds.");
    assert_null(
        strstr(run(SCANBENCH, "check", "--variants", "cpu-copy", "--sizes", "9").out, "operator"));
}

static void a_repeat_runs_the_one_case(void **state G_GNUC_UNUSED) {
    const saved_run done = run_saving("check", "--plugin", PLUGIN("faults"), "--variants",
                                      "saturates", "--sizes", "99");
    assert_contains(run("sh", "-c", json_text(first_with(done, 1, "wrong"), "repeat")).out,
                    "\n1 case: 1 wrong.");
    assert_string_equal(verdicts_of(check("16-bit-segments", "--sizes", "9", "--features", "none",
                                          "--modes", "inclusive")
                                        .results),
                        "pass");
}

static void results_that_no_bound_holds_are_called_unchecked(void **state G_GNUC_UNUSED) {
    const outcome overflowing = run(SCANBENCH, "scan", "--variants", "cpu-serial", "--types", "f32",
                                    "--values", "3e38,3e38,-3e38");
    assert_contains(overflowing.err, "2 of the results are unchecked");
    assert_null(
        strstr(run(SCANBENCH, "scan", "--variants", "cpu-serial", "--values", "0.1,0.2").err,
               "unchecked"));

    enum { COUNT = (1 << 24) + 100 };
    g_autofree float *items = g_new(float, COUNT);
    for (int i = 0; i < COUNT; i++) items[i] = 0.5F;
    const saved_run done =
        run_saving("check", "--variants", "cpu-serial", "--types", "f32", "--modes", "inclusive",
                   "--input", scratch_file("halves.bin", items, sizeof *items * COUNT));
    assert_int_equal(json_number(first_with(done, 0, "pass"), "unchecked_items"), 103);
    assert_contains(done.outcome.out, "Left out: 103 unchecked");
}

static void a_plugin_built_against_the_released_header_runs(void **state G_GNUC_UNUSED) {
    const saved_run done = run_saving("check", "--plugin", PLUGIN("released"));
    first_with(done, 0, "pass");
    assert_null(entry_with(done.results, "cases", "verdict", "skipped"));
    assert_contains(read_text(scratch_path("results.json")), "\"segments\"],\"count\":4322,");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_picky_variant_gets_sizes_that_it_takes),
        cmocka_unit_test(a_variant_that_takes_only_zero_has_not_passed),
        cmocka_unit_test(a_wrapped_workspace_size_is_an_error),
        cmocka_unit_test(a_crash_in_a_query_fails_the_run),
        cmocka_unit_test(inputs_keep_to_the_stated_range),
        cmocka_unit_test(segments_reach_past_65535),
        cmocka_unit_test(the_smallest_size_is_the_smallest_and_fails),
        cmocka_unit_test(the_closing_line_says_what_was_left_out),
        cmocka_unit_test(a_repeat_runs_the_one_case),
        cmocka_unit_test(results_that_no_bound_holds_are_called_unchecked),
        cmocka_unit_test(a_plugin_built_against_the_released_header_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
