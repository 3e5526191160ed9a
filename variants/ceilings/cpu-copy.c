/* The fastest copy of the same bytes, which no scan can beat. What is fastest turns on the size:
 * in the caches, the processor's own block move, which writes lines without reading them first;
 * beyond them, streaming stores. */
#include "../cpu/placement.h"

#include <omp.h>
#include <scanbench/plugin.h>
#include <string.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

enum {
    LINE_BYTES = 64,
    PREFETCH_BYTES = 4096,
    THREADED_BYTES = 256 << 10, /* below this, starting threads costs more than they save */
    CACHED_BYTES = 16 << 20,
    BLOCK_BYTES = 1 << 20 /* beyond the caches, threads draw blocks: a faster core takes more */
};

typedef void copy_fn(char *to, const char *from, size_t bytes);

static void copy_by_libc(char *to, const char *from, size_t bytes) {
    memcpy(to, from, bytes);
}

#ifdef __x86_64__
/* memcpy has the quicker start, but turns to other methods at sizes where they are slower. */
static void copy_cached(char *to, const char *from, size_t bytes) {
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(bytes) : : "memory");
}

#define DEFINE_STREAMING_COPY(name, instruction_set, vector, store)                                \
    __attribute__((target(instruction_set))) static void name(char *to, const char *from,          \
                                                              size_t bytes) {                      \
        const size_t whole = bytes - bytes % LINE_BYTES;                                           \
        for (size_t line = 0; line < whole; line += LINE_BYTES) {                                  \
            __builtin_prefetch((const void *)((uintptr_t)from + line + PREFETCH_BYTES));           \
            for (size_t at = 0; at < LINE_BYTES; at += sizeof(vector))                             \
                store((void *)(to + line + at), *(const vector *)(from + line + at));              \
        }                                                                                          \
        memcpy(to + whole, from + whole, bytes - whole);                                           \
        _mm_sfence();                                                                              \
    }

DEFINE_STREAMING_COPY(stream_avx512, "avx512f", __m512i, _mm512_stream_si512)
DEFINE_STREAMING_COPY(stream_avx, "avx", __m256i, _mm256_stream_si256)
DEFINE_STREAMING_COPY(stream_sse2, "sse2", __m128i, _mm_stream_si128)

static copy_fn *best_copy(size_t bytes) {
    if (bytes < THREADED_BYTES) return copy_by_libc;
    if (bytes <= CACHED_BYTES) return copy_cached;
    if (__builtin_cpu_supports("avx512f")) return stream_avx512;
    return __builtin_cpu_supports("avx") ? stream_avx : stream_sse2;
}
#else
static copy_fn *best_copy(size_t bytes) {
    (void)bytes;
    return copy_by_libc;
}
#endif

static int run(const sb_call *call) {
    const size_t bytes = call->count * sb_item_bytes(call);
    if (bytes == 0) return 0;
    copy_fn *const copy = best_copy(bytes);
    if (bytes < THREADED_BYTES) {
        copy(call->out, call->in, bytes);
        return 0;
    }

    const int threads = call->threads ? (int)call->threads : omp_get_num_procs();
    const size_t share = (bytes / threads / LINE_BYTES + 1) * LINE_BYTES;
    const size_t block = bytes <= CACHED_BYTES || share < BLOCK_BYTES ? share : BLOCK_BYTES;
    /* In the caches, each thread keeps to the same share from call to call. */
    omp_set_schedule(bytes <= CACHED_BYTES ? omp_sched_static : omp_sched_dynamic, 1);
    const int caller_core = sched_getcpu();
#pragma omp parallel num_threads(threads)
    {
        if (omp_get_thread_num() > 0) leave_core(caller_core);
#pragma omp for schedule(runtime) nowait
        for (size_t at = 0; at < bytes; at += block)
            copy((char *)call->out + at, (const char *)call->in + at,
                 block < bytes - at ? block : bytes - at);
    }
    return 0;
}

static uint64_t boundary(const sb_call *call, uint32_t index) {
    static const uint64_t bytes[] = {THREADED_BYTES, CACHED_BYTES};
    return index < sizeof bytes / sizeof *bytes ? bytes[index] / sb_item_bytes(call) : 0;
}

const sb_variant *scanbench_variant(uint32_t index) {
    static const sb_variant variant = {
        .abi_version = SB_ABI_VERSION,
        .struct_size = sizeof(sb_variant),
        .name = "cpu-copy",
        .summary = "A threaded copy of the same bytes: the ceiling on the CPU",
        .memory = SB_HOST,
        .types = SB_ALL_TYPES,
        .ops = SB_SUM | SB_MIN | SB_MAX | SB_AFFINE,
        .modes = SB_INCLUSIVE | SB_EXCLUSIVE,
        .traits = SB_CEILING,
        .run = run,
        .boundary = boundary,
    };
    return index == 0 ? &variant : NULL;
}
