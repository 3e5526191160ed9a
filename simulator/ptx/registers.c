/* Linear-scan register allocation, over the instructions in order of rank. */
#include "ptx/flow.h"

enum { OPERAND_SLOTS = 1 + MAX_SOURCES + MAX_RESULTS };

typedef struct live_range {
    uint32_t start, end; /* ranks, both included */
    bool used, read, unset;
    GSList *read_in;    /* blocks that read the register before they set it */
    GSList *written_in; /* blocks that set it without a guard */
    uint32_t row;
} live_range;

/* The guard, then the sources, then the results. */
static operand *operand_slot(instruction *in, unsigned slot) {
    if (slot == 0) return &in->guard;
    return slot <= MAX_SOURCES ? &in->src[slot - 1] : &in->dst[slot - 1 - MAX_SOURCES];
}

static void cover(live_range *range, uint32_t rank) {
    range->start = range->used ? MIN(range->start, rank) : rank;
    range->end = MAX(range->end, rank);
    range->used = true;
}

static bool leads(const GSList *list, const basic_block *b) {
    return list && list->data == b;
}

static void note_occurrences(basic_block *b, live_range *ranges) {
    for (instruction *in = b->first; in <= b->last; in++) {
        for (unsigned slot = 0; slot < OPERAND_SLOTS; slot++) {
            const operand *o = operand_slot(in, slot);
            if (!o->is_register) continue;
            live_range *range = &ranges[o->index];
            cover(range, in->rank);
            range->read |= slot <= MAX_SOURCES;
            if (leads(range->written_in, b)) continue;
            if (slot > MAX_SOURCES && !in->guard.is_register)
                range->written_in = g_slist_prepend(range->written_in, b);
            else if (slot <= MAX_SOURCES && !leads(range->read_in, b))
                range->read_in = g_slist_prepend(range->read_in, b);
        }
    }
}

/* Walks back from each read to the writes that reach it. `tag` is unique to the register. */
static void extend_over_flow(const flow_graph *graph, live_range *range, uint32_t tag) {
    for (GSList *item = range->written_in; item; item = item->next)
        ((basic_block *)item->data)->kill = tag;
    g_clear_slist(&range->written_in, NULL);
    while (range->read_in) {
        basic_block *b = range->read_in->data;
        range->read_in = g_slist_delete_link(range->read_in, range->read_in);
        if (b->mark == tag) continue;
        b->mark = tag;
        cover(range, b->first->rank);
        range->unset |= b == graph->blocks;
        for (GSList *p = b->predecessors; p; p = p->next) {
            basic_block *before = p->data;
            cover(range, before->last->rank);
            if (before->kill != tag) range->read_in = g_slist_prepend(range->read_in, before);
        }
    }
}

/* Returns the number of rows needed. */
static uint32_t assign_rows(live_range *ranges, uint32_t count, uint32_t length) {
    GSList **starting = g_new0(GSList *, length);
    GSList **ending = g_new0(GSList *, length);
    for (live_range *range = ranges; range < ranges + count; range++) {
        if (!range->used) continue;
        starting[range->start] = g_slist_prepend(starting[range->start], range);
        ending[range->end] = g_slist_prepend(ending[range->end], range);
    }
    uint32_t rows = 0, spare_count = 0;
    uint32_t *spare = g_new(uint32_t, count);
    for (uint32_t rank = 0; rank < length; rank++) {
        for (GSList *item = starting[rank]; item; item = item->next)
            ((live_range *)item->data)->row = spare_count ? spare[--spare_count] : rows++;
        for (GSList *item = ending[rank]; item; item = item->next)
            spare[spare_count++] = ((live_range *)item->data)->row;
        g_slist_free(starting[rank]);
        g_slist_free(ending[rank]);
    }
    g_free(spare);
    g_free(ending);
    g_free(starting);
    return rows;
}

void allocate_registers(flow_graph *graph, program *p, function *f, uint32_t register_count) {
    const uint32_t length = f->end - f->entry;
    g_autofree live_range *ranges = g_new0(live_range, register_count);
    for (basic_block *b = graph->blocks; b < graph->blocks + graph->count; b++) {
        b->mark = 0;
        note_occurrences(b, ranges);
    }
    for (uint32_t i = 0; i < register_count; i++) extend_over_flow(graph, &ranges[i], i + 1);
    live_range *frame = &ranges[0];
    cover(frame, 0);
    cover(frame, length - 1);
    frame->unset = false;

    f->first_register = p->register_count;
    f->register_count = assign_rows(ranges, register_count, length);
    p->register_count += f->register_count;
    for (live_range *range = ranges; range < ranges + register_count; range++) {
        range->row += f->first_register;
        if (range->unset) g_array_append_val(f->unset_registers, range->row);
    }
    f->frame_register = frame->row;
    for (instruction *in = graph->blocks->first; in < graph->blocks->first + length; in++) {
        in->result_used = in->dst[0].is_register && ranges[in->dst[0].index].read;
        for (unsigned slot = 0; slot < OPERAND_SLOTS; slot++) {
            operand *o = operand_slot(in, slot);
            if (o->is_register) o->index = ranges[o->index].row;
        }
    }
}
