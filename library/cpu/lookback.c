/* One pass over memory, on several threads.
 *
 * The array is cut into chunks that fit in a core's cache. A thread reads a chunk from memory to
 * summarise it, publishes the summary, and two turns later scans the chunk from its cache. By then
 * the summaries of all earlier chunks are usually there. Each thread folds them into a prefix of
 * its own, strictly from left to right, so timing never changes how floats are rounded.
 *
 * An array that is in the caches already has no wait for memory to hide the second read in. Where
 * it can be, it is cut so that less of it is read twice: see cut_for_turns.
 *
 * No thread depends on another keeping its core. One that finds a summary missing waits briefly,
 * and then reads that chunk too. Whoever finishes reading first publishes, and whoever finishes
 * last scans it. So even in place, a chunk is never written while it is being read.
 */
#include "internal.h"

#include <errno.h>
#include <stdalign.h>

#define NO_CHUNK SIZE_MAX

/* The tuning's patience is for a chunk of up to this size. */
enum { PATIENCE_BYTES = 256 << 10 };

/* The state of a chunk: two flags, plus READER for each thread that is summarising it. */
enum { UNCLAIMED = 0, PUBLISHED = 1, RESTARTS = 2, READER = 4 };

typedef struct status {
    alignas(2 * LINE_BYTES) atomic_uint state; /* processors fetch lines in pairs */
    /* Atomic because every reader stores it, each the same bits. */
    _Atomic uint64_t value[2];
} status;

typedef struct job {
    const request *request;
    status *statuses;
    size_t chunk_count, chunk_bytes;
    size_t skew; /* the first chunk is this much short; the others begin on a line's edge */
    uint64_t patience_nanoseconds;
    uint32_t threads;
    bool by_ticket;
    bool caller_leads; /* it scans the first chunk on the first read, and nobody else may scan it */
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

/* No chunk comes after the last, so nobody needs its summary. */
static summary summarise(const job *j, size_t chunk) {
    if (chunk == j->chunk_count - 1) return (summary){0};
    return span_summarise(j->request, chunk_span(j, chunk));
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
    atomic_store_explicit(&s->value[0], found.value[0], memory_order_relaxed);
    atomic_store_explicit(&s->value[1], found.value[1], memory_order_relaxed);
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
        const bool may_scan = w->folded > 0 || !j->caller_leads;
        if (wait_or_join(j, s) && publish(s, summarise(j, w->folded)) && may_scan)
            scan_next_chunk(w);
        const item value = {atomic_load_explicit(&s->value[0], memory_order_relaxed),
                            atomic_load_explicit(&s->value[1], memory_order_relaxed)};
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
    if (p.ripe == NO_CHUNK) return summarise(j, p.fresh);
    const span fresh = chunk_span(j, p.fresh);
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
    if (member == 0 && j->caller_leads) {
        const span first = chunk_span(j, 0);
        publish(j->statuses, span_scan_and_summarise(j->request, first, w.prefix, first, 0));
    }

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

/* One chunk for each thread, and before them a short one. The caller scans that while the others
 * summarise theirs, which takes about 3/8 as long a byte. It then scans the last chunk. So two
 * threads read only 42% of the array twice, which counts most when they share one physical core.
 *
 * Not in place, where no helper could read the short chunk meanwhile. Nor for rows and segments,
 * whose cost is uneven. Those get equal chunks, long enough to stream from the shared cache. */
static void cut_for_turns(job *j, const tuning *t) {
    enum { SUMMARY_COST = 3, SCAN_COST = 8, LARGEST_MULTIPLE = 4 };
    const request *r = j->request;
    const size_t lines = divide_up(r->bytes + j->skew, LINE_BYTES);
    const size_t lead = lines * SUMMARY_COST / (SUMMARY_COST + SCAN_COST * j->threads);
    j->caller_leads = lead > 0 && r->in != r->out && !has_heads(r);
    if (j->caller_leads) {
        j->chunk_bytes = divide_up(lines - lead, j->threads) * LINE_BYTES;
        j->skew += j->chunk_bytes - lead * LINE_BYTES;
    } else {
        j->chunk_bytes =
            min_size(divide_up(lines, j->threads) * LINE_BYTES, LARGEST_MULTIPLE * t->chunk_bytes);
    }
}

int lookback_scan(sb_cpu_pool *pool, const request *r, uint32_t threads, item *total) {
    const size_t past_line = (uintptr_t)r->out % LINE_BYTES;
    job j = {.request = r,
             .chunk_bytes = pool->tuning.uncached_chunk_bytes,
             .skew = past_line % r->item_bytes == 0 ? past_line : 0,
             .threads = threads,
             .by_ticket = r->uncached};
    if (!j.by_ticket) cut_for_turns(&j, &pool->tuning);
    j.chunk_count = divide_up(r->bytes + j.skew, j.chunk_bytes);
    j.patience_nanoseconds =
        pool->tuning.patience_nanoseconds * divide_up(j.chunk_bytes, PATIENCE_BYTES);
    j.statuses = pool_scratch(pool, j.chunk_count * sizeof(status));
    if (!j.statuses) return ENOMEM;
    /* Every ticket will be drawn, so its holder can be counted as a reader now. */
    for (size_t chunk = 0; chunk < j.chunk_count; chunk++)
        atomic_init(&j.statuses[chunk].state, j.by_ticket ? READER : UNCLAIMED);
    if (j.caller_leads) atomic_init(&j.statuses->state, READER);

    team_run(pool->team, threads, work, &j);
    *total = j.total;
    return 0;
}
