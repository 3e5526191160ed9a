/* The fast variants' work on the simulator, beside cub's. */
#include "support.h"

static double counter(const cJSON *counters, const char *name) {
    const cJSON *value = cJSON_GetObjectItem(counters, name);
    assert_true(cJSON_IsNumber(value));
    return value->valuedouble;
}

/* The counters of the one case that the flags select. */
static const cJSON *counters_of(const char *flags) {
    g_auto(GStrv) words = g_strsplit(flags, " ", 0);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, SCANBENCH, "bench", "--device", "sim", "--types", "u32",
                            "--modes", "inclusive", "--out", "counts.json", NULL);
    g_strv_builder_addv(builder, (const char **)words);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    assert_status(run_argv((const char *const *)argv), 0);

    const cJSON *cases = cJSON_GetObjectItem(read_json(scratch_path("counts.json")), "cases");
    assert_int_equal(cJSON_GetArraySize(cases), 1);
    return cJSON_GetObjectItem(cases->child, "counters");
}

static void assert_one_pass(const cJSON *counters, double count) {
    const double bytes =
        counter(counters, "global_bytes_read") + counter(counters, "global_bytes_written");
    assert_int_equal(counter(counters, "launches"), 1);
    assert_int_equal(counter(counters, "bank_conflicts"), 0);
    assert_in_range(bytes, 8 * count, 8.3 * count);
}

static void less_work_than_cub(void **state G_GNUC_UNUSED) {
    const double cub = counter(counters_of("--variants cub --sizes 2^22"), "warp_instructions");
    const char *const runs[] = {"lookback", "lookahead", "lookback-reproducible",
                                "lookback --features in-place,init,total"};
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++) {
        const cJSON *counters = counters_of(format("--sizes 2^22 --variants %s", runs[i]));
        assert_one_pass(counters, 1 << 22);
        assert_in_range(counter(counters, "warp_instructions"), 1, cub - 1);
    }
}

static void one_pass_along_each_axis(void **state G_GNUC_UNUSED) {
    for (int axis = 0; axis < 3; axis++)
        assert_one_pass(
            counters_of(format("--variants lookback --shape 128x128x64 --axis %d", axis)), 1 << 20);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(less_work_than_cub),
                                       cmocka_unit_test(one_pass_along_each_axis)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
