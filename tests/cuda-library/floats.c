/* Float sums that never step down, in every kernel, zeros that keep their sign, and NaNs that keep
 * their order. */
#include "rig.h"

#include <math.h>

static float items[MOST_BYTES / 4], sums[MOST_BYTES / 4];

static void scan_items(sb_call call, uint32_t method) {
    call.type = SB_F32;
    copy(rig.in, items, bytes_of(&call), cudaMemcpyHostToDevice);
    assert_cuda(sb_cuda_scanner_run_plan(rig.scanner, &call, sb_cuda_tuned_plan(&call, method)));
    copy(sums, rig.out, bytes_of(&call), cudaMemcpyDeviceToHost);
}

/* After a zero the sum must stay as it is, so any carry that rounds otherwise shows. */
static unsigned steps_down(sb_call call, uint32_t method) {
    for (uint64_t i = 0; i < call.count; i++)
        items[i] = g_rand_boolean(rig.random) ? 0 : (float)g_rand_double(rig.random);
    scan_items(call, method);
    const uint64_t stride = MAX(call.row_stride, 1);
    const uint64_t length = call.row_length ? call.row_length : call.count;
    unsigned steps = 0;
    for (uint64_t i = stride; i < call.count; i++) {
        const float rise = sums[i] - sums[i - stride];
        steps += i / stride % length > 0 && (call.features & SB_REVERSE ? rise > 0 : rise < 0);
    }
    return steps;
}

static void only_the_reproducible_sum_is_monotone(void **state G_GNUC_UNUSED) {
    const sb_call calls[] = {call_for(SB_SUM, 100001), rows_call(SB_SUM, 3, 20001, 1),
                             rows_call(SB_SUM, 2, 10001, 3), rows_call(SB_SUM, 1, 1500, 40)};
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        sb_call call = calls[i];
        assert_true(steps_down(call, SB_CUDA_LOOKBACK) > 0);
        assert_int_equal(steps_down(call, SB_CUDA_REPRODUCIBLE), 0);
        call.mode = SB_EXCLUSIVE;
        call.features |= SB_REVERSE;
        assert_int_equal(steps_down(call, SB_CUDA_REPRODUCIBLE), 0);
    }
}

static void assert_keeps_negative_zeros(sb_call call, uint32_t method) {
    for (uint64_t i = 0; i < call.count; i++) items[i] = -0.0F;
    scan_items(call, method);
    for (uint64_t i = 0; i < call.count; i++) assert_true(sums[i] == 0 && signbit(sums[i]));
    call.mode = SB_EXCLUSIVE;
    scan_items(call, method);
    assert_false(signbit(sums[call.features & SB_REVERSE ? call.count - 1 : 0]));
}

static void leading_negative_zeros_stay(void **state G_GNUC_UNUSED) {
    sb_call calls[] = {call_for(SB_SUM, 20001), rows_call(SB_SUM, 2, 10001, 1),
                       rows_call(SB_SUM, 1, 7001, 3), call_for(SB_SUM, 20001)};
    calls[3].features = SB_REVERSE;
    assert_keeps_negative_zeros(calls[0], SB_CUDA_LOOKAHEAD);
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        assert_keeps_negative_zeros(calls[i], SB_CUDA_LOOKBACK);
        assert_keeps_negative_zeros(calls[i], SB_CUDA_REPRODUCIBLE);
    }
}

static void the_first_affine_map_keeps_its_negative_zero(void **state G_GNUC_UNUSED) {
    const sb_call calls[] = {call_for(SB_AFFINE, 1), call_for(SB_AFFINE, 7001),
                             rows_call(SB_AFFINE, 9, 701, 1), rows_call(SB_AFFINE, 2, 1501, 3)};
    for (size_t i = 0; i < 4 * G_N_ELEMENTS(calls); i++) {
        sb_call call = calls[i / 4];
        const bool reverse = i & 1;
        if (reverse) call.features |= SB_REVERSE;
        for (uint64_t k = 0; k < call.count; k++) {
            items[2 * k] = i & 2 ? -1 : 1;
            items[2 * k + 1] = -0.0F;
        }
        scan_items(call, SB_CUDA_LOOKBACK);
        const uint64_t length = call.row_length ? call.row_length : call.count;
        for (uint64_t k = 0; k < call.count; k++)
            if (k / MAX(call.row_stride, 1) % length == (reverse ? length - 1 : 0))
                assert_memory_equal(&sums[2 * k], &items[2 * k], 2 * sizeof *items);
    }
}

/* Were it left to a look-back's timing which NaN wins, the bits would not be reproducible. */
static void the_first_nan_wins(void **state G_GNUC_UNUSED) {
    const sb_call calls[] = {call_for(SB_MIN, 100001), rows_call(SB_MAX, 1, 33001, 3)};
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        for (uint32_t k = 0; k < calls[i].count; k++)
            memcpy(&items[k], &(uint32_t){0x7fc00000 + k}, sizeof *items);
        scan_items(calls[i], SB_CUDA_REPRODUCIBLE);
        for (uint64_t k = 0; k < calls[i].count; k++)
            assert_memory_equal(&sums[k], &items[k % MAX(calls[i].row_stride, 1)], sizeof *items);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_reproducible_sum_is_monotone),
        cmocka_unit_test(leading_negative_zeros_stay),
        cmocka_unit_test(the_first_affine_map_keeps_its_negative_zero),
        cmocka_unit_test(the_first_nan_wins)};
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
