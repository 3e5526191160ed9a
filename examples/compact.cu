/* Stream compaction, with the block scan inside the kernel.
 *
 *     example-compact [COUNT]
 *
 * Keep the items that pass a test, in order. An item's new place is the number kept before it: an
 * exclusive sum of ones and zeros. Inside the kernel those never go to memory. Each block takes an
 * unbroken range of the input; a first kernel counts what each block will keep, so that the second
 * knows where to start. */
#include "example.h"

#include <scanbench/block_scan.cuh>
#include <string.h>

constexpr unsigned THREADS = 256, MOST_BLOCKS = 1024;
constexpr unsigned GRAIN = 4 * THREADS; /* a block's range is a multiple of this */

struct Job {
    const uint32_t *in;
    uint32_t *out;
    uint32_t count, block_items;
    uint32_t *kept_by_block, *kept;
    cudaStream_t stream;
};

struct Add {
    __device__ uint32_t operator()(uint32_t a, uint32_t b) const { return a + b; }
};

static __host__ __device__ bool is_wanted(uint32_t item) {
    return item % 3 == 0;
}

static __device__ uint32_t block_sum(uint32_t value) {
    uint32_t sum;
    sb::block_inclusive_scan(value, Add{}, &sum);
    return sum;
}

static __global__ void count_wanted(Job job) {
    const uint32_t begin = blockIdx.x * job.block_items;
    const uint32_t end = min(begin + job.block_items, job.count);
    uint32_t wanted = 0;
    for (uint32_t i = begin + threadIdx.x; i < end; i += THREADS) wanted += is_wanted(job.in[i]);
    wanted = block_sum(wanted);
    if (threadIdx.x == 0) job.kept_by_block[blockIdx.x] = wanted;
}

static __global__ void move_wanted(Job job) {
    uint32_t kept = 0;
    for (uint32_t b = threadIdx.x; b < blockIdx.x; b += THREADS) kept += job.kept_by_block[b];
    kept = block_sum(kept);

    /* Every thread takes every turn, even past the end, since the scan holds a barrier. */
    const uint32_t begin = blockIdx.x * job.block_items;
    const uint32_t end = min(begin + job.block_items, job.count);
    for (uint32_t first = begin; first < end; first += THREADS) {
        const uint32_t i = first + threadIdx.x;
        const uint32_t item = i < end ? job.in[i] : 0;
        const uint32_t wanted = i < end && is_wanted(item);
        const uint32_t place = sb::block_exclusive_scan(wanted, kept, Add{}, &kept);
        if (wanted) job.out[place] = item;
    }
    if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 0) *job.kept = kept;
}

static uint32_t divide_up(uint32_t a, uint32_t b) {
    return (a + b - 1) / b;
}

static void compact(const void *context) {
    const Job &job = *(const Job *)context;
    const unsigned blocks = divide_up(job.count, job.block_items);
    count_wanted<<<blocks, THREADS, 0, job.stream>>>(job);
    move_wanted<<<blocks, THREADS, 0, job.stream>>>(job);
}

static uint32_t serial_compact(uint32_t *items, uint32_t count) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++)
        if (is_wanted(items[i])) items[kept++] = items[i];
    return kept;
}

int main(int argc, char **argv) {
    const uint32_t count = count_argument(argc, argv, 1000000);
    const size_t bytes = count * sizeof(uint32_t);
    uint32_t *expected = (uint32_t *)host_alloc(bytes), *got = (uint32_t *)host_alloc(bytes);
    for (uint32_t i = 0; i < count; i++) expected[i] = random_at(i);

    Job job = {.in = (uint32_t *)device_alloc(bytes),
               .out = (uint32_t *)device_alloc(bytes),
               .count = count,
               .block_items = divide_up(count, MOST_BLOCKS * GRAIN) * GRAIN,
               .kept_by_block = (uint32_t *)device_alloc(MOST_BLOCKS * sizeof(uint32_t)),
               .kept = (uint32_t *)device_alloc(sizeof(uint32_t))};
    CHECK(cudaStreamCreate(&job.stream));
    copy_now((void *)job.in, expected, bytes, job.stream);
    const uint32_t expected_kept = serial_compact(expected, count);
    printf("%u items, %u kept\n", count, expected_kept);

    const float milliseconds = run_timed(compact, &job, job.stream);
    uint32_t kept;
    copy_now(&kept, job.kept, sizeof kept, job.stream);
    copy_now(got, job.out, expected_kept * sizeof *got, job.stream);
    const bool right = kept == expected_kept && memcmp(got, expected, kept * sizeof *got) == 0;
    report("block scan", right, milliseconds);

    CHECK(cudaStreamDestroy(job.stream));
    CHECK(cudaFree(job.kept));
    CHECK(cudaFree(job.kept_by_block));
    CHECK(cudaFree(job.out));
    CHECK(cudaFree((void *)job.in));
    free(got);
    free(expected);
    return right ? EXIT_SUCCESS : EXIT_WRONG;
}
