// A scan to start from: one block walks the array a tile at a time. <scanbench/plugin.h> explains
// the table. Try it with `scanbench check --plugin FILE`, and then `race` and `bench`.
#include <scanbench/plugin.h>

enum { TILE = 256 };

// Unsigned, so that sums wrap. The bits are those of a signed sum too.
static __global__ void scan(const uint32_t *in, uint32_t *out, uint64_t count) {
    __shared__ uint32_t sums[TILE];
    const unsigned t = threadIdx.x;
    uint32_t carry = 0;
    for (uint64_t i = t; i - t < count; i += TILE) {
        sums[t] = i < count ? in[i] : 0;
        __syncthreads(); // the tile is whole before anyone reads it
        for (unsigned d = 1; d < TILE; d *= 2) {
            const uint32_t left = t >= d ? sums[t - d] : 0;
            __syncthreads(); // all have read before anyone writes
            sums[t] += left;
            __syncthreads(); // all have written before anyone reads
        }
        if (i < count) out[i] = carry + sums[t];
        carry += sums[TILE - 1];
        __syncthreads(); // all have the total before the next tile replaces it
    }
}

static int run(const sb_call *call) {
    scan<<<1, TILE, 0, (cudaStream_t)call->stream>>>((const uint32_t *)call->in,
                                                     (uint32_t *)call->out, call->count);
    return cudaGetLastError();
}

const sb_variant *scanbench_variant(uint32_t index) {
    static const sb_variant variant = {.abi_version = SB_ABI_VERSION,
                                       .struct_size = sizeof(sb_variant),
                                       .name = "@NAME@",
                                       .summary = "Hillis-Steele in shared memory, on one block",
                                       .memory = SB_CUDA,
                                       .types = SB_I32 | SB_U32,
                                       .ops = SB_SUM,
                                       .modes = SB_INCLUSIVE,
                                       .run = run};
    return index == 0 ? &variant : NULL;
}
