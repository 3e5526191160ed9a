/* cub::DeviceScan: the scan to beat on a GPU.
 *
 * Every form of the call is another kernel to compile. Sums, which the benchmarks are about, get
 * the exact call that a user would write. The other operators always pass an initial value. */
#include "cccl.cuh"
#include "cccl_forms.h"
#include "cub_segmented.cuh"

#include <cub/device/device_scan.cuh>

/* With a null workspace this only sets `bytes`. */
template <typename Count, typename Op>
static int device_scan(const sb_call *call, Op op, void *workspace, size_t &bytes) {
    using Item = typename Op::Item;
    const Item *in = (const Item *)call->in;
    Item *out = (Item *)call->out;
    const Count count = (Count)call->count;
    const cudaStream_t stream = (cudaStream_t)call->stream;

    if (call->mode == SB_EXCLUSIVE)
        return cub::DeviceScan::ExclusiveScan(workspace, bytes, in, out, cccl_operator(op),
                                              first_value(call, op), count, stream);
    if constexpr (is_sum<Op> && sizeof(Count) == 4) {
        if (!(call->features & SB_INIT))
            return cub::DeviceScan::InclusiveSum(workspace, bytes, in, out, count, stream);
    }
    return cub::DeviceScan::InclusiveScanInit(workspace, bytes, in, out, cccl_operator(op),
                                              first_value(call, op), count, stream);
}

/* One row or segment is the whole array, for which a user would call the plain scan. */
static bool has_parts(const sb_call *call) {
    return call->features & (SB_ROWS | SB_SEGMENTS) && part_count(call) > 1;
}

static int scan(const sb_call *call, void *workspace, size_t &bytes) {
    if (is_further_form(call)) return scan_form(Peer::CUB, call, workspace, bytes);
    if (has_parts(call))
        return sb::dispatch<SB_SUM>(call,
                                    [&](auto op) { return sum_parts(call, op, workspace, bytes); });
    /* The count's type sets that of CUB's offsets, and 32-bit ones take fewer registers. */
    if (call->count > UINT32_MAX)
        return sb::dispatch<SB_SUM>(
            call, [&](auto op) { return device_scan<uint64_t>(call, op, workspace, bytes); });
    return sb::dispatch(call,
                        [&](auto op) { return device_scan<uint32_t>(call, op, workspace, bytes); });
}

static const char *unsupported(const sb_call *call) {
    if (is_further_form(call)) return missing_form(Peer::CUB, call);
    if (call->count > UINT32_MAX && call->op != SB_SUM)
        return "only sums are built with 64-bit offsets, to keep the build short";
    if (!(call->features & (SB_ROWS | SB_SEGMENTS))) return nullptr;
    if (call->op != SB_SUM || call->count > UINT32_MAX)
        return "rows and segments are built for sums of under 2^32 items, to keep the build short";
    if (has_parts(call) && !takes_segmented_scan(call) && !can_sum_by_key(call))
        return "CUB's inclusive scan by key takes no initial value";
    return nullptr;
}

static size_t workspace_bytes(const sb_call *call) {
    size_t bytes = 0;
    scan(call, nullptr, bytes);
    return bytes;
}

static int run(const sb_call *call) {
    size_t bytes = call->workspace_bytes;
    /* No workspace means that the query failed, and CUB would take this call for another query. */
    if (!call->workspace && call->count > 0) return cudaErrorInvalidValue;
    return scan(call, call->workspace, bytes);
}

const sb_variant *scanbench_variant(uint32_t index) {
    static const std::string summary = with_version("cub::DeviceScan");
    static const sb_variant variant = {
        .abi_version = SB_ABI_VERSION,
        .struct_size = sizeof(sb_variant),
        .name = "cub",
        .summary = summary.c_str(),
        .memory = SB_CUDA,
        .types = SB_ALL_TYPES | SB_NARROW_TYPES,
        .ops = SB_SUM | SB_MIN | SB_MAX | SB_AFFINE | SB_PRODUCT | SB_LOGSUMEXP | SB_RECURRENCE,
        .modes = SB_INCLUSIVE | SB_EXCLUSIVE,
        .features = SB_IN_PLACE | SB_INIT | SB_UNALIGNED | SB_ROWS | SB_SEGMENTS | SB_REVERSE |
                    SB_KEYS | SB_WIDEN,
        .traits = SB_PEER | SB_CAPTURABLE,
        .run = run,
        .workspace_bytes = workspace_bytes,
        .unsupported = unsupported,
        .tile_items = tile_items,
        .boundary = boundary,
    };
    return index == 0 ? &variant : nullptr;
}
