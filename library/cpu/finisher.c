/* The second stage, on any range of the array.
 *
 * The kernel takes whole batches, and streams only from a line's edge. The ragged ends go by way of
 * a copy, so no byte outside the range is touched. */
#include "internal.h"

static sink sink_at(const request *r, size_t position, bool stream) {
    const size_t offset = (r->out.reverse ? r->call->count - position : position) * r->out_bytes;
    return (sink){(char *)r->call->out + offset, stream, r->out};
}

static finish_task next_finish_task(const request *r, const finisher *f, size_t count, sink to) {
    const size_t bytes = r->scalar_bytes, columns = r->columns;
    finish_task task = {.from = values_at(f->from, f->done * bytes),
                        .to = to,
                        .bytes = count * bytes,
                        .prefix = f->prefix,
                        .period = columns * bytes};
    if (f->open > f->done) task.open_bytes = min_size(f->open - f->done, count) * bytes;
    if (task.open_bytes && columns > 1) {
        task.phase = f->done % columns * bytes;
        task.phase_step = r->batch_items % columns * bytes;
    }
    return task;
}

static void finish_batches(const request *r, const finisher *f, size_t count, sink to) {
    const finish_task task = next_finish_task(r, f, count, to);
    r->kernels->finish(&task);
}

/* At most a batch. `to` is the lowest byte. */
static void finish_ragged(const request *r, finisher *f, size_t count, char *to) {
    alignas(LINE_BYTES) char copy[2 * LARGEST_BATCH_BYTES];
    const size_t bytes = count * r->out_bytes;
    char *start = r->out.reverse ? copy + sizeof copy : copy;
    finish_batches(r, f, r->batch_items, (sink){start, false, r->out});
    memcpy(to, r->out.reverse ? start - bytes : start, bytes);
    f->done += count;
}

static void finish_in_cache(const request *r, finisher *f, size_t count) {
    for (size_t part; count > 0; count -= part) {
        part = min_size(count, r->batch_items);
        const size_t lowest = f->position + f->done + (r->out.reverse ? part : 0);
        finish_ragged(r, f, part, sink_at(r, lowest, false).items);
    }
}

void finish_items(const request *r, finisher *f, size_t count) {
    if (f->stream && f->done == 0 && !r->kernels->tile_items) {
        const uintptr_t address = (uintptr_t)sink_at(r, f->position, false).items;
        const size_t to_edge = (r->out.reverse ? address : -address) % LINE_BYTES;
        finish_in_cache(r, f, min_size(to_edge / r->out_bytes, f->count));
    }
    count = min_size(count, f->count);
    if (count <= f->done) return;
    const size_t whole =
        min_size(round_up(count - f->done, r->batch_items), (f->count - f->done) & -r->batch_items);
    finish_batches(r, f, whole, sink_at(r, f->position + f->done, f->stream));
    f->done += whole;
    if (f->done < count) finish_in_cache(r, f, f->count - f->done);
}

finish_task take_finish_task(const request *r, finisher *f, size_t count) {
    count = min_size(round_up(count, r->batch_items), (f->count - f->done) & -r->batch_items);
    if (count == 0) return (finish_task){.to.encoding = r->out};
    const finish_task task =
        next_finish_task(r, f, count, sink_at(r, f->position + f->done, f->stream));
    f->done += count;
    return task;
}

void write_total(const request *r, values carry) {
    if (r->call->features & SB_TOTAL)
        finish_ragged(r, &(finisher){.from = carry}, 1, r->call->total);
}
