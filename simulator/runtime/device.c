/* What a program asks about the device. */
#include "runtime/runtime.h"

static const struct cudaDeviceProp properties = {
    .name = DEVICE_NAME,
    .major = DEVICE_MAJOR,
    .minor = DEVICE_MINOR,
    .totalGlobalMem = DEVICE_MEMORY_BYTES,
    .totalConstMem = 64 << 10,
    .l2CacheSize = DEVICE_L2_BYTES,
    .multiProcessorCount = DEVICE_SMS,
    .warpSize = WARP_SIZE,
    .maxThreadsPerBlock = MAX_BLOCK_THREADS,
    .maxThreadsDim = {MAX_BLOCK_THREADS, MAX_BLOCK_THREADS, MAX_BLOCK_Z},
    .maxGridSize = {MAX_GRID_X, MAX_GRID_YZ, MAX_GRID_YZ},
    .maxThreadsPerMultiProcessor = SM_WARPS * WARP_SIZE,
    .maxBlocksPerMultiProcessor = SM_BLOCKS,
    .regsPerBlock = SM_REGISTERS,
    .regsPerMultiprocessor = SM_REGISTERS,
    .sharedMemPerBlock = DEFAULT_SHARED_BYTES,
    .sharedMemPerBlockOptin = MAX_SHARED_BYTES,
    .sharedMemPerMultiprocessor = SM_SHARED_BYTES,
    .reservedSharedMemPerBlock = RESERVED_SHARED_BYTES,
    .unifiedAddressing = 1,
    .canMapHostMemory = 1,
    .cooperativeLaunch = 1,
};

static cudaError_t check_device(int device) {
    ENTER_RUNTIME();
    return record_error(device == 0 ? cudaSuccess : cudaErrorInvalidDevice);
}

cudaError_t cudaGetDeviceCount(int *count) {
    *count = 1;
    return check_device(0);
}

cudaError_t cudaGetDevice(int *device) {
    return check_device(*device = 0);
}

cudaError_t cudaSetDevice(int device) {
    return check_device(device);
}

cudaError_t cudaDriverGetVersion(int *version) {
    *version = CUDART_VERSION;
    return cudaSuccess;
}

cudaError_t cudaRuntimeGetVersion(int *version) {
    return cudaDriverGetVersion(version);
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *out, int device) {
    *out = properties;
    return check_device(device);
}

static int attribute_value(enum cudaDeviceAttr attribute) {
    switch (attribute) {
    case cudaDevAttrComputeCapabilityMajor: return properties.major;
    case cudaDevAttrComputeCapabilityMinor: return properties.minor;
    case cudaDevAttrL2CacheSize: return properties.l2CacheSize;
    case cudaDevAttrMultiProcessorCount: return properties.multiProcessorCount;
    case cudaDevAttrWarpSize: return properties.warpSize;
    case cudaDevAttrMaxThreadsPerBlock: return properties.maxThreadsPerBlock;
    case cudaDevAttrMaxGridDimX: return properties.maxGridSize[0];
    case cudaDevAttrMaxGridDimY: return properties.maxGridSize[1];
    case cudaDevAttrMaxGridDimZ: return properties.maxGridSize[2];
    case cudaDevAttrMaxThreadsPerMultiProcessor: return properties.maxThreadsPerMultiProcessor;
    case cudaDevAttrMaxBlocksPerMultiprocessor: return properties.maxBlocksPerMultiProcessor;
    case cudaDevAttrMaxSharedMemoryPerBlock: return DEFAULT_SHARED_BYTES;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin: return MAX_SHARED_BYTES;
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor: return SM_SHARED_BYTES;
    case cudaDevAttrReservedSharedMemoryPerBlock: return RESERVED_SHARED_BYTES;
    case cudaDevAttrUnifiedAddressing: return properties.unifiedAddressing;
    case cudaDevAttrCanMapHostMemory: return properties.canMapHostMemory;
    case cudaDevAttrCooperativeLaunch: return properties.cooperativeLaunch;
    default: return -1;
    }
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device) {
    ENTER_RUNTIME();
    if ((*value = attribute_value(attribute)) >= 0) return check_device(device);
    session_error("device attribute %d is not supported", attribute);
    return record_error(cudaErrorNotSupported);
}
