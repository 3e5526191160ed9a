/* The ceiling for a scan on the GPU: a copy, which also reads and writes each item once.
 *
 * A copy is as fast as the bytes it keeps in flight. Each thread issues two 16-byte loads before it
 * stores, which is 64 KiB on a full multiprocessor; an H100 needs 32 KiB and an H200 48 KiB. One
 * short block a tile, with no grid-stride loop, keeps the accesses in address order. */
#include <scanbench/plugin.h>

constexpr unsigned THREADS = 256, VECTORS = 2;
constexpr unsigned TILE_WORDS = THREADS * VECTORS * sizeof(uint4) / sizeof(uint32_t);

static __global__ void __launch_bounds__(THREADS)
    copy_tiles(const uint32_t *__restrict__ in, uint32_t *__restrict__ out, uint64_t words) {
    const uint64_t start = (uint64_t)blockIdx.x * TILE_WORDS;
    const unsigned here = (unsigned)min(words - start, (uint64_t)TILE_WORDS);
    const uint4 *from = (const uint4 *)(in + start);
    uint4 *to = (uint4 *)(out + start);

    uint4 vectors[VECTORS];
    for (unsigned k = 0; k < VECTORS; k++) {
        const unsigned v = k * THREADS + threadIdx.x;
        if (v < here / 4) vectors[k] = from[v];
    }
    for (unsigned k = 0; k < VECTORS; k++) {
        const unsigned v = k * THREADS + threadIdx.x;
        if (v < here / 4) to[v] = vectors[k];
    }
    if (threadIdx.x < here % 4) {
        const uint64_t last = words - 1 - threadIdx.x;
        out[last] = in[last];
    }
}

static uint64_t tile_items(const sb_call *call) {
    return TILE_WORDS * sizeof(uint32_t) / sb_item_bytes(call);
}

static uint64_t boundary(const sb_call *call, uint32_t index) {
    return index == 0 ? tile_items(call) : 0;
}

static int run(const sb_call *call) {
    if (call->count == 0) return cudaSuccess;
    const uint64_t words = call->count * (sb_item_bytes(call) / sizeof(uint32_t));
    const unsigned tiles = (unsigned)((words + TILE_WORDS - 1) / TILE_WORDS);
    copy_tiles<<<tiles, THREADS, 0, (cudaStream_t)call->stream>>>((const uint32_t *)call->in,
                                                                  (uint32_t *)call->out, words);
    return cudaGetLastError();
}

const sb_variant *scanbench_variant(uint32_t index) {
    static const sb_variant variant = {
        .abi_version = SB_ABI_VERSION,
        .struct_size = sizeof(sb_variant),
        .name = "cuda-copy",
        .summary = "A copy of the same bytes, in 16-byte accesses",
        .memory = SB_CUDA,
        .types = SB_ALL_TYPES,
        .ops = SB_SUM | SB_MIN | SB_MAX | SB_AFFINE,
        .modes = SB_INCLUSIVE | SB_EXCLUSIVE,
        .traits = SB_CEILING,
        .run = run,
        .tile_items = tile_items,
        .boundary = boundary,
    };
    return index == 0 ? &variant : nullptr;
}
