/* `scanbench scan`, and the user's own items. */
#include "harness_test.h"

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

/* A version 1 file, as numpy.save lays it out. */
static GString *npy_of(const char *dtype, const char *fortran, const char *shape, const void *items,
                       size_t bytes) {
    GString *file = g_string_new_len("\x93NUMPY\1\0\x76\0", 10);
    g_string_append_printf(
        file, "%-117s\n",
        format("{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }", dtype, fortran, shape));
    return g_string_append_len(file, items, (gssize)bytes);
}

/* One of ITEMS, less `cut` bytes. */
static const char *npy(const char *dtype, const char *fortran, const char *shape, size_t cut) {
    g_autoptr(GString) file = npy_of(dtype, fortran, shape, ITEMS, sizeof ITEMS);
    return scratch_file("it's \"a\".NPY", file->str, (gssize)(file->len - cut));
}

static const char *two_items(const char *name, char kind, const void *items, size_t item_bytes) {
    g_autoptr(GString) file =
        npy_of(format("<%c%zu", kind, item_bytes), "False", "2,", items, 2 * item_bytes);
    return scratch_file(name, file->str, (gssize)file->len);
}

#define TWO(name, kind, type, a, b) two_items(name, kind, (const type[]){a, b}, sizeof(type))

static void files_are_read_and_written(void **state G_GNUC_UNUSED) {
    assert_prints(scan("--input", npy("<i4", "False", "2, 3", 0)), "1 3 6 10 15 21\n");
    assert_prints(scan("--input", npy("<i4", "True", "6,", 0)), "1 3 6 10 15 21\n");
    assert_prints(scan("--input", npy("<i4", "False", "3, 2", 0), "--ops", "affine"),
                  "1 2 3 10 15 56\n");
    assert_prints(
        scan("--input", npy("<i4", "False", "2, 3", 0), "--axis", "1", "--output", "out.npy"), "");
    assert_prints(scan("--input", "out.npy", "--axis", "0", "--output", "out.bin"), "");
    assert_prints(scan("--input", "out.bin", "--types", "i64", "--ops", "max"), "1 3 6 6 12 21\n");
    assert_prints(scan("--input", scratch_file("none.bin", "", 0), "--types", "f32", "--total"),
                  "\ntotal 0\n");

    const saved_run bench =
        run_saving("bench", "--variants", "cpu-serial", "--input", npy("<u4", "False", "6,", 0));
    assert_string_equal(verdicts_of(bench.results), "pass");
    assert_int_equal(json_number(entry_with(bench.results, "cases", "type", "u32:u64"), "count"),
                     6);
    assert_status(run(SCANBENCH, "check", "--plugin", PLUGIN("faults"), "--variants", "drops-last",
                      "--input", npy("<u4", "False", "6,", 0)),
                  1);
}

static void every_numeric_npy_is_read(void **state G_GNUC_UNUSED) {
    assert_prints(scan("--input", npy("<i4", "True", "2, 3", 0)), "1 4 9 11 15 21\n");
    assert_prints(scan("--input", npy("<i2", "True", "2, 3, 2", 0), "--ops", "max", "--axis", "2"),
                  "1 4 2 5 3 6 0 0 0 0 0 0\n");
    assert_prints(scan("--input", npy(">u2", "False", "12,", 0), "--ops", "max", "--shape", "2x6",
                       "--axis", "0"),
                  "256 0 512 0 768 0 1024 0 1280 0 1536 0\n");
    assert_prints(
        scan("--input", npy("|b1", "False", "6, 4", 0), "--axis", "0", "--output", "mask.npy"), "");
    assert_contains(read_text(scratch_path("mask.npy")) + 10, "'<i8'");
    assert_prints(scan("--input", "mask.npy", "--ops", "max", "--shape", "24x1", "--axis", "1"),
                  "1 0 0 0 2 0 0 0 3 0 0 0 4 0 0 0 5 0 0 0 6 0 0 0\n");
    assert_prints(scan("--input", npy("<c8", "False", "3,", 0), "--output", "complex.npy"), "");
    assert_contains(read_text(scratch_path("complex.npy")) + 10,
                    "'<c8', 'fortran_order': False, 'shape': (3,)");
    /* The items are the smallest floats, whose sums have the bits of the integers' sums. */
    assert_memory_equal(read_text(scratch_path("complex.npy")) + 128,
                        ((int32_t[]){1, 2, 4, 6, 9, 12}), sizeof ITEMS);
}

#define scan_in_u32(...)                                                                           \
    run(SCANBENCH, "scan", "--plugin", PLUGIN("form_faults"), "--variants", __VA_ARGS__)

static void long_doubles_never_round_unasked(void **state G_GNUC_UNUSED) {
    const outcome exact = scan("--input", TWO("exact.npy", 'f', long double, 0.5L, 2));
    assert_prints(exact, "0.5 2.5\n");
    assert_contains(exact.err, "long doubles");
    static const long double parts[] = {1, 2, 3, 4};
    assert_prints(scan("--input", two_items("parts.npy", 'c', parts, 2 * sizeof *parts)),
                  "1 2 4 6\n");

    const char *fine = TWO("fine.npy", 'f', long double, 1 + 0x1p-60L, 1);
    assert_refused(scan("--input", fine), "give --types f64");
    assert_refused(scan("--values", "1,2", "--factors", fine), "give --types f64");
    assert_refused(scan("--values", "1,2", "--keys", fine), "long doubles");
    assert_prints(scan("--input", fine, "--types", "f64"), "1 2\n");
    const outcome checked = run(SCANBENCH, "check", "--variants", "cpu-serial", "--input", fine);
    assert_status(checked, 0);
    assert_contains(checked.err, "rounded to f64");
    assert_refused(scan("--input", TWO("huge.npy", 'f', long double, 1, 1e400L), "--types", "f64"),
                   "number 2 of");
}

static void a_file_takes_the_type_that_the_problem_needs(void **state G_GNUC_UNUSED) {
    const char *whole = TWO("whole.npy", 'i', int16_t, 300, -900);
    const char *halves = TWO("halves.npy", 'f', float, 0.5F, 0.5F);
    assert_prints(scan("--input", whole, "--ops", "logsumexp"), "300 300\n");
    assert_prints(scan("--input", whole, "--init", "0.5"), "300.5 -599.5\n");
    assert_prints(scan("--input", whole, "--factors", halves), "300 -750\n");
    assert_prints(scan("--input", halves, "--factors", whole), "0.5 -449.5\n");
    assert_prints(scan("--input", whole, "--factors", "1,100000"), "300 29999100\n");
    assert_prints(scan("--input", whole, "--types", "f32"), "300 -600\n");
    assert_refused(scan("--input", whole, "--types", "u16"), "is -900, which u16 cannot hold");
    assert_refused(scan("--input", halves, "--types", "i32"), "is 0.5, which i32 cannot hold");
    assert_refused(scan("--input", TWO("odd.npy", 'i', int64_t, INT64_MAX, 0), "--init", "0.5"),
                   "give --types f64");
    assert_refused(scan("--input", npy("<c8", "False", "3,", 0), "--types", "f16"), "complex");
    assert_refused(scan("--input", npy("<c8", "False", "3,", 0), "--features", "total"), "complex");
    assert_refused(scan_in_u32("never-reverses", "--input", npy("<c8", "False", "3,", 0)),
                   "complex");
}

static void no_run_of_factors_overflows_by_default(void **state G_GNUC_UNUSED) {
    assert_prints(run(SCANBENCH, "scan", "--ops", "product", "--values", "0,1,1e200,1e200"),
                  "0 0 0 0\n");
    assert_prints(run(SCANBENCH, "scan", "--factors", "1,1,1e200,1e200", "--values", "0,0,0,1"),
                  "0 0 0 1\n");
}

static void integers_widen_as_in_numpy(void **state G_GNUC_UNUSED) {
    assert_prints(
        scan("--types", "i32", "--ops", "max", "--values", "2147483647,1", "--output", "large.npy"),
        "");
    assert_prints(scan("--input", "large.npy"), "2147483647 4294967294\n");
    assert_prints(scan("--input", "large.npy", "--ops", "product"),
                  "2147483647 4611686014132420609\n");
    assert_prints(scan("--input", "large.npy", "--features", "in-place", "--init", "5000000000"),
                  "7147483647 9294967294\n");
    assert_prints(scan("--input", "large.npy", "--types", "i32"), "2147483647 -2\n");

    /* This plugin has only u32. */
    const char *const plugin = PLUGIN("faults");
    assert_prints(run(SCANBENCH, "scan", "--plugin", plugin, "--variants", "right", "--input",
                      npy("<u2", "False", "12,", 0)),
                  "1 1 3 3 6 6 10 10 15 15 21 21\n");
    assert_prints(
        scan("--types", "u32", "--ops", "max", "--values", "4294967295,1", "--output", "large.npy"),
        "");
    assert_refused(
        run(SCANBENCH, "scan", "--plugin", plugin, "--variants", "right", "--input", "large.npy"),
        "may not fit u32");
    assert_status(
        run(SCANBENCH, "check", "--plugin", plugin, "--variants", "right", "--input", "large.npy"),
        0);
}

static void typed_numbers_never_wrap_unasked(void **state G_GNUC_UNUSED) {
    assert_prints(scan_in_u32("never-reverses", "--values", "4294967294,1"),
                  "4294967294 4294967295\n");
    assert_refused(scan_in_u32("never-reverses", "--values", "4294967295,1"), "may not fit u32");
    assert_prints(scan_in_u32("never-reverses", "--values", "4294967295,1", "--types", "u32"),
                  "4294967295 0\n");
    assert_prints(
        scan_in_u32("takes-zero-for-no-carry", "--ops", "product", "--values", "65535,65536"),
        "65535 4294901760\n");
    assert_refused(
        scan_in_u32("takes-zero-for-no-carry", "--ops", "product", "--values", "65536,65536"),
        "may not fit u32");
}

static void keys_in_an_array_have_the_shape_of_the_items(void **state G_GNUC_UNUSED) {
    assert_prints(scan("--values", "1,1,1,1,1,1", "--keys", npy("<i4", "False", "6,", 0)),
                  "1 1 1 1 1 1\n");
    assert_prints(scan("--values", "1,2,3,4,5,6", "--shape", "3x2", "--output", "tall.npy"), "");
    const char *wide = npy("<i8", "False", "1, 3", 0);
    assert_status(scan("--values", "1,2,3", "--keys", wide), 0);
    assert_refused(scan("--input", "tall.npy", "--keys", npy("<i4", "False", "2, 3", 0)),
                   "has the shape 2x3");
    assert_refused(scan("--input", "tall.npy", "--factors", npy("<i4", "False", "2, 3", 0)),
                   "has the shape 2x3");
}

static void pipes_carry_text_and_arrays(void **state G_GNUC_UNUSED) {
    const char *twice = "\"$0\" scan --variants cpu-serial --input - --output - --total <\"$1\" | "
                        "\"$0\" scan --variants cpu-serial --input - --ops max";
    assert_prints(run("sh", "-c", twice, SCANBENCH, npy("<i4", "False", "6,", 0)),
                  "1 3 6 10 15 21\n");
    assert_prints(run("sh", "-c", twice, SCANBENCH, scratch_file("n.txt", "1\n2\n", -1)), "1 3\n");
    assert_prints(scan("--values", "1,2", "--output", "-"), "1\n3\n");
}

static void files_are_never_misread(void **state G_GNUC_UNUSED) {
    assert_refused(scan("--input", npy("<U2", "False", "3,", 0)), "unsupported dtype <U2");
    assert_refused(scan("--input", npy("<V2", "False", "12,", 0)), "--types bf16");
    assert_refused(scan("--input", npy("<i4", "False", "5,", 0)), "more than one array");
    assert_refused(scan("--input", npy("<i4", "False", "4294967296, 4294967296", 0)),
                   "more than 2^40");
    assert_refused(scan("--input", npy("<i4", "Maybe", "6,", 0)), "damaged");
    for (size_t cut = 1; cut <= 128 + sizeof ITEMS; cut += 7)
        assert_refused(scan("--input", npy("<i4", "False", "6,", cut)), "truncated");
    assert_refused(scan("--input", scratch_file("odd.bin", "12345", -1), "--types", "i32"),
                   "not a multiple of 4");
    assert_refused(scan("--input", scratch_file("raw.bin", "1234", -1)), "one type in --types");
    assert_refused(scan("--input", "absent.npy"), "No such file");
}

static void the_name_or_the_flag_gives_the_format(void **state G_GNUC_UNUSED) {
    const char *lines = "1\n2\n3\n4\n", *unnamed = scratch_file("n.dat", lines, -1);
    assert_refused(scan("--input", unnamed, "--types", "i32"), "--format");
    assert_refused(scan("--input", scratch_file("n.bin", lines, -1), "--types", "i32"),
                   "holds text");
    assert_refused(scan("--input", scratch_file("n.bin", "1\n2\n3\n44", -1), "--types", "i32"),
                   "holds text");
    assert_prints(scan("--input", unnamed, "--format", "Text"), "1 3 6 10\n");
    assert_prints(scan("--input", unnamed, "--format", "raw", "--types", "i32"),
                  "171051569 342234212\n");
    assert_refused(scan("--input", unnamed, "--format", "npy"), "lacks the magic bytes");
    assert_refused(scan("--input", unnamed, "--format", "csv"), "valid: npy, raw, text");
    assert_refused(scan("--values", "1", "--format", "raw"), "--input");
    assert_prints(run("sh", "-c", "seq 4 | \"$0\" scan --variants cpu-serial --input -", SCANBENCH),
                  "1 3 6 10\n");
    assert_contains(run(SCANBENCH, "check", "--plugin", PLUGIN("faults"), "--variants",
                        "drops-last", "--input", unnamed, "--format", "text", "--types", "u32")
                        .out,
                    "--format text");
}

static void a_wrong_result_is_not_delivered(void **state G_GNUC_UNUSED) {
    const outcome wrong = run(SCANBENCH, "scan", "--plugin", PLUGIN("faults"), "--variants",
                              "drops-last", "--values", "1,2");
    assert_status(wrong, 1);
    assert_string_equal(wrong.out, "");
    assert_contains(wrong.err, "index 1: expected 3");
}

/* From 2^24 items on, the bound for the user's f32 sums exceeds the sums themselves. */
static void a_dropped_carry_cannot_hide_in_the_bound(void **state G_GNUC_UNUSED) {
#ifdef __SANITIZE_ADDRESS__
    enum { COUNT = 1 << 16 }; /* the same code, in a fraction of the time */
#else
    enum { COUNT = 1 << 25 };
#endif
    g_autofree float *ones = g_new(float, COUNT);
    for (size_t i = 0; i < COUNT; i++) ones[i] = 1;
    const char *input = scratch_file("ones.bin", ones, COUNT * sizeof *ones);
    const char *plugin =
        scratch_file("carry.c",
                     "#include <scanbench/plugin.h>\n"
                     "static int run(const sb_call *c) {\n"
                     "    float sum = 0;\n"
                     "    for (uint64_t i = 0; i < c->count; i++) {\n"
                     "        if (i == DROP_AT) sum = 0;\n"
                     "        ((float *)c->out)[i] = sum += ((const float *)c->in)[i];\n"
                     "    }\n    return 0;\n}\n"
                     "const sb_variant *scanbench_variant(uint32_t index) {\n"
                     "    static const sb_variant v = {SB_ABI_VERSION, sizeof v, .name = "
                     "\"carry\", .summary = \"\",\n"
                     "        .memory = SB_HOST, .types = SB_F32, .ops = SB_SUM, .modes = "
                     "SB_INCLUSIVE, .run = run};\n"
                     "    return index ? 0 : &v;\n}\n",
                     -1);
    const outcome dropped =
        run(SCANBENCH, "scan", "--plugin", plugin, "--cflags", format("-DDROP_AT=%d", COUNT - 99),
            "--types", "f32", "--input", input, "--output", "sums.bin");
    assert_status(dropped, 1);
    assert_contains(dropped.err, format("index %d", COUNT - 99));
    assert_false(g_file_test(scratch_path("sums.bin"), G_FILE_TEST_EXISTS));

    /* A plain loop is a valid order, although it stalls at 2^24. */
    const outcome stalled = run(SCANBENCH, "scan", "--plugin", plugin, "--cflags", "-DDROP_AT=0",
                                "--values", "16777216,1,1,1,1");
    assert_prints(stalled, "16777216 16777216 16777216 16777216 16777216\n");
    assert_contains(stalled.err,
                    "error against the wide reference is 4, in results of up to 1.68e+07");
    assert_string_equal(scan("--values", "1,2").err, "");
    assert_contains(scan("--types", "f32", "--values", "-3e38,0,3e38,3e38").err,
                    "among the checked results");
}

int main(void) {
    g_setenv("XDG_CACHE_HOME", scratch_path("cache"), TRUE);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(typed_numbers_are_scanned),
        cmocka_unit_test(bad_numbers_are_refused),
        cmocka_unit_test(files_are_read_and_written),
        cmocka_unit_test(every_numeric_npy_is_read),
        cmocka_unit_test(long_doubles_never_round_unasked),
        cmocka_unit_test(a_file_takes_the_type_that_the_problem_needs),
        cmocka_unit_test(no_run_of_factors_overflows_by_default),
        cmocka_unit_test(integers_widen_as_in_numpy),
        cmocka_unit_test(typed_numbers_never_wrap_unasked),
        cmocka_unit_test(keys_in_an_array_have_the_shape_of_the_items),
        cmocka_unit_test(pipes_carry_text_and_arrays),
        cmocka_unit_test(files_are_never_misread),
        cmocka_unit_test(the_name_or_the_flag_gives_the_format),
        cmocka_unit_test(a_dropped_carry_cannot_hide_in_the_bound),
        cmocka_unit_test(a_wrong_result_is_not_delivered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
