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
    g_strv_builder_add_many(builder, SCANBENCH, "bench", "--device", "sim", "--modes", "inclusive",
                            "--out", "counts.json", NULL);
    g_strv_builder_addv(builder, (const char **)words);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    assert_status(run_argv((const char *const *)argv), 0);

    const cJSON *cases = cJSON_GetObjectItem(read_json(scratch_path("counts.json")), "cases");
    assert_int_equal(cJSON_GetArraySize(cases), 1);
    return cJSON_GetObjectItem(cases->child, "counters");
}

static double bytes_moved(const cJSON *counters) {
    return counter(counters, "global_bytes_read") + counter(counters, "global_bytes_written");
}

static void assert_one_pass(const cJSON *counters, double count) {
    assert_int_equal(counter(counters, "launches"), 1);
    assert_int_equal(counter(counters, "bank_conflicts"), 0);
    assert_in_range(bytes_moved(counters), 8 * count, 8.3 * count);
}

static void about_the_work_of_cub(void **state G_GNUC_UNUSED) {
    const double cub =
        counter(counters_of("--variants cub --types u32 --sizes 2^22"), "warp_instructions");
    const char *const runs[] = {"lookback", "lookahead", "lookback-reproducible",
                                "lookback --features in-place,init,total"};
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++) {
        const cJSON *counters =
            counters_of(format("--types u32 --sizes 2^22 --variants %s", runs[i]));
        assert_one_pass(counters, 1 << 22);
        assert_in_range(counter(counters, "warp_instructions"), 1, 1.2 * cub);
    }
}

static void one_pass_along_each_axis(void **state G_GNUC_UNUSED) {
    for (int axis = 0; axis < 3; axis++)
        assert_one_pass(counters_of(format(
                            "--variants lookback --types u32 --shape 128x128x64 --axis %d", axis)),
                        1 << 20);
}

static void every_form_is_one_pass(void **state G_GNUC_UNUSED) {
    const struct {
        const char *flags;
        double least_bytes;
    } forms[] = {
        {"--sizes 2^19 --types u8", 2 << 19},
        {"--sizes 2^18 --types u8 --features segments", 2 << 18},
        {"--sizes 2^21 --types f16:f32 --ops max", 6 << 21},
        {"--sizes 2^17 --types u8:u64", 9 << 17},
        {"--sizes 2^21 --types f32 --ops product --features reverse", 8 << 21},
        {"--sizes 2^21 --types u32 --features keys", 12 << 21},
        {"--sizes 2^16 --types f64 --ops recurrence", 24 << 16},
        {"--shape 1024x2048 --types f32 --ops recurrence", 12 << 21},
        {"--shape 32768x31 --axis 0 --types u8", 2 * 31 << 15},
        {"--shape 16384x64 --axis 0 --types bf16 --features reverse", 4 << 20},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        const cJSON *counters = counters_of(format("--variants lookback %s", forms[i].flags));
        assert_int_equal(counter(counters, "launches"), 1);
        assert_in_range(bytes_moved(counters), forms[i].least_bytes, 1.05 * forms[i].least_bytes);
    }
}

/* Pairs of f64 have the widest slots, and so the least room left for a search. */
static void a_search_of_many_offsets_adds_little(void **state G_GNUC_UNUSED) {
    enum { COUNT = 1000000, SEGMENTS = 8000, LEAST = 32 * COUNT + 8 * SEGMENTS };
    g_autoptr(GString) offsets = g_string_new("0");
    for (int i = 1; i <= SEGMENTS; i++)
        g_string_append_printf(offsets, ",%d", COUNT / SEGMENTS * i);
    const cJSON *counters = counters_of(
        format("--variants lookback --types f64 --ops affine --features reverse --offsets %s",
               offsets->str));
    assert_in_range(bytes_moved(counters), LEAST, 1.05 * LEAST);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(about_the_work_of_cub),
                                       cmocka_unit_test(one_pass_along_each_axis),
                                       cmocka_unit_test(every_form_is_one_pass),
                                       cmocka_unit_test(a_search_of_many_offsets_adds_little)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
