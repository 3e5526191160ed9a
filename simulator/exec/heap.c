/* malloc and free in a kernel. Each piece is an allocation of its own, with exact bounds. */
#include "exec/witness.h"

enum { HEAP_GRAIN = 16 };

static GHashTable *pieces;
static uint64_t bytes_in_use;

static uint64_t cost_of(uint64_t size) {
    return round_up(MAX(size, 1), HEAP_GRAIN);
}

static void free_piece(void *data) {
    allocation *a = data;
    bytes_in_use -= cost_of(a->storage.size);
    memory_free(a);
}

uint64_t device_malloc(warp *w, uint64_t size) {
    const uint64_t limit = launch_of(w)->config.heap_bytes;
    if (size > limit || bytes_in_use + cost_of(size) > limit) return 0;
    allocation *a = memory_allocate(size, MEMORY_DEVICE);
    if (!a) return 0;
    memory_set_name(a, "a piece of the device's heap");
    if (!pieces) pieces = g_hash_table_new_full(NULL, NULL, NULL, free_piece);
    g_hash_table_insert(pieces, a->storage.bytes, a);
    bytes_in_use += cost_of(size);
    return allocation_base(a);
}

void device_free(warp *w, const instruction *in, unsigned lane, uint64_t address) {
    launch *l = launch_of(w);
    /* Nothing may go on pointing into the piece. */
    memset(l->recent, 0, sizeof l->recent);
    for (const GList *link = l->resident.head; link && l->has_transfers; link = link->next)
        drain_transfers(link->data);
    if (!address || (pieces && g_hash_table_remove(pieces, (void *)address))) return;
    const finding f = {
        FINDING_OUT_OF_BOUNDS,
        {thread_witness(w->block, thread_of(w, lane), in, "free")},
        place_of_address(l, address),
        .advice = "Free each pointer from malloc exactly once, and no other pointer.",
    };
    if (!finding_repeats(FINDING_OUT_OF_BOUNDS, in, NULL))
        finding_report(&f, "free of a pointer that %s",
                       f.place.freed ? "has been freed already" : "malloc did not return");
    abort_launch(l, LAUNCH_BAD_ADDRESS);
}

void reset_device_heap(void) {
    if (pieces) g_hash_table_remove_all(pieces);
}
