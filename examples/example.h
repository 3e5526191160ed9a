/* What the examples share: error checks, the size argument, seeded input, and timing. */
#pragma once

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXIT_WRONG = 1, EXIT_CANNOT_RUN = 2 };

#define CHECK(call) check_cuda((cudaError_t)(call), #call)

static inline void check_cuda(cudaError_t error, const char *call) {
    if (error == cudaSuccess) return;
    fprintf(stderr, "%s: %s\n", call, cudaGetErrorString(error));
    if (error == cudaErrorInsufficientDriver || error == cudaErrorNoDevice)
        fputs("With no GPU, put `scanbench sim --` before the command.\n", stderr);
    exit(EXIT_CANNOT_RUN);
}

static inline void *host_alloc(size_t bytes) {
    void *memory = calloc(1, bytes);
    if (memory) return memory;
    fprintf(stderr, "cannot allocate %zu bytes\n", bytes);
    exit(EXIT_CANNOT_RUN);
}

static inline void *device_alloc(size_t bytes) {
    void *memory = NULL;
    CHECK(cudaMalloc(&memory, bytes));
    return memory;
}

/* Copies in either direction, in stream order, and waits. */
static inline void copy_now(void *to, const void *from, size_t bytes, cudaStream_t stream) {
    CHECK(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
    CHECK(cudaStreamSynchronize(stream));
}

/* The first argument, or `fallback` if there is none. */
static inline uint32_t count_argument(int argc, char **argv, uint32_t fallback) {
    const long long most = 1 << 30;
    if (argc < 2) return fallback;
    char *end;
    const long long count = strtoll(argv[1], &end, 10);
    if (*end == '\0' && count >= 1 && count <= most) return (uint32_t)count;
    fprintf(stderr, "the count must be a whole number from 1 to %lld, not \"%s\"\n", most, argv[1]);
    exit(EXIT_CANNOT_RUN);
}

/* The i-th number of a fixed random sequence. */
static inline uint32_t random_at(uint32_t i) {
    const uint64_t mixed = (i + 1ull) * 0x9e3779b97f4a7c15ull;
    return (uint32_t)((mixed ^ mixed >> 32) * 0xd6e8feb86659fd93ull >> 32);
}

static inline int compare_floats(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* Runs enqueue(job) to its end. On a real GPU it then repeats it, and returns the median time in
 * milliseconds. A simulated run has no time, and returns a negative number. */
static inline float run_timed(void (*enqueue)(const void *), const void *job, cudaStream_t stream) {
    enqueue(job);
    CHECK(cudaGetLastError());
    CHECK(cudaStreamSynchronize(stream));
    if (dlsym(RTLD_DEFAULT, "sbsim_get_control")) return -1;

    enum { REPEATS = 5 };
    float times[REPEATS];
    cudaEvent_t start, stop;
    CHECK(cudaEventCreate(&start));
    CHECK(cudaEventCreate(&stop));
    for (int i = 0; i < REPEATS; i++) {
        CHECK(cudaEventRecord(start, stream));
        enqueue(job);
        CHECK(cudaEventRecord(stop, stream));
        CHECK(cudaEventSynchronize(stop));
        CHECK(cudaEventElapsedTime(&times[i], start, stop));
    }
    CHECK(cudaEventDestroy(start));
    CHECK(cudaEventDestroy(stop));
    qsort(times, REPEATS, sizeof *times, compare_floats);
    return times[REPEATS / 2];
}

/* Prints a method's verdict, with its time only if it was right. Returns `right`. */
static inline bool report(const char *method, bool right, float milliseconds) {
    if (!right)
        printf("%s: WRONG\n", method);
    else if (milliseconds < 0)
        printf("%s: right (simulated, so no time)\n", method);
    else
        printf("%s: right, %.4f ms\n", method, milliseconds);
    return right;
}
