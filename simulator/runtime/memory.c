/* Allocations, copies and fills. */
#include "runtime/runtime.h"

static cudaError_t allocate(void **pointer, size_t size, allocation_kind kind) {
    ENTER_DEVICE();
    if (!pointer) return record_error(cudaErrorInvalidValue);
    const allocation *a = size ? memory_allocate(size, kind) : NULL;
    *pointer = a ? a->storage.bytes : NULL;
    return record_error(a || !size ? cudaSuccess : cudaErrorMemoryAllocation);
}

static cudaError_t release(void *pointer, bool pinned) {
    ENTER_DEVICE();
    if (!pointer) return cudaSuccess;
    allocation *a = memory_find((uintptr_t)pointer);
    if (!a || a->storage.bytes != pointer || (a->kind == MEMORY_PINNED) != pinned ||
        a->kind == MEMORY_VARIABLE || a->kind == MEMORY_REGISTERED)
        return record_error(cudaErrorInvalidValue);
    synchronize_device();
    memory_free(a);
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **pointer, size_t size) {
    return allocate(pointer, size, MEMORY_DEVICE);
}

cudaError_t cudaMallocHost(void **pointer, size_t size) {
    return allocate(pointer, size, MEMORY_PINNED);
}

cudaError_t cudaHostAlloc(void **pointer, size_t size, unsigned flags G_GNUC_UNUSED) {
    return allocate(pointer, size, MEMORY_PINNED);
}

cudaError_t cudaFree(void *pointer) {
    return release(pointer, false);
}

cudaError_t cudaFreeHost(void *pointer) {
    return release(pointer, true);
}

cudaError_t cudaHostGetDevicePointer(void **device, void *host, unsigned flags G_GNUC_UNUSED) {
    ENTER_DEVICE();
    const allocation *a = memory_find((uintptr_t)host);
    if (!a || !host_can_access(a)) return record_error(cudaErrorInvalidValue);
    *device = host;
    return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes) {
    ENTER_DEVICE();
    *free_bytes = DEVICE_MEMORY_BYTES - memory_in_use();
    *total_bytes = DEVICE_MEMORY_BYTES;
    return cudaSuccess;
}

/* Whether the bytes are all in one allocation, or may be plain host memory and are. */
static bool is_valid_range(const void *pointer, size_t size, bool must_be_allocated) {
    const uint64_t address = (uintptr_t)pointer;
    const allocation *a = memory_find(address);
    if (a) return size <= a->storage.size - (address - allocation_base(a));
    return pointer && !must_be_allocated && !memory_find_near(address);
}

static bool is_on_device(const void *pointer) {
    const allocation *a = memory_find((uintptr_t)pointer);
    return a && !host_can_access(a);
}

static cudaError_t copy(void *to, const void *from, size_t size, enum cudaMemcpyKind kind,
                        cudaStream_t stream, bool asynchronous) {
    ENTER_DEVICE();
    if (!size) return cudaSuccess;
    const bool both = kind == cudaMemcpyDeviceToDevice;
    if (!is_valid_range(to, size, both || kind == cudaMemcpyHostToDevice) ||
        !is_valid_range(from, size, both || kind == cudaMemcpyDeviceToHost))
        return record_error(cudaErrorInvalidValue);
    timeline *point = enqueue_on(stream);
    if (!point) return record_error(cudaErrorInvalidResourceHandle);
    launch_copy(point, to, from, size);
    /* The host waits for any copy into pageable memory, and for none within the device. */
    if (asynchronous ? !memory_find((uintptr_t)to) : !is_on_device(to) || !is_on_device(from))
        timeline_follow(host_timeline(), point);
    return cudaSuccess;
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t size, enum cudaMemcpyKind kind) {
    return copy(to, from, size, kind, cudaStreamLegacy, false);
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, enum cudaMemcpyKind kind,
                            cudaStream_t stream) {
    return copy(to, from, size, kind, stream, true);
}

cudaError_t cudaMemsetAsync(void *to, int value, size_t size, cudaStream_t stream) {
    ENTER_DEVICE();
    if (!size) return cudaSuccess;
    if (!is_valid_range(to, size, true)) return record_error(cudaErrorInvalidValue);
    timeline *point = enqueue_on(stream);
    if (!point) return record_error(cudaErrorInvalidResourceHandle);
    launch_fill(point, to, value, size);
    return cudaSuccess;
}

cudaError_t cudaMemset(void *to, int value, size_t size) {
    return cudaMemsetAsync(to, value, size, cudaStreamLegacy);
}
