/* What the files of the CUDA API share. */
#pragma once

#include <cuda_runtime_api.h>

#include "base/session.h"
#include "exec/launch.h"

/* Holds the one lock until the function returns, and starts the simulator on first use. */
#define ENTER_RUNTIME()                                                                            \
    G_GNUC_UNUSED const int entered __attribute__((cleanup(runtime_leave))) = runtime_enter()
int runtime_enter(void);
void runtime_leave(const int *);

/* The same, for calls that fail once a kernel has. */
#define ENTER_DEVICE()                                                                             \
    ENTER_RUNTIME();                                                                               \
    if (sticky_error) return record_error(sticky_error)

/* errors.c */
extern cudaError_t sticky_error;
/* Keeps an error for cudaGetLastError, and returns it. */
cudaError_t record_error(cudaError_t);

/* streams.c */
/* The timeline for one new piece of work on the stream, or NULL if there is no such stream. */
timeline *enqueue_on(cudaStream_t);
void synchronize_device(void);

/* registration.c */
typedef struct registered_kernel {
    struct fat_binary *binary;
    const char *name;
    int max_dynamic_shared_bytes; /* negative until the program sets it */
} registered_kernel;

/* Decodes the kernel on first use. */
cudaError_t find_kernel(const void *host_stub, registered_kernel **, const program **);
