/* Packs the bundle, moves it, and rehearses its GPU report on the simulator. */
#include <stdio.h>

#include "support.h"

static const char *root;

static int pack_and_move(void **state G_GNUC_UNUSED) {
    assert_status(run(format("%s/scripts/bundle", SOURCE_DIR), BUILD_DIR, "packed"), 0);
    root = scratch_path("moved bundle");
    return rename(scratch_path("packed"), root);
}

static void it_needs_only_the_c_and_cxx_runtimes(void **state G_GNUC_UNUSED) {
    const outcome needs = run("find", root, "(", "-name", "*.so*", "-o", "-path", "*/bin/*", "-o",
                              "-name", "example-*", ")", "-exec", "ldd", "{}", "+");
    assert_contains(needs.out, "libcudart.so.13 =>");
    g_auto(GStrv) lines = g_strsplit(needs.out, "\n", 0);
    for (char **line = lines; *line; line++)
        if (strstr(*line, "=>") && !strstr(*line, root) &&
            !g_regex_match_simple("^\tlib(c|m|mvec|dl|rt|pthread|stdc\\+\\+|gcc_s)\\.so", *line, 0,
                                  0))
            fail_msg("from outside the bundle: %s", *line);
}

static void the_report_rehearses_every_stage(void **state G_GNUC_UNUSED) {
    const outcome result =
        run(format("%s/scripts/gpu-report", root), "my report", "--device", "sim");
    assert_status(result, 0);
    assert_contains(result.out, "REHEARSAL");
    assert_null(strstr(result.out, "CUT SHORT"));
    assert_string_equal(run("env", "LC_ALL=C", "ls", "-A", "my report").out,
                        "bench-floats.json\nbench-large.json\nbench-others.json\nbench.json\n"
                        "check.json\nlog.txt\nrace.json\nreport.html\n");
    assert_null(strstr(read_text(scratch_path("my report/bench.json")), "median_ns"));
}

static void a_report_that_ran_out_of_time_does_not_pass(void **state G_GNUC_UNUSED) {
    const outcome result =
        run(format("%s/scripts/gpu-report", root), "hurried", "--device", "sim", "--seconds", "1");
    assert_status(result, 1);
    assert_contains(result.out, "CUT SHORT");
}

static void a_folder_that_is_no_bundle_is_left_alone(void **state G_GNUC_UNUSED) {
    const char *precious = scratch_file("precious", "kept", -1);
    assert_status(run(format("%s/scripts/bundle", SOURCE_DIR), BUILD_DIR, "."), 2);
    assert_string_equal(read_text(precious), "kept");
}

int main(void) {
    g_autofree char *patchelf = g_find_program_in_path("patchelf");
    if (!patchelf) {
        puts("SKIPPED: a bundle is made with patchelf, which is not installed");
        return TEST_SKIPPED;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_needs_only_the_c_and_cxx_runtimes),
        cmocka_unit_test(the_report_rehearses_every_stage),
        cmocka_unit_test(a_report_that_ran_out_of_time_does_not_pass),
        cmocka_unit_test(a_folder_that_is_no_bundle_is_left_alone),
    };
    return cmocka_run_group_tests(tests, pack_and_move, NULL);
}
