#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "common/common.h"
#include "common/host.h"
#include "worker/device.h"

static const char *open_host(uint32_t index G_GNUC_UNUSED, void **stream) {
    *stream = NULL;
    return NULL;
}

static const char *finish(void) {
    return NULL;
}

static const char *explain_status(int status G_GNUC_UNUSED) {
    return "not 0";
}

static size_t page_bytes(void) {
    return (size_t)sysconf(_SC_PAGESIZE);
}

/* An inaccessible page on either side stops a runaway write before it reaches the checker. */
static void *allocate(size_t bytes) {
    const size_t page = page_bytes();
    char *base = mmap(NULL, bytes + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (base == MAP_FAILED) return NULL;
    if (mprotect(base + page, bytes, PROT_READ | PROT_WRITE) != 0) {
        munmap(base, bytes + 2 * page);
        return NULL;
    }
    madvise(base + page, bytes, MADV_HUGEPAGE);
    return base + page;
}

static void release(void *memory, size_t bytes) {
    munmap((char *)memory - page_bytes(), bytes + 2 * page_bytes());
}

static void fill(void *memory, int byte, size_t bytes) {
    memset(memory, byte, bytes);
}

static void copy(void *to, const void *from, size_t bytes) {
    memcpy(to, from, bytes);
}

static void time_calls(timed_calls *calls) {
    struct timespec start, stop;
    int status = 0;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (uint64_t i = 0; i < calls->batch && status == 0; i++) status = calls->run(calls->call);
    clock_gettime(CLOCK_MONOTONIC, &stop);
    calls->status = status;
    calls->seconds =
        (double)(stop.tv_sec - start.tv_sec) + 1e-9 * (double)(stop.tv_nsec - start.tv_nsec);
}

const device host_device = {
    .open = open_host,
    .finish = finish,
    .explain_status = explain_status,
    .free_bytes = host_available_memory,
    .allocate = allocate,
    .release = release,
    .fill = fill,
    .upload = copy,
    .download = copy,
    .time = time_calls,
    .shortest_sample_seconds = 2e-3,
};
