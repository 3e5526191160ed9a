/* The function table of a variant that runs the CUDA library under some plan. */
#pragma once

#include <scanbench/cuda_plan.h>

/* Sums in every type and mode. `plan_for` is a function from the call to its plan. */
template <auto plan_for>
sb_variant planned_variant(const char *name, const char *summary) {
    sb_variant variant = {};
    variant.abi_version = SB_ABI_VERSION;
    variant.struct_size = sizeof variant;
    variant.name = name;
    variant.summary = summary;
    variant.memory = SB_CUDA;
    variant.types = SB_ALL_TYPES;
    variant.ops = SB_SUM;
    variant.modes = SB_INCLUSIVE | SB_EXCLUSIVE;
    variant.traits = SB_ZEROED_WORKSPACE;
    variant.run = [](const sb_call *call) { return sb_cuda_plan_run(call, plan_for(call)); };
    variant.workspace_bytes = [](const sb_call *call) {
        return sb_cuda_plan_workspace_bytes(call, plan_for(call));
    };
    variant.unsupported = [](const sb_call *call) {
        return sb_cuda_plan_unsupported(call, plan_for(call));
    };
    variant.tile_items = [](const sb_call *call) {
        return sb_cuda_plan_tile_items(call, plan_for(call));
    };
    variant.boundary = [](const sb_call *call, uint32_t index) {
        return sb_cuda_plan_boundary(call, plan_for(call), index);
    };
    return variant;
}

template <uint32_t METHOD>
sb_cuda_plan tuned(const sb_call *call) {
    return sb_cuda_tuned_plan(call, METHOD);
}
