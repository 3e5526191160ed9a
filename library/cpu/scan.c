/* The public functions: pools, and the choice of how to run a call. */
#include "internal.h"

#include <errno.h>
#include <stdlib.h>

/* Several times what a chunk takes, and far less than a time slice. */
enum { PATIENCE_NANOSECONDS = 50000 };

enum { SCRATCH_ALIGNMENT = 4096 };

static kernel_table *path_kernels(sb_cpu_path path) {
    switch (path) {
    case SB_CPU_PORTABLE: return &sb_cpu_portable_kernels;
#ifdef __x86_64__
    case SB_CPU_AVX2: return __builtin_cpu_supports("avx2") ? &sb_cpu_avx2_kernels : NULL;
    case SB_CPU_AVX512:
        if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512dq")) return NULL;
        return &sb_cpu_avx512_kernels;
#endif
    default: return NULL;
    }
}

int sb_cpu_use_path(sb_cpu_pool *pool, sb_cpu_path path) {
    if (!pool) return EINVAL;
    kernel_table *table = path_kernels(path);
    if (!table) return ENOTSUP;
    pool->kernels = table;
    return 0;
}

int sb_cpu_create(uint32_t threads, sb_cpu_pool **created) {
    if (!created) return EINVAL;
    *created = NULL;
    if (threads > SB_CPU_MAX_THREADS) return EINVAL;
    sb_cpu_pool *pool = malloc(sizeof *pool);
    if (!pool) return ENOMEM;
    *pool = (sb_cpu_pool){.tuning = {.chunk_bytes = SB_CPU_CHUNK_BYTES,
                                     .uncached_chunk_bytes = SB_CPU_CHUNK_BYTES / 8 * 5,
                                     .largest_chunk_multiple = 4,
                                     .threaded_bytes = SB_CPU_THREADED_BYTES,
                                     .uncached_bytes = SB_CPU_UNCACHED_BYTES,
                                     .patience_nanoseconds = PATIENCE_NANOSECONDS},
                          .threads = threads ? threads
                                             : min_size(team_available_cores(), SB_CPU_MAX_THREADS),
                          .turn = PTHREAD_MUTEX_INITIALIZER};
    for (sb_cpu_path path = SB_CPU_AVX512; !pool->kernels; path--)
        pool->kernels = path_kernels(path);

    const int error = team_create(pool->threads, &pool->team);
    if (error)
        free(pool);
    else
        *created = pool;
    return error;
}

void sb_cpu_destroy(sb_cpu_pool *pool) {
    if (!pool) return;
    team_destroy(pool->team);
    pthread_mutex_destroy(&pool->turn);
    free(pool->scratch);
    free(pool);
}

void *pool_scratch(sb_cpu_pool *pool, size_t bytes) {
    if (bytes > pool->scratch_bytes) {
        free(pool->scratch);
        bytes = divide_up(bytes, SCRATCH_ALIGNMENT) * SCRATCH_ALIGNMENT;
        pool->scratch = aligned_alloc(SCRATCH_ALIGNMENT, bytes);
        pool->scratch_bytes = pool->scratch ? bytes : 0;
    }
    return pool->scratch;
}

static item read_item(const char *from, size_t item_bytes) {
    uint32_t words[4];
    for (size_t i = 0; i < 4; i++) memcpy(&words[i], from + (4 * i & (item_bytes - 1)), 4);
    item x;
    memcpy(&x, words, sizeof x);
    return x;
}

static request make_request(const sb_cpu_pool *pool, const sb_call *call) {
    const kernels *k = (*pool->kernels)[__builtin_ctz(call->op)][__builtin_ctz(call->type)];
    const size_t item_bytes = sb_item_bytes(call), bytes = call->count * item_bytes;
    const bool uncached = bytes >= pool->tuning.uncached_bytes;
    /* In place, the lines are in the cache already. And a pair that is aligned only to its scalars
     * never begins on a line's edge. */
    const bool stream = uncached && call->in != call->out && (uintptr_t)call->out % item_bytes == 0;
    return (request){.call = call,
                     .kernels = k,
                     .in = call->in,
                     .out = call->out,
                     .bytes = bytes,
                     .item_bytes = item_bytes,
                     .init = (call->features & SB_INIT) ? read_item(call->init, item_bytes)
                                                        : k->identity(),
                     .style = {.exclusive = call->mode == SB_EXCLUSIVE, .stream = stream},
                     .uncached = uncached};
}

static uint32_t threads_for(const sb_cpu_pool *pool, const request *r) {
    if (r->bytes < pool->tuning.threaded_bytes) return 1;
    const size_t threads = min_size(pool->threads, 2 * r->bytes / pool->tuning.threaded_bytes);
    return r->call->threads ? min_size(threads, r->call->threads) : threads;
}

static int run(sb_cpu_pool *pool, const request *r, uint32_t threads, item *total) {
    if ((r->call->features & SB_ROWS) && r->call->row_stride > 1)
        return columns_scan(pool, r, threads);
    if (threads > 1 && !r->uncached && r->in != r->out && !has_heads(r))
        return shares_scan(pool, r, threads, total);
    if (threads > 1) return lookback_scan(pool, r, threads, total);
    *total = span_scan(r, (span){0, r->bytes}, r->init);
    if (r->style.stream) finish_streaming();
    return 0;
}

int sb_cpu_scan(sb_cpu_pool *pool, const sb_call *call) {
    if (!pool || sb_cpu_fault(call)) return EINVAL;
    const request r = make_request(pool, call);
    item total = r.init;
    if (r.bytes > 0) {
        const uint32_t threads = threads_for(pool, &r);
        if (threads > 1) pthread_mutex_lock(&pool->turn);
        const int error = run(pool, &r, threads, &total);
        if (threads > 1) pthread_mutex_unlock(&pool->turn);
        if (error) return error;
    }
    if (call->features & SB_TOTAL) memcpy(call->total, &total, r.item_bytes);
    return 0;
}
