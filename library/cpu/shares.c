/* A cached array on several threads, with little of it read twice.
 *
 * In the caches there is no wait for memory to hide a second read in, as lookback.c does. So each
 * thread gets one share, and before them comes a short one. The caller scans that while the others
 * summarise theirs, and then scans the last, whose summary nobody needs. Two threads thus read 42%
 * of the array twice, which counts most when they are hardware threads of one core.
 *
 * Whoever needs a summary that is late makes it, but leaves the scan to the share's own thread,
 * which may just be waking. The caller scans what is still untaken when its own work is done.
 * So a share may be read while it is being scanned, which rules out a scan in place.
 */
#include "internal.h"
#include "status.h"

#include <errno.h>

/* What a byte costs to summarise and to scan, in proportion. */
enum { SUMMARY_COST = 3, SCAN_COST = 8 };

/* The tuning's patience is for this much. */
enum { PATIENCE_BYTES = 256 << 10 };

enum { TAKEN = 1, SUMMARY_BEGUN = 2, PUBLISHED = 4 };

typedef struct job {
    const request *request;
    status *statuses;
    span lead; /* share 0 */
    size_t share_bytes;
    uint32_t last_share;
    uint64_t patience_nanoseconds;
    item before_lead, total;
} job;

static span share_span(const job *j, uint32_t share) {
    if (share == 0) return j->lead;
    const size_t end = j->lead.end + share * j->share_bytes, bytes = j->request->bytes;
    return (span){min_size(end - j->share_bytes, bytes), min_size(end, bytes)};
}

static void publish(status *s, summary found) {
    status_store(s, found.value);
    atomic_fetch_or(&s->state, PUBLISHED);
}

static bool is_published(const status *s) {
    return atomic_load(&s->state) & PUBLISHED;
}

static void summarise(const job *j, uint32_t share) {
    publish(&j->statuses[share], span_summarise(j->request, share_span(j, share)));
}

static item summary_of(const job *j, uint32_t share) {
    status *s = &j->statuses[share];
    if (atomic_load(&s->state) & SUMMARY_BEGUN ||
        atomic_fetch_or(&s->state, SUMMARY_BEGUN) & SUMMARY_BEGUN) {
        spin wait = {0};
        while (!is_published(s) && spin_for(&wait, j->patience_nanoseconds)) continue;
    }
    if (!is_published(s)) summarise(j, share);
    return status_load(s);
}

static void scan_unless_taken(job *j, uint32_t share) {
    const unsigned state = atomic_fetch_or(&j->statuses[share].state, TAKEN | SUMMARY_BEGUN);
    if (state & TAKEN) return;
    if (!(state & SUMMARY_BEGUN) && share != j->last_share) summarise(j, share);

    /* Always from the left, so that timing never changes how floats are rounded. */
    item prefix = j->before_lead;
    for (uint32_t earlier = 0; earlier < share; earlier++)
        prefix = j->request->kernels->combine(prefix, summary_of(j, earlier));
    const item carry = span_scan(j->request, share_span(j, share), prefix);
    if (share == j->last_share) j->total = carry;
}

static void work(void *context, uint32_t member) {
    job *j = context;
    if (member > 0) {
        scan_unless_taken(j, member);
        return;
    }
    publish(j->statuses, span_scan_and_summarise(j->request, j->lead, j->before_lead, j->lead, 0));
    for (uint32_t share = j->last_share; share > 0; share--) scan_unless_taken(j, share);
}

int shares_scan(sb_cpu_pool *pool, const request *r, uint32_t threads, item *total) {
    status *statuses = pool_scratch(pool, (threads + 1) * sizeof(status));
    if (!statuses) return ENOMEM;

    /* The few items before the output's first whole line go first, to put the shares on its edge.
     */
    const size_t to_edge = -(uintptr_t)r->out % LINE_BYTES;
    const size_t edge = to_edge % r->item_bytes == 0 ? min_size(to_edge, r->bytes) : 0;
    const size_t lines = divide_up(r->bytes - edge, LINE_BYTES);
    const size_t lead_lines = lines * SUMMARY_COST / (SUMMARY_COST + SCAN_COST * threads);
    const size_t share_bytes = divide_up(lines - lead_lines, threads) * LINE_BYTES;
    job j = {.request = r,
             .statuses = statuses,
             .lead = {edge, edge + lead_lines * LINE_BYTES},
             .share_bytes = share_bytes,
             .last_share = threads,
             .patience_nanoseconds =
                 pool->tuning.patience_nanoseconds * divide_up(share_bytes, PATIENCE_BYTES),
             .before_lead = span_scan(r, (span){0, edge}, r->init)};

    for (uint32_t share = 0; share <= j.last_share; share++)
        atomic_init(&statuses[share].state, share == 0 ? TAKEN | SUMMARY_BEGUN : 0);
    team_run(pool->team, threads, work, &j);
    *total = j.total;
    return 0;
}
