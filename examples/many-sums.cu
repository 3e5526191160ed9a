/* 600 sums in one kernel, in three ways.
 *
 *     example-many-sums [COUNT [atomics|swapped|chunks]]
 *
 * The sums are Chebyshev moments: sums[k] adds T_k(x) over all items x, where T_0 = 1, T_1 = x and
 * T_k+1 = 2x T_k - T_k-1. Items are independent, but an item's terms must be made in order, so a
 * thread cannot simply take one sum. serial_sums() is the loop to be made parallel. */
#include "example.h"

#include <math.h>
#include <scanbench/block_scan.cuh>
#include <string.h>

constexpr unsigned SUMS = 600, THREADS = 256, WARPS = THREADS / sb::WARP;
constexpr unsigned THREAD_ITEMS = 8, CHUNK = THREADS * THREAD_ITEMS;

/* One item's place in the recurrence. */
struct alignas(16) Terms {
    double previous, current;
};

static __host__ __device__ Terms first_terms(double x) {
    return {x, 1}; /* T_-1 equals T_1 */
}

static __host__ __device__ double next_term(Terms *terms, double x) {
    const Terms now = *terms;
    *terms = {now.current, 2 * x * now.current - now.previous};
    return now.current;
}

static void serial_sums(const double *items, uint32_t count, double *sums) {
    for (uint32_t i = 0; i < count; i++) {
        Terms terms = first_terms(items[i]);
        for (unsigned k = 0; k < SUMS; k++) sums[k] += next_term(&terms, items[i]);
    }
}

struct Job {
    const double *items;
    uint32_t count;
    double *sums;
    Terms *auxiliary; /* one for each item */
};

/* 1. Atomics. A thread takes an item, and all threads contend for the same 600 words. */
static __global__ void with_atomics(Job job) {
    const uint32_t i = blockIdx.x * THREADS + threadIdx.x;
    if (i >= job.count) return;
    const double x = job.items[i];
    Terms terms = first_terms(x);
    for (unsigned k = 0; k < SUMS; k++) atomicAdd(&job.sums[k], next_term(&terms, x));
}

/* A block reduction: adds all threads' values to sums[k] with one atomic. Turns take the two rows
 * in alternation, so that one barrier a turn keeps a row from being overwritten before it is read.
 */
static __device__ void add_block_sum(double *sums, unsigned k, double value) {
    __shared__ double rows[2][WARPS];
    double *warp_sums = rows[k % 2];
    value = sb::warp_inclusive_scan(value, [](double a, double b) { return a + b; });
    if (sb::lane_id() == sb::WARP - 1) warp_sums[threadIdx.x / sb::WARP] = value;
    __syncthreads();
    if (threadIdx.x != 0) return;
    double sum = 0;
    for (unsigned w = 0; w < WARPS; w++) sum += warp_sums[w];
    atomicAdd(&sums[k], sum);
}

/* 2. Loops swapped: sums outside, items inside. Each sum is now a plain reduction, but every item's
 * recurrence must wait in an auxiliary array, which is read and written 600 times. */
static __global__ void with_loops_swapped(Job job) {
    const uint32_t first = blockIdx.x * CHUNK + threadIdx.x;
    const uint32_t end = min((blockIdx.x + 1) * CHUNK, job.count);
    for (uint32_t i = first; i < end; i += THREADS) job.auxiliary[i] = first_terms(job.items[i]);
    for (unsigned k = 0; k < SUMS; k++) {
        double sum = 0;
        for (uint32_t i = first; i < end; i += THREADS)
            sum += next_term(&job.auxiliary[i], job.items[i]);
        add_block_sum(job.sums, k, sum);
    }
}

/* 3. Chunks. A block's chunk of items is small enough for its recurrences to stay in registers, so
 * each item is read once. */
static __global__ void in_chunks(Job job) {
    double x[THREAD_ITEMS];
    Terms terms[THREAD_ITEMS];
    for (unsigned j = 0; j < THREAD_ITEMS; j++) {
        const uint32_t i = blockIdx.x * CHUNK + j * THREADS + threadIdx.x;
        x[j] = i < job.count ? job.items[i] : 0;
        terms[j] = i < job.count ? first_terms(x[j]) : Terms{0, 0}; /* zeros stay zeros */
    }
    for (unsigned k = 0; k < SUMS; k++) {
        double sum = 0;
        for (unsigned j = 0; j < THREAD_ITEMS; j++) sum += next_term(&terms[j], x[j]);
        add_block_sum(job.sums, k, sum);
    }
}

struct Method {
    const char *name;
    void (*kernel)(Job);
    unsigned block_items;
};

static const Method METHODS[] = {{"atomics", with_atomics, THREADS},
                                 {"swapped", with_loops_swapped, CHUNK},
                                 {"chunks", in_chunks, CHUNK}};

struct Launch {
    const Method *method;
    Job job;
    cudaStream_t stream;
};

static void enqueue(const void *context) {
    const auto &[method, job, stream] = *(const Launch *)context;
    const unsigned blocks = (job.count + method->block_items - 1) / method->block_items;
    CHECK(cudaMemsetAsync(job.sums, 0, SUMS * sizeof(double), stream));
    method->kernel<<<blocks, THREADS, 0, stream>>>(job);
}

/* Terms lie in [-1, 1] and gather a rounding error of at most about k^2 2^-53, or 4e-11, which
 * differs where one side fuses a multiply and an add. A lost item moves sums[0] by 1. */
static bool try_method(const Launch &launch, const double *expected) {
    const float milliseconds = run_timed(enqueue, &launch, launch.stream);
    double sums[SUMS];
    copy_now(sums, launch.job.sums, sizeof sums, launch.stream);
    bool right = true;
    for (unsigned k = 0; k < SUMS; k++)
        right &= fabs(sums[k] - expected[k]) <= 2e-10 * launch.job.count;
    return report(launch.method->name, right, milliseconds);
}

/* The second argument; null, meaning all, if there is none. */
static const Method *method_argument(int argc, char **argv) {
    if (argc < 3) return nullptr;
    for (const Method &method : METHODS)
        if (strcasecmp(argv[2], method.name) == 0) return &method;
    fprintf(stderr, "the method must be atomics, swapped or chunks, not \"%s\"\n", argv[2]);
    exit(EXIT_CANNOT_RUN);
}

int main(int argc, char **argv) {
    const uint32_t count = count_argument(argc, argv, 1000000);
    const Method *only = method_argument(argc, argv);
    const Job job = {.items = (double *)device_alloc(count * sizeof(double)),
                     .count = count,
                     .sums = (double *)device_alloc(SUMS * sizeof(double)),
                     .auxiliary = (Terms *)device_alloc(count * sizeof(Terms))};
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));

    double *items = (double *)host_alloc(count * sizeof(double));
    for (uint32_t i = 0; i < count; i++) items[i] = random_at(i) * 0x1p-31 - 1;
    copy_now((void *)job.items, items, count * sizeof(double), stream);
    double expected[SUMS] = {};
    serial_sums(items, count, expected);
    free(items);
    printf("%u sums over %u items\n", SUMS, count);

    bool right = true;
    for (const Method &method : METHODS)
        if (!only || only == &method) right &= try_method({&method, job, stream}, expected);

    CHECK(cudaStreamDestroy(stream));
    CHECK(cudaFree(job.auxiliary));
    CHECK(cudaFree(job.sums));
    CHECK(cudaFree((void *)job.items));
    return right ? EXIT_SUCCESS : EXIT_WRONG;
}
