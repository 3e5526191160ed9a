/* Memory pools. Freed memory is never handed out again, so a pool has nothing to keep. */
#include "runtime/runtime.h"

struct CUmemPoolHandle_st {
    uint64_t release_threshold;
};

static struct CUmemPoolHandle_st default_pool;

static bool is_pool(cudaMemPool_t pool) {
    return pool == &default_pool || handle_is(HANDLE_POOL, pool);
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *pool, int device) {
    TRY(check_device(device));
    return ANSWER(pool, &default_pool);
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t *pool, int device) {
    return cudaDeviceGetDefaultMemPool(pool, device);
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t *pool, const struct cudaMemPoolProps *properties) {
    ENTER_DEVICE();
    REQUIRE(properties, cudaErrorInvalidValue);
    if (properties->location.type != cudaMemLocationTypeDevice)
        return not_simulated("a pool of host memory");
    TRY(check_device(properties->location.id));
    return ANSWER(pool, handle_new(HANDLE_POOL, sizeof **pool));
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
    ENTER_RUNTIME();
    REQUIRE(handle_is(HANDLE_POOL, pool), cudaErrorInvalidValue);
    handle_free(pool);
    return cudaSuccess;
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, enum cudaMemPoolAttr attribute,
                                    void *value) {
    ENTER_DEVICE();
    REQUIRE(is_pool(pool) && value, cudaErrorInvalidValue);
    if (attribute == cudaMemPoolAttrReleaseThreshold) pool->release_threshold = *(uint64_t *)value;
    return cudaSuccess;
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, enum cudaMemPoolAttr attribute,
                                    void *value) {
    ENTER_DEVICE();
    REQUIRE(is_pool(pool), cudaErrorInvalidValue);
    if (attribute != cudaMemPoolAttrReleaseThreshold)
        return not_simulated("reading a pool's attributes, but for its release threshold,");
    return ANSWER((uint64_t *)value, pool->release_threshold);
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t bytes_to_keep G_GNUC_UNUSED) {
    ENTER_DEVICE();
    REQUIRE(is_pool(pool), cudaErrorInvalidValue);
    return cudaSuccess;
}

cudaError_t cudaMallocFromPoolAsync(void **pointer, size_t size, cudaMemPool_t pool,
                                    cudaStream_t stream) {
    ENTER_DEVICE();
    REQUIRE(is_pool(pool), cudaErrorInvalidValue);
    return cudaMallocAsync(pointer, size, stream);
}
