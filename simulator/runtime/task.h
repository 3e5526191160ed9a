/* One piece of work for the device, which a stream runs at once and a graph keeps. */
#pragma once

#include "runtime/runtime.h"

/* One side of a copy or fill: rows that are `pitch` apart, in slices that are `slice` apart. */
typedef struct rows {
    uint8_t *start;
    size_t pitch, slice;
} rows;

typedef struct transfer {
    rows to, from;
    struct cudaExtent extent;      /* its width is in bytes */
    enum cudaMemcpyKind direction; /* of a copy */
    uint32_t value, value_bytes;   /* of a fill */
} transfer;

typedef struct task {
    enum cudaGraphNodeType type;
    union {
        launch_config kernel; /* the task owns the parameters */
        transfer transfer;
        struct cudaHostNodeParams host;
    };
} task;

task task_copy(const task *);
void task_clear(task *);

/* Whether a copy or fill stays within its buffers. */
cudaError_t task_check(const task *);
/* As on a GPU, it is the next call that learns of a failure. */
void task_run(const task *, timeline *);

/* kernels.c */
cudaError_t kernel_task(task *, const struct cudaKernelNodeParams *, bool cooperative);
/* copies.c */
task linear_copy_task(void *to, const void *from, size_t size, enum cudaMemcpyKind);
cudaError_t pitched_copy_task(task *, const struct cudaMemcpy3DParms *);
