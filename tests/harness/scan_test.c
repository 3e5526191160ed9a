/* `scanbench scan`, and the user's own items. */
#include "harness_test.h"

#define scan(...) run(SCANBENCH, "scan", "--variants", "cpu-serial", __VA_ARGS__)

#define assert_prints(result, text)                                                                \
    do {                                                                                           \
        const outcome printed_ = (result);                                                         \
        assert_status(printed_, 0);                                                                \
        assert_string_equal(printed_.out, text);                                                   \
    } while (0)

static void typed_numbers_are_scanned(void **state G_GNUC_UNUSED) {
    assert_prints(scan("--modes", "exclusive", "--total", "--values", "10,100,23,45"),
                  "0 10 110 133\ntotal 178\n");
    assert_prints(scan("--values", "\uFEFF[1, \u22122\r\n+3 ]"), "1 -1 2\n");
    assert_prints(scan("--values", "0.5,1e2,-inf"), "0.5 100.5 -inf\n");
    assert_prints(scan("--values", "9007199254740993,2"), "9007199254740993 9007199254740995\n");
    assert_prints(scan("--types", "u32", "--values", "4294967295,2"), "4294967295 1\n");
    assert_prints(scan("--values", "", "--total", "--init", "7"), "\ntotal 7\n");
    assert_prints(scan("--types", "f32", "--values", "3e38,3e38,-3e38"), "3e+38 inf inf\n");
    assert_status(run(SCANBENCH, "check", "--variants", "cpu-serial", "--types", "f32", "--init",
                      "0.1", "--sizes", "1000"),
                  0);
    assert_prints(scan("--ops", "max", "--init", "4", "--values", "3,5,1"), "4 5 5\n");
    assert_prints(scan("--ops", "affine", "--values", "2,3,5,7"), "2 3 10 22\n");
    assert_prints(scan("--shape", "2x3", "--axis", "0", "--values", "1,2,3,4,5,6"),
                  "1 2 3 5 7 9\n");
    assert_prints(scan("--offsets", "0,2,2,3", "--values", "1,2,3"), "1 3 3\n");
}

static void bad_numbers_are_refused(void **state G_GNUC_UNUSED) {
    static const char *const cases[][3] = {
        {"i32", "2147483648", "out of range for i32"}, {"u64", "-1", "out of range for u64"},
        {"f32", "1e39", "out of range for f32"},       {"f32", "1e-60", "out of range for f32"},
        {"i32", "1.5", "not a whole number"},          {"f64", "1;2", "not a number"},
        {"i32", "1,,2", "empty entry at position 2"},  {"i32", "1,000", "write 1000"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_refused(scan("--types", cases[i][0], "--values", cases[i][1]), cases[i][2]);
    assert_refused(scan("--ops", "affine", "--values", "1,2,3"), "whole pairs");
    assert_refused(scan("--shape", "2x2", "--values", "1,2,3"),
                   "--shape makes 4 items, but --values makes 3");
    assert_refused(scan("--total"), "give the items");
}

static const int32_t ITEMS[] = {1, 2, 3, 4, 5, 6};

/* A version 1 file of ITEMS, as numpy.save lays it out, less `cut` bytes. */
static const char *npy(const char *dtype, const char *fortran, const char *shape, size_t cut) {
    g_autoptr(GString) file = g_string_new_len("\x93NUMPY\1\0\x76\0", 10);
    g_string_append_printf(
        file, "%-117s\n",
        format("{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }", dtype, fortran, shape));
    g_string_append_len(file, (const char *)ITEMS, sizeof ITEMS);
    return scratch_file("it's \"a\".NPY", file->str, (gssize)(file->len - cut));
}

static void files_are_read_and_written(void **state G_GNUC_UNUSED) {
    assert_prints(scan("--input", npy("<i4", "False", "2, 3", 0)), "1 3 6 10 15 21\n");
    assert_prints(scan("--input", npy("<i4", "True", "6,", 0)), "1 3 6 10 15 21\n");
    assert_prints(scan("--input", npy("<i4", "False", "3, 2", 0), "--ops", "affine"),
                  "1 2 3 10 15 56\n");
    assert_prints(
        scan("--input", npy("<i4", "False", "2, 3", 0), "--axis", "1", "--output", "out.npy"), "");
    assert_prints(scan("--input", "out.npy", "--axis", "0", "--output", "out.bin"), "");
    assert_prints(scan("--input", "out.bin", "--types", "i32", "--ops", "max"), "1 3 6 6 12 21\n");
    assert_prints(scan("--input", scratch_file("none.bin", "", 0), "--types", "f32", "--total"),
                  "\ntotal 0\n");

    const saved_run bench =
        run_saving("bench", "--variants", "cpu-serial", "--input", npy("<u4", "False", "6,", 0));
    assert_string_equal(verdicts_of(bench.results), "pass");
    assert_int_equal(json_number(entry_with(bench.results, "cases", "type", "u32"), "count"), 6);
    assert_status(run(SCANBENCH, "check", "--plugin", PLUGIN("faults"), "--variants", "drops-last",
                      "--input", npy("<u4", "False", "6,", 0)),
                  1);
}

static void files_are_never_misread(void **state G_GNUC_UNUSED) {
    assert_refused(scan("--input", npy(">i4", "False", "6,", 0)), "big-endian");
    assert_refused(scan("--input", npy("<i4", "True", "2, 3", 0)), "Fortran order");
    assert_refused(scan("--input", npy("<i2", "False", "12,", 0)), "unsupported dtype <i2");
    assert_refused(scan("--input", npy("<i4", "False", "5,", 0)), "more than one array");
    assert_refused(scan("--input", npy("<i4", "False", "4294967296, 4294967296", 0)),
                   "more than 2^40");
    assert_refused(scan("--input", npy("<i4", "Maybe", "6,", 0)), "damaged");
    assert_refused(scan("--input", npy("<i4", "False", "6,", 0), "--types", "f32"), "holds i32");
    for (size_t cut = 1; cut <= 128 + sizeof ITEMS; cut += 7)
        assert_refused(scan("--input", npy("<i4", "False", "6,", cut)), "truncated");
    assert_refused(scan("--input", scratch_file("odd.bin", "12345", -1), "--types", "i32"),
                   "not a multiple of 4");
    assert_refused(scan("--input", scratch_file("raw.bin", "1234", -1)), "one type in --types");
    assert_refused(scan("--input", scratch_file("typed.CSV", "1,2\n", -1), "--types", "i32"),
                   "text file");
    assert_refused(scan("--input", "absent.npy"), "No such file");
}

static void a_wrong_result_is_not_delivered(void **state G_GNUC_UNUSED) {
    const outcome wrong = run(SCANBENCH, "scan", "--plugin", PLUGIN("faults"), "--variants",
                              "drops-last", "--values", "1,2");
    assert_status(wrong, 1);
    assert_string_equal(wrong.out, "");
    assert_contains(wrong.err, "index 1: expected 3");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(typed_numbers_are_scanned),
        cmocka_unit_test(bad_numbers_are_refused),
        cmocka_unit_test(files_are_read_and_written),
        cmocka_unit_test(files_are_never_misread),
        cmocka_unit_test(a_wrong_result_is_not_delivered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
