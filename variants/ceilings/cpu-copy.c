/* The fastest copy of the same bytes, which no scan can beat. What is fastest turns on the size:
 * in the caches, the processor's own block move, which writes lines without reading them first;
 * beyond them, streaming stores. Prefetching helps those on some processors, and hinders on others.
 * So at the middle sizes a trial chooses, before anything is timed. */
#include "../cpu/placement.h"

#include <errno.h>
#include <omp.h>
#include <scanbench/plugin.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

enum {
    LINE_BYTES = 64,
    PAGE_BYTES = 4096,
    PREFETCH_BYTES = 4096,
    THREADED_BYTES = 256 << 10, /* below this, starting threads costs more than they save */
    /* Between these, it turns on how much of the last cache this machine leaves us. */
    CACHED_BYTES = 4 << 20,
    UNCACHED_BYTES = 64 << 20,
    /* Beyond this a trial takes too much memory, and a smaller one misleads. */
    LARGEST_TRIAL_BYTES = 128 << 20,
    TRIALS = 8,
    BLOCK_BYTES = 1 << 20 /* beyond the caches, threads draw blocks: a faster core takes more */
};

typedef struct method {
    bool cached, prefetches;
} method;

static const method CACHED = {.cached = true}, STREAMED = {0}, PREFETCHED = {.prefetches = true};

typedef void copy_fn(char *to, const char *from, size_t bytes, bool prefetches);

#ifdef __x86_64__
/* memcpy has the quicker start, but turns to other methods at sizes where they are slower. */
static void copy_cached(char *to, const char *from, size_t bytes, bool prefetches) {
    (void)prefetches;
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(bytes) : : "memory");
}

#define DEFINE_STREAMING_COPY(name, instruction_set, vector, store)                                \
    __attribute__((target(instruction_set))) static void name(char *to, const char *from,          \
                                                              size_t bytes, bool prefetches) {     \
        const size_t whole = bytes - bytes % LINE_BYTES;                                           \
        for (size_t line = 0; line < whole; line += LINE_BYTES) {                                  \
            if (prefetches)                                                                        \
                __builtin_prefetch((const void *)((uintptr_t)from + line + PREFETCH_BYTES));       \
            for (size_t at = 0; at < LINE_BYTES; at += sizeof(vector))                             \
                store((void *)(to + line + at), *(const vector *)(from + line + at));              \
        }                                                                                          \
        memcpy(to + whole, from + whole, bytes - whole);                                           \
        _mm_sfence();                                                                              \
    }

DEFINE_STREAMING_COPY(stream_avx512, "avx512f", __m512i, _mm512_stream_si512)
DEFINE_STREAMING_COPY(stream_avx, "avx", __m256i, _mm256_stream_si256)
DEFINE_STREAMING_COPY(stream_sse2, "sse2", __m128i, _mm_stream_si128)

static copy_fn *best_copy(bool cached) {
    if (cached) return copy_cached;
    if (__builtin_cpu_supports("avx512f")) return stream_avx512;
    return __builtin_cpu_supports("avx") ? stream_avx : stream_sse2;
}
#else
static void copy_by_libc(char *to, const char *from, size_t bytes, bool prefetches) {
    (void)prefetches;
    memcpy(to, from, bytes);
}

static copy_fn *best_copy(bool cached) {
    (void)cached;
    return copy_by_libc;
}
#endif

static void copy_on_threads(const sb_call *call, char *to, const char *from, const method *how) {
    const size_t bytes = call->count * sb_item_bytes(call);
    const bool cached = how->cached;
    copy_fn *const copy = best_copy(cached);
    const int threads = call->threads ? (int)call->threads : omp_get_num_procs();
    const size_t share = (bytes / threads / LINE_BYTES + 1) * LINE_BYTES;
    const size_t block = cached || share < BLOCK_BYTES ? share : BLOCK_BYTES;
    /* In the caches, each thread keeps to the same share from call to call. */
    omp_set_schedule(cached ? omp_sched_static : omp_sched_dynamic, 1);
    const int caller_core = sched_getcpu();
#pragma omp parallel num_threads(threads)
    {
        if (omp_get_thread_num() > 0) leave_core(caller_core);
#pragma omp for schedule(runtime) nowait
        for (size_t at = 0; at < bytes; at += block)
            copy(to + at, from + at, block < bytes - at ? block : bytes - at, how->prefetches);
    }
}

/* The first half of the copies only warms up. */
static double seconds_to_copy(const sb_call *call, char *to, const char *from, const method *how) {
    for (int i = 0; i < TRIALS; i++) copy_on_threads(call, to, from, how);
    const double start = omp_get_wtime();
    for (int i = 0; i < TRIALS; i++) copy_on_threads(call, to, from, how);
    return omp_get_wtime() - start;
}

/* The state is the method. */
static int prepare(const sb_call *call, void **state) {
    const size_t bytes = call->count * sb_item_bytes(call);
    *state = (void *)(bytes <= CACHED_BYTES ? &CACHED : &PREFETCHED);
    if (bytes <= CACHED_BYTES || bytes > LARGEST_TRIAL_BYTES) return 0;

    /* The trial's arrays are like the real ones: on huge pages, and whole pages apart. The block
     * move is slower at some other distances. */
    const size_t whole_pages = (bytes / PAGE_BYTES + 1) * PAGE_BYTES;
    char *from =
        mmap(NULL, 2 * whole_pages, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (from == MAP_FAILED) return ENOMEM;
    madvise(from, 2 * whole_pages, MADV_HUGEPAGE);
    memset(from, 1, bytes);
    char *to = from + whole_pages;
    const method *rival = bytes < UNCACHED_BYTES ? &CACHED : &STREAMED;
    /* A narrow win for the cache is lost as soon as anything else wants it. */
    const double margin = rival->cached ? 1.25 : 1;
    const double to_beat = seconds_to_copy(call, to, from, &PREFETCHED);
    if (margin * seconds_to_copy(call, to, from, rival) < to_beat) *state = (void *)rival;
    munmap(from, 2 * whole_pages);
    return 0;
}

static int run(const sb_call *call) {
    const size_t bytes = call->count * sb_item_bytes(call);
    if (bytes >= THREADED_BYTES)
        copy_on_threads(call, call->out, call->in, call->state);
    else if (bytes > 0)
        memcpy(call->out, call->in, bytes);
    return 0;
}

static uint64_t boundary(const sb_call *call, uint32_t index) {
    static const uint64_t bytes[] = {THREADED_BYTES, CACHED_BYTES, UNCACHED_BYTES};
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): the call has a type.
    return index < sizeof bytes / sizeof *bytes ? bytes[index] / sb_item_bytes(call) : 0;
}

const sb_variant *scanbench_variant(uint32_t index) {
    static const sb_variant variant = {
        .abi_version = SB_ABI_VERSION,
        .struct_size = sizeof(sb_variant),
        .name = "cpu-copy",
        .summary = "A threaded copy of the same bytes: the ceiling on the CPU",
        .memory = SB_HOST,
        .types = SB_ALL_TYPES | SB_NARROW_TYPES,
        .ops = SB_SUM | SB_MIN | SB_MAX | SB_AFFINE,
        .modes = SB_INCLUSIVE | SB_EXCLUSIVE,
        .traits = SB_CEILING,
        .run = run,
        .prepare = prepare,
        .boundary = boundary,
    };
    return index == 0 ? &variant : NULL;
}
