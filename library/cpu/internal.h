/* What the parts of the library share. The tests also use it, to shrink `tuning`.
 *
 * A position counts items in the order of the scan, so with SB_REVERSE position 0 is the last item.
 * A head is an item that begins a row, a segment or a run of keys. Along any axis but the last, the
 * array is [planes][rows][columns], and a plane's first row is all heads.
 */
#pragma once

#include <pthread.h>
#include <scanbench/cpu_scan.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <string.h>

#include "kernels/kernels.h"
#include "team.h"

/* A block is what one call of a kernel takes, and stays in L1. It holds whole words of head bits
 * and whole batches, or else whole rows. */
enum { SMALLEST_BLOCK_BYTES = 512, LARGEST_BLOCK_BYTES = 4096 };

/* Kernels may run this far past the end of an array of accumulators. */
enum { SLACK_BYTES = LARGEST_BATCH_BYTES + LINE_BYTES };

typedef struct tuning {
    size_t block_bytes, chunk_bytes;       /* of accumulators; a block's are a power of 2 */
    size_t threaded_bytes, uncached_bytes; /* of output */
    size_t widest_row_bytes;               /* wider rows are cut into strips */
    uint64_t patience_nanoseconds;         /* with a late chunk, before taking it over */
} tuning;

struct sb_cpu_pool {
    const kernel_table *kernels;
    tuning tuning;
    uint32_t threads;
    atomic_uint generation; /* of the process that owns what follows; see pool.c */

    pthread_mutex_t turn; /* held by the scan that is using what follows */
    team *team;           /* NULL after a fork, until a scan needs it */
    void *scratch;
    size_t scratch_bytes;
};

static inline size_t divide_up(size_t a, size_t b) {
    return (a + b - 1) / b;
}

static inline size_t round_up(size_t a, size_t power_of_two) {
    return (a + power_of_two - 1) & -power_of_two;
}

/* Repeats the first `period` bytes until there are `bytes`. */
static inline void repeat(char *array, size_t period, size_t bytes) {
    for (; period < bytes; period *= 2)
        memcpy(array + period, array, min_size(period, bytes - period));
}

/* pool.c: waits for `turn`, and leaves the pool with a team. Returns 0 or an errno value. */
int pool_take_turn(sb_cpu_pool *);
void pool_end_turn(sb_cpu_pool *);
/* Page-aligned scratch memory, for the holder of `turn`. NULL if there is none. */
void *pool_scratch(sb_cpu_pool *, size_t bytes);

/* request.c: a valid call, ready to run. */

typedef struct request {
    const sb_call *call;
    const kernel_table *table;
    const kernels *kernels;
    encoding in, out;
    size_t in_bytes, out_bytes, scalar_bytes; /* of one item, and of one term */
    size_t columns;                           /* 1 along the last axis */
    size_t batch_items, block_items;
    uint64_t init[2]; /* the term and the factor */
    bool has_factors, has_heads, exclusive;
    bool uncached; /* too large to be found in the cache, or to be worth leaving there */
    bool stream;
    bool direct; /* the first stage can write the output itself, given the true carry */
} request;

static inline bool has_ranks(const request *r) {
    return r->call->op & (SB_MIN | SB_MAX);
}

void make_request(const sb_cpu_pool *, const sb_call *, request *);
/* Writes the operator's identity as one item of this type. For SB_RECURRENCE that is a term. */
void write_identity(uint32_t op, uint32_t type, bool keeps_negative_zero, char *item);
void write_one(uint32_t type, char *item);

/* heads.c: where rows and segments begin. */

typedef struct head_cursor {
    size_t distance;        /* rows: from the cursor to the next head */
    size_t shift;           /* rows: 64 modulo their length */
    uint64_t pattern;       /* rows: the heads among 64 items, of which the first is one */
    const uint64_t *offset; /* segments: the entry of the next head */
} head_cursor;

head_cursor heads_from(const request *, size_t position);
/* Sets a bit for each head among the next items; those of keys are left clear, for the kernel to
 * set. Only the array's last items may be less than whole words. */
void mark_heads(const request *, head_cursor *, size_t position, size_t count, uint64_t *words);
/* The index of the first head, or SIZE_MAX. */
size_t first_marked(const uint64_t *words, size_t count);

/* carries.c: a row of accumulators. */

/* Room for a block of accumulators, and so for a row. */
typedef struct block {
    alignas(LINE_BYTES) char terms[LARGEST_BLOCK_BYTES + SLACK_BYTES];
    char factors[LARGEST_BLOCK_BYTES + SLACK_BYTES];
} block;

static inline values values_of(const request *r, block *b) {
    return (values){b->terms, r->has_factors ? b->factors : NULL};
}

void fill_row(const request *, values row, size_t count, const uint64_t *item);
void copy_row(const request *, values to, values from);
/* Repeats a row for a batch beyond its end. */
void repeat_row(const request *, values row);
/* Puts `later` after `row`. Both need their slack. */
void extend_row(const request *, values row, values later);

/* finisher.c */

/* The second stage, under way on `count` accumulators that belong at `position`. */
typedef struct finisher {
    values from;
    size_t position, count, done;
    size_t open;   /* so many take the prefix */
    values prefix; /* one row, as repeat_row leaves it */
    bool stream;
} finisher;

/* Writes the output of at least the first `count` items, or of all. */
void finish_items(const request *, finisher *, size_t count);
/* For a kernel to run: up to `count` more items, in whole batches, which count as done. */
finish_task take_finish_task(const request *, finisher *, size_t count);
/* Writes a carry to the call's `total`, if it has one. */
void write_total(const request *, values carry);

/* scanner.c */

/* The first stage, under way on a range that begins with a row. */
typedef struct scanner {
    size_t begin, position, end;
    size_t next;       /* where this thread expects to read after `end` */
    size_t first_head; /* its position, once one has been met, and SIZE_MAX until then */
    head_cursor heads;
    size_t rows_left; /* in this plane */
    bool fuses;       /* until the kernels say that they have no loop for both stages */
    block carry;
} scanner;

/* `first` is the term and the factor that stand to the left of each column. */
void start_scanner(const request *, scanner *, size_t begin, size_t end, const uint64_t *first);
/* Scans all that is left, from a carry that is the true prefix, and writes the output. */
void scan_to_output(const request *, scanner *);
/* Scans on into a buffer for the whole range, while `old` clears the way through the same one. It
 * stops at `until`, or soon after. */
void scan_behind(const request *, scanner *, size_t until, values buffer, finisher *old);
/* So many items before the end of a range, prefetching moves on to the next. */
size_t prefetch_items(const request *);

/* Scans `count` items of one row into `to`, and meanwhile finishes most of `old`, which lies apart.
 * `ahead` is the distance to prefetch at, in items. */
void scan_strip(const request *, size_t position, size_t count, ptrdiff_t ahead, bool restarts,
                values carry, values to, finisher *old);

/* pages.c: has the threads map the output's pages, if it has none yet. Needs `turn`. */
void populate_output(sb_cpu_pool *, const request *, uint32_t threads);

/* Each of these runs a whole request, needs `turn` if threads > 1, and returns 0 or ENOMEM. */

/* lookback.c: any array whose rows fit in a block. */
int lookback_scan(sb_cpu_pool *, const request *, uint32_t threads);

/* shares.c: faster, for a cached and direct request with no heads, factors or ranks. */
int shares_scan(sb_cpu_pool *, const request *, uint32_t threads);

/* strips.c: wide rows. */
int strips_scan(sb_cpu_pool *, const request *, uint32_t threads);
