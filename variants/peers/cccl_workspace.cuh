/* Thrust's scans and CUB's deterministic one allocate for themselves: once, before they launch
 * anything. These hand them the workspace instead. Neither has a query for its size, so a scan is
 * started with no workspace, and fails once it has asked. */
#pragma once

#include "cccl.cuh"

#include <new>
#include <thrust/system/cuda/execution_policy.h>
#include <thrust/system_error.h>

/* `bytes` holds its size, and then the size that was asked for. */
struct Workspace {
    void *start;
    size_t *bytes;

    void *take(size_t asked) const {
        const bool fits = start && asked <= *bytes;
        *bytes = asked;
        if (!fits) throw std::bad_alloc();
        return start;
    }
};

struct WorkspaceAllocator {
    using value_type = char;
    Workspace workspace;

    char *allocate(size_t bytes) { return static_cast<char *>(workspace.take(bytes)); }
    void deallocate(char *, size_t) {}
};

/* Calls scan(policy), with a policy that does not wait for the device. Returns a cudaError_t. */
template <typename Scan>
int with_thrust_policy(const sb_call *call, Workspace workspace, Scan scan) {
    WorkspaceAllocator allocator{workspace};
    try {
        scan(thrust::cuda::par_nosync(allocator).on(static_cast<cudaStream_t>(call->stream)));
        return cudaSuccess;
    } catch (const std::bad_alloc &) {
        return cudaErrorMemoryAllocation;
    } catch (const thrust::system_error &error) {
        return error.code().value();
    }
}

#if HAVE_RECENT_CUB
#include <cuda/execution>
#include <cuda/memory_resource>
#include <cuda/stream>

struct WorkspaceResource {
    Workspace workspace;

    void *allocate_sync(size_t bytes, size_t) { return workspace.take(bytes); }
    void *allocate(cuda::stream_ref, size_t bytes, size_t) { return workspace.take(bytes); }
    void deallocate_sync(void *, size_t, size_t) noexcept {}
    void deallocate(cuda::stream_ref, void *, size_t, size_t) noexcept {}
    bool operator==(const WorkspaceResource &other) const {
        return workspace.start == other.workspace.start;
    }
    bool operator!=(const WorkspaceResource &other) const { return !(*this == other); }
};

/* What asks CUB for run-to-run determinism. nvcc cannot deduce these types outside a template. */
inline auto deterministic_environment(const sb_call *call, Workspace workspace) {
    namespace execution = cuda::std::execution;
    using Memory = execution::prop<cuda::mr::get_memory_resource_t, WorkspaceResource>;
    auto requirement = cuda::execution::require(cuda::execution::determinism::run_to_run);
    return execution::env<cuda::stream_ref, Memory, decltype(requirement)>{
        cuda::stream_ref{static_cast<cudaStream_t>(call->stream)},
        Memory{cuda::mr::get_memory_resource, WorkspaceResource{workspace}}, requirement};
}
#endif
