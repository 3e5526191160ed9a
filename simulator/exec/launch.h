/* Work for the device. It runs to its end before the call returns; timelines say what a GPU could
 * have run at the same time. */
#pragma once

#include "detect/timeline.h"
#include "ptx/program.h"

typedef enum launch_status {
    LAUNCH_DONE,
    LAUNCH_BAD_ADDRESS,
    LAUNCH_MISALIGNED,
    LAUNCH_TRAPPED,
    LAUNCH_ASSERTED,
    LAUNCH_DEADLOCKED,
    LAUNCH_UNSUPPORTED,
} launch_status;

/* The caller has checked it against the device's limits. */
typedef struct launch_config {
    const program *program;
    extent grid, block;
    uint32_t dynamic_shared_bytes;
    uint8_t *parameters;  /* program->parameter_bytes of them */
    uint32_t stack_bytes; /* for each thread's calls; it gets more if this is small */
    uint64_t heap_bytes;  /* for malloc in kernels */
    bool cooperative;
    timeline *stream;
} launch_config;

launch_status launch_kernel(const launch_config *);
/* Either side may be plain host memory. Bytes in an allocation must all be within it. */
void launch_copy(timeline *stream, void *to, const void *from, uint64_t size);
void launch_fill(timeline *stream, void *to, uint8_t value, uint64_t size);

/* Writes what kernels have printed to standard output. */
void flush_device_output(void);
/* Frees all that kernels got from malloc. */
void reset_device_heap(void);

/* The occupancy. PTX does not say how many registers a kernel needs, so they set no limit. */
uint32_t blocks_per_sm(const program *, uint32_t threads, uint64_t dynamic_shared_bytes);
