/* thrust::inclusive_scan and thrust::exclusive_scan, at their best.
 *
 * By default each call allocates, waits for the device and frees. Here par_nosync drops the wait,
 * and an allocator hands out the workspace, so that neither is timed. */
#include "cccl_forms.h"
#include "cccl_workspace.cuh"

#include <thrust/scan.h>

template <typename Policy, typename Op>
static void thrust_scan(const Policy &policy, const sb_call *call, Op op) {
    using Item = typename Op::Item;
    const Item *in = (const Item *)call->in, *end = in + call->count;
    Item *out = (Item *)call->out;

    if (call->mode == SB_EXCLUSIVE)
        thrust::exclusive_scan(policy, in, end, out, first_value(call, op), cccl_operator(op));
    else if (!is_sum<Op> || (call->features & SB_INIT))
        thrust::inclusive_scan(policy, in, end, out, first_value(call, op), cccl_operator(op));
    else if constexpr (is_sum<Op>)
        thrust::inclusive_scan(policy, in, end, out);
}

static const char *unsupported(const sb_call *call) {
    if (is_further_form(call)) return missing_form(Peer::THRUST, call);
    return call->count > UINT32_MAX ? "built with 32-bit offsets only, to keep the build short"
                                    : nullptr;
}

/* With a null workspace this only sets `bytes`. */
static int scan(const sb_call *call, void *workspace, size_t &bytes) {
    if (is_further_form(call)) return scan_form(Peer::THRUST, call, workspace, bytes);
    return sb::dispatch(call, [&](auto op) {
        return with_thrust_policy(call, {workspace, &bytes},
                                  [&](const auto &policy) { thrust_scan(policy, call, op); });
    });
}

static size_t workspace_bytes(const sb_call *call) {
    size_t bytes = 0;
    scan(call, nullptr, bytes);
    return bytes;
}

static int run(const sb_call *call) {
    size_t bytes = call->workspace_bytes;
    return scan(call, call->workspace, bytes);
}

const sb_variant *scanbench_variant(uint32_t index) {
    static const std::string summary = with_version("Thrust's scans, with no wait or allocation");
    static const sb_variant variant = {
        .abi_version = SB_ABI_VERSION,
        .struct_size = sizeof(sb_variant),
        .name = "thrust",
        .summary = summary.c_str(),
        .memory = SB_CUDA,
        .types = SB_ALL_TYPES | SB_NARROW_TYPES,
        .ops = SB_SUM | SB_MIN | SB_MAX | SB_AFFINE | SB_PRODUCT | SB_LOGSUMEXP | SB_RECURRENCE,
        .modes = SB_INCLUSIVE | SB_EXCLUSIVE,
        .features = SB_IN_PLACE | SB_INIT | SB_UNALIGNED | SB_REVERSE | SB_KEYS | SB_WIDEN,
        .traits = SB_PEER | SB_CAPTURABLE,
        .run = run,
        .workspace_bytes = workspace_bytes,
        .unsupported = unsupported,
        .tile_items = tile_items,
        .boundary = boundary,
    };
    return index == 0 ? &variant : nullptr;
}
