/* What docs/variants.md says of the CUB peers, with whichever CCCL this build has. */
#include "support.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Runs a command on the simulator, into peers.json. */
#define simulate(command, variant, ...)                                                            \
    run(SCANBENCH, command, "--device", "sim", "--out", "peers.json", "--variants", variant,       \
        __VA_ARGS__)

/* As 3005000. */
static long cccl_number(void) {
    static const char definition[] = "#define CCCL_VERSION ";
    const char *at = strstr(read_text(CCCL_FOLDER "/cuda/std/__cccl/version.h"), definition);
    assert_non_null(at);
    return strtol(at + strlen(definition), NULL, 10);
}

static bool has_recent_cub(void) {
    return cccl_number() >= 3005000;
}

static void skip_without_recent_cub(void) {
    if (has_recent_cub()) return;
    print_message("SKIPPED: the peers were built with a CCCL older than 3.5\n");
    skip();
}

static const cJSON *saved(const char *key) {
    return cJSON_GetObjectItem(read_json(scratch_path("peers.json")), key);
}

static double counter(const char *name) {
    const cJSON *counters = cJSON_GetObjectItem(cJSON_GetArrayItem(saved("cases"), 0), "counters");
    return cJSON_GetNumberValue(cJSON_GetObjectItem(counters, name));
}

static void results_and_tables_name_the_version(void **state G_GNUC_UNUSED) {
    const long number = cccl_number();
    const char *version =
        format("%ld.%ld.%ld", number / 1000000, number / 1000 % 1000, number % 1000);
    const outcome result = simulate("bench", "cub", "--types", "u32", "--sizes", "2^10");
    assert_status(result, 0);
    assert_contains(result.out, format("CCCL %s", version));
    const char *named = cJSON_GetStringValue(cJSON_GetObjectItem(saved("context"), "cccl"));
    assert_non_null(named);
    assert_string_equal(named, version);

    assert_status(run(SCANBENCH, "report", "peers.json", "--out", "peers.html"), 0);
    const char *page = read_text(scratch_path("peers.html"));
    assert_contains(page, format("CCCL</dt><dd>%s</dd>", version));
    assert_contains(page, format("; CCCL %s", version));
}

static void segments_and_rows_cost_under_16_bytes_an_item(void **state G_GNUC_UNUSED) {
    skip_without_recent_cub();
    const char *const features[] = {"segments", "rows"};
    for (size_t i = 0; i < G_N_ELEMENTS(features); i++) {
        assert_status(simulate("bench", "cub", "--types", "u32", "--sizes", "2^18", "--features",
                               features[i]),
                      0);
        assert_true(counter("launches") == 1);
        assert_true(counter("global_bytes_read") + counter("global_bytes_written") < 16 << 18);
    }
}

/* The segmented scan makes one launch, and CUB's other scans two. */
static void rows_that_suit_no_block_get_another_scan(void **state G_GNUC_UNUSED) {
    skip_without_recent_cub();
    const char *const shapes[] = {"1,4096", "2,32768", "16384,4"};
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
        assert_status(simulate("bench", "cub", "--types", "u32", "--shape", shapes[i]), 0);
        assert_true(counter("launches") == 2);
    }
}

/* A block for each of these rows would give a time that flatters every other variant. */
static void a_shape_that_no_call_suits_is_skipped(void **state G_GNUC_UNUSED) {
    const outcome result = simulate("bench", "cub", "--types", "u32", "--modes", "inclusive",
                                    "--features", "init", "--shape", "16384,4");
    assert_contains(result.out, "SKIPPED 1 case of cub: CUB's inclusive scan by key takes no");
}

static void the_deterministic_scan_repeats_its_bits_or_says_why_not(void **state G_GNUC_UNUSED) {
    const outcome result = simulate("check", "cub-deterministic", "--types", "f32", "--modes",
                                    "inclusive", "--sizes", "2^18");
    if (!has_recent_cub()) {
        assert_contains(result.out, "SKIPPED 1 case of cub-deterministic: it needs CCCL 3.5");
        return;
    }
    assert_status(result, 0);
    assert_true(
        cJSON_IsTrue(cJSON_GetObjectItem(cJSON_GetArrayItem(saved("cases"), 0), "same_bits")));
}

static void assert_further_forms(const char *variant) {
    const outcome narrow =
        simulate("check", variant, "--types", "u8,f16:f32,i16:i64", "--sizes", "7001");
    assert_status(narrow, 0);
    assert_contains(narrow.out, "4 pass, 2 SKIPPED");
    assert_contains(narrow.out, "not among those built");
    const char *const flags[][2] = {
        {"--features", "keys"}, {"--features", "reverse,init"}, {"--ops", "recurrence"}};
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
        assert_contains(simulate("check", variant, "--types", "f32", "--sizes", "7001", flags[i][0],
                                 flags[i][1])
                            .out,
                        "2 cases: 2 pass.");
}

static void further_forms_run_or_say_why_not(void **state G_GNUC_UNUSED) {
    assert_further_forms("cub");
    assert_further_forms("thrust");
}

static void so_do_the_deterministic_ones(void **state G_GNUC_UNUSED) {
    skip_without_recent_cub();
    const outcome widened = simulate("check", "cub-deterministic", "--types", "u8:u32,f32:f64",
                                     "--modes", "inclusive", "--sizes", "7001");
    assert_contains(widened.out, "1 pass, 1 SKIPPED");
    const outcome reversed = simulate("check", "cub-deterministic", "--types", "f32", "--features",
                                      "reverse", "--sizes", "40001");
    assert_contains(reversed.out, "2 cases: 2 pass.");
    const outcome products = simulate("check", "cub-deterministic", "--types", "u32,f32", "--ops",
                                      "product", "--modes", "exclusive", "--sizes", "7001");
    assert_contains(products.out, "1 pass, 1 SKIPPED");
    assert_contains(products.out, "floats only in a sum");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_and_tables_name_the_version),
        cmocka_unit_test(segments_and_rows_cost_under_16_bytes_an_item),
        cmocka_unit_test(rows_that_suit_no_block_get_another_scan),
        cmocka_unit_test(further_forms_run_or_say_why_not),
        cmocka_unit_test(so_do_the_deterministic_ones),
        cmocka_unit_test(a_shape_that_no_call_suits_is_skipped),
        cmocka_unit_test(the_deterministic_scan_repeats_its_bits_or_says_why_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
