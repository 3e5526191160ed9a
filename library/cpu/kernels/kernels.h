/* The vector loops, as the rest of the library sees them: one table for each type and operator,
 * on each instruction set. They know nothing of threads, and measure everything in bytes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A cache line, which is also the widest vector. */
enum { LINE_BYTES = 64 };

/* One item of any type, repeated to fill 16 bytes, so that one broadcast serves every type. */
typedef uint64_t item __attribute__((vector_size(16)));

/* How results are written. `stream` bypasses the cache, and needs `out` on a line's edge. */
typedef struct output_style {
    bool exclusive, stream;
} output_style;

/* A range to reduce while another is scanned. */
typedef struct read_ahead {
    const char *in;
    const char *next; /* the range to be read after it, for prefetching; NULL for none at all */
} read_ahead;

/* Where rows or segments begin: one bit for each 4 bytes, set throughout a first item. */
typedef uint16_t line_heads;

/* Columns to scan downward: `planes` times `rows` rows, `pitch` apart, and `width` of each. */
typedef struct column_block {
    const char *in;
    char *out; /* NULL to compute only `carry` */
    size_t planes, rows, pitch, width;
    /* Both are `width` rounded up to whole lines. They may be the same if planes is 1. */
    const char *start; /* what stands above each plane's first row */
    char *carry;       /* receives what stands above the row after the last */
} column_block;

/* Each scan takes what stands to the left of `in`, and returns that combined with all of `in`. */
typedef struct kernels {
    item (*identity)(void);
    item (*combine)(item left, item right);
    item (*reduce)(const char *in, size_t bytes);
    item (*scan)(const char *in, char *out, size_t bytes, item carry, output_style style);
    /* But this returns, to the bit, what `reduce` gives for `ahead`. Whole lines only. */
    item (*scan_and_reduce)(const char *in, char *out, size_t bytes, item carry, output_style style,
                            read_ahead ahead);
    /* Starts afresh from `init` at each head. */
    item (*scan_segments)(const char *in, char *out, size_t bytes, item carry, output_style style,
                          const line_heads *heads, item init);
    void (*scan_columns)(const column_block *block, output_style style);
} kernels;

/* Indexed by the bit numbers of the operator and the type in plugin.h. */
typedef const kernels *const kernel_table[4][6];
extern kernel_table sb_cpu_portable_kernels, sb_cpu_avx2_kernels, sb_cpu_avx512_kernels;

static inline size_t min_size(size_t a, size_t b) {
    return a < b ? a : b;
}

/* Streamed stores escape the usual ordering. A thread calls this before it reports them done. */
static inline void finish_streaming(void) {
#ifdef __x86_64__
    __builtin_ia32_sfence();
#endif
}

/* For code whose constant arguments select what is compiled. Under AddressSanitizer, instrumenting
 * every copy would take minutes. */
#if defined __SANITIZE_ADDRESS__ && !defined __clang__
#define INLINE static __attribute__((noipa))
#else
#define INLINE static inline __attribute__((always_inline))
#endif
