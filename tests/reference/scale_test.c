/* The float check at 2^30 items, where a relative tolerance would hide whole tiles. */
#include "reference.h"
#include "support.h"

static void one_dropped_item_in_a_billion_fails(void **state G_GNUC_UNUSED) {
    static float in[REF_PIECE], out[REF_PIECE];
    const sb_call call = {.type = SB_F32, .op = SB_SUM, .mode = SB_INCLUSIVE, .count = 1 << 30};
    const uint64_t dropped = call.count - 12345;
    ref_judge *judge = ref_judge_new(&call, REF_EXACT);
    float sum = 0;
    for (uint64_t first = 0; first < call.count; first += REF_PIECE) {
        ref_generate(&call, &(ref_input){REF_EXACT, 1, NULL}, first, REF_PIECE, in);
        for (size_t i = 0; i < REF_PIECE; i++) {
            if (first + i != dropped) sum += in[i];
            out[i] = sum;
        }
        ref_judge_next(judge, in, out, REF_PIECE);
    }
    /* Up to the dropped item the plain f32 loop passes, with no tolerance at all. */
    assert_int_equal(ref_judge_items(judge).first, dropped);
    assert_int_equal(ref_judge_items(judge).wrong, 12345);
    ref_judge_free(judge);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(one_dropped_item_in_a_billion_fails)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
