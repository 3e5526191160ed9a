/* The CPU library against the plain loop. Most tests shrink the pool's chunks and thresholds, so
 * that small arrays take the paths of large ones. This program also runs under ThreadSanitizer. */
#include "trial.h"

#include "internal.h"

#include <errno.h>
#include <stdalign.h>

#ifndef TRIALS
#define TRIALS 4000
#endif

enum { SEED = 20260101, SMALL_CHUNK = 1024 };

static sb_cpu_pool *new_pool(uint32_t threads) {
    sb_cpu_pool *pool;
    assert_int_equal(sb_cpu_create(threads, &pool), 0);
    return pool;
}

/* With no patience, every chunk that is at all late is taken over. */
static tuning random_tuning(GRand *random) {
    return (tuning){.chunk_bytes = LINE_BYTES << g_rand_int_range(random, 0, 8),
                    .uncached_chunk_bytes = LINE_BYTES << g_rand_int_range(random, 0, 8),
                    .largest_chunk_multiple = g_rand_int_range(random, 1, 5),
                    .threaded_bytes = 128,
                    .uncached_bytes = g_rand_boolean(random) ? 0 : SIZE_MAX,
                    .patience_nanoseconds = g_rand_boolean(random) ? 0 : 20000};
}

static void use_small_chunks(sb_cpu_pool *pool) {
    tuning *t = &pool->tuning;
    t->chunk_bytes = t->uncached_chunk_bytes = t->threaded_bytes = SMALL_CHUNK;
    t->largest_chunk_multiple = 1;
}

static sb_call plain_call(uint32_t type, uint32_t features, uint64_t count) {
    return (sb_call){.struct_size = sizeof(sb_call),
                     .type = type,
                     .op = SB_SUM,
                     .mode = SB_INCLUSIVE,
                     .features = features,
                     .count = count};
}

static void try_random_calls(sb_cpu_path path, const char *name) {
    sb_cpu_pool *pool = new_pool(6);
    if (sb_cpu_use_path(pool, path) == ENOTSUP) {
        sb_cpu_destroy(pool);
        print_message("SKIPPED: this machine has no %s\n", name);
        skip();
        return;
    }
    GRand *random = g_rand_new_with_seed(SEED + path);
    for (int i = 0; i < TRIALS; i++) {
        pool->tuning = random_tuning(random);
        sb_call call = random_call(random, i % 16 ? 16 << 10 : 256 << 10);
        call.threads = g_rand_int_range(random, 0, 4);
        trial_run(trial_new(random, call), pool);
    }
    g_rand_free(random);
    sb_cpu_destroy(pool);
}

static void portable_path_matches_the_plain_loop(void **state) {
    (void)state;
    try_random_calls(SB_CPU_PORTABLE, "portable path");
}

static void avx2_path_matches_the_plain_loop(void **state) {
    (void)state;
    try_random_calls(SB_CPU_AVX2, "AVX2");
}

static void avx512_path_matches_the_plain_loop(void **state) {
    (void)state;
    try_random_calls(SB_CPU_AVX512, "AVX-512");
}

static void default_tuning_is_right_at_its_thresholds(void **state) {
    (void)state;
    sb_cpu_pool *pool = new_pool(3);
    GRand *random = g_rand_new_with_seed(SEED);
    const uint64_t counts[] = {SB_CPU_THREADED_BYTES / 8 - 1, SB_CPU_THREADED_BYTES / 8,
                               SB_CPU_UNCACHED_BYTES / 8 - 1, SB_CPU_UNCACHED_BYTES / 8 + 1};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        trial_run(trial_new(random, plain_call(SB_U64, SB_TOTAL | SB_UNALIGNED, counts[i])), pool);
    g_rand_free(random);
    sb_cpu_destroy(pool);
}

static void the_comparison_can_fail(void **state) {
    (void)state;
    sb_cpu_pool *pool = new_pool(1);
    GRand *random = g_rand_new_with_seed(SEED);
    trial *t = trial_new(random, plain_call(SB_U32, SB_TOTAL, 100));
    assert_contains(trial_fault(t), "item 0");
    assert_int_equal(sb_cpu_scan(pool, &t->call), 0);
    const struct {
        char *byte;
        const char *fault;
    } damage[] = {{t->out.data + 399, "item 99"},
                  {t->out.data + 400, "guard"},
                  {t->in.data, "input"},
                  {(char *)t->total, "total"}};
    for (size_t i = 0; i < G_N_ELEMENTS(damage); i++) {
        assert_null(trial_fault(t));
        *damage[i].byte ^= 1;
        assert_contains(trial_fault(t), damage[i].fault);
        *damage[i].byte ^= 1;
    }
    trial_free(t);
    g_rand_free(random);
    sb_cpu_destroy(pool);
}

enum { SPIED_BYTES = 64 * SMALL_CHUNK };

/* Kernels that count their work. Under them the first thread to summarise a chunk can also lose its
 * core, until the others have scanned the rest. The counters are relaxed, so as to hide no race by
 * ordering it. */
static struct {
    const kernels *real;
    size_t bytes_to_wait_for; /* less the stalled chunk */
    atomic_size_t bytes_scanned, bytes_read_again;
    atomic_bool stalled, gave_up, overwritten;
} spy;

static void stall_once(const char *in, size_t bytes) {
    if (atomic_exchange_explicit(&spy.stalled, true, memory_order_relaxed)) return;
    static char before[SPIED_BYTES];
    memcpy(before, in, bytes);
    const gint64 deadline = g_get_monotonic_time() + 60 * G_TIME_SPAN_SECOND;
    while (atomic_load_explicit(&spy.bytes_scanned, memory_order_relaxed) + bytes <
               spy.bytes_to_wait_for &&
           !spy.gave_up) {
        g_usleep(100);
        spy.gave_up = g_get_monotonic_time() > deadline;
    }
    spy.overwritten = memcmp(before, in, bytes) != 0;
}

static item spied_reduce(const char *in, size_t bytes) {
    stall_once(in, bytes);
    atomic_fetch_add_explicit(&spy.bytes_read_again, bytes, memory_order_relaxed);
    return spy.real->reduce(in, bytes);
}

static item spied_scan(const char *in, char *out, size_t bytes, item carry, output_style style) {
    atomic_fetch_add_explicit(&spy.bytes_scanned, bytes, memory_order_relaxed);
    return spy.real->scan(in, out, bytes, carry, style);
}

static item spied_scan_and_reduce(const char *in, char *out, size_t bytes, item carry,
                                  output_style style, read_ahead ahead) {
    if (ahead.in == in)
        stall_once(in, bytes);
    else
        atomic_fetch_add_explicit(&spy.bytes_read_again, bytes, memory_order_relaxed);
    atomic_fetch_add_explicit(&spy.bytes_scanned, bytes, memory_order_relaxed);
    return spy.real->scan_and_reduce(in, out, bytes, carry, style, ahead);
}

static sb_cpu_pool *new_spied_pool(uint32_t threads) {
    static kernels spied;
    static kernel_table table = {{&spied}};
    sb_cpu_pool *pool = new_pool(threads);
    spy.real = (*pool->kernels)[0][0];
    spied = *spy.real;
    spied.reduce = spied_reduce;
    spied.scan = spied_scan;
    spied.scan_and_reduce = spied_scan_and_reduce;
    pool->kernels = &table;
    use_small_chunks(pool);
    return pool;
}

static void spy_on_a_scan(sb_cpu_pool *pool, GRand *random, uint32_t features, size_t wait_for) {
    spy.bytes_to_wait_for = wait_for;
    spy.bytes_scanned = spy.bytes_read_again = 0;
    spy.stalled = false;
    trial_run(trial_new(random, plain_call(SB_I32, features, SPIED_BYTES / 4)), pool);
    assert_true(spy.stalled);
    assert_false(spy.gave_up);
    assert_false(spy.overwritten);
    assert_int_equal(spy.bytes_scanned, SPIED_BYTES); /* each chunk once */
}

static void others_go_on_past_a_stalled_thread(void **state) {
    (void)state;
    sb_cpu_pool *pool = new_spied_pool(4);
    GRand *random = g_rand_new_with_seed(SEED);
    for (int i = 0; i < 40; i++) {
        const bool uncached = i & 1, in_place = i & 2;
        pool->tuning.uncached_bytes = uncached ? 0 : SIZE_MAX;
        /* A stalled thread may hold one more chunk or share, and the last turn may be its own. */
        const size_t left_to_it = uncached || in_place ? 2 * SMALL_CHUNK : SPIED_BYTES / 4;
        spy_on_a_scan(pool, random, SB_TOTAL | SB_INIT | (in_place ? SB_IN_PLACE : 0),
                      SPIED_BYTES - left_to_it);
    }
    g_rand_free(random);
    sb_cpu_destroy(pool);
}

static void two_threads_read_under_half_of_a_cached_array_again(void **state) {
    (void)state;
    sb_cpu_pool *pool = new_spied_pool(2);
    pool->tuning.patience_nanoseconds = 60 * UINT64_C(1000000000);
    GRand *random = g_rand_new_with_seed(SEED);
    for (int i = 0; i < 20; i++) {
        spy_on_a_scan(pool, random, i ? SB_UNALIGNED : 0, 0);
        assert_in_range(spy.bytes_read_again, 1, SPIED_BYTES / 2);
    }
    g_rand_free(random);
    sb_cpu_destroy(pool);
}

static void floats_give_the_same_bits_whoever_does_the_work(void **state) {
    (void)state;
    enum { COUNT = 20002 };
    static alignas(LINE_BYTES) float in[COUNT], out[COUNT + 2], first[COUNT + 2];
    GRand *random = g_rand_new_with_seed(SEED);
    for (size_t i = 0; i < COUNT; i++) in[i] = g_rand_double_range(random, 0.99, 1.01);
    sb_cpu_pool *pool = new_pool(6);
    for (unsigned kind = 0; kind < 8; kind++) {
        const bool affine = kind & 1, uncached = kind & 2, off_the_line = kind & 4;
        sb_call call = plain_call(SB_F32, 0, affine ? COUNT / 2 : COUNT);
        call.op = affine ? SB_AFFINE : SB_SUM;
        call.in = in;
        call.out = off_the_line ? out + 2 : out;
        for (unsigned i = 0; i < 25; i++) {
            pool->tuning = random_tuning(random);
            use_small_chunks(pool);
            pool->tuning.uncached_bytes = uncached ? 0 : SIZE_MAX;
            /* A cached array is cut by the number of threads. */
            call.threads = 2 + (uncached ? i : kind) % 5;
            assert_int_equal(sb_cpu_scan(pool, &call), 0);
            if (i == 0) memcpy(first, out, sizeof out);
            assert_memory_equal(out, first, sizeof out);
        }
    }
    g_rand_free(random);
    sb_cpu_destroy(pool);
}

typedef struct caller {
    sb_cpu_pool *pool;
    trial *trial;
    int errors;
    pthread_t thread;
} caller;

static void *scan_repeatedly(void *argument) {
    caller *c = argument;
    for (int i = 0; i < 50; i++) c->errors += sb_cpu_scan(c->pool, &c->trial->call) != 0;
    return NULL;
}

static void callers_can_share_a_pool(void **state) {
    (void)state;
    sb_cpu_pool *pool = new_pool(3);
    use_small_chunks(pool);
    GRand *random = g_rand_new_with_seed(SEED);
    caller callers[4];
    for (size_t i = 0; i < G_N_ELEMENTS(callers); i++) {
        callers[i] = (caller){pool, trial_new(random, plain_call(SB_U32, 0, 100 << 3 * i)), 0, 0};
        assert_int_equal(pthread_create(&callers[i].thread, NULL, scan_repeatedly, &callers[i]), 0);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(callers); i++) {
        pthread_join(callers[i].thread, NULL);
        assert_int_equal(callers[i].errors, 0);
        assert_null(trial_fault(callers[i].trial));
        trial_free(callers[i].trial);
    }
    g_rand_free(random);
    sb_cpu_destroy(pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_comparison_can_fail),
        cmocka_unit_test(portable_path_matches_the_plain_loop),
        cmocka_unit_test(avx2_path_matches_the_plain_loop),
        cmocka_unit_test(avx512_path_matches_the_plain_loop),
        cmocka_unit_test(default_tuning_is_right_at_its_thresholds),
        cmocka_unit_test(others_go_on_past_a_stalled_thread),
        cmocka_unit_test(two_threads_read_under_half_of_a_cached_array_again),
        cmocka_unit_test(floats_give_the_same_bits_whoever_does_the_work),
        cmocka_unit_test(callers_can_share_a_pool),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
