/* Seeded random combinations of type, operator, mode, features and size, on the fast variants. */
#include <math.h>

#include "common/names.h"
#include "harness_test.h"

enum { SEED = 20260101, DRAWS = 48 };

static const char *any_of(GRand *random, const vocabulary *names) {
    return names->words[g_rand_int_range(random, 0, __builtin_popcount(all_bits(names)))];
}

static void random_combinations_pass(void **state G_GNUC_UNUSED) {
    static const uint32_t kinds[] = {0, SB_TOTAL, SB_ROWS, SB_SEGMENTS};
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int draw = 0; draw < DRAWS; draw++) {
        const uint32_t modifiers = g_rand_int(random) & (SB_IN_PLACE | SB_INIT | SB_UNALIGNED);
        g_autofree char *features = join_names(&feature_names, modifiers | kinds[draw % 4]);
        const char *type = any_of(random, &type_names), *op = any_of(random, &op_names),
                   *mode = any_of(random, &mode_names);
        const char *size = format("%.0f", exp2(g_rand_double_range(random, 0, 17)));
        const saved_run check = run_saving(
            "check", "--variants", FAST_VARIANTS, "--types", type, "--ops", op, "--modes", mode,
            "--sizes", size, "--seed", format("%d", draw), "--threads", format("%d", 1 + draw % 3),
            *features ? format("--features=%s", features) : "--device=auto");
        assert_status(check.outcome, 0);
        assert_null(entry_with(check.results, "cases", "verdict", "skipped"));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_combinations_pass)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
