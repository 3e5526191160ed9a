/* A scan along any axis but the last. The array is [planes][rows][columns], and each column is a
 * scan of its own, so vector lanes go across columns and need no shuffles.
 *
 * Threads draw tasks by ticket: a strip of columns, in one or more whole planes. Where that makes
 * too few, the rows are cut into bands as well, and a first pass finds the total of each band.
 */
#include "internal.h"

#include <errno.h>
#include <stdalign.h>

/* A strip's running values stay in L1. Strips much narrower than a page defeat the prefetcher. */
enum { WIDEST_STRIP = 8192, NARROWEST_STRIP = 2048 };

typedef struct job {
    const request *request;
    output_style style;
    size_t planes, rows, pitch;
    size_t planes_per_task, rows_per_band, strip_bytes;
    size_t bands, strips, tasks;
    char *band_totals; /* strip_bytes for each task */
    bool first_pass;
    atomic_size_t next_ticket;
} job;

/* Tasks are numbered by planes, then strip, then band. */
static column_block task_block(const job *j, size_t task) {
    const size_t row = task % j->bands * j->rows_per_band;
    const size_t column = task / j->bands % j->strips * j->strip_bytes;
    const size_t plane = task / j->bands / j->strips * j->planes_per_task;
    const size_t at = (plane * j->rows + row) * j->pitch + column;
    return (column_block){.in = j->request->in + at,
                          .out = j->request->out + at,
                          .planes = min_size(j->planes_per_task, j->planes - plane),
                          .rows = min_size(j->rows_per_band, j->rows - row),
                          .pitch = j->pitch,
                          .width = min_size(j->strip_bytes, j->pitch - column)};
}

static void work(void *context, uint32_t member) {
    (void)member;
    job *j = context;
    const kernels *k = j->request->kernels;
    alignas(LINE_BYTES) char start[WIDEST_STRIP], carry[WIDEST_STRIP];
    const item first = j->first_pass ? k->identity() : j->request->init;
    for (size_t at = 0; at < j->strip_bytes; at += sizeof(item))
        memcpy(start + at, &first, sizeof first);

    for (size_t task; (task = atomic_fetch_add(&j->next_ticket, 1)) < j->tasks;) {
        column_block block = task_block(j, task);
        block.start = start;
        block.carry = carry;
        const size_t band = task % j->bands;
        if (j->first_pass) {
            if (band == j->bands - 1) continue;
            block.out = NULL;
            k->scan_columns(&block, j->style);
            memcpy(j->band_totals + task * j->strip_bytes, carry, block.width);
            continue;
        }
        if (band > 0) {
            /* The totals of the bands above are one more block of columns. */
            const column_block above = {.in = j->band_totals + (task - band) * j->strip_bytes,
                                        .planes = 1,
                                        .rows = band,
                                        .pitch = j->strip_bytes,
                                        .width = block.width,
                                        .start = start,
                                        .carry = carry};
            k->scan_columns(&above, j->style);
            block.start = carry;
        }
        k->scan_columns(&block, j->style);
    }
    finish_streaming();
}

static void divide_work(job *j, uint32_t threads, size_t task_bytes) {
    const size_t strips_wanted = divide_up(threads, j->planes);
    j->strips = min_size(strips_wanted, divide_up(j->pitch, 2 * NARROWEST_STRIP - 1));
    if (j->strips < divide_up(j->pitch, WIDEST_STRIP))
        j->strips = divide_up(j->pitch, WIDEST_STRIP);
    j->strip_bytes = divide_up(divide_up(j->pitch, j->strips), LINE_BYTES) * LINE_BYTES;
    j->strips = divide_up(j->pitch, j->strip_bytes);

    /* Bands cost a second read of the input, which only twice the threads can repay. */
    const bool banded = 2 * j->planes * j->strips <= threads;
    j->rows_per_band = banded ? divide_up(j->rows, 4 * (size_t)threads) : j->rows;
    j->bands = divide_up(j->rows, j->rows_per_band);
    j->planes_per_task = banded ? 1 : divide_up(task_bytes, j->rows * j->strip_bytes);
    j->tasks = divide_up(j->planes, j->planes_per_task) * j->strips * j->bands;
}

int columns_scan(sb_cpu_pool *pool, const request *r, uint32_t threads) {
    job j = {.request = r,
             .style = r->style,
             .rows = r->call->row_length,
             .pitch = r->call->row_stride * r->item_bytes};
    j.planes = r->bytes / j.pitch / j.rows;
    j.style.stream &= ((uintptr_t)r->out | j.pitch) % LINE_BYTES == 0;
    divide_work(&j, threads, pool->tuning.chunk_bytes);
    threads = min_size(threads, j.tasks);

    if (j.bands > 1) {
        j.band_totals = pool_scratch(pool, j.tasks * j.strip_bytes);
        if (!j.band_totals) return ENOMEM;
        j.first_pass = true;
        team_run(pool->team, threads, work, &j);
        j.first_pass = false;
        j.next_ticket = 0;
    }
    team_run(pool->team, threads, work, &j);
    return 0;
}
