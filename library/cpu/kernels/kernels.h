/* The vector loops, as the rest of the library sees them: one table for each accumulator and
 * operator, on each instruction set. They know nothing of threads.
 *
 * A scan has two stages. `scan` reads the caller's items and leaves accumulators, which start from
 * whatever carry it is given. `finish` puts a prefix before those, and writes the caller's output.
 * Narrow types and mirroring are branches in these two loops, taken once for a batch of vectors.
 * They always go the same way, so they cost little, and no loop is compiled for each pair of types.
 */
#pragma once

#include <stdalign.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A cache line is also the widest vector. */
enum { LINE_BYTES = 64, BATCH = 4, LARGEST_BATCH_BYTES = BATCH * LINE_BYTES };

/* Tiles cannot be moved to a line's edge, so they are streamed in pieces of so many bytes. */
enum { TILE_ALIGNMENT = 16 };

/* An array of accumulators. An affine map x -> factor * x + term has a place in both. */
typedef struct values {
    char *terms, *factors;
} values;

/* What the caller's items are, where they are not the accumulators themselves. */
typedef enum conversion {
    AS_IS,
    AS_I8,
    AS_U8,
    AS_I16,
    AS_U16,
    AS_I32,
    AS_U32,
    AS_F16,
    AS_BF16,
    AS_F32,
    AS_PAIRS /* each factor lies before its term */
} conversion;

/* Every minimum and maximum is the minimum of signed integers, here called ranks. An item's rank
 * is its bits XOR `flip`. A float's other bits are then inverted if it is negative, and adding
 * `rotation` moves the NaNs above infinity round to the bottom, where they win. Both fields repeat
 * to fill 8 bytes, and `rotation` is 0 for integers. */
typedef struct ranking {
    uint64_t flip, rotation;
} ranking;

/* How one of the caller's arrays holds its items. */
typedef struct encoding {
    conversion conversion;
    bool reverse; /* a pointer then stands just past the next item, and moves down */
    ranking ranking;
} encoding;

typedef struct source {
    const char *items, *factors;
    ptrdiff_t ahead; /* from the bytes being read to those worth prefetching */
    encoding encoding;
} source;

typedef struct key_source {
    const char *before; /* the key before the first item's, in the order of the scan */
    size_t bytes;       /* of a key, or 0 without keys */
    ptrdiff_t ahead;
} key_source;

typedef struct sink {
    char *items;
    bool stream; /* past the cache, which needs `items` on a line's edge but for tiles */
    encoding encoding;
} sink;

/* Each task counts `bytes` of terms, in whole batches. A scan needs at least one. */
typedef struct scan_task {
    source from;
    values to; /* `factors` may be NULL */
    size_t bytes;
    values carry; /* one item, with room for a vector: what stands to the left, and is updated */
    bool exclusive;
    uint64_t flip; /* for each result: this turns an integer's rank back into the integer */
    char *heads;   /* a bit for each item that starts afresh from `init`, or NULL */
    values init;
    key_source keys; /* if there are any, the kernel sets `heads` from them */
} scan_task;

/* Rows to scan downward. The loop reads and writes up to a vector past the last one. */
typedef struct column_task {
    values from, to;
    ptrdiff_t ahead;
    size_t rows, row_bytes;
    values carry; /* one row, with room for whole vectors */
    bool exclusive;
    size_t rows_left, plane_rows; /* a plane starts afresh from `init` when no rows are left */
    values init;
} column_task;

typedef struct finish_task {
    values from;
    sink to;
    size_t bytes;
    size_t open_bytes; /* only so many take the prefix; the rest lie beyond a head */
    /* The prefix repeats every `period` bytes, and is written out for a batch more than that. The
     * first item takes the one at `phase`, which grows by `phase_step` with each batch. */
    values prefix;
    size_t period, phase, phase_step;
} finish_task;

/* Accumulators of 1 and 2 bytes take no heads. */
typedef struct kernels {
    const uint64_t *identity; /* the term and the factor, each repeated to fill 8 bytes */
    /* Unless 0, a batch is a tile of so many items, whose accumulators lie in an order of their
     * own. So `finish` takes the very batches that `scan` left, and a prefix for all or none. */
    size_t tile_items;
    void (*read)(const source *from, values to, size_t bytes);
    void (*scan)(const scan_task *);
    void (*finish)(const finish_task *);
    /* It also runs the second task, if any, whose accumulators must lie apart from the rows. */
    void (*scan_columns)(const column_task *, const finish_task *);
    /* Both at once, on as many bytes. The prefix is one item, and is for all, or with `heads`
     * perhaps for none. Only the common encodings have such a loop; for the rest this does nothing,
     * and returns false. */
    bool (*scan_and_finish)(const scan_task *, const finish_task *);
} kernels;

typedef enum family {
    INTEGER_SUM,
    FLOAT_SUM,
    INTEGER_PRODUCT,
    FLOAT_PRODUCT,
    INTEGER_AFFINE,
    FLOAT_AFFINE,
    LEAST_RANK,
    LOGSUMEXP,
    FAMILIES
} family;

typedef struct kernel_table {
    size_t vector_bytes;
    const kernels *kernels[FAMILIES][4]; /* for 1, 2, 4 and 8 bytes, or NULL */
    const kernels *half_sums;            /* for whole arrays of f16 or bf16, in and out, or NULL */
    void (*prepare)(void);               /* to be called once before any of them, or NULL */
} kernel_table;

extern const kernel_table sb_cpu_portable_kernels, sb_cpu_avx2_kernels, sb_cpu_avx512_kernels;

static inline size_t min_size(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline values values_at(values array, size_t offset) {
    return (values){array.terms + offset, array.factors ? array.factors + offset : NULL};
}

/* Streamed stores escape the usual ordering. A thread calls this before it reports them done. */
static inline void finish_streaming(void) {
#ifdef __x86_64__
    __builtin_ia32_sfence();
#endif
}

/* For code whose constant arguments select what is compiled. Under a sanitizer, or with nothing to
 * fold those arguments, compiling every copy would take minutes. */
#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__ || !defined __OPTIMIZE__ ||        \
    defined QUICK_TO_COMPILE
#define UNROLLED_FOR for
#if __has_attribute(noipa)
#define INLINE static __attribute__((noipa, unused))
#else
#define INLINE static __attribute__((noinline, unused))
#endif
#elif defined __clang__
#define UNROLLED_FOR _Pragma("unroll") for
#define INLINE static inline __attribute__((always_inline, unused))
#else
#define UNROLLED_FOR _Pragma("GCC unroll 16") for
#define INLINE static inline __attribute__((always_inline, unused))
#endif
