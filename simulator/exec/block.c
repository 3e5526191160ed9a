/* A block's life. Its warps, registers, shared and local memory are one piece of host memory. */
#include "exec/executor.h"

/* Fresh memory costs a page fault every 4 KiB, which would dwarf a small launch. */
enum { MAX_SPARE_BYTES = 64 << 20 };

static block *obtain_memory(machine *m, uint64_t size) {
    for (GList *link; (link = g_queue_pop_head_link(&m->spare_blocks));) {
        block *b = link->data;
        m->spare_bytes -= b->capacity;
        if (b->capacity >= size) return b;
        g_aligned_free(b);
    }
    block *b = g_aligned_alloc(1, size, _Alignof(row));
    b->capacity = size;
    return b;
}

static block *block_new(launch *l) {
    const program *p = l->config.program;
    const uint64_t shared_bytes =
        g_array_index(p->shared_arrays, shared_array, DYNAMIC_SHARED_ARRAY).offset +
        l->config.dynamic_shared_bytes;
    const uint64_t local_bytes = (uint64_t)l->local_stride * WARP_SIZE;
    const uint64_t warps_at = round_up(sizeof(block), sizeof(row));
    const uint64_t registers_at = round_up(warps_at + l->warp_count * sizeof(warp), sizeof(row));
    /* Half a register apart, so that the warps' low words use all of a cache's sets. */
    const uint64_t register_bytes = sizeof(split_row) * p->register_count + sizeof(word_row);
    const uint64_t shared_at = registers_at + l->warp_count * register_bytes;
    const uint64_t local_at = round_up(shared_at + shared_bytes, sizeof(row));

    block *b = obtain_memory(l->machine, local_at + l->warp_count * local_bytes);
    uint8_t *bytes = (uint8_t *)b;
    *b = (block){
        .launch = l,
        .shared = {.bytes = bytes + shared_at, .size = shared_bytes},
        .link = {.data = b},
        .capacity = b->capacity,
        .warps = (warp *)(bytes + warps_at),
    };
    for (unsigned i = 0; i < l->warp_count; i++) {
        warp *w = &b->warps[i];
        memset(w, 0, offsetof(warp, groups));
        w->registers = (split_row *)(bytes + registers_at + i * register_bytes);
        w->constants = p->constants;
        w->patterns = l->machine->patterns;
        w->code = l->code;
        w->block = b;
        w->observers = l->machine->observers[0] ? l->machine->observers : NULL;
        w->index = i;
        w->local = (storage){.bytes = bytes + local_at + i * local_bytes, .size = local_bytes};
        w->parked_link.data = w;
    }
    return b;
}

VECTORISED static void warp_start(warp *w) {
    const launch *l = launch_of(w);
    const function *kernel = program_kernel(l->config.program);
    w->state = WARP_BLOCKED;
    w->live = low_bits(MIN(WARP_SIZE, l->threads - thread_of(w, 0)));
    w->deferred = 0;
    w->marked = ALWAYS_MARKED;
    w->watch = (watch){0};
    w->groups[0] = (group){.pc = 0, .lanes = w->live};
    w->group_count = 1;
    for (unsigned i = 0; i < kernel->unset_registers->len; i++)
        fill_register(&w->registers[g_array_index(kernel->unset_registers, uint32_t, i)], 0, true,
                      ALL_LANES);
    if (l->local_stride)
        fill_register(&w->registers[kernel->frame_register], LOCAL_WINDOW, true, ALL_LANES);
    for (size_t lane = 0; kernel->frame_bytes && lane < WARP_SIZE; lane++)
        memset(w->local.bytes + lane * l->local_stride, GARBAGE_BYTE, kernel->frame_bytes);
}

/* `first` is the cluster's block of rank 0, or NULL if this is to be it. */
static block *block_start(launch *l, block *first, uint32_t rank) {
    block *b = l->idle.length ? g_queue_pop_head_link(&l->idle)->data : block_new(l);
    g_queue_push_tail_link(&l->resident, &b->link);
    b->cluster = &(first ? first : b)->led_cluster;
    b->cluster->blocks[rank] = b;
    b->rank = rank;
    b->index = l->next_block++;
    b->position = block_position(l->config.grid, l->config.cluster, b->index);
    b->live_warps = low_bits(l->warp_count);
    FOR_LANES (number, b->barriers_in_use) b->barriers[number] = (barrier){0};
    b->barriers_in_use = 0;
    b->cluster_barrier = (cluster_barrier){0};
    memset(b->shared.bytes, GARBAGE_BYTE, b->shared.size);
    const shared_array *system = program_system_array(l->config.program);
    memset(b->shared.bytes + system->offset, 0, system->size);
    for (unsigned i = 0; i < l->warp_count; i++) warp_start(&b->warps[i]);
    ANNOUNCE(l->machine, block_begin, b);
    return b;
}

cluster *cluster_start(launch *l) {
    block *first = block_start(l, NULL, 0);
    for (uint32_t rank = 1; rank < l->cluster_size; rank++) block_start(l, first, rank);
    first->cluster->live_blocks = low_bits(l->cluster_size);
    return first->cluster;
}

static void block_end(block *b) {
    launch *l = b->launch;
    ANNOUNCE(l->machine, block_end, b);
    sbsim_counters *counters = &l->machine->session->counters;
    for (warp *w = b->warps; w < b->warps + l->warp_count; w++) {
        counters->warp_instructions += w->work.instructions;
        counters->global_bytes_read += w->work.bytes_read;
        counters->global_bytes_written += w->work.bytes_written;
        counters->bank_conflicts += w->work.bank_conflicts;
        w->work = (work){0};
        free_call_stacks(w);
    }
    g_queue_unlink(&l->resident, &b->link);
    g_queue_push_head_link(&l->idle, &b->link);
}

void cluster_end(cluster *c) {
    const uint32_t size = c->blocks[0]->launch->cluster_size;
    for (uint32_t rank = 0; rank < size; rank++) drain_transfers(c->blocks[rank]);
    for (uint32_t rank = size; rank-- > 0;) block_end(c->blocks[rank]);
    report_progress(c->blocks[0]->launch, true);
}

void release_blocks(launch *l) {
    machine *m = l->machine;
    while (l->resident.length) cluster_end(((block *)l->resident.head->data)->cluster);
    for (GList *link; (link = g_queue_pop_head_link(&l->idle));) {
        block *b = link->data;
        ANNOUNCE(l->machine, block_freed, b);
        if (m->spare_bytes + b->capacity > MAX_SPARE_BYTES) {
            g_aligned_free(b);
        } else {
            m->spare_bytes += b->capacity;
            g_queue_push_head_link(&m->spare_blocks, link);
        }
    }
}
