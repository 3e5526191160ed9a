/* Tiles depend on the call's shape and the plan alone, never on the device or the addresses, so a
 * workspace can be sized without a device and reproducible sums are bracketed alike everywhere. */
#include "layout.h"
#include "../common/validate.h"

#include <sys/param.h>

static uint64_t divide_up(uint64_t a, uint64_t b) {
    return (a + b - 1) / b;
}

size_t accumulator_bytes(const sb_call *call) {
    const sb_type_info *out = sb_type_of(sb_out_type(call));
    const size_t scalar = out ? sb_type_of(out->accumulator)->bytes : sizeof(uint32_t);
    return call->op & (SB_AFFINE | SB_RECURRENCE) ? 2 * scalar : scalar;
}

/* A status word carries 4 bytes of an item. */
static uint64_t words_per_item(const sb_call *call) {
    return accumulator_bytes(call) / 4;
}

static uint64_t slot_bytes(const sb_call *call) {
    return words_per_item(call) * sizeof(uint64_t);
}

/* What the scan must read and write for one item. */
static uint64_t moved_bytes(const sb_call *call) {
    const size_t arrays = call->op == SB_RECURRENCE ? 2 : 1;
    const size_t bytes = arrays * sb_item_bytes(call) + call->key_bytes + sb_out_item_bytes(call);
    return MAX(bytes, 1); /* a query may come with no type */
}

static uint64_t items_per_vector(const sb_call *call) {
    return VECTOR_BYTES / accumulator_bytes(call);
}

static bool has_second_area(const sb_call *call) {
    return call->op == SB_RECURRENCE || call->features & SB_WIDEN;
}

/* What a vector's items take of shared memory; any_slice.cuh says why. */
static size_t held_bytes(const sb_call *call) {
    const size_t second = has_second_area(call) ? sb_out_item_bytes(call) : 0;
    const size_t bytes = items_per_vector(call) * (sb_item_bytes(call) + second);
    return bytes ? bytes : VECTOR_BYTES; /* a query may come with no type */
}

static bool has_segments(const sb_call *call) {
    return call->features & (SB_ROWS | SB_SEGMENTS | SB_KEYS);
}

bool is_plain_sum(const sb_call *call) {
    return call->op == SB_SUM && call->type & SB_ALL_TYPES &&
           !(call->features & (SB_REVERSE | SB_WIDEN | SB_KEYS));
}

static scan_kernel kernel_of(const sb_call *call, sb_cuda_plan plan) {
    if (plan.method == SB_CUDA_LOOKAHEAD) return LOOKAHEAD;
    if (!has_segments(call)) return PLAIN;
    /* Rows of one item are alike along any axis. */
    return call->row_stride > 1 && call->row_length > 1 ? COLUMNS : SEGMENTS;
}

/* The plan with the tile that its kernel will use, which has about as many bytes for any type. */
static sb_cuda_plan with_own_tile(const sb_call *call, sb_cuda_plan plan) {
    if (has_segments(call)) {
        plan.threads = held_bytes(call) > VECTOR_BYTES / 4 ? SEGMENT_THREADS : 2 * SEGMENT_THREADS;
        /* With a second area a tile moves fewer bytes, too few for its polls and a search too. */
        const bool longer = call->features & SB_SEGMENTS && has_second_area(call);
        plan.vectors = longer ? SEGMENT_VECTORS + 4 : SEGMENT_VECTORS;
    } else if (has_second_area(call) && plan.threads <= MAX_THREADS / 2 &&
               plan.threads * plan.vectors * VECTOR_BYTES < LONE_TILE_BYTES * 2 / 3) {
        /* Such a tile moves fewer bytes for its size, and a small one would spend 5% on polls. */
        plan.threads *= 2;
    }
    plan.vectors = plan.vectors * VECTOR_BYTES / held_bytes(call) | 1;
    if (has_segments(call))
        plan.vectors =
            MIN(plan.vectors, MAX_SEGMENT_RUN * accumulator_bytes(call) / VECTOR_BYTES - 1);
    return plan;
}

/* Tiles are sized in vectors from here on. */
static uint64_t largest_tile(sb_cuda_plan plan) {
    return (uint64_t)plan.threads * plan.vectors;
}

/* With one vector for each thread. */
static uint64_t shallow_tile(const sb_call *call, sb_cuda_plan plan) {
    return kernel_of(call, plan) == PLAIN ? MIN(MAX_THREADS, largest_tile(plan)) : plan.threads;
}

/* Of those that share out an input. A plain sum's is tuned for latency alone. Any other outweighs
 * its poll, which among SPREAD tiles sees under 56 slots on average, and its search of the offsets.
 */
static uint64_t smallest_tile(const sb_call *call, sb_cuda_plan plan) {
    enum { POLLED_SLOTS = 56, SEARCHED_BYTES = 1024 };
    if (is_plain_sum(call)) return shallow_tile(call, plan);
    const uint64_t extra =
        POLLED_SLOTS * slot_bytes(call) + (call->features & SB_SEGMENTS ? SEARCHED_BYTES : 0);
    const uint64_t heavy =
        divide_up(extra * ITEM_BYTES_PER_POLLED, items_per_vector(call) * moved_bytes(call));
    return MIN(MAX(shallow_tile(call, plan), heavy), largest_tile(plan));
}

/* The most that one tile takes if it is the only one. */
static uint64_t lone_tile(const sb_call *call, sb_cuda_plan plan) {
    const uint64_t always = kernel_of(call, plan) == PLAIN ? LONE_TILE_BYTES / held_bytes(call) : 0;
    return MAX(largest_tile(plan), always);
}

/* The most that a tile takes so that all can run at once. A plain sum's may outgrow the plan's. */
static uint64_t largest_shrunk_tile(const sb_call *call, sb_cuda_plan plan) {
    return is_plain_sum(call) ? MIN(2 * largest_tile(plan), lone_tile(call, plan))
                              : largest_tile(plan);
}

/* One tile for all, else one for each SM, else two; the last may be more than the plan allows. */
static uint64_t even_share(const sb_call *call, sb_cuda_plan plan, uint64_t all) {
    if (all <= lone_tile(call, plan)) return all;
    const uint64_t tiles = all <= SPREAD * largest_tile(plan) ? SPREAD : MOST_SHRUNK_TILES;
    return MAX(divide_up(all, tiles), smallest_tile(call, plan));
}

static layout contiguous_layout(const sb_call *call, sb_cuda_plan plan) {
    const uint64_t all = MAX(divide_up(call->count, items_per_vector(call)), 1);
    const uint64_t share = even_share(call, plan, all);

    /* A thread's vectors are odd, so that threads which each walk their own meet in no bank. */
    layout tiling = {.kernel = kernel_of(call, plan), .threads = plan.threads};
    if (tiling.kernel == PLAIN && (share == all || share <= largest_shrunk_tile(call, plan))) {
        /* All blocks run at once, so the time is one block's, and short runs cut it. */
        tiling.vectors = divide_up(share, MAX_THREADS) | 1;
        const uint64_t warps = divide_up(share, (uint64_t)tiling.vectors * WARP_THREADS);
        tiling.threads = MAX(warps, 1) * WARP_THREADS;
    } else {
        tiling.vectors = MIN(divide_up(share, plan.threads) | 1, plan.vectors);
    }
    tiling.tiles = divide_up(all, (uint64_t)tiling.threads * tiling.vectors);
    tiling.tile_bytes = (size_t)tiling.threads * tiling.vectors * held_bytes(call);
    if (call->features & (SB_SEGMENTS | SB_KEYS))
        tiling.bitmap_bytes =
            (uint64_t)tiling.threads * tiling.vectors * items_per_vector(call) / 8 +
            SPARE_BITMAP_WORDS * sizeof(uint32_t);
    if (tiling.tiles > 1 || tiling.kernel == LOOKAHEAD)
        tiling.status_words = tiling.tiles * words_per_item(call);
    return tiling;
}

size_t column_item_bytes(const sb_call *call) {
    return sb_out_type(call) & SB_NARROW_TYPES ? sb_type_of(sb_out_type(call))->bytes
                                               : accumulator_bytes(call);
}

static uint32_t lines_at_width(uint32_t width, uint32_t run) {
    return COLUMN_THREADS / width * run;
}

/* Shares the columns out evenly among strips of at most `most`, in whole words where it can. */
static uint32_t even_width(const sb_call *call, uint32_t most) {
    const uint64_t columns = call->row_stride;
    const uint64_t word_items = divide_up(sizeof(uint32_t), column_item_bytes(call));
    const uint64_t even = divide_up(columns, divide_up(columns, most));
    return MIN(columns, divide_up(even, word_items) * word_items);
}

/* The slots that a column of a tile can afford to poll, besides writing its own twice. */
static uint32_t affordable_reach(const sb_call *call, uint32_t lines) {
    return lines * moved_bytes(call) / (slot_bytes(call) * ITEM_BYTES_PER_POLLED) - 2;
}

/* A tile waits until one within its reach is inclusive, so the reach of all strips together must
 * span the tiles that finish during one round trip. Narrower strips are taller, and reach further.
 */
static uint32_t chained_width(const sb_call *call, uint32_t widest, uint32_t run) {
    enum { TILES_IN_A_TRIP = 40 };
    for (uint32_t most = widest;; most /= 2) {
        const uint32_t width = even_width(call, most);
        const uint64_t span =
            divide_up(call->row_stride, width) * affordable_reach(call, lines_at_width(width, run));
        if (span >= TILES_IN_A_TRIP || most <= widest / 4) return width;
    }
}

/* The widest strip whose tiles hold whole rows, if there is one. */
static uint32_t strip_width(const sb_call *call, uint32_t run) {
    const uint32_t narrow = MIN(COLUMN_STRIP_BYTES / column_item_bytes(call), MOST_CHAINED_COLUMNS);
    for (uint32_t most = COLUMN_THREADS; most >= narrow; most /= 2) {
        const uint32_t width = most > narrow ? MIN(most, call->row_stride) : even_width(call, most);
        if (call->row_length <= lines_at_width(width, run)) return width;
    }
    return chained_width(call, narrow, run);
}

static layout column_layout(const sb_call *call) {
    const uint64_t columns = call->row_stride, lines = call->count / columns;
    const uint32_t run = COLUMN_RUN_BYTES / column_item_bytes(call) + 1;
    const uint32_t width = strip_width(call, run);

    layout tiling = {.kernel = COLUMNS, .threads = COLUMN_THREADS, .width = width, .run = run};
    tiling.stack = width == COLUMN_THREADS && lines > 0 && lines < run ? run / lines : 1;
    tiling.across = divide_up(columns, (uint64_t)width * tiling.stack);
    tiling.tile_lines = lines_at_width(width, run);
    if (call->row_length <= tiling.tile_lines) {
        tiling.tile_lines -= tiling.tile_lines % call->row_length;
    } else {
        tiling.status_words = divide_up(lines, tiling.tile_lines) * columns * words_per_item(call);
        /* The more strips there are, the fewer tiles of each run at once. Nor need a poll see past
         * the start of a row. */
        const uint64_t useful = MIN(MAX(SPREAD / tiling.across, 2), 2 * WARP_THREADS);
        tiling.reach = MIN(MIN(useful, divide_up(call->row_length, tiling.tile_lines)),
                           affordable_reach(call, tiling.tile_lines));
    }
    tiling.tiles = divide_up(lines, tiling.tile_lines) * tiling.across;
    tiling.tile_bytes =
        MIN(tiling.tile_lines, lines) * tiling.stack * width * column_item_bytes(call);
    return tiling;
}

layout layout_of(const sb_call *call, sb_cuda_plan plan) {
    if (kernel_of(call, plan) == COLUMNS) return column_layout(call);
    return contiguous_layout(call, with_own_tile(call, plan));
}

uint64_t layout_most_status_words(const sb_call *call, sb_cuda_plan plan) {
    const layout tiling = layout_of(call, plan);
    if (tiling.kernel == COLUMNS || tiling.status_words == 0) return tiling.status_words;
    return MAX(tiling.status_words, MOST_SHRUNK_TILES * words_per_item(call));
}

uint64_t sb_cuda_plan_tile_items(const sb_call *call, sb_cuda_plan plan) {
    sb_call storage;
    call = whole_call(call, &storage);
    return items_per_vector(call) * largest_tile(with_own_tile(call, plan));
}

uint64_t sb_cuda_plan_boundary(const sb_call *call, sb_cuda_plan plan, uint32_t index) {
    sb_call storage;
    call = whole_call(call, &storage);
    const sb_cuda_plan own = with_own_tile(call, plan);
    const uint64_t items = items_per_vector(call);
    const uint64_t shallow = items * shallow_tile(call, own), lone = items * lone_tile(call, own);
    const uint64_t smallest = items * smallest_tile(call, own), largest = items * largest_tile(own);
    const uint64_t shrunk = items * largest_shrunk_tile(call, own);
    switch (index) {
    case 0: return shallow;                    /* the one tile's runs grow */
    case 1: return lone;                       /* tiles start to wait for each other */
    case 2: return 33 * smallest;              /* a tile's predecessors fill more than a window */
    case 3: return SPREAD * smallest;          /* the many tiles grow */
    case 4: return SPREAD * largest;           /* they are halved, and outnumber one poll */
    case 5: return MOST_SHRUNK_TILES * shrunk; /* they have stopped growing */
    default: return 0;
    }
}
