/* Shadow memory: for each word, the reads and writes that a later access could still race with. */
#pragma once

#include "base/lanes.h"
#include "base/memory.h"
#include <glib.h>

enum { WORD_BYTES = 4, WHOLE_WORD = 0xf };

typedef enum record_state {
    RECORD_PLAIN,
    RECORD_OBSERVER,  /* a strong read that saw the word's latest write */
    RECORD_PENDING,   /* of an asynchronous copy that is under way */
    RECORD_SIGNALLED, /* of one that ended on an mbarrier; `lanes` is 32 * its offset + the lane */
} record_state;

/* What some lanes of a warp did to a word at one instruction, between two synchronisations. */
typedef struct record {
    uint32_t block; /* its serial; 0 for no record */
    uint32_t stamp;
    lane_mask lanes;
    union {
        struct {
            uint32_t pc : 21, warp : 5, bytes : 4, state : 2;
        };
        uint32_t tag; /* all four at once */
    };
} record;

typedef struct record_list {
    uint16_t count, capacity;
    bool overflowed; /* some were dropped */
    record items[];
} record_list;

#define SPILLED UINT32_MAX

/* Most words need one record. The rest spill to a list, oldest first. */
typedef union cell {
    record only;
    struct {
        uint32_t marker;
        record_list *list;
    };
} cell;

/* A copy or fill by the host, kept as a range. */
typedef struct host_access {
    uint64_t offset, size;
    uint32_t serial;
    bool writes;
} host_access;

typedef struct history {
    cell *reads, *writes; /* each NULL until first needed */
    uint64_t word_count;
    uint32_t latest_serial; /* of the launches that have touched it */
    GArray *host_accesses;
    GHashTable *signals; /* see signal.c */
    GSList *chunks;      /* hold the lists */
    size_t chunk_used;
} history;

/* Zeros that cost nothing until they are written. */
void *shadow_allocate(uint64_t size);
void shadow_free(void *, uint64_t size);

history *history_of(storage *);
void history_free(history *);
cell *history_cells(history *, bool writes);

/* Once `limit` records are there, it drops one at random: a race may be missed, none is made up. */
void cell_append(history *, cell *, const record *, unsigned limit);

INLINE bool is_spilled(const cell *c) {
    return c->marker == SPILLED;
}
INLINE record *cell_records(cell *c) {
    return is_spilled(c) ? c->list->items : &c->only;
}
INLINE unsigned cell_count(const cell *c) {
    return is_spilled(c) ? c->list->count : c->only.block != 0;
}

INLINE void cell_truncate(cell *c, unsigned count) {
    if (!is_spilled(c)) {
        if (!count) c->only.block = 0;
    } else if (!(c->list->count = count)) {
        c->list->overflowed = false;
    }
}
