#include "cuda/gate.h"

static __device__ uint64_t now_ns() {
    uint64_t time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
}

static __global__ void wait_at_gate(gate *flags, uint64_t patience_ns) {
    const uint64_t start = now_ns();
    while (!flags->open) {
        if (now_ns() - start > patience_ns) {
            flags->gave_up = 1;
            return;
        }
        __nanosleep(1000);
    }
}

cudaError_t hold_stream(gate *flags, uint64_t patience_ns, cudaStream_t stream) {
    flags->open = flags->gave_up = 0;
    wait_at_gate<<<1, 1, 0, stream>>>(flags, patience_ns);
    return cudaGetLastError();
}
