/* The plain loop: one thread, one item at a time, left to right. Rows and segments are the same
 * loop, started afresh for each. */
#include <math.h>
#include <scanbench/plugin.h>

/* Scans `length` items that lie `stride` apart, from index `first`. */
typedef void loop_fn(const sb_call *call, uint64_t first, uint64_t length, uint64_t stride);

#define DEFINE_LOOP(name, item, combine, identity)                                                 \
    static void name(const sb_call *call, uint64_t first, uint64_t length, uint64_t stride) {      \
        const item *in = call->in;                                                                 \
        __typeof__(item) *out = call->out;                                                         \
        const uint64_t end = first + length * stride;                                              \
        item running = (call->features & SB_INIT) ? *(const item *)call->init : (identity);        \
        if (call->mode == SB_INCLUSIVE) {                                                          \
            _Pragma("GCC unroll 4") for (uint64_t i = first; i < end; i += stride) {               \
                running = combine(running, in[i]);                                                 \
                out[i] = running;                                                                  \
            }                                                                                      \
        } else {                                                                                   \
            _Pragma("GCC unroll 4") for (uint64_t i = first; i < end; i += stride) {               \
                const item next = in[i]; /* read first: out may be in */                           \
                out[i] = running;                                                                  \
                running = combine(running, next);                                                  \
            }                                                                                      \
        }                                                                                          \
        if (call->features & SB_TOTAL) *(item *)call->total = running;                             \
    }

#define SUM(x, y) ((x) + (y))
#define MIN(x, y) ((y) < (x) ? (y) : (x))
#define MAX(x, y) ((y) > (x) ? (y) : (x))
/* A NaN wins, and -0 is less than +0. */
#define FLOAT_MIN(x, y) ((x) < (y) || isnan(x) || ((x) == (y) && signbit(x)) ? (x) : (y))
#define FLOAT_MAX(x, y) ((x) > (y) || isnan(x) || ((x) == (y) && signbit(y)) ? (x) : (y))
#define AFFINE(x, y) ((__typeof__(x)){(x).a * (y).a, (y).a * (x).b + (y).b})

/* `wrapping` is the type that sums and products use, since signed overflow is undefined. */
#define DEFINE_LOOPS(name, type, wrapping, min, max, lowest, largest)                              \
    typedef struct {                                                                               \
        wrapping a, b;                                                                             \
    } name##_pair;                                                                                 \
    DEFINE_LOOP(name##_sum, wrapping, SUM, 0)                                                      \
    DEFINE_LOOP(name##_min, type, min, largest)                                                    \
    DEFINE_LOOP(name##_max, type, max, lowest)                                                     \
    DEFINE_LOOP(name##_affine, name##_pair, AFFINE, ((name##_pair){1, 0}))                         \
    static loop_fn *const name##_loops[] = {name##_sum, name##_min, name##_max, name##_affine};

DEFINE_LOOPS(i32, int32_t, uint32_t, MIN, MAX, INT32_MIN, INT32_MAX)
DEFINE_LOOPS(u32, uint32_t, uint32_t, MIN, MAX, 0, UINT32_MAX)
DEFINE_LOOPS(i64, int64_t, uint64_t, MIN, MAX, INT64_MIN, INT64_MAX)
DEFINE_LOOPS(u64, uint64_t, uint64_t, MIN, MAX, 0, UINT64_MAX)
DEFINE_LOOPS(f32, float, float, FLOAT_MIN, FLOAT_MAX, -INFINITY, INFINITY)
DEFINE_LOOPS(f64, double, double, FLOAT_MIN, FLOAT_MAX, -INFINITY, INFINITY)

static int run(const sb_call *call) {
    /* In the order of the bits in plugin.h. */
    static loop_fn *const *const loops[] = {i32_loops, u32_loops, i64_loops,
                                            u64_loops, f32_loops, f64_loops};
    loop_fn *const loop = loops[__builtin_ctz(call->type)][__builtin_ctz(call->op)];

    if (call->features & SB_ROWS) {
        const uint64_t length = call->row_length, stride = call->row_stride;
        for (uint64_t plane = 0; plane < call->count; plane += length * stride)
            for (uint64_t column = 0; column < stride; column++)
                loop(call, plane + column, length, stride);
    } else if (call->features & SB_SEGMENTS) {
        const uint64_t *offsets = call->segment_offsets;
        for (uint64_t s = 0; s < call->segment_count; s++)
            loop(call, offsets[s], offsets[s + 1] - offsets[s], 1);
    } else {
        loop(call, 0, call->count, 1);
    }
    return 0;
}

const sb_variant *scanbench_variant(uint32_t index) {
    static const sb_variant variant = {
        .abi_version = SB_ABI_VERSION,
        .struct_size = sizeof(sb_variant),
        .name = "cpu-serial",
        .summary = "The plain loop, on one thread",
        .memory = SB_HOST,
        .types = SB_ALL_TYPES,
        .ops = SB_SUM | SB_MIN | SB_MAX | SB_AFFINE,
        .modes = SB_INCLUSIVE | SB_EXCLUSIVE,
        .features = SB_IN_PLACE | SB_TOTAL | SB_INIT | SB_UNALIGNED | SB_ROWS | SB_SEGMENTS,
        .traits = SB_REPRODUCIBLE,
        .run = run,
    };
    return index == 0 ? &variant : NULL;
}
