#include "omp_loops.h"

#ifdef __x86_64__
#define EACH_INSTRUCTION_SET __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define EACH_INSTRUCTION_SET
#endif

#define PRAGMA(...) _Pragma(#__VA_ARGS__)

/* NOLINTBEGIN(bugprone-macro-parentheses): a reduction's name takes none */
/* clang-format off */
#define DEFINE_LOOPS(name, item, reduction_, combine, identity_)                                   \
    typedef item name##_item;                                                                      \
    EACH_INSTRUCTION_SET static void name##_reduce(const void *from, size_t count, void *running) {\
        const name##_item *in = from;                                                              \
        name##_item r = *(name##_item *)running;                                                   \
        PRAGMA(omp simd reduction(reduction_ : r))                                                 \
        for (size_t i = 0; i < count; i++) r = combine(r, in[i]);                                  \
        *(name##_item *)running = r;                                                               \
    }                                                                                              \
    EACH_INSTRUCTION_SET static void name##_inclusive(const void *from, void *to, size_t count,    \
                                                      void *running) {                             \
        const name##_item *in = from;                                                              \
        name##_item *out = to, r = *(name##_item *)running;                                        \
        PRAGMA(omp simd reduction(inscan, reduction_ : r))                                         \
        for (size_t i = 0; i < count; i++) {                                                       \
            r = combine(r, in[i]);                                                                 \
            PRAGMA(omp scan inclusive(r))                                                          \
            out[i] = r;                                                                            \
        }                                                                                          \
        *(name##_item *)running = r;                                                               \
    }                                                                                              \
    EACH_INSTRUCTION_SET static void name##_exclusive(const void *from, void *to, size_t count,    \
                                                      void *running) {                             \
        const name##_item *in = from;                                                              \
        name##_item *out = to, r = *(name##_item *)running;                                        \
        PRAGMA(omp simd reduction(inscan, reduction_ : r))                                         \
        for (size_t i = 0; i < count; i++) {                                                       \
            out[i] = r;                                                                            \
            PRAGMA(omp scan exclusive(r))                                                          \
            r = combine(r, in[i]);                                                                 \
        }                                                                                          \
        *(name##_item *)running = r;                                                               \
    }                                                                                              \
    static const omp_loops name = {&(const name##_item){identity_}, name##_reduce,                 \
                                   name##_inclusive, name##_exclusive};
/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */

#define SUM(x, y) ((x) + (y))
#define MIN(x, y) ((y) < (x) ? (y) : (x))
#define MAX(x, y) ((y) > (x) ? (y) : (x))

DEFINE_LOOPS(sum_u32, uint32_t, +, SUM, 0)
DEFINE_LOOPS(sum_u64, uint64_t, +, SUM, 0)
DEFINE_LOOPS(sum_f32, float, +, SUM, 0)
DEFINE_LOOPS(sum_f64, double, +, SUM, 0)
DEFINE_LOOPS(min_i32, int32_t, min, MIN, INT32_MAX)
DEFINE_LOOPS(min_u32, uint32_t, min, MIN, UINT32_MAX)
DEFINE_LOOPS(min_i64, int64_t, min, MIN, INT64_MAX)
DEFINE_LOOPS(min_u64, uint64_t, min, MIN, UINT64_MAX)
DEFINE_LOOPS(max_i32, int32_t, max, MAX, INT32_MIN)
DEFINE_LOOPS(max_u32, uint32_t, max, MAX, 0)
DEFINE_LOOPS(max_i64, int64_t, max, MAX, INT64_MIN)
DEFINE_LOOPS(max_u64, uint64_t, max, MAX, 0)

const omp_loops *omp_loops_for(uint32_t type, uint32_t op) {
    /* In the order of the bits in plugin.h. Signed sums wrap, so they are the unsigned ones. */
    static const omp_loops *const loops[4][6] = {
        {&sum_u32, &sum_u32, &sum_u64, &sum_u64, &sum_f32, &sum_f64},
        {&min_i32, &min_u32, &min_i64, &min_u64},
        {&max_i32, &max_u32, &max_i64, &max_u64}};
    return loops[__builtin_ctz(op)][__builtin_ctz(type)];
}
