/* cub::DeviceScan, asked for run-to-run determinism: the peer of lookback-reproducible.
 *
 * Float sums then get another kernel, whose order of additions is fixed. Integer sums get the
 * kernel of `cub`. The only form of the call that takes the request also allocates, so it is given
 * a memory resource that hands out the workspace. */
#include "cccl_forms.h"
#include "cccl_workspace.cuh"

#if HAVE_RECENT_CUB
#include <cub/device/device_scan.cuh>

template <typename Op>
static int device_scan(const sb_call *call, Op op, Workspace workspace) {
    using Item = typename Op::Item;
    const Item *in = (const Item *)call->in;
    Item *out = (Item *)call->out;
    const uint32_t count = (uint32_t)call->count;
    const auto env = deterministic_environment(call, workspace);

    if (call->mode == SB_EXCLUSIVE)
        return cub::DeviceScan::ExclusiveScan(in, out, cccl_operator(op), first_value(call, op),
                                              count, env);
    if (call->features & SB_INIT)
        return cub::DeviceScan::InclusiveScanInit(in, out, cccl_operator(op), first_value(call, op),
                                                  count, env);
    return cub::DeviceScan::InclusiveSum(in, out, count, env);
}

/* With a null workspace this only sets `bytes`. */
static int scan(const sb_call *call, void *workspace, size_t &bytes) {
    if (is_further_form(call)) return scan_form(Peer::CUB_DETERMINISTIC, call, workspace, bytes);
    return sb::dispatch<SB_SUM>(call, [&](auto op) {
        return device_scan(call, op, {workspace, &bytes});
    });
}
#else
static int scan(const sb_call *, void *, size_t &) {
    return cudaErrorNotSupported;
}
#endif

static const char *unsupported(const sb_call *call) {
    if (!HAVE_RECENT_CUB)
        return "it needs CCCL 3.5, and was built with an older one; see scripts/setup";
    if (is_further_form(call)) return missing_form(Peer::CUB_DETERMINISTIC, call);
    return call->count > UINT32_MAX ? "built with 32-bit offsets only, to keep the build short"
                                    : nullptr;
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

static bool has_floats(const sb_call *call) {
    return sb_type_of(call->type)->kind == SB_KIND_FLOAT;
}

/* The float kernel's tile on sm_90. */
static uint64_t stable_tile_items(const sb_call *call) {
    return has_floats(call) ? 128 * (256 / sb_item_bytes(call) - 1) : tile_items(call);
}

/* A second tile, a second group of 32, and more tiles than an H100 has blocks for floats. */
static uint64_t stable_boundary(const sb_call *call, uint32_t index) {
    const uint64_t tiles[] = {1, 33, 133};
    return index < (has_floats(call) ? 3 : 2) ? tiles[index] * stable_tile_items(call) : 0;
}

const sb_variant *scanbench_variant(uint32_t index) {
    static const std::string summary = with_version("cub::DeviceScan, run-to-run deterministic");
    static const sb_variant variant = {
        .abi_version = SB_ABI_VERSION,
        .struct_size = sizeof(sb_variant),
        .name = "cub-deterministic",
        .summary = summary.c_str(),
        .memory = SB_CUDA,
        .types = SB_ALL_TYPES | SB_I8 | SB_U8 | SB_I16 | SB_U16,
        .ops = SB_SUM | SB_PRODUCT,
        .modes = SB_INCLUSIVE | SB_EXCLUSIVE,
        .features = SB_IN_PLACE | SB_INIT | SB_UNALIGNED | SB_REVERSE | SB_WIDEN,
        .traits = SB_PEER | SB_REPRODUCIBLE | SB_CAPTURABLE,
        .run = run,
        .workspace_bytes = workspace_bytes,
        .unsupported = unsupported,
        .tile_items = stable_tile_items,
        .boundary = stable_boundary,
    };
    return index == 0 ? &variant : nullptr;
}
