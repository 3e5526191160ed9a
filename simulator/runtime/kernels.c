/* Launches, and what a program asks about its kernels. */
#include "runtime/streams.h"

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

cudaError_t kernel_task(task *t, const struct cudaKernelNodeParams *k, bool cooperative) {
    REQUIRE(k, cudaErrorInvalidValue);
    launch_config config = {
        .grid = {k->gridDim.x, k->gridDim.y, k->gridDim.z},
        .block = {k->blockDim.x, k->blockDim.y, k->blockDim.z},
        .dynamic_shared_bytes = k->sharedMemBytes,
        .stack_bytes = device_limit(cudaLimitStackSize),
        .heap_bytes = device_limit(cudaLimitMallocHeapSize),
        .cooperative = cooperative,
    };
    registered_kernel *kernel;
    TRY(find_kernel(k->func, &kernel, &config.program));
    if (k->extra) return not_simulated("passing a kernel's arguments in `extra`");
    REQUIRE(k->sharedMemBytes <= (unsigned)max_dynamic_shared(kernel, config.program) &&
                (k->kernelParams || !config.program->parameter_bytes),
            cudaErrorInvalidValue);
    TRY(check_shape(&config));
    *t = (task){cudaGraphNodeTypeKernel, .kernel = config};
    t->kernel.parameters = pack_parameters(config.program, k->kernelParams);
    return cudaSuccess;
}

static cudaError_t launch(const void *host_stub, configuration c, void **arguments,
                          bool cooperative) {
    ENTER_DEVICE();
    const struct cudaKernelNodeParams kernel = {
        (void *)host_stub, c.grid, c.block, MIN(c.shared_bytes, UINT32_MAX), arguments, NULL,
    };
    task t;
    TRY(kernel_task(&t, &kernel, cooperative));
    const cudaError_t error = submit(c.stream, &t, false);
    task_clear(&t);
    return error;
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
    REQUIRE(c, cudaErrorInvalidValue);
    bool cooperative = false;
    for (const cudaLaunchAttribute *a = c->attrs; a && a < c->attrs + c->numAttrs; a++) {
        if (a->id == cudaLaunchAttributeCooperative) cooperative = a->val.cooperative;
        if (a->id == cudaLaunchAttributeClusterDimension &&
            a->val.clusterDim.x * a->val.clusterDim.y * a->val.clusterDim.z != 1)
            return not_simulated("a cluster of more than one block");
    }
    return launch(stub, (configuration){c->gridDim, c->blockDim, c->dynamicSmemBytes, c->stream},
                  arguments, cooperative);
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attributes, const void *stub) {
    ENTER_DEVICE();
    registered_kernel *kernel;
    const program *p;
    TRY(find_kernel(stub, &kernel, &p));
    const struct cudaFuncAttributes found = {
        .sharedSizeBytes = p->static_shared_bytes,
        .localSizeBytes = program_kernel(p)->frame_bytes,
        .maxThreadsPerBlock = (int)p->max_threads,
        .numRegs = SM_REGISTERS / (SM_WARPS * WARP_SIZE),
        .ptxVersion = (int)p->module->target,
        .binaryVersion = DEVICE_MAJOR * 10 + DEVICE_MINOR,
        .maxDynamicSharedSizeBytes = max_dynamic_shared(kernel, p),
        .preferredShmemCarveout = -1,
    };
    return ANSWER(attributes, found);
}

cudaError_t cudaFuncSetAttribute(const void *stub, enum cudaFuncAttribute attribute, int value) {
    ENTER_DEVICE();
    registered_kernel *kernel;
    const program *p;
    TRY(find_kernel(stub, &kernel, &p));
    if (attribute == cudaFuncAttributeRequiredClusterWidth && value > 1)
        return not_simulated("a cluster of more than one block");
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize) return cudaSuccess; /* a hint */
    REQUIRE(value >= 0 && value <= MAX_SHARED_BYTES - (int)p->static_shared_bytes,
            cudaErrorInvalidValue);
    kernel->max_dynamic_shared_bytes = value;
    return cudaSuccess;
}

static cudaError_t check_kernel(const void *stub) {
    return cudaFuncGetAttributes(&(struct cudaFuncAttributes){0}, stub);
}

cudaError_t cudaFuncSetCacheConfig(const void *stub, enum cudaFuncCache hint G_GNUC_UNUSED) {
    return check_kernel(stub);
}

cudaError_t cudaFuncSetSharedMemConfig(const void *stub,
                                       enum cudaSharedMemConfig hint G_GNUC_UNUSED) {
    return check_kernel(stub);
}

cudaError_t cudaGetKernel(cudaKernel_t *handle, const void *stub) {
    TRY(check_kernel(stub));
    return ANSWER(handle, (cudaKernel_t)stub);
}

cudaError_t cudaFuncGetName(const char **name, const void *stub) {
    ENTER_DEVICE();
    registered_kernel *kernel;
    const program *p;
    TRY(find_kernel(stub, &kernel, &p));
    return ANSWER(name, kernel->name);
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *stub,
                                                          int threads, size_t shared_bytes) {
    ENTER_DEVICE();
    registered_kernel *kernel;
    const program *p;
    TRY(find_kernel(stub, &kernel, &p));
    REQUIRE(threads > 0, cudaErrorInvalidValue);
    const bool allowed = shared_bytes <= (size_t)max_dynamic_shared(kernel, p);
    return ANSWER(blocks, allowed ? (int)blocks_per_sm(p, threads, shared_bytes) : 0);
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, const void *stub,
                                                                   int threads, size_t shared_bytes,
                                                                   unsigned flags G_GNUC_UNUSED) {
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, stub, threads, shared_bytes);
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t *bytes, const void *stub, int blocks,
                                                      int threads) {
    ENTER_DEVICE();
    registered_kernel *kernel;
    const program *p;
    TRY(find_kernel(stub, &kernel, &p));
    REQUIRE(blocks > 0 && blocks_per_sm(p, threads, 0) >= (unsigned)blocks, cudaErrorInvalidValue);
    size_t most = max_dynamic_shared(kernel, p);
    while (blocks_per_sm(p, threads, most) < (unsigned)blocks) most--;
    return ANSWER(bytes, most);
}
