/* Where threads publish a range's total to each other. The bits of `state` are for the user to
 * define, and it is `state` that orders a store of the value before a load. */
#pragma once

#include <stdalign.h>
#include <stdatomic.h>

#include "kernels/kernels.h"

typedef struct status {
    alignas(2 * LINE_BYTES) atomic_uint state; /* processors fetch lines in pairs */
    /* Atomic because several threads may store it, each the same bits. */
    _Atomic uint64_t value[2];
} status;

static inline void status_store(status *s, item value) {
    atomic_store_explicit(&s->value[0], value[0], memory_order_relaxed);
    atomic_store_explicit(&s->value[1], value[1], memory_order_relaxed);
}

static inline item status_load(const status *s) {
    return (item){atomic_load_explicit(&s->value[0], memory_order_relaxed),
                  atomic_load_explicit(&s->value[1], memory_order_relaxed)};
}
