/* One pass over memory, on any number of threads.
 *
 * The array is cut into chunks that fit in a core's cache. A thread scans a chunk on its own, from
 * memory into a buffer, and publishes the last result as the chunk's total. Two turns later it puts
 * the prefix before each result and writes the output. By then the totals of all earlier chunks are
 * usually there. Each thread folds them into a prefix of its own, strictly from left to right, so
 * timing never changes how floats are rounded, and each prefix is the last result before it.
 *
 * A turn alternates between the two stages, a block at a time. That keeps reads from memory and
 * writes to it in flight together, as a copy does, and lets the new chunk take the old one's
 * buffer.
 *
 * No thread depends on another keeping its core. One that finds a total missing waits briefly, and
 * then scans that chunk too. Whoever is done first publishes, and whoever is done last writes the
 * output. So even in place, a chunk is never written while it is being read.
 */
#include "internal.h"

#include <errno.h>
#include <stdlib.h>

#define NO_CHUNK SIZE_MAX

/* The state of a chunk: two flags, plus READER for each thread that is scanning it. */
enum { UNCLAIMED = 0, PUBLISHED = 1, RESTARTS = 2, READER = 4 };

/* Processors fetch lines in pairs. */
enum { STATUS_ALIGNMENT = 2 * LINE_BYTES };

/* Two for the chunks in a thread's pipeline, and one for a chunk that it takes over. */
enum { BUFFERS = 3 };

/* It is `state` that orders a store of the total before a load. */
typedef struct status {
    atomic_uint state;
    _Atomic uint64_t total[]; /* atomic because several threads may store it, each the same bits */
} status;

typedef struct job {
    /* Every thread writes this, so the rest keeps off its lines. */
    alignas(STATUS_ALIGNMENT) atomic_size_t next_ticket;
    char gap[STATUS_ALIGNMENT - sizeof(atomic_size_t)];

    const request *request;
    char *statuses, *buffers;
    size_t status_bytes, row_words, plane_bytes;
    size_t chunk_count, chunk_items;
    uint64_t patience_nanoseconds;
    uint32_t threads;
    bool by_ticket;
} job;

/* What one thread knows. */
typedef struct worker {
    job *job;
    uint32_t member;
    size_t next_turn;
    size_t folded; /* chunks in `prefix` */
    block prefix;
    scanner scanner;
} worker;

/* A chunk that has been scanned into a buffer. */
typedef struct scanned {
    size_t chunk;
    size_t open; /* the items before its first head */
} scanned;

static status *status_of(const job *j, size_t chunk) {
    return (status *)(j->statuses + chunk * j->status_bytes);
}

static size_t planes(const request *r) {
    return r->has_factors ? 2 : 1;
}

static values buffer_of(const worker *w, size_t index) {
    const job *j = w->job;
    char *terms = j->buffers + (w->member * BUFFERS + index) * planes(j->request) * j->plane_bytes;
    return (values){terms, j->request->has_factors ? terms + j->plane_bytes : NULL};
}

static size_t chunk_end(const job *j, size_t chunk) {
    return min_size((chunk + 1) * j->chunk_items, j->request->call->count);
}

/* Makes this thread a reader of one more chunk.
 *
 * Tickets give a faster core more of the work. But while the array fits in the caches it pays more
 * to take turns, so that each core meets the same chunks as in the call before. */
static size_t claim(worker *w) {
    job *j = w->job;
    if (j->by_ticket) {
        const size_t chunk = atomic_fetch_add(&j->next_ticket, 1);
        return chunk < j->chunk_count ? chunk : NO_CHUNK;
    }
    while (w->next_turn < j->chunk_count) {
        const size_t chunk = w->next_turn;
        w->next_turn += j->threads;
        unsigned unclaimed = UNCLAIMED;
        if (atomic_compare_exchange_strong(&status_of(j, chunk)->state, &unclaimed, READER))
            return chunk;
    }
    return NO_CHUNK;
}

/* Word i of a row, whose factors follow its terms. */
static char *word_of(const job *j, block *row, size_t i) {
    return i < j->row_words ? row->terms + 8 * i : row->factors + 8 * (i - j->row_words);
}

/* Stops reading a chunk. The last reader gets it back, and must write its output. */
static scanned publish(worker *w, size_t chunk) {
    const job *j = w->job;
    status *s = status_of(j, chunk);
    for (size_t i = 0; i < planes(j->request) * j->row_words; i++) {
        uint64_t word;
        memcpy(&word, word_of(j, &w->scanner.carry, i), sizeof word);
        atomic_store_explicit(&s->total[i], word, memory_order_relaxed);
    }
    const size_t head = w->scanner.first_head;
    const unsigned flags = PUBLISHED | (head == SIZE_MAX ? 0 : RESTARTS);
    unsigned state = atomic_load_explicit(&s->state, memory_order_relaxed);
    while (!atomic_compare_exchange_weak(&s->state, &state, (state | flags) - READER)) continue;
    return (scanned){state / READER == 1 ? chunk : NO_CHUNK, head - chunk * j->chunk_items};
}

static void fold(worker *w, const status *s) {
    const job *j = w->job;
    const bool restarts = atomic_load_explicit(&s->state, memory_order_relaxed) & RESTARTS;
    block *total = restarts ? &w->prefix : &w->scanner.carry;
    for (size_t i = 0; i < planes(j->request) * j->row_words; i++) {
        const uint64_t word = atomic_load_explicit(&s->total[i], memory_order_relaxed);
        memcpy(word_of(j, total, i), &word, sizeof word);
    }
    if (!restarts)
        extend_row(j->request, values_of(j->request, &w->prefix), values_of(j->request, total));
}

/* Waits for a chunk's total. True if none came, and this thread is now one of its readers. */
static bool wait_or_join(const job *j, status *s) {
    spin wait = {0};
    for (;;) {
        unsigned state = atomic_load(&s->state);
        if (state & PUBLISHED) return false;
        if (state != UNCLAIMED && spin_for(&wait, j->patience_nanoseconds)) continue;
        if (atomic_compare_exchange_strong(&s->state, &state, state + READER)) return true;
    }
}

/* For the first chunk that is not yet in the prefix, or for none. */
static finisher start_finisher(worker *w, scanned ripe, values buffer) {
    if (ripe.chunk == NO_CHUNK) return (finisher){0};
    const request *r = w->job->request;
    const size_t begin = ripe.chunk * w->job->chunk_items;
    repeat_row(r, values_of(r, &w->prefix));
    return (finisher){.from = buffer,
                      .position = begin,
                      .count = chunk_end(w->job, ripe.chunk) - begin,
                      .open = ripe.open,
                      .prefix = values_of(r, &w->prefix),
                      .stream = r->stream};
}

/* `next` is the chunk to prefetch. */
static scanner *start_chunk(worker *w, size_t chunk, size_t next) {
    const job *j = w->job;
    const request *r = j->request;
    scanner *s = &w->scanner;
    start_scanner(r, s, chunk * j->chunk_items, chunk_end(j, chunk), r->kernels->identity);
    s->next = (next == NO_CHUNK ? chunk : next) * j->chunk_items;
    return s;
}

static void take_over(worker *w, size_t chunk) {
    const values spare = buffer_of(w, BUFFERS - 1);
    scanner *s = start_chunk(w, chunk, NO_CHUNK);
    scan_behind(w->job->request, s, s->end, spare, &(finisher){0});
    finisher f = start_finisher(w, publish(w, chunk), spare);
    finish_items(w->job->request, &f, f.count);
}

/* Extends the prefix to all chunks before `end`, taking over any that are late. */
static void fold_until(worker *w, size_t end) {
    for (; w->folded < end; w->folded++) {
        status *s = status_of(w->job, w->folded);
        if (wait_or_join(w->job, s)) take_over(w, w->folded);
        fold(w, s);
    }
}

/* The chunks that a thread holds. Each moves down one stage a turn, and any may be NO_CHUNK. */
typedef struct pipeline {
    size_t claimed;  /* known a turn early, so that prefetching runs on into it without a break */
    size_t fresh;    /* to scan */
    scanned resting; /* without this slack, threads would run in lockstep with the slowest */
    scanned ripe;    /* to finish */
} pipeline;

/* Between turns a thread touches several lines that other cores have written, each behind an atomic
 * operation. It asks for them shortly before, and again at the end, as a busy processor drops some.
 */
static void prefetch_shared_lines(const job *j, const pipeline *p) {
    if (!j->by_ticket || p->resting.chunk == NO_CHUNK || p->ripe.chunk == NO_CHUNK) return;
    __builtin_prefetch(&j->next_ticket, 1);
    __builtin_prefetch(status_of(j, p->fresh), 1);
    for (size_t chunk = p->ripe.chunk + 1; chunk < p->resting.chunk; chunk++)
        __builtin_prefetch(status_of(j, chunk));
}

/* Finishes the ripe chunk, and scans the fresh one into its buffer. */
static scanned take_turn(worker *w, const pipeline *p, values buffer) {
    const request *r = w->job->request;
    finisher old = start_finisher(w, p->ripe, buffer);
    scanned fresh = {.chunk = NO_CHUNK};
    if (p->fresh != NO_CHUNK) {
        __builtin_prefetch(status_of(w->job, p->fresh), 1);
        scanner *s = start_chunk(w, p->fresh, p->claimed);
        scan_behind(r, s, s->end - min_size(s->end, prefetch_items(r)), buffer, &old);
        prefetch_shared_lines(w->job, p);
        scan_behind(r, s, s->end, buffer, &old);
        prefetch_shared_lines(w->job, p);
        fresh = publish(w, p->fresh);
    }
    finish_items(r, &old, old.count);
    return fresh;
}

static void work(void *context, uint32_t member) {
    job *j = context;
    const request *r = j->request;
    worker w;
    w.job = j;
    w.next_turn = w.member = member;
    w.folded = 0;
    w.scanner.fuses = true;
    fill_row(r, values_of(r, &w.prefix), r->columns, r->init);

    pipeline p = {.fresh = claim(&w), .resting.chunk = NO_CHUNK, .ripe.chunk = NO_CHUNK};
    for (size_t turn = 0; (p.fresh & p.resting.chunk & p.ripe.chunk) != NO_CHUNK; turn++) {
        if (p.ripe.chunk != NO_CHUNK) fold_until(&w, p.ripe.chunk);
        p.claimed = claim(&w);
        const scanned fresh = take_turn(&w, &p, buffer_of(&w, turn % 2));
        p = (pipeline){.fresh = p.claimed, .resting = fresh, .ripe = p.resting};
    }

    /* The last turns may belong to members that never came. */
    if (member == 0 && (!j->by_ticket || r->call->total)) {
        fold_until(&w, j->chunk_count);
        write_total(r, values_of(r, &w.prefix));
    }
    finish_streaming();
}

int lookback_scan(sb_cpu_pool *pool, const request *r, uint32_t threads) {
    const size_t block_bytes = r->block_items * r->scalar_bytes;
    const size_t blocks = divide_up(pool->tuning.chunk_bytes, planes(r) * block_bytes);
    job j = {.request = r,
             .row_words = divide_up(r->columns * r->scalar_bytes, 8),
             .plane_bytes = round_up(blocks * block_bytes + SLACK_BYTES, STATUS_ALIGNMENT),
             .chunk_items = blocks * r->block_items,
             .patience_nanoseconds = pool->tuning.patience_nanoseconds,
             .threads = threads,
             .by_ticket = r->uncached};
    j.chunk_count = divide_up(r->call->count, j.chunk_items);
    j.status_bytes = round_up(sizeof(status) + 8 * planes(r) * j.row_words, STATUS_ALIGNMENT);

    /* A thread on its own does not hold the pool's turn, and so cannot use its memory. */
    const size_t buffer_bytes = threads * planes(r) * BUFFERS * j.plane_bytes;
    const size_t bytes = buffer_bytes + j.chunk_count * j.status_bytes;
    j.buffers = threads > 1 ? pool_scratch(pool, bytes) : aligned_alloc(STATUS_ALIGNMENT, bytes);
    if (!j.buffers) return ENOMEM;
    j.statuses = j.buffers + buffer_bytes;
    /* Every ticket will be drawn, so its holder can be counted as a reader now. */
    for (size_t chunk = 0; chunk < j.chunk_count; chunk++)
        atomic_init(&status_of(&j, chunk)->state, j.by_ticket ? READER : UNCLAIMED);

    if (threads > 1) {
        team_run(pool->team, threads, work, &j);
    } else {
        work(&j, 0);
        free(j.buffers);
    }
    return 0;
}
