/* What `scanbench check` cannot reach: a workspace's long life, graphs, and far-off tiles. */
#include "support.h"

#include "layout.h"

enum { MOST_BYTES = 1 << 20, WORKSPACE_BYTES = 1 << 16 };

static struct {
    cudaStream_t stream;
    void *in, *out;
    workspace_header *workspace;
    GRand *random;
    uint32_t input[MOST_BYTES / 4], output[MOST_BYTES / 4], expected[MOST_BYTES / 4];
} rig;

#define assert_cuda(result) assert_int_equal(result, cudaSuccess)

static void copy(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind) {
    assert_cuda(cudaMemcpyAsync(to, from, bytes, kind, rig.stream));
    assert_cuda(cudaStreamSynchronize(rig.stream));
}

static int set_up(void **state G_GNUC_UNUSED) {
    rig.random = g_rand_new_with_seed(1);
    return cudaStreamCreateWithFlags(&rig.stream, cudaStreamNonBlocking) ||
           cudaMalloc(&rig.in, MOST_BYTES) || cudaMalloc(&rig.out, MOST_BYTES) ||
           cudaMalloc((void **)&rig.workspace, WORKSPACE_BYTES) ||
           cudaMemsetAsync(rig.workspace, 0, WORKSPACE_BYTES, rig.stream);
}

static int tear_down(void **state G_GNUC_UNUSED) {
    g_rand_free(rig.random);
    return cudaFree(rig.in) || cudaFree(rig.out) || cudaFree(rig.workspace) ||
           cudaStreamDestroy(rig.stream);
}

/* Sums of 4 bytes or affine maps of 8, whose slots differ in size. */
static sb_call call_for(uint32_t op, uint64_t count) {
    return (sb_call){.struct_size = sizeof(sb_call),
                     .type = SB_U32,
                     .op = op,
                     .mode = SB_INCLUSIVE,
                     .count = count,
                     .in = rig.in,
                     .out = rig.out,
                     .workspace = rig.workspace,
                     .workspace_bytes = WORKSPACE_BYTES,
                     .stream = rig.stream};
}

static sb_call rows_call(uint32_t op, uint64_t outer, uint64_t length, uint64_t stride) {
    sb_call call = call_for(op, outer * length * stride);
    call.features = SB_ROWS;
    call.row_length = length;
    call.row_stride = stride;
    return call;
}

/* Odd numbers, so that no product forgets its factors. */
static void new_input(size_t bytes) {
    for (size_t i = 0; i < bytes / 4; i++) rig.input[i] = g_rand_int(rig.random) | 1;
    copy(rig.in, rig.input, bytes, cudaMemcpyHostToDevice);
}

static size_t bytes_of(const sb_call *call) {
    return call->count * sb_item_bytes(call);
}

static bool output_is_right(const sb_call *call) {
    const uint64_t stride = MAX(call->row_stride, 1);
    const uint64_t length = call->row_length ? call->row_length : call->count;
    memcpy(rig.expected, rig.input, bytes_of(call));
    for (uint64_t i = 0; i < call->count; i++) {
        if (i / stride % length == 0) continue;
        if (call->op == SB_SUM) {
            rig.expected[i] += rig.expected[i - stride];
        } else {
            uint32_t *map = &rig.expected[2 * i];
            const uint32_t *before = map - 2 * stride;
            map[1] += map[0] * before[1];
            map[0] *= before[0];
        }
    }
    copy(rig.output, rig.out, bytes_of(call), cudaMemcpyDeviceToHost);
    return memcmp(rig.output, rig.expected, bytes_of(call)) == 0;
}

static void assert_scans(sb_call call, uint32_t method) {
    new_input(bytes_of(&call));
    assert_cuda(sb_cuda_plan_run(&call, sb_cuda_tuned_plan(&call, method)));
    if (!output_is_right(&call))
        fail_msg("method %u is wrong for op %u, count %zu, rows of %zu by %zu", method, call.op,
                 call.count, call.row_length, call.row_stride);
}

static uint64_t up_to(int most) {
    return g_rand_int_range(rig.random, 1, most + 1);
}

static void all_kernels_share_a_workspace(void **state G_GNUC_UNUSED) {
    for (int round = 0; round < 8; round++) {
        const uint32_t op = round % 2 ? SB_SUM : SB_AFFINE;
        assert_scans(call_for(op, up_to(60000)), SB_CUDA_LOOKBACK);
        assert_scans(call_for(SB_SUM, up_to(60000)), SB_CUDA_LOOKAHEAD);
        assert_scans(rows_call(op, up_to(5), up_to(8000), 1), SB_CUDA_LOOKBACK);
        assert_scans(rows_call(op, up_to(2), up_to(2000), 1 + up_to(10)), SB_CUDA_LOOKBACK);
    }
}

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
    assert_cuda(sb_cuda_scan(&call));
    assert_scans(call_for(SB_SUM, 50000), SB_CUDA_LOOKBACK);
    assert_cuda(cudaFree(on_device));
}

static void set_counter(uint32_t epoch, uint32_t ticket) {
    const uint64_t counter = (uint64_t)epoch << 32 | ticket;
    copy(&rig.workspace->counter, &counter, sizeof counter, cudaMemcpyHostToDevice);
}

/* The status words that a launch in this epoch would take for its own. */
static size_t live_words(uint32_t epoch) {
    static uint64_t words[(WORKSPACE_BYTES - sizeof(workspace_header)) / 8];
    copy(words, rig.workspace + 1, sizeof words, cudaMemcpyDeviceToHost);
    size_t live = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        live += words[i] && words[i] >> (64 - EPOCH_BITS) == epoch % (1u << EPOCH_BITS);
    return live;
}

/* A large call, then small ones until its tag comes round, then a large one again. Setting the
 * epoch stands for the small calls that would change nothing else. */
static void tags_wrap(void **state G_GNUC_UNUSED) {
    const uint32_t round = 1u << EPOCH_BITS, half = round / 2;
    const uint32_t starts[] = {half, round + 7, UINT32_MAX};
    const sb_call large = call_for(SB_SUM, 65000), small = call_for(SB_SUM, 20000);
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++) {
        const uint32_t start = starts[i];
        assert_cuda(cudaMemsetAsync(rig.workspace, 0, WORKSPACE_BYTES, rig.stream));
        set_counter(start, 0);
        assert_scans(large, SB_CUDA_LOOKBACK);
        assert_scans(small, SB_CUDA_LOOKBACK);

        const uint32_t sweep = (start / half + 1) * half;
        if (sweep != start + 1) {
            assert_true(live_words(start + round) > 0);
            set_counter(sweep, 0);
            assert_scans(small, SB_CUDA_LOOKBACK);
        }
        assert_int_equal(live_words(start + round), 0);
        set_counter(start + round, 0);
        assert_scans(large, SB_CUDA_LOOKBACK);
    }
}

static void graphs_replay_on_new_input(void **state G_GNUC_UNUSED) {
    const struct {
        sb_call call;
        uint32_t method;
    } cases[] = {{call_for(SB_SUM, 50001), SB_CUDA_LOOKBACK},
                 {call_for(SB_SUM, 50001), SB_CUDA_LOOKAHEAD},
                 {rows_call(SB_AFFINE, 2, 15000, 1), SB_CUDA_LOOKBACK},
                 {rows_call(SB_SUM, 1, 15000, 3), SB_CUDA_LOOKBACK}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const sb_call *call = &cases[i].call;
        cudaGraph_t graph;
        cudaGraphExec_t replay;
        assert_cuda(cudaStreamBeginCapture(rig.stream, cudaStreamCaptureModeGlobal));
        assert_cuda(sb_cuda_plan_run(call, sb_cuda_tuned_plan(call, cases[i].method)));
        assert_cuda(cudaStreamEndCapture(rig.stream, &graph));
        assert_cuda(cudaGraphInstantiate(&replay, graph, 0));
        for (int round = 0; round < 3; round++) {
            new_input(bytes_of(call));
            assert_cuda(cudaGraphLaunch(replay, rig.stream));
            assert_true(output_is_right(call));
        }
        assert_cuda(cudaGraphExecDestroy(replay));
        assert_cuda(cudaGraphDestroy(graph));
    }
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
    workspace_header *header = call.workspace;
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
        cmocka_unit_test(all_kernels_share_a_workspace),
        cmocka_unit_test(outer_axes_of_every_kind),
        cmocka_unit_test(tiny_tiles),
        cmocka_unit_test(tiles_fit_at_every_count),
        cmocka_unit_test(offsets_out_of_order_do_no_harm),
        cmocka_unit_test(tags_wrap),
        cmocka_unit_test(indices_past_32_bits),
        cmocka_unit_test(graphs_replay_on_new_input),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
