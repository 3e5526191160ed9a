/* A kernel that holds a stream while the host queues work behind it. */
#pragma once

#include <cuda_runtime_api.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* In mapped host memory. */
typedef struct gate {
    volatile uint32_t open, gave_up;
} gate;

/* Holds the stream until the host sets `open`, or else sets `gave_up` after that long. */
cudaError_t hold_stream(gate *flags, uint64_t patience_ns, cudaStream_t stream);

#ifdef __cplusplus
}
#endif
