/* The public functions: check the request, then pick the kernel. */
#include "layout.h"

/* Keeps the number of tiles within a grid, for any shape and plan. */
#define MAX_COUNT (UINT64_C(1) << 35)

enum {
    SHAPES = SB_TOTAL | SB_ROWS | SB_SEGMENTS,
    FEATURES = SHAPES | SB_IN_PLACE | SB_INIT | SB_UNALIGNED
};

static bool one_of(uint32_t value, uint32_t set) {
    return (value & ~set) == 0 && __builtin_popcount(value) == 1;
}

static bool aligned(const void *pointer, size_t bytes) {
    return (uintptr_t)pointer % bytes == 0;
}

static bool overlap(const void *a, size_t a_bytes, const void *b, size_t b_bytes) {
    const uintptr_t x = (uintptr_t)a, y = (uintptr_t)b;
    return a_bytes && b_bytes && x < y + b_bytes && y < x + a_bytes;
}

static bool overlaps_items(const sb_call *call, const void *pointer, size_t bytes) {
    const size_t all = call->count * sb_item_bytes(call);
    return overlap(pointer, bytes, call->in, all) || overlap(pointer, bytes, call->out, all);
}

/* Everything but the pointers. */
static const char *invalid_request(const sb_call *call) {
    if (!call) return "the call is NULL";
    if (call->struct_size < sizeof *call) return "struct_size must be sizeof(sb_call)";
    if (!one_of(call->type, SB_ALL_TYPES)) return "type must be one of SB_I32 to SB_F64";
    if (!one_of(call->op, SB_SUM | SB_MIN | SB_MAX | SB_AFFINE))
        return "op must be SB_SUM, SB_MIN, SB_MAX or SB_AFFINE";
    if (!one_of(call->mode, SB_INCLUSIVE | SB_EXCLUSIVE))
        return "mode must be SB_INCLUSIVE or SB_EXCLUSIVE";
    if (call->features & ~FEATURES) return "features has an unknown bit";
    if (__builtin_popcount(call->features & SHAPES) > 1)
        return "features may hold only one of SB_TOTAL, SB_ROWS and SB_SEGMENTS";
    if (call->count > MAX_COUNT) return "count is above the limit of 2^35";

    if (!(call->features & SB_ROWS))
        return call->row_length || call->row_stride ? "a row shape is given without SB_ROWS" : NULL;
    if (!call->row_length || !call->row_stride)
        return "row_length and row_stride must be at least 1";
    if (call->count % call->row_length || call->count / call->row_length % call->row_stride)
        return "count must be a multiple of row_length * row_stride";
    return NULL;
}

static const char *invalid_plan(const sb_call *call, sb_cuda_plan plan) {
    const bool ahead = plan.method == SB_CUDA_LOOKAHEAD;
    if (plan.method > SB_CUDA_LOOKAHEAD) return "the plan's method is unknown";
    if (!plan.threads || plan.threads % WARP_THREADS ||
        plan.threads > (ahead ? LOOKAHEAD_MAX_THREADS : MAX_THREADS))
        return "the plan's threads are out of range, or not whole warps";
    if (plan.vectors % 2 == 0 || plan.vectors > MAX_VECTORS)
        return "the plan's vectors are out of range, or even";
    if (!plan.windows || plan.windows > (ahead ? LOOKAHEAD_MAX_WINDOWS : MAX_WINDOWS))
        return "the plan's windows are out of range";
    if (!ahead) return NULL;
    if (!plan.stages || plan.stages > LOOKAHEAD_MAX_STAGES)
        return "the plan's stages are out of range";
    if (call->op != SB_SUM || call->features & (SB_ROWS | SB_SEGMENTS))
        return "look-ahead takes only sums, without rows or segments";
    return NULL;
}

static const char *invalid_items(const sb_call *call, sb_cuda_plan plan) {
    const size_t item = sb_item_bytes(call), all = call->count * item;
    if (call->count == 0) return NULL;
    if (!call->in || !call->out) return "in or out is NULL";
    if (!aligned(call->in, item) || !aligned(call->out, item))
        return "in or out is not aligned to an item";
    if (plan.method == SB_CUDA_LOOKAHEAD &&
        !(aligned(call->in, VECTOR_BYTES) && aligned(call->out, VECTOR_BYTES)))
        return "look-ahead needs in and out aligned to 16 bytes";
    if (call->in == call->out) return NULL;
    if (call->features & SB_IN_PLACE) return "SB_IN_PLACE is set, but out differs from in";
    return overlap(call->in, all, call->out, all) ? "in and out overlap in part" : NULL;
}

static const char *invalid_extras(const sb_call *call) {
    const size_t item = sb_item_bytes(call);
    if (!(call->features & SB_INIT) != !call->init) return "init and SB_INIT go together";
    if (!(call->features & SB_TOTAL) != !call->total) return "total and SB_TOTAL go together";
    if (!aligned(call->total, item)) return "total is not aligned to an item";
    if (call->total && overlaps_items(call, call->total, item)) return "total lies in in or out";

    if (!(call->features & SB_SEGMENTS))
        return call->segment_offsets ? "segment_offsets is given without SB_SEGMENTS" : NULL;
    if (call->count == 0) return NULL;
    if (!call->segment_offsets || !call->segment_count) return "the items lie in no segment";
    if (!aligned(call->segment_offsets, sizeof(uint64_t)))
        return "segment_offsets is not aligned to 8 bytes";
    if (overlap(call->segment_offsets, call->segment_count * sizeof(uint64_t), call->out,
                call->count * item))
        return "segment_offsets overlaps out";
    return NULL;
}

static size_t workspace_bytes(const sb_call *call, sb_cuda_plan plan) {
    const uint64_t words = layout_most_status_words(call, plan);
    return words ? sizeof(workspace_header) + words * sizeof(uint64_t) : 0;
}

static const char *invalid_workspace(const sb_call *call, sb_cuda_plan plan) {
    const size_t bytes = workspace_bytes(call, plan);
    if (bytes == 0) return NULL;
    if (!call->workspace || call->workspace_bytes < bytes)
        return "the workspace is NULL or too small";
    if (!aligned(call->workspace, VECTOR_BYTES)) return "the workspace is not aligned to 16 bytes";
    if (overlaps_items(call, call->workspace, bytes) ||
        (call->total && overlap(call->total, sb_item_bytes(call), call->workspace, bytes)))
        return "the workspace overlaps in, out or total";
    return NULL;
}

static const char *invalid_query(const sb_call *call, sb_cuda_plan plan) {
    const char *reason = invalid_request(call);
    return reason ? reason : invalid_plan(call, plan);
}

static const char *invalid_run(const sb_call *call, sb_cuda_plan plan) {
    const char *reason = invalid_query(call, plan);
    if (!reason) reason = invalid_items(call, plan);
    if (!reason) reason = invalid_extras(call);
    return reason ? reason : invalid_workspace(call, plan);
}

cudaError_t device_attribute(enum cudaDeviceAttr attribute, int *value) {
    int device;
    const cudaError_t error = cudaGetDevice(&device);
    return error ? error : cudaDeviceGetAttribute(value, attribute, device);
}

size_t sb_cuda_plan_workspace_bytes(const sb_call *call, sb_cuda_plan plan) {
    return invalid_query(call, plan) ? 0 : workspace_bytes(call, plan);
}

const char *sb_cuda_plan_unsupported(const sb_call *call, sb_cuda_plan plan) {
    const char *reason = invalid_query(call, plan);
    if (!reason && plan.method == SB_CUDA_LOOKAHEAD) reason = lookahead_unavailable();
    if (reason) return reason;

    int most_shared;
    const cudaError_t error =
        device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, &most_shared);
    if (error) return cudaGetErrorString(error);
    if (layout_of(call, plan).tile_bytes + STATIC_SHARED_BYTES > (size_t)most_shared)
        return "the tile does not fit in this GPU's shared memory";
    return NULL;
}

int sb_cuda_plan_run(const sb_call *call, sb_cuda_plan plan) {
    if (invalid_run(call, plan)) return cudaErrorInvalidValue;
    if (call->count == 0 && !call->total) return cudaSuccess;

    const layout tiling = layout_of(call, plan);
    switch (tiling.kernel) {
    case SEGMENTS: return launch_segments(call, plan, &tiling);
    case COLUMNS: return launch_columns(call, plan, &tiling);
    case LOOKAHEAD: return launch_lookahead(call, plan, &tiling);
    default: return launch_plain(call, plan, &tiling);
    }
}

size_t sb_cuda_scan_workspace_bytes(const sb_call *call) {
    return sb_cuda_plan_workspace_bytes(call, sb_cuda_tuned_plan(call, SB_CUDA_LOOKBACK));
}

int sb_cuda_scan(const sb_call *call) {
    return sb_cuda_plan_run(call, sb_cuda_tuned_plan(call, SB_CUDA_LOOKBACK));
}

int sb_cuda_scan_reproducible(const sb_call *call) {
    return sb_cuda_plan_run(call, sb_cuda_tuned_plan(call, SB_CUDA_REPRODUCIBLE));
}

const char *sb_cuda_scan_invalid(const sb_call *call) {
    return invalid_run(call, sb_cuda_tuned_plan(call, SB_CUDA_LOOKBACK));
}
