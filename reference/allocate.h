#pragma once

#include <stdio.h>
#include <stdlib.h>

/* The reference cannot give a verdict without memory, so it stops instead. */
static inline void *ref_allocate(size_t count, size_t size) {
    void *memory = calloc(count, size);
    if (!memory) {
        fputs("the reference is out of memory\n", stderr);
        abort();
    }
    return memory;
}
