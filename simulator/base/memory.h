/* Global memory: every buffer that a kernel may touch, with exact bounds. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What memory holds before it is written. Zero would hide faults. */
enum { GARBAGE_BYTE = 0xcd };

/* Bytes of any state space, with what the detector knows about them. */
typedef struct storage {
    uint8_t *bytes;
    uint64_t size;
    struct history *history;
    struct definedness *definedness;
} storage;

typedef enum allocation_kind {
    MEMORY_DEVICE,     /* starts undefined */
    MEMORY_VARIABLE,   /* starts as zeros */
    MEMORY_PINNED,     /* this and the rest: the host reads and writes it unseen */
    MEMORY_MANAGED,    /* starts as zeros */
    MEMORY_REGISTERED, /* the bytes are the program's own */
} allocation_kind;

typedef struct allocation {
    storage storage;
    allocation_kind kind;
    char *name;
    uint64_t
        margin; /* unused addresses on each side, so that an overrun lands in no other buffer */
    bool freed;
} allocation;

/* Aligned to a page. NULL if the device is full. */
allocation *memory_allocate(uint64_t size, allocation_kind kind);
/* NULL if the bytes overlap an allocation. */
allocation *memory_register(void *bytes, uint64_t size);
void memory_free(allocation *);
void memory_set_name(allocation *, const char *name);
uint64_t memory_in_use(void);

/* The live allocation that holds the address, or NULL. */
allocation *memory_find(uint64_t address);
/* The same, but margins and lately freed allocations count too. */
allocation *memory_find_near(uint64_t address);

static inline uint64_t allocation_base(const allocation *a) {
    return (uintptr_t)a->storage.bytes;
}
static inline bool host_can_access(const allocation *a) {
    return a->kind >= MEMORY_PINNED;
}
