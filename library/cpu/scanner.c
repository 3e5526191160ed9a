/* The first stage, on any range of the array, alone or beside the second stage of another range.
 *
 * The kernels take whole batches, so the last items are read from a padded copy. So are the first
 * keys, which have none before them. No byte outside the array is touched, and the results do not
 * depend on where it lies. */
#include "internal.h"

/* Far enough to cover the latency of memory. */
enum { PREFETCH_BYTES = 4096 };

/* The most items with heads that a kernel takes at once. */
enum { LONGEST_TASK_ITEMS = 8192 };

static source source_at(const request *r, size_t position, ptrdiff_t ahead) {
    const sb_call *call = r->call;
    const size_t offset = (r->in.reverse ? call->count - position : position) * r->in_bytes;
    return (source){.items = (const char *)call->in + offset,
                    .factors = call->factors ? (const char *)call->factors + offset : NULL,
                    .ahead = (r->in.reverse ? -ahead : ahead) * (ptrdiff_t)r->in_bytes,
                    .encoding = r->in};
}

typedef struct padded_batch {
    alignas(LINE_BYTES) char items[2 * LARGEST_BATCH_BYTES];
    char factors[LARGEST_BATCH_BYTES];
    char keys[2 * LARGEST_BATCH_BYTES + sizeof(uint64_t)];
} padded_batch;

/* Only a total feels the padding, which must then be `item`. */
static const char *pad(const request *r, const char *items, size_t count, const char *item,
                       char *copy) {
    const size_t bytes = count * r->in_bytes, all = r->batch_items * r->in_bytes;
    if (r->call->total)
        repeat(memcpy(copy, item, r->in_bytes), r->in_bytes, all);
    else
        memset(copy, 0, all);
    if (!r->in.reverse) return memcpy(copy, items, bytes);
    memcpy(copy + all - bytes, items - bytes, bytes);
    return copy + all;
}

/* Points a source to a copy of its next items, which are at most a batch. Identities follow them,
 * and leave the carry as it is. */
static void pad_source(const request *r, source *from, size_t count, padded_batch *copy) {
    char item[2 * sizeof(uint64_t)];
    if (r->call->total) write_identity(r->call->op, r->call->type, true, item);
    from->items = pad(r, from->items, count, item, copy->items);
    if (!from->factors) return;
    write_one(r->call->type, item);
    from->factors = pad(r, from->factors, count, item, copy->factors);
}

static const char *key_at(const request *r, size_t position) {
    const sb_call *call = r->call;
    const size_t index = r->in.reverse ? call->count - 1 - position : position;
    return (const char *)call->keys + index * call->key_bytes;
}

static bool lacks_key_before(const request *r, size_t position) {
    return r->call->keys && position == 0;
}

/* The array's first key stands in for the one before it. That item need not be a head, as `init`
 * stands before it anyway. */
static key_source keys_at(const request *r, size_t position, ptrdiff_t ahead) {
    if (!r->call->keys) return (key_source){0};
    const size_t bytes = r->call->key_bytes;
    return (key_source){key_at(r, position - (position > 0)), bytes,
                        (r->in.reverse ? -ahead : ahead) * (ptrdiff_t)bytes};
}

static void pad_keys(const request *r, key_source *keys, size_t position, size_t count,
                     padded_batch *copy) {
    const size_t bytes = keys->bytes, all = r->batch_items * bytes;
    memset(copy->keys, 0, all + bytes);
    if (r->in.reverse)
        memcpy(copy->keys + all - count * bytes, key_at(r, position + count - 1), count * bytes);
    else
        memcpy(copy->keys + bytes, key_at(r, position), count * bytes);
    keys->before = memcpy(copy->keys + (r->in.reverse ? all : 0), keys->before, bytes);
}

static values item_values(const uint64_t *item) {
    return (values){(char *)&item[0], (char *)&item[1]};
}

void start_scanner(const request *r, scanner *s, size_t begin, size_t end, const uint64_t *first) {
    s->position = s->begin = begin;
    s->next = s->end = end;
    s->first_head = SIZE_MAX;
    fill_row(r, values_of(r, &s->carry), r->columns, first);
    if (r->columns > 1) {
        const size_t rows = r->call->row_length;
        s->rows_left = (rows - begin / r->columns % rows) % rows;
    } else if (r->has_heads) {
        s->heads = heads_from(r, begin);
    }
}

size_t prefetch_items(const request *r) {
    return PREFETCH_BYTES >> __builtin_ctz(r->in_bytes);
}

/* The fewest items that are whole batches and whole words of heads. */
static size_t grain(const request *r) {
    return round_up(r->batch_items, 64);
}

/* The bytes that follow a range may be another thread's, so prefetching goes on at `next`. */
static ptrdiff_t prefetch_distance(const request *r, const scanner *s) {
    const size_t distance = prefetch_items(r);
    return (ptrdiff_t)(s->position + distance < s->end ? distance : distance + s->next - s->end);
}

/* The heads among the items of one task. */
typedef struct head_bits {
    uint64_t words[LONGEST_TASK_ITEMS / 64];
} head_bits;

static void note_first_head(scanner *s, const head_bits *heads, size_t count) {
    if (s->first_head != SIZE_MAX) return;
    const size_t first = first_marked(heads->words, count);
    if (first < count) s->first_head = s->position + first;
}

/* For `count` items, from `skipped` past the scanner's position, where `to` and `heads` begin. */
static scan_task scan_task_at(const request *r, scanner *s, size_t skipped, size_t count, values to,
                              char *heads) {
    const ptrdiff_t ahead = prefetch_distance(r, s);
    return (scan_task){.from = source_at(r, s->position + skipped, ahead),
                       .to = values_at(to, skipped * r->scalar_bytes),
                       .bytes = round_up(count, r->batch_items) * r->scalar_bytes,
                       .carry = values_of(r, &s->carry),
                       .exclusive = r->exclusive,
                       .flip = 0,
                       .heads = heads ? heads + skipped / 8 : NULL,
                       .init = item_values(r->init),
                       .keys = keys_at(r, s->position + skipped, ahead)};
}

/* With `as_output`, the request is direct and the results are to be its output. */
static void scan_along(const request *r, scanner *s, size_t count, values to, bool as_output) {
    head_bits heads;
    if (r->has_heads) mark_heads(r, &s->heads, s->position, count, heads.words);
    const bool any = r->has_heads && (r->call->keys || first_marked(heads.words, count) < count);
    for (size_t done = 0, part; done < count; done += part) {
        const size_t position = s->position + done, left = count - done;
        const bool pads = left < r->batch_items || lacks_key_before(r, position);
        part = pads ? min_size(left, r->batch_items) : left & -r->batch_items;
        scan_task task = scan_task_at(r, s, done, part, to, any ? (char *)heads.words : NULL);
        if (as_output) task.flip = r->out.ranking.flip;
        padded_batch copy;
        if (pads) pad_source(r, &task.from, part, &copy);
        if (pads && r->call->keys) pad_keys(r, &task.keys, position, part, &copy);
        r->kernels->scan(&task);
    }
    if (any) note_first_head(s, &heads, count);
}

static void read_items(const request *r, size_t position, size_t count, ptrdiff_t ahead,
                       values to) {
    const size_t whole = count & -r->batch_items;
    source from = source_at(r, position, ahead);
    r->kernels->read(&from, to, whole * r->scalar_bytes);
    if (whole == count) return;
    padded_batch copy;
    from = source_at(r, position + whole, 0);
    pad_source(r, &from, count - whole, &copy);
    r->kernels->read(&from, values_at(to, whole * r->scalar_bytes),
                     r->batch_items * r->scalar_bytes);
}

/* Completes a task with its items, and runs it. Items that are accumulators already are read where
 * they lie, provided that the kernel may run past them. */
static void scan_rows(const request *r, column_task *task, size_t position, ptrdiff_t ahead,
                      bool may_overrun, const finish_task *old) {
    block items;
    task->exclusive = r->exclusive;
    task->init = item_values(r->init);
    if (may_overrun && r->in.conversion == AS_IS && !r->in.reverse && !has_ranks(r)) {
        const source from = source_at(r, position, ahead);
        task->from = (values){(char *)from.items, (char *)from.factors};
        task->ahead = from.ahead;
    } else {
        task->from = values_of(r, &items);
        read_items(r, position, task->rows * task->row_bytes >> __builtin_ctz(r->scalar_bytes),
                   ahead, task->from);
    }
    r->kernels->scan_columns(task, old);
}

static void scan_down(const request *r, scanner *s, size_t count, values to,
                      const finish_task *old) {
    const size_t rows = count / r->columns, plane_rows = r->call->row_length;
    column_task task = {.to = to,
                        .rows = rows,
                        .row_bytes = r->columns * r->scalar_bytes,
                        .carry = values_of(r, &s->carry),
                        .rows_left = s->rows_left,
                        .plane_rows = plane_rows};
    const bool may_overrun = task.row_bytes % LINE_BYTES == 0 ||
                             (s->end - s->position - count) * r->scalar_bytes >= LINE_BYTES;
    scan_rows(r, &task, s->position, prefetch_distance(r, s), may_overrun, old);
    if (rows <= s->rows_left) {
        s->rows_left -= rows;
        return;
    }
    s->first_head = min_size(s->first_head, s->position + s->rows_left * r->columns);
    s->rows_left = (plane_rows - (rows - s->rows_left) % plane_rows) % plane_rows;
}

void scan_strip(const request *r, size_t position, size_t count, ptrdiff_t ahead, bool restarts,
                values carry, values to, finisher *old) {
    const finish_task beside = take_finish_task(r, old, count);
    column_task task = {.to = to,
                        .rows = 1,
                        .row_bytes = count * r->scalar_bytes,
                        .carry = carry,
                        .rows_left = !restarts,
                        .plane_rows = 1};
    /* In place, another thread may be writing what follows. */
    const bool may_overrun = task.row_bytes % LINE_BYTES == 0 ||
                             (r->call->in != r->call->out &&
                              (r->call->count - position - count) * r->scalar_bytes >= LINE_BYTES);
    scan_rows(r, &task, position, ahead, may_overrun, &beside);
}

/* Returns how many items were left to scan, if fewer. */
static size_t scan_items(const request *r, scanner *s, size_t most, values to) {
    const size_t count = min_size(most, s->end - s->position);
    if (r->columns > 1)
        scan_down(r, s, count, to, NULL);
    else
        scan_along(r, s, count, to, false);
    s->position += count;
    return count;
}

/* What makes no whole batch, or no whole block of heads, goes by way of `spare`. */
static void scan_directly(const request *r, scanner *s, char *spare) {
    for (size_t count; s->position < s->end; s->position += count) {
        const size_t left = s->end - s->position;
        char *out = (char *)r->call->out + s->position * r->out_bytes;
        count =
            r->has_heads ? (left < r->block_items ? 0 : r->block_items) : left & -r->batch_items;
        if (count) {
            scan_along(r, s, count, (values){out, NULL}, true);
        } else {
            count = left;
            scan_along(r, s, count, (values){spare, NULL}, true);
            memcpy(out, spare, count * r->out_bytes);
        }
    }
}

void scan_to_output(const request *r, scanner *s) {
    block results;
    if (r->direct) scan_directly(r, s, results.terms);
    while (s->position < s->end) {
        finisher f = {.from = values_of(r, &results), .position = s->position};
        f.count = scan_items(r, s, r->block_items, f.from);
        finish_items(r, &f, f.count);
    }
}

/* How many items both stages can take in one loop. */
static size_t fusable_items(const request *r, const scanner *s, const finisher *old) {
    if (!s->fuses || lacks_key_before(r, s->position)) return 0;
    size_t count = min_size(s->end - s->position, old->count - old->done);
    if (old->open > old->done) count = min_size(count, old->open - old->done);
    /* Where prefetching moves on to the next range, it needs another distance. */
    const size_t left = s->end - s->position, distance = prefetch_items(r);
    if (left > distance) count = min_size(count, left - distance);
    if (r->has_heads) count = min_size(count, LONGEST_TASK_ITEMS);
    return count & -grain(r);
}

static void scan_along_behind(const request *r, scanner *s, values to, size_t done, finisher *old) {
    const size_t count = fusable_items(r, s, old);
    if (count == 0) {
        const size_t items = s->fuses && old->done < old->count ? grain(r) : r->block_items;
        finish_items(r, old, done + items);
        scan_items(r, s, items, to);
        return;
    }
    head_bits heads;
    if (r->has_heads) mark_heads(r, &s->heads, s->position, count, heads.words);
    const scan_task fresh =
        scan_task_at(r, s, 0, count, to, r->has_heads ? (char *)heads.words : NULL);
    const finish_task task = take_finish_task(r, old, count);
    s->fuses = r->kernels->scan_and_finish(&fresh, &task);
    if (!s->fuses) {
        r->kernels->finish(&task);
        r->kernels->scan(&fresh);
    }
    if (r->has_heads) note_first_head(s, &heads, count);
    s->position += count;
}

/* The rows are written in no simple order and spill, so `old` keeps a block ahead. */
static void scan_down_behind(const request *r, scanner *s, values to, size_t done, finisher *old) {
    const size_t count = min_size(r->block_items, s->end - s->position);
    const size_t reach = done + count + LINE_BYTES / 4;
    finish_items(r, old, reach);
    const finish_task task =
        take_finish_task(r, old, reach + count - min_size(old->done, reach + count));
    scan_down(r, s, count, to, &task);
    s->position += count;
}

void scan_behind(const request *r, scanner *s, size_t until, values buffer, finisher *old) {
    finish_items(r, old, 0);
    while (s->position < until) {
        const size_t done = s->position - s->begin;
        const values to = values_at(buffer, done * r->scalar_bytes);
        if (r->columns > 1)
            scan_down_behind(r, s, to, done, old);
        else
            scan_along_behind(r, s, to, done, old);
    }
}
