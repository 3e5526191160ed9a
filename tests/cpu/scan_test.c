/* The CPU library against the plain loop. Most tests shrink the pool's chunks and thresholds, so
 * that small arrays take the paths of large ones. This program also runs under ThreadSanitizer. */
#include "trial.h"

#include "internal.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <scanbench/half.h>
#include <stdalign.h>

#ifndef TRIALS
#define TRIALS 5000
#endif

enum { SEED = 20260101, SMALL_CHUNK = 1024 };

static sb_cpu_pool *new_pool(uint32_t threads) {
    sb_cpu_pool *pool;
    assert_int_equal(sb_cpu_create(threads, &pool), 0);
    return pool;
}

/* With no patience, every chunk that is at all late is taken over. */
static tuning random_tuning(GRand *random) {
    return (tuning){.block_bytes = SMALLEST_BLOCK_BYTES << g_rand_int_range(random, 0, 4),
                    .chunk_bytes = LINE_BYTES << g_rand_int_range(random, 0, 10),
                    .widest_row_bytes = g_rand_boolean(random) ? 2048 : 256,
                    .threaded_bytes = 128,
                    .uncached_bytes = g_rand_boolean(random) ? 0 : SIZE_MAX,
                    .patience_nanoseconds = g_rand_boolean(random) ? 0 : 20000};
}

static void use_small_chunks(sb_cpu_pool *pool) {
    tuning *t = &pool->tuning;
    t->block_bytes = t->chunk_bytes = t->threaded_bytes = SMALL_CHUNK;
}

static sb_call plain_call(uint32_t type, uint32_t features, uint64_t count) {
    return (sb_call){.struct_size = sizeof(sb_call),
                     .type = type,
                     .op = SB_SUM,
                     .mode = SB_INCLUSIVE,
                     .features = features,
                     .count = count};
}

/* The 64-byte loops of AVX-512, over primitives in plain C, which any machine can run. */
extern const kernel_table wide_kernels;

typedef struct path {
    const char *name;
    sb_cpu_path path;
    const kernel_table *instead;
    int trials;
} path;

static path portable = {"portable path", SB_CPU_PORTABLE, NULL, TRIALS};
static path avx2 = {"AVX2", SB_CPU_AVX2, NULL, TRIALS};
static path avx512 = {"AVX-512", SB_CPU_AVX512, NULL, TRIALS};
static path wide = {"wide path", SB_CPU_PORTABLE, &wide_kernels, TRIALS / 8};

static sb_cpu_pool *pool_or_skip(const path *p) {
    sb_cpu_pool *pool = new_pool(6);
    if (sb_cpu_use_path(pool, p->path) == ENOTSUP) {
        sb_cpu_destroy(pool);
        print_message("SKIPPED: this machine has no %s\n", p->name);
        skip();
        return NULL;
    }
    if (p->instead) pool->kernels = p->instead;
    return pool;
}

static sb_call random_call_on(sb_cpu_pool *pool, GRand *random) {
    pool->tuning = random_tuning(random);
    sb_call call = random_call(random, g_rand_int_range(random, 0, 16) ? 16 << 10 : 256 << 10);
    call.threads = g_rand_int_range(random, 0, 4);
    return call;
}

static void matches_the_plain_loop(void **state) {
    const path *p = *state;
    sb_cpu_pool *pool = pool_or_skip(p);
    GRand *random = g_rand_new_with_seed(SEED + p->path + p->trials);
    for (int i = 0; i < p->trials; i++)
        trial_run(trial_new(random, random_call_on(pool, random)), pool);
    g_rand_free(random);
    sb_cpu_destroy(pool);
}

static void float_sums_never_step_down(void **state) {
    const path *p = *state;
    sb_cpu_pool *pool = pool_or_skip(p);
    GRand *random = g_rand_new_with_seed(SEED + p->path);
    for (int done = 0; done < p->trials / 8;) {
        const sb_call call = random_call_on(pool, random);
        if (call.op != SB_SUM || sb_type_of(call.type)->kind != SB_KIND_FLOAT) continue;
        trial *t = trial_new(random, call);
        trial_make_non_negative(t, random);
        assert_int_equal(sb_cpu_scan(pool, &t->call), 0);
        assert_no_fault(t, trial_step_fault(t));
        trial_free(t);
        done++;
    }
    g_rand_free(random);
    sb_cpu_destroy(pool);
}

/* AVX2 has loops of its own for these, and three ways to store their results. */
static void sums_of_halves_match_the_plain_loop(void **state) {
    const path *p = *state;
    sb_cpu_pool *pool = pool_or_skip(p);
    GRand *random = g_rand_new_with_seed(SEED + p->path);
    for (int i = 0; i < p->trials / 16; i++) {
        pool->tuning = random_tuning(random);
        const uint32_t features = SB_TOTAL | SB_INIT | SB_REVERSE | SB_UNALIGNED | SB_IN_PLACE;
        sb_call call = plain_call(i % 2 ? SB_F16 : SB_BF16, g_rand_int(random) & features,
                                  g_rand_int_range(random, 0, 600) << (i % 3 ? 3 : 0));
        if (g_rand_boolean(random)) call.mode = SB_EXCLUSIVE;
        trial_run(trial_new(random, call), pool);
    }
    g_rand_free(random);
    sb_cpu_destroy(pool);
}

/* Counting passes every kind of tie, and the largest f16. */
static void sums_of_halves_round_to_nearest_even(void **state) {
    enum { COUNT = 70000 };
    static uint16_t items[COUNT];
    sb_cpu_pool *pool = pool_or_skip(*state);
    for (int kind = 0; kind < 4; kind++) {
        uint16_t (*const narrow)(float) = kind & 1 ? sb_f16_from_float : sb_bf16_from_float;
        const float step = kind & 2 ? -1 : 1;
        for (size_t i = 0; i < COUNT; i++) items[i] = narrow(step);
        sb_call call = plain_call(kind & 1 ? SB_F16 : SB_BF16, 0, COUNT);
        call.in = call.out = items;
        assert_int_equal(sb_cpu_scan(pool, &call), 0);
        for (size_t i = 0; i < COUNT; i++)
            assert_int_equal(items[i], narrow(step * (float)(i + 1)));
    }
    sb_cpu_destroy(pool);
}

/* The random calls allow for a long sum's error, which would hide a poor series. */
static void logsumexp_of_two_is_accurate(void **state) {
    enum { COUNT = 4000 };
    static double doubles[COUNT], double_results[COUNT];
    static float floats[COUNT], float_results[COUNT];
    sb_cpu_pool *pool = pool_or_skip(*state);
    GRand *random = g_rand_new_with_seed(SEED);
    for (size_t i = 0; i < COUNT; i++) {
        const double size = ldexp(g_rand_double(random), g_rand_int_range(random, -8, 12));
        doubles[i] = floats[i] = (float)(i % 3 == 0 ? 0 : i % 5 == 0 ? size : -size);
    }
    sb_call call = {.struct_size = sizeof call,
                    .type = SB_F64,
                    .op = SB_LOGSUMEXP,
                    .mode = SB_INCLUSIVE,
                    .features = SB_ROWS,
                    .count = COUNT,
                    .in = doubles,
                    .out = double_results,
                    .row_length = 2,
                    .row_stride = 1};
    assert_int_equal(sb_cpu_scan(pool, &call), 0);
    call.type = SB_F32;
    call.in = floats;
    call.out = float_results;
    assert_int_equal(sb_cpu_scan(pool, &call), 0);
    for (size_t i = 1; i < COUNT; i += 2) {
        const long double x = doubles[i - 1], y = doubles[i];
        const long double larger = fmaxl(x, y), rest = log1pl(expl(-fabsl(x - y)));
        const long double size = fabsl(larger) + rest, exact = larger + rest;
        assert_true(fabsl(double_results[i] - exact) <= 2 * DBL_EPSILON * size + 8 * DBL_MIN);
        assert_true(fabsl(float_results[i] - exact) <= 2 * FLT_EPSILON * size + 8 * FLT_MIN);
    }
    g_rand_free(random);
    sb_cpu_destroy(pool);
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

static void the_check_of_steps_can_fail(void **state) {
    (void)state;
    sb_cpu_pool *pool = new_pool(1);
    GRand *random = g_rand_new_with_seed(SEED);
    trial *t = trial_new(random, plain_call(SB_F32, 0, 100));
    trial_make_non_negative(t, random);
    assert_int_equal(sb_cpu_scan(pool, &t->call), 0);
    float *sums = t->call.out;
    sums[99] = nextafterf(sums[98], 0);
    assert_contains(trial_step_fault(t), "steps down at item 99");
    sums[99] = nextafterf(sums[98], INFINITY);
    ((float *)t->in.original)[99] = 0;
    assert_contains(trial_step_fault(t), "moves the sum at item 99");
    trial_free(t);
    g_rand_free(random);
    sb_cpu_destroy(pool);
}

enum { SPIED_BYTES = 64 * SMALL_CHUNK };

/* Kernels that count the bytes that they finish. Under them the first thread to scan can also lose
 * its core, until the others have finished the rest. The counters are relaxed, so as to hide no
 * race by ordering it. */
static struct {
    const kernels *real;
    size_t bytes_to_wait_for;
    atomic_size_t bytes_finished;
    atomic_bool stalled, gave_up, overwritten;
} spy;

static void stall_once(const char *in, size_t bytes) {
    if (atomic_exchange_explicit(&spy.stalled, true, memory_order_relaxed)) return;
    static char before[SPIED_BYTES];
    memcpy(before, in, bytes);
    const gint64 deadline = g_get_monotonic_time() + 60 * G_TIME_SPAN_SECOND;
    while (atomic_load_explicit(&spy.bytes_finished, memory_order_relaxed) <
               spy.bytes_to_wait_for &&
           !spy.gave_up) {
        g_usleep(100);
        spy.gave_up = g_get_monotonic_time() > deadline;
    }
    spy.overwritten = memcmp(before, in, bytes) != 0;
}

static void spied_scan(const scan_task *task) {
    stall_once(task->from.items, task->bytes);
    spy.real->scan(task);
}

static void spied_finish(const finish_task *task) {
    atomic_fetch_add_explicit(&spy.bytes_finished, task->bytes, memory_order_relaxed);
    spy.real->finish(task);
}

static bool never_both(const scan_task *fresh, const finish_task *old) {
    (void)fresh, (void)old;
    return false;
}

static sb_cpu_pool *new_spied_pool(uint32_t threads) {
    static kernels spied;
    static kernel_table table;
    sb_cpu_pool *pool = new_pool(threads);
    table = *pool->kernels;
    spy.real = table.kernels[INTEGER_SUM][2];
    spied = *spy.real;
    spied.scan = spied_scan;
    spied.finish = spied_finish;
    spied.scan_and_finish = never_both;
    table.kernels[INTEGER_SUM][2] = &spied;
    pool->kernels = &table;
    use_small_chunks(pool);
    return pool;
}

static void spy_on_a_scan(sb_cpu_pool *pool, GRand *random, uint32_t features, size_t wait_for) {
    spy.bytes_to_wait_for = wait_for;
    spy.bytes_finished = 0;
    spy.stalled = false;
    trial_run(trial_new(random, plain_call(SB_I32, features, SPIED_BYTES / 4)), pool);
    assert_true(spy.stalled);
    assert_false(spy.gave_up);
    assert_false(spy.overwritten);
}

static void others_go_on_past_a_stalled_thread(void **state) {
    (void)state;
    sb_cpu_pool *pool = new_spied_pool(4);
    GRand *random = g_rand_new_with_seed(SEED);
    for (int i = 0; i < 40; i++) {
        const bool uncached = i & 1, in_place = i & 2;
        pool->tuning.uncached_bytes = uncached ? 0 : SIZE_MAX;
        /* A stalled thread may hold one more chunk, and the last turn may be its own. A cached
         * array is cut into chunks only if it has heads. */
        const uint32_t features = (uncached ? 0 : SB_SEGMENTS) | (in_place ? SB_IN_PLACE : 0);
        spy_on_a_scan(pool, random, SB_INIT | features, SPIED_BYTES - 3 * SMALL_CHUNK);
        assert_int_equal(spy.bytes_finished, SPIED_BYTES); /* each chunk once */
    }
    g_rand_free(random);
    sb_cpu_destroy(pool);
}

static void two_threads_touch_under_half_of_a_cached_array_again(void **state) {
    (void)state;
    sb_cpu_pool *pool = new_spied_pool(2);
    GRand *random = g_rand_new_with_seed(SEED);
    for (int i = 0; i < 20; i++) {
        spy_on_a_scan(pool, random, i ? SB_UNALIGNED : 0, 0);
        assert_in_range(spy.bytes_finished, 1, SPIED_BYTES / 2);
    }
    g_rand_free(random);
    sb_cpu_destroy(pool);
}

static void floats_give_the_same_bits_whoever_does_the_work_and_wherever(void **state) {
    (void)state;
    enum { COUNT = 20002 };
    static alignas(LINE_BYTES) float in[COUNT], out[COUNT + 2], first[COUNT];
    GRand *random = g_rand_new_with_seed(SEED);
    for (size_t i = 0; i < COUNT; i++) in[i] = g_rand_double_range(random, 0.99, 1.01);
    sb_cpu_pool *pool = new_pool(6);
    /* These factors sink into the subnormals within a chunk, and the few terms let that show. */
    static float factors[COUNT], impulses[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        factors[i] = in[i] / 3;
        impulses[i] = i % 256 == 255 ? 1e30F : -0.0F;
    }
    for (unsigned kind = 0; kind < 16; kind++) {
        const uint32_t op = (uint32_t[]){SB_SUM, SB_AFFINE, SB_RECURRENCE, SB_PRODUCT}[kind % 4];
        const bool uncached = kind & 4;
        const float *items = op == SB_RECURRENCE ? impulses : in;
        sb_call call = plain_call(SB_F32, kind & 8 ? SB_REVERSE : 0, COUNT >> (op == SB_AFFINE));
        call.op = op;
        call.factors = op == SB_RECURRENCE ? factors : NULL;
        for (unsigned i = 0; i < 25; i++) {
            pool->tuning = random_tuning(random);
            use_small_chunks(pool);
            pool->tuning.uncached_bytes = uncached ? 0 : SIZE_MAX;
            /* A cached array is cut by the number of threads. */
            call.threads = uncached ? 1 + i % 6 : 2 + kind % 5;
            call.out = out + i % 3;
            call.in = i % 2 ? memcpy(call.out, items, sizeof in) : items;
            assert_int_equal(sb_cpu_scan(pool, &call), 0);
            if (i == 0) memcpy(first, call.out, sizeof first);
            assert_memory_equal(call.out, first, sizeof first);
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

#define ON_PATH(test, on)                                                                          \
    { .name = #test ", " #on, .test_func = (test), .initial_state = &(on) }
#define ON_EACH_PATH(test)                                                                         \
    ON_PATH(test, portable), ON_PATH(test, avx2), ON_PATH(test, avx512), ON_PATH(test, wide)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_comparison_can_fail),
        cmocka_unit_test(the_check_of_steps_can_fail),
        ON_EACH_PATH(matches_the_plain_loop),
        ON_EACH_PATH(float_sums_never_step_down),
        ON_EACH_PATH(sums_of_halves_match_the_plain_loop),
        ON_EACH_PATH(sums_of_halves_round_to_nearest_even),
        ON_EACH_PATH(logsumexp_of_two_is_accurate),
        cmocka_unit_test(default_tuning_is_right_at_its_thresholds),
        cmocka_unit_test(others_go_on_past_a_stalled_thread),
        cmocka_unit_test(two_threads_touch_under_half_of_a_cached_array_again),
        cmocka_unit_test(floats_give_the_same_bits_whoever_does_the_work_and_wherever),
        cmocka_unit_test(callers_can_share_a_pool),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
