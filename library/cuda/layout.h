/* How a call is cut into tiles, and the kernels' host entry points. */
#pragma once

#include <cuda_runtime_api.h>
#include <scanbench/cuda_plan.h>
#include <scanbench/detail/workspace.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    WARP_THREADS = 32,
    VECTOR_BYTES = 16,
    MAX_VECTORS = 31,
    MAX_THREADS = 512,
    /* Up to this size, one block is done sooner than several that wait for each other. */
    LONE_TILE_BYTES = 42 << 10,
    /* Tiles shrink until there are about this many: one an SM, all within reach of one poll. */
    SPREAD = 128,
    /* Or, if they would be too large, two an SM: registers allow that even with MAX_THREADS. */
    MOST_SHRUNK_TILES = 2 * SPREAD,

    LOOKAHEAD_MAX_THREADS = 256,
    LOOKAHEAD_MAX_WINDOWS = 8,
    LOOKAHEAD_MAX_STAGES = 8,

    SEGMENT_THREADS = 256,
    SEGMENT_VECTORS = 7,
    /* A thread keeps a bit for each of its items in 64 bits, which it takes from three words. */
    MAX_SEGMENT_RUN = 64,
    SPARE_BITMAP_WORDS = 3,

    /* A thread's run holds this much and one item more, which spreads a warp over all banks. */
    COLUMN_THREADS = 256,
    COLUMN_RUN_BYTES = 128,
    /* The narrowest strip that still reads whole DRAM bursts. */
    COLUMN_STRIP_BYTES = 64,
    /* Of a strip that looks back, as each of its columns must. */
    MOST_CHAINED_COLUMNS = 32,

    /* A tile moves at least this many bytes of items for each byte of slots that it polls. */
    ITEM_BYTES_PER_POLLED = 23,

    /* No kernel has more static shared memory. */
    STATIC_SHARED_BYTES = 4608,
};

typedef enum scan_kernel { PLAIN, SEGMENTS, COLUMNS, LOOKAHEAD } scan_kernel;

typedef struct layout {
    scan_kernel kernel;
    uint32_t threads;
    uint64_t tiles;
    uint64_t status_words; /* 0 if no tile depends on another */
    size_t tile_bytes;     /* of shared memory */
    size_t bitmap_bytes;   /* SEGMENTS: of the edges, which follow the tile there */

    /* All but COLUMNS: for each thread. A vector is the items that fill 16 bytes of accumulators.
     */
    uint32_t vectors;

    /* COLUMNS sees a matrix of row_stride columns. A tile holds `tile_lines` of each of `stack`
     * strips of `width`, and `across` tiles lie side by side. */
    uint32_t width, tile_lines, stack;
    uint64_t across;
    uint32_t run;   /* the lines for each thread */
    uint32_t reach; /* the tiles above that one poll sees */
} layout;

/* Of an item as the kernels combine it. */
size_t accumulator_bytes(const sb_call *call);
/* Of an item as a tile of columns holds it: narrow if the output is, and else an accumulator. */
size_t column_item_bytes(const sb_call *call);
/* A sum that converts nothing, goes forward and has no keys. */
bool is_plain_sum(const sb_call *call);

layout layout_of(const sb_call *call, sb_cuda_plan plan);
/* No smaller count has more status words than this. */
uint64_t layout_most_status_words(const sb_call *call, sb_cuda_plan plan);

/* The call and the plan are valid, and the workspace is zeroed or as a launch left it. These return
 * a cudaError_t. The first picks one of the others. */
int launch_scan(const sb_call *call, sb_cuda_plan plan, const layout *tiling);
int launch_plain(const sb_call *call, sb_cuda_plan plan, const layout *tiling);
int launch_segments(const sb_call *call, sb_cuda_plan plan, const layout *tiling);
int launch_columns(const sb_call *call, sb_cuda_plan plan, const layout *tiling);
int launch_lookahead(const sb_call *call, sb_cuda_plan plan, const layout *tiling);

/* cudaDeviceGetAttribute for the current device. */
cudaError_t device_attribute(enum cudaDeviceAttr attribute, int *value);

/* Why this build cannot run the look-ahead kernel on the current device, or NULL. */
const char *lookahead_unavailable(void);

#ifdef __cplusplus
}
#endif
