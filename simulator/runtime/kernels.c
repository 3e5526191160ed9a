/* Launches, and what a program asks about its kernels. */
#include "runtime/runtime.h"

enum { MAX_NESTED_CONFIGURATIONS = 16 };

typedef struct configuration {
    dim3 grid, block;
    size_t shared_bytes;
    cudaStream_t stream;
} configuration;

/* A launch's arguments may launch too. */
static _Thread_local configuration pushed[MAX_NESTED_CONFIGURATIONS];
static _Thread_local unsigned pushed_count;

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                     cudaStream_t stream) {
    if (pushed_count == MAX_NESTED_CONFIGURATIONS)
        return record_error(cudaErrorInvalidConfiguration);
    pushed[pushed_count++] = (configuration){grid, block, shared_bytes, stream};
    return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes,
                                       cudaStream_t *stream) {
    if (!pushed_count) return record_error(cudaErrorMissingConfiguration);
    const configuration *c = &pushed[--pushed_count];
    *grid = c->grid, *block = c->block, *shared_bytes = c->shared_bytes, *stream = c->stream;
    return cudaSuccess;
}

static int max_dynamic_shared(const registered_kernel *kernel, const program *p) {
    if (kernel->max_dynamic_shared_bytes >= 0) return kernel->max_dynamic_shared_bytes;
    return MAX(0, DEFAULT_SHARED_BYTES - (int)p->static_shared_bytes);
}

static cudaError_t check_shape(const launch_config *c) {
    const extent grid = c->grid, block = c->block, required = c->program->required_threads;
    if (!extent_volume(grid) || grid.x > MAX_GRID_X || grid.y > MAX_GRID_YZ ||
        grid.z > MAX_GRID_YZ || block.x > MAX_BLOCK_THREADS || block.y > MAX_BLOCK_THREADS ||
        block.z > MAX_BLOCK_Z || !extent_volume(block) || extent_volume(block) > MAX_BLOCK_THREADS)
        return cudaErrorInvalidConfiguration;
    if (extent_volume(block) > c->program->max_threads ||
        (required.x && memcmp(&required, &block, sizeof block) != 0))
        return cudaErrorInvalidValue;
    const uint32_t resident =
        DEVICE_SMS * blocks_per_sm(c->program, extent_volume(block), c->dynamic_shared_bytes);
    if (c->cooperative && extent_volume(grid) > resident) return cudaErrorCooperativeLaunchTooLarge;
    return cudaSuccess;
}

static uint8_t *pack_parameters(const program *p, void **arguments) {
    const GArray *spans = program_kernel(p)->parameters;
    uint8_t *packed = g_malloc0(p->parameter_bytes);
    for (unsigned i = 0; i < spans->len; i++) {
        const span at = g_array_index(spans, span, i);
        if (at.size) memcpy(packed + at.offset, arguments[i], at.size);
    }
    return packed;
}

static cudaError_t launch(const void *host_stub, configuration c, void **arguments,
                          bool cooperative) {
    static const cudaError_t errors[] = {
        [LAUNCH_DONE] = cudaSuccess,
        [LAUNCH_BAD_ADDRESS] = cudaErrorIllegalAddress,
        [LAUNCH_MISALIGNED] = cudaErrorMisalignedAddress,
        [LAUNCH_TRAPPED] = cudaErrorLaunchFailure,
        [LAUNCH_ASSERTED] = cudaErrorAssert,
        [LAUNCH_DEADLOCKED] = cudaErrorLaunchTimeout,
        [LAUNCH_UNSUPPORTED] = cudaErrorIllegalInstruction,
    };
    ENTER_DEVICE();
    launch_config config = {
        .grid = {c.grid.x, c.grid.y, c.grid.z},
        .block = {c.block.x, c.block.y, c.block.z},
        .dynamic_shared_bytes = c.shared_bytes,
        .cooperative = cooperative,
    };
    registered_kernel *kernel;
    cudaError_t error = find_kernel(host_stub, &kernel, &config.program);
    if (error) return error;
    if (c.shared_bytes > (size_t)max_dynamic_shared(kernel, config.program))
        return record_error(cudaErrorInvalidValue);
    if ((error = check_shape(&config))) return record_error(error);
    if (!(config.stream = enqueue_on(c.stream)))
        return record_error(cudaErrorInvalidResourceHandle);

    config.parameters = pack_parameters(config.program, arguments);
    /* As on a GPU, the launch itself succeeds and the next call learns of a failure. */
    sticky_error = errors[launch_kernel(&config)];
    g_free(config.parameters);
    return cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void *stub, dim3 grid, dim3 block, void **arguments,
                             size_t shared_bytes, cudaStream_t stream) {
    return launch(stub, (configuration){grid, block, shared_bytes, stream}, arguments, false);
}

cudaError_t __cudaLaunchKernel(cudaKernel_t handle, dim3 grid, dim3 block, void **arguments,
                               size_t shared_bytes, cudaStream_t stream) {
    return launch(handle, (configuration){grid, block, shared_bytes, stream}, arguments, false);
}

cudaError_t cudaLaunchCooperativeKernel(const void *stub, dim3 grid, dim3 block, void **arguments,
                                        size_t shared_bytes, cudaStream_t stream) {
    return launch(stub, (configuration){grid, block, shared_bytes, stream}, arguments, true);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *c, const void *stub, void **arguments) {
    ENTER_RUNTIME();
    bool cooperative = false;
    for (const cudaLaunchAttribute *a = c->attrs; a && a < c->attrs + c->numAttrs; a++) {
        if (a->id == cudaLaunchAttributeCooperative) cooperative = a->val.cooperative;
        if (a->id != cudaLaunchAttributeClusterDimension ||
            a->val.clusterDim.x * a->val.clusterDim.y * a->val.clusterDim.z == 1)
            continue;
        session_error("clusters of more than one block are not supported");
        return record_error(cudaErrorNotSupported);
    }
    return launch(stub, (configuration){c->gridDim, c->blockDim, c->dynamicSmemBytes, c->stream},
                  arguments, cooperative);
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attributes, const void *stub) {
    ENTER_DEVICE();
    registered_kernel *kernel;
    const program *p;
    const cudaError_t error = find_kernel(stub, &kernel, &p);
    if (error) return error;
    *attributes = (struct cudaFuncAttributes){
        .sharedSizeBytes = p->static_shared_bytes,
        .localSizeBytes = program_kernel(p)->frame_bytes,
        .maxThreadsPerBlock = (int)p->max_threads,
        .numRegs = SM_REGISTERS / (SM_WARPS * WARP_SIZE),
        .ptxVersion = (int)p->module->target,
        .binaryVersion = DEVICE_MAJOR * 10 + DEVICE_MINOR,
        .maxDynamicSharedSizeBytes = max_dynamic_shared(kernel, p),
        .preferredShmemCarveout = -1,
    };
    return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void *stub, enum cudaFuncAttribute attribute, int value) {
    ENTER_DEVICE();
    registered_kernel *kernel;
    const program *p;
    const cudaError_t error = find_kernel(stub, &kernel, &p);
    if (error || attribute != cudaFuncAttributeMaxDynamicSharedMemorySize) return error;
    if (value < 0 || value > MAX_SHARED_BYTES - (int)p->static_shared_bytes)
        return record_error(cudaErrorInvalidValue);
    kernel->max_dynamic_shared_bytes = value;
    return cudaSuccess;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *stub,
                                                          int threads, size_t shared_bytes) {
    ENTER_DEVICE();
    registered_kernel *kernel;
    const program *p;
    const cudaError_t error = find_kernel(stub, &kernel, &p);
    if (!error) *blocks = (int)blocks_per_sm(p, threads, shared_bytes);
    return error;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, const void *stub,
                                                                   int threads, size_t shared_bytes,
                                                                   unsigned flags G_GNUC_UNUSED) {
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, stub, threads, shared_bytes);
}
