/* What `scanbench check` cannot reach: odd shapes and plans, and far-off tiles. */
#include "rig.h"

/* Either side of where strips change width, and of where rows stop fitting in a tile. */
static void outer_axes_of_every_kind(void **state G_GNUC_UNUSED) {
    static const uint64_t shapes[][3] = {
        {1, 40000, 2}, {3, 9000, 3},  {999, 4, 3},  {2, 528, 32}, {2, 529, 32},
        {2, 272, 17},  {1, 1700, 31}, {3, 600, 33}, {1, 2, 9001}, {7, 33, 257},
        {5, 34, 255},  {9, 1, 500},   {2, 3, 1281}, {1, 16, 513},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
        assert_scans(rows_call(SB_SUM, shapes[i][0], shapes[i][1], shapes[i][2]), SB_CUDA_LOOKBACK);
        assert_scans(rows_call(SB_AFFINE, shapes[i][0], shapes[i][1], shapes[i][2]),
                     SB_CUDA_LOOKBACK);
    }
}

/* They move as words only where the array, its lines and its strips are all aligned. */
static void narrow_columns_at_every_alignment(void **state G_GNUC_UNUSED) {
    static const struct {
        uint64_t outer, length, stride, in_offset, out_offset;
    } shapes[] = {{1, 17000, 4, 0, 0}, {1, 11000, 3, 0, 0}, {1, 2100, 36, 2, 0},
                  {2, 1033, 64, 0, 2}, {1, 3, 12004, 0, 0}, {5, 130, 130, 0, 0}};
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(shapes); i++) {
        const size_t bytes = 1 + i % 2, k = i / 2;
        sb_call call = rows_call(SB_SUM, shapes[k].outer, shapes[k].length, shapes[k].stride);
        call.type = bytes == 1 ? SB_U8 : SB_U16;
        call.in = (char *)rig.in + shapes[k].in_offset;
        call.out = (char *)rig.out + shapes[k].out_offset;
        new_input(bytes_of(&call) + 8);
        assert_cuda(sb_cuda_scanner_run(rig.scanner, &call));
        copy(rig.output, call.out, bytes_of(&call), cudaMemcpyDeviceToHost);

        const char *in = (const char *)rig.input + shapes[k].in_offset;
        for (uint64_t n = 0; n < call.count; n++) {
            rig.expected[n] = 0;
            memcpy(&rig.expected[n], in + n * bytes, bytes);
            if (n / call.row_stride % call.row_length)
                rig.expected[n] += rig.expected[n - call.row_stride];
            assert_memory_equal((char *)rig.output + n * bytes, &rig.expected[n], bytes);
        }
    }
}

/* With one warp to a tile and one vector to a lane, rings go round and walks go far. */
static void tiny_tiles(void **state G_GNUC_UNUSED) {
    const sb_call call = call_for(SB_SUM, 200003);
    const sb_cuda_plan plans[] = {{SB_CUDA_LOOKBACK, 32, 1, 1, 0, 0},
                                  {SB_CUDA_LOOKAHEAD, 32, 1, 1, 0, 1},
                                  {SB_CUDA_LOOKAHEAD, 64, 1, 8, 0, 2}};
    for (size_t i = 0; i < G_N_ELEMENTS(plans); i++) {
        new_input(bytes_of(&call));
        assert_cuda(sb_cuda_plan_run(&call, plans[i]));
        assert_true(output_is_right(&call));
    }
}

/* Launches are legal, cover the items, and need no more workspace than any larger count. */
static void tiles_fit_at_every_count(void **state G_GNUC_UNUSED) {
    const sb_cuda_plan plans[] = {{SB_CUDA_LOOKBACK, 32, 1, 1, 0, 0},
                                  {SB_CUDA_LOOKBACK, 128, 21, 4, 0, 0},
                                  {SB_CUDA_LOOKBACK, 512, 9, 4, 0, 0}};
    for (const sb_cuda_plan *plan = plans; plan < plans + G_N_ELEMENTS(plans); plan++) {
        uint64_t most_words = 0;
        for (uint64_t count = 1; count <= UINT64_C(1) << 35; count += count / 64 + 1) {
            const sb_call call = call_for(SB_SUM, count);
            const layout tiling = layout_of(&call, *plan);
            assert_in_range(tiling.threads, WARP_THREADS, MAX_THREADS);
            assert_int_equal(tiling.threads % WARP_THREADS, 0);
            assert_int_equal(tiling.vectors % 2, 1);
            assert_in_range(tiling.tiles, 1, INT32_MAX);
            assert_in_range(bytes_of(&call), (tiling.tiles - 1) * tiling.tile_bytes + 1,
                            tiling.tiles * tiling.tile_bytes);
            if (tiling.threads > plan->threads) assert_true(tiling.tiles <= MOST_SHRUNK_TILES);

            most_words = MAX(most_words, tiling.status_words);
            assert_true(layout_most_status_words(&call, *plan) >= most_words);
        }
    }
}

/* They are on the device, where the host cannot validate them. The simulator sees any stray access.
 */
static void offsets_out_of_order_do_no_harm(void **state G_GNUC_UNUSED) {
    uint64_t offsets[500], *on_device;
    for (size_t i = 0; i < G_N_ELEMENTS(offsets); i++) offsets[i] = i % 50 ? up_to(60000) : -i;
    offsets[0] = 7;
    assert_cuda(cudaMalloc((void **)&on_device, sizeof offsets));
    copy(on_device, offsets, sizeof offsets, cudaMemcpyHostToDevice);

    sb_call call = call_for(SB_SUM, 50000);
    call.features = SB_SEGMENTS;
    call.segment_count = G_N_ELEMENTS(offsets) - 1;
    call.segment_offsets = on_device;
    new_input(bytes_of(&call));
    assert_cuda(sb_cuda_scanner_run(rig.scanner, &call));
    assert_scans(call_for(SB_SUM, 50000), SB_CUDA_LOOKBACK);
    assert_cuda(cudaFree(on_device));
}

/* Runs only the last tile of a call too large for any test's memory: its ticket is next, the tile
 * before it has published 0, and the pointers are moved so that what it touches exists. */
static void scan_last_tile(sb_call call,
                           int (*launch)(const sb_call *, sb_cuda_plan, const layout *)) {
    const sb_cuda_plan plan = sb_cuda_tuned_plan(&call, SB_CUDA_LOOKBACK);
    layout tiling = layout_of(&call, plan);
    const uint64_t last = tiling.tiles - 1;
    const uint64_t first_item = last * sb_cuda_plan_tile_items(&call, plan);
    assert_true(first_item >> 32);

    const size_t bytes = sb_cuda_scan_workspace_bytes(&call);
    const uint64_t counter = last, inclusive_zero = UINT64_C(2) << 32;
    assert_cuda(cudaMalloc(&call.workspace, bytes));
    assert_cuda(cudaMemsetAsync(call.workspace, 0, bytes, rig.stream));
    sb_workspace_header *header = call.workspace;
    copy(&header->counter, &counter, sizeof counter, cudaMemcpyHostToDevice);
    copy((uint64_t *)(header + 1) + last - 1, &inclusive_zero, 8, cudaMemcpyHostToDevice);

    const sb_call tail = call_for(SB_SUM, call.count - first_item);
    new_input(bytes_of(&tail));
    call.in = (void *)((uintptr_t)rig.in - 4 * first_item);
    call.out = (void *)((uintptr_t)rig.out - 4 * first_item);
    tiling.tiles = 1;
    assert_cuda(launch(&call, plan, &tiling));
    assert_true(output_is_right(&tail));
    assert_cuda(cudaFree(call.workspace));
}

static void indices_past_32_bits(void **state G_GNUC_UNUSED) {
    const uint64_t count = (UINT64_C(1) << 32) + 100005;
    scan_last_tile(call_for(SB_SUM, count), launch_plain);
    scan_last_tile(rows_call(SB_SUM, 1, count, 1), launch_segments);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(outer_axes_of_every_kind),
        cmocka_unit_test(narrow_columns_at_every_alignment),
        cmocka_unit_test(tiny_tiles),
        cmocka_unit_test(tiles_fit_at_every_count),
        cmocka_unit_test(offsets_out_of_order_do_no_harm),
        cmocka_unit_test(indices_past_32_bits),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
