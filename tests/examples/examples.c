/* The examples check themselves. Here they run on the simulator, with its detector on. */
#include "support.h"

#include <string.h>

#define EXAMPLE(name) (BUILD_DIR "/lib/scanbench/examples/example-" name)
#define RIGHT(method) method ": right (simulated, so no time)\n"

static void offsets_are_right_both_ways(void **state G_GNUC_UNUSED) {
    const char *counts[] = {"1", "1000", "40001"};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        const outcome result = run(SCANBENCH, "sim", "--", EXAMPLE("offsets"), counts[i]);
        assert_status(result, 0);
        assert_contains(result.out, RIGHT("on the device") RIGHT("through the host"));
    }
}

/* The last has more blocks than a block has threads. */
static void compaction_is_right(void **state G_GNUC_UNUSED) {
    const char *counts[] = {"1", "257", "1024", "1025", "270001"};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        const outcome result = run(SCANBENCH, "sim", "--", EXAMPLE("compact"), counts[i]);
        assert_status(result, 0);
        assert_contains(result.out, RIGHT("block scan"));
    }
}

static double bytes_written_by(const char *method) {
    const outcome result =
        run(SCANBENCH, "sim", "--report", "sums.json", "--", EXAMPLE("many-sums"), "2100", method);
    assert_status(result, 0);
    assert_contains(result.out, format(RIGHT("%s"), method));
    const cJSON *context = cJSON_GetObjectItem(read_json(scratch_path("sums.json")), "context");
    const cJSON *counters = cJSON_GetObjectItem(context, "counters");
    return cJSON_GetNumberValue(cJSON_GetObjectItem(counters, "global_bytes_written"));
}

static void many_sums_are_right_and_chunks_write_least(void **state G_GNUC_UNUSED) {
    const double chunks = bytes_written_by("chunks");
    assert_true(bytes_written_by("atomics") > 100 * chunks);
    assert_true(bytes_written_by("swapped") > 100 * chunks);
}

static void bad_arguments_are_named(void **state G_GNUC_UNUSED) {
    const char *counts[] = {"0", "-1", "12x", "", "99999999999999999999"};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        const outcome result = run(EXAMPLE("compact"), counts[i]);
        assert_status(result, 2);
        assert_contains(result.err, format("not \"%s\"", counts[i]));
    }
    const outcome result = run(EXAMPLE("many-sums"), "10", "magic");
    assert_status(result, 2);
    assert_contains(result.err, "atomics, swapped or chunks, not \"magic\"");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(offsets_are_right_both_ways),
        cmocka_unit_test(compaction_is_right),
        cmocka_unit_test(many_sums_are_right_and_chunks_write_least),
        cmocka_unit_test(bad_arguments_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
