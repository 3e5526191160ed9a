/* One pass over memory, on several threads.
 *
 * The array is cut into chunks that fit in a core's cache. A thread reads a chunk from memory to
 * summarise it, publishes the summary, and two turns later scans the chunk from its cache. By then
 * the summaries of all earlier chunks are usually there. Each thread folds them into a prefix of
 * its own, strictly from left to right, so timing never changes how floats are rounded.
 *
 * No thread depends on another keeping its core. One that finds a summary missing waits briefly,
 * and then reads that chunk too. Whoever finishes reading first publishes, and whoever finishes
 * last scans it. So even in place, a chunk is never written while it is being read.
 */
#include "internal.h"
#include "status.h"

#include <errno.h>
#include <stdalign.h>

#define NO_CHUNK SIZE_MAX

/* The state of a chunk: two flags, plus READER for each thread that is summarising it. */
enum { UNCLAIMED = 0, PUBLISHED = 1, RESTARTS = 2, READER = 4 };

typedef struct job {
    const request *request;
    status *statuses;
    size_t chunk_count, chunk_bytes;
    size_t skew; /* the first chunk is this much short, to put the others on a line's edge */
    uint64_t patience_nanoseconds;
    uint32_t threads;
    bool by_ticket;
    alignas(LINE_BYTES) atomic_size_t next_ticket;
    item total;
} job;

/* What one thread knows. */
typedef struct worker {
    job *job;
    size_t next_turn;
    size_t folded; /* chunks in `prefix` */
    item prefix;
} worker;

static span chunk_span(const job *j, size_t chunk) {
    return (span){chunk ? chunk * j->chunk_bytes - j->skew : 0,
                  min_size((chunk + 1) * j->chunk_bytes - j->skew, j->request->bytes)};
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
        if (atomic_compare_exchange_strong(&j->statuses[chunk].state, &unclaimed, READER))
            return chunk;
    }
    return NO_CHUNK;
}

/* Stops reading a chunk. True for the last reader, which must scan it. */
static bool publish(status *s, summary found) {
    status_store(s, found.value);
    const unsigned flags = PUBLISHED | (found.restarts ? RESTARTS : 0);
    unsigned state = atomic_load_explicit(&s->state, memory_order_relaxed);
    while (!atomic_compare_exchange_weak(&s->state, &state, (state | flags) - READER)) continue;
    return state / READER == 1;
}

/* Waits for a chunk's summary. True if none came, and this thread is now one of its readers. */
static bool wait_or_join(const job *j, status *s) {
    spin wait = {0};
    for (;;) {
        unsigned state = atomic_load(&s->state);
        if (state & PUBLISHED) return false;
        if (state != UNCLAIMED && spin_for(&wait, j->patience_nanoseconds)) continue;
        if (atomic_compare_exchange_strong(&s->state, &state, state + READER)) return true;
    }
}

/* Scans the first chunk that is not yet in the prefix. */
static void scan_next_chunk(worker *w) {
    job *j = w->job;
    const item carry = span_scan(j->request, chunk_span(j, w->folded), w->prefix);
    if (w->folded == j->chunk_count - 1) j->total = carry;
}

/* Extends the prefix to all chunks before `end`, taking over any that are late. */
static void fold_until(worker *w, size_t end) {
    const job *j = w->job;
    for (; w->folded < end; w->folded++) {
        status *s = &j->statuses[w->folded];
        if (wait_or_join(j, s) && publish(s, span_summarise(j->request, chunk_span(j, w->folded))))
            scan_next_chunk(w);
        const item value = status_load(s);
        const bool restarts = atomic_load_explicit(&s->state, memory_order_relaxed) & RESTARTS;
        w->prefix = restarts ? value : j->request->kernels->combine(w->prefix, value);
    }
}

/* The chunks that a thread holds. Each moves down one stage a turn, and any may be NO_CHUNK. */
typedef struct pipeline {
    size_t claimed; /* known a turn early, so that prefetching runs on into it without a break */
    size_t fresh;   /* to summarise */
    size_t resting; /* without this slack, threads would run in lockstep with the slowest */
    size_t ripe;    /* to scan */
} pipeline;

/* Scans the ripe chunk and summarises the fresh one. */
static summary take_turn(worker *w, pipeline p) {
    const job *j = w->job;
    if (p.fresh == NO_CHUNK) {
        if (p.ripe != NO_CHUNK) scan_next_chunk(w);
        return (summary){0};
    }
    const span fresh = chunk_span(j, p.fresh);
    if (p.ripe == NO_CHUNK) return span_summarise(j->request, fresh);
    __builtin_prefetch(&j->statuses[p.fresh], 1);
    const size_t next = p.claimed == NO_CHUNK ? fresh.begin : chunk_span(j, p.claimed).begin;
    return span_scan_and_summarise(j->request, chunk_span(j, p.ripe), w->prefix, fresh, next);
}

/* Between turns a thread touches several lines that other cores have written, each behind an atomic
 * operation. Asking for all of them at once makes that one wait rather than one for each. */
static void prefetch_shared_lines(const job *j, pipeline p) {
    if (!j->by_ticket || p.fresh == NO_CHUNK || p.resting == NO_CHUNK || p.ripe == NO_CHUNK) return;
    __builtin_prefetch(&j->next_ticket, 1);
    __builtin_prefetch(&j->statuses[p.fresh], 1);
    for (size_t chunk = p.ripe + 1; chunk < p.resting; chunk++)
        __builtin_prefetch(&j->statuses[chunk]);
}

static void work(void *context, uint32_t member) {
    job *j = context;
    worker w = {.job = j, .next_turn = member, .prefix = j->request->init};
    pipeline p = {.fresh = claim(&w), .resting = NO_CHUNK, .ripe = NO_CHUNK};
    while (p.fresh != NO_CHUNK || p.resting != NO_CHUNK || p.ripe != NO_CHUNK) {
        if (p.ripe != NO_CHUNK) fold_until(&w, p.ripe);
        p.claimed = claim(&w);
        const summary found = take_turn(&w, p);
        prefetch_shared_lines(j, p);
        const bool keep = p.fresh != NO_CHUNK && publish(&j->statuses[p.fresh], found);
        p = (pipeline){.fresh = p.claimed, .resting = keep ? p.fresh : NO_CHUNK, .ripe = p.resting};
    }

    /* The last turns may belong to members that never came. */
    if (member == 0 && !j->by_ticket) fold_until(&w, j->chunk_count);
    finish_streaming();
}

/* From the shared cache, long runs stream better, as long as each thread still has several. */
static size_t chunk_bytes_for(const tuning *t, const request *r, size_t threads) {
    enum { CHUNKS_EACH = 4 };
    if (r->uncached) return t->uncached_chunk_bytes;
    const size_t multiple = r->bytes / (CHUNKS_EACH * threads * t->chunk_bytes);
    return t->chunk_bytes * min_size(multiple ? multiple : 1, t->largest_chunk_multiple);
}

int lookback_scan(sb_cpu_pool *pool, const request *r, uint32_t threads, item *total) {
    const size_t past_line = (uintptr_t)r->out % LINE_BYTES;
    job j = {.request = r,
             .chunk_bytes = chunk_bytes_for(&pool->tuning, r, threads),
             .skew = past_line % r->item_bytes == 0 ? past_line : 0,
             .patience_nanoseconds = pool->tuning.patience_nanoseconds,
             .threads = threads,
             .by_ticket = r->uncached};
    j.chunk_count = divide_up(r->bytes + j.skew, j.chunk_bytes);
    j.statuses = pool_scratch(pool, j.chunk_count * sizeof(status));
    if (!j.statuses) return ENOMEM;
    /* Every ticket will be drawn, so its holder can be counted as a reader now. */
    for (size_t chunk = 0; chunk < j.chunk_count; chunk++)
        atomic_init(&j.statuses[chunk].state, j.by_ticket ? READER : UNCLAIMED);

    team_run(pool->team, threads, work, &j);
    *total = j.total;
    return 0;
}
