/* From addresses to bytes: every access is checked against its buffer's exact bounds. */
#pragma once

#include "exec/executor.h"

/* The buffer that an address is in, or near. Its size is 0 if there is none. */
typedef struct region {
    state_space space;
    storage *storage;
    allocation *allocation; /* in global memory */
    uint64_t base, size;
    uint64_t offset; /* of its first byte in the storage */
} region;

/* For any address but a mapped one. */
region find_region(warp *, access_kind, uint64_t address, unsigned lane);

INLINE region shared_region(block *b, uint64_t address) {
    const launch *l = b->launch;
    const uint32_t index = (uint32_t)address / SHARED_STRETCH_BYTES;
    if (index >= l->shared_array_count) return (region){SPACE_SHARED, .storage = &b->shared};
    const shared_array *array = &l->shared_arrays[index];
    const uint32_t size =
        index == DYNAMIC_SHARED_ARRAY ? l->config.dynamic_shared_bytes : array->size;
    return (region){SPACE_SHARED, &b->shared,   NULL, SHARED_WINDOW + array->address,
                    size,         array->offset};
}

INLINE region global_region(allocation *a) {
    return (region){SPACE_GLOBAL, &a->storage, a, allocation_base(a), a->storage.size, 0};
}

INLINE allocation *recent_allocation(const launch *l, uint64_t address) {
    for (allocation *const *each = l->recent; *each; each++)
        if (address - allocation_base(*each) < (*each)->storage.size) return *each;
    return NULL;
}

/* False unless it is the block's own shared memory, or an allocation that was used lately. */
INLINE bool find_usual_region(region *found, const warp *w, uint64_t address) {
    if ((address & -MAPPED_BIT) == SHARED_WINDOW) {
        *found = shared_region(w->block, address);
    } else if (G_UNLIKELY(window_of(address) == SHARED_WINDOW)) {
        if (rank_of_address(address, 0) != w->block->rank) return false;
        *found = shared_region(w->block, unmapped_address(address));
        found->base += address - unmapped_address(address);
    } else {
        allocation *recent = recent_allocation(launch_of(w), address);
        if (!recent) return false;
        *found = global_region(recent);
    }
    return true;
}

/* Leaves `offset` unset: clearing it would cost as much as a small access. */
INLINE void begin_access(memory_access *a, warp *w, const instruction *in, access_kind kind) {
    a->warp = w;
    a->in = in;
    a->kind = kind;
    a->size = a->alignment = in->bytes;
}

INLINE void count_global(warp *w, const instruction *in, access_kind kind, uint64_t bytes) {
    if (in->space == SPACE_CONST) return;
    if (kind != ACCESS_WRITE) w->work.bytes_read += bytes;
    if (kind != ACCESS_READ) w->work.bytes_written += bytes;
}

/* The instruction's generic address in each lane. */
void generic_addresses(const warp *, const instruction *, row *addresses);
/* The same, and announces that the lanes use it. */
void compute_addresses(warp *, const instruction *, lane_mask, row *addresses);
/* Takes those of `lanes` that go to one buffer, checks them, and returns the rest. */
lane_mask resolve_access(memory_access *, const row *addresses, lane_mask lanes);
void count_access(const memory_access *);

/* Takes an access apart, into one for each buffer and one for each lane at fault. */
INLINE void access_in_parts(warp *w, const instruction *in, access_kind kind, lane_mask lanes,
                            void (*perform)(memory_access *)) {
    memory_access a;
    row addresses;
    begin_access(&a, w, in, kind);
    generic_addresses(w, in, &addresses);
    while (lanes) {
        lanes = resolve_access(&a, &addresses, lanes);
        if (a.rejected && kind != ACCESS_WRITE) zero_rejected(&a);
        if (!a.lanes) continue;
        count_access(&a);
        perform(&a);
    }
}

/* Reads for a thread outside any instruction, as printf does. False if it is out of bounds. */
bool read_for_thread(warp *, unsigned lane, uint64_t address, void *to, uint32_t size);
/* The string there, to be freed; it ends early where its buffer does. */
char *read_string_for_thread(warp *, unsigned lane, uint64_t address);
