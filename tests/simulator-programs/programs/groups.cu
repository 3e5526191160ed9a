/* Warp intrinsics, cooperative groups and libcu++. */
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>

#include "scenario.cuh"

namespace cg = cooperative_groups;

__global__ void use_intrinsics() {
    const unsigned all = 0xffffffff, lane = threadIdx.x % 32;
    CHECK(__shfl_sync(all, lane, 3, 8) == (lane & ~7) + 3);
    CHECK(__shfl_up_sync(all, lane, 2, 16) == (lane % 16 < 2 ? lane : lane - 2));
    CHECK(__shfl_down_sync(all, lane * 0.5, 5) == (lane > 26 ? lane : lane + 5) * 0.5);
    CHECK(__shfl_xor_sync(all, 1ULL << 2 * lane, 1) == 1ULL << 2 * (lane ^ 1));
    CHECK(__ballot_sync(all, lane % 4 == 1) == 0x22222222);
    CHECK(__any_sync(all, lane == 9) && !__all_sync(all, lane != 9) && __uni_sync(all, lane < 99));
    CHECK(__match_any_sync(all, lane / 8) == 0xffU << (lane & ~7));
    int same;
    CHECK(__match_all_sync(all, opaque(1.5), &same) == all && same);
    CHECK(__reduce_add_sync(all, lane) == 496 && __reduce_min_sync(all, 3 - int(lane)) == -28);
    if (lane % 2) CHECK(__reduce_or_sync(0xaaaaaaaa, 1U << lane) == 0xaaaaaaaa);
}

SCENARIO(warp_intrinsics) {
    use_intrinsics<<<2, 64>>>();
}

__global__ void use_tiles() {
    const cg::thread_block block = cg::this_thread_block();
    const auto eight = cg::tiled_partition<8>(block);
    const int rank = int(eight.thread_rank());
    CHECK(cg::reduce(eight, rank, cg::plus<int>()) == 28);
    CHECK(cg::reduce(eight, float(rank), cg::greater<float>()) == 7);
    CHECK(cg::inclusive_scan(eight, rank) == rank * (rank + 1) / 2);
    CHECK(eight.shfl(rank, 5) == 5 && eight.ballot(rank > 5) == 0xc0);

    const auto large = cg::tiled_partition<64>(block);
    CHECK(cg::reduce(large, 2, cg::plus<int>()) == 128);
    CHECK(cg::exclusive_scan(large, 1) == int(large.thread_rank()));
    large.sync();

    const auto alike = cg::labeled_partition(cg::tiled_partition<32>(block), threadIdx.x % 3);
    CHECK(cg::exclusive_scan(alike, 1) == int(threadIdx.x % 32 / 3));
    if (threadIdx.x % 5 == 0) {
        const cg::coalesced_group active = cg::coalesced_threads();
        CHECK(cg::reduce(active, 1, cg::plus<int>()) == int(active.size()));
        CHECK(cg::inclusive_scan(active, 1) == int(active.thread_rank()) + 1);
        CHECK(active.shfl(threadIdx.x, active.size() - 1) >= threadIdx.x);
    }
}

SCENARIO(tiles_and_coalesced_groups) {
    use_tiles<<<3, 128>>>();
}

__global__ void rotate_across_grid(int *items, int turns) {
    const cg::grid_group grid = cg::this_grid();
    for (int turn = 0; turn < turns; turn++) {
        const int next = items[(grid.thread_rank() + 1) % grid.size()];
        grid.sync();
        items[grid.thread_rank()] = next;
        grid.sync();
    }
}

SCENARIO(grid_sync) {
    int *items = managed<int>(320), turns = 3;
    for (int i = 0; i < 320; i++) items[i] = i;
    void *arguments[] = {&items, &turns};
    FAILS(cudaErrorCooperativeLaunchTooLarge,
          cudaLaunchCooperativeKernel(rotate_across_grid, 100000, 64, arguments));
    OK(cudaLaunchCooperativeKernel(rotate_across_grid, 5, 64, arguments));
    FINISH();
    for (int i = 0; i < 320; i++) CHECK(items[i] == (i + turns) % 320);
}

#pragma nv_diag_suppress static_var_with_dynamic_init

__global__ void copy_asynchronously(const int *items) {
    alignas(16) __shared__ int staged[3][64];
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> stages;
    const cg::thread_block block = cg::this_thread_block();
    const unsigned other = 63 - threadIdx.x;
    if (!threadIdx.x) init(&barrier, block.size());
    block.sync();

    cg::memcpy_async(block, staged[0], items, sizeof staged[0]);
    cg::wait(block);
    CHECK(staged[0][other] == items[other]);

    cuda::memcpy_async(block, staged[1], items, cuda::aligned_size_t<16>(sizeof staged[1]),
                       barrier);
    barrier.arrive_and_wait();
    CHECK(staged[1][other] == items[other]);

    auto pipeline = cuda::make_pipeline(block, &stages);
    for (int round = 0; round < 3; round++) {
        pipeline.producer_acquire();
        cuda::memcpy_async(block, staged[2], items + round, sizeof staged[2], pipeline);
        pipeline.producer_commit();
        pipeline.consumer_wait();
        CHECK(staged[2][other] == items[other + round]);
        pipeline.consumer_release();
        block.sync();
    }
}

SCENARIO(memcpy_async) {
    int *items = managed<int>(70);
    for (int i = 0; i < 70; i++) items[i] = i * i;
    copy_asynchronously<<<2, 64>>>(items);
}

__global__ void count_under_lock(int *lock, int *count, char *small) {
    const cuda::atomic_ref<int, cuda::thread_scope_device> held(*lock);
    while (held.exchange(1, cuda::memory_order_acquire)) {
    }
    ++*count;
    held.store(0, cuda::memory_order_release);
    cuda::atomic_ref<char, cuda::thread_scope_device>(small[1]).fetch_add(1);
}

SCENARIO(atomic_references) {
    int *words = managed<int>(2);
    char *small = managed<char>(4);
    count_under_lock<<<3, 40>>>(words, words + 1, small);
    FINISH();
    CHECK(words[1] == 120 && small[0] == 0 && small[1] == 120);
}
