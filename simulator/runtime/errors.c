#include "runtime/runtime.h"

cudaError_t sticky_error;
static _Thread_local cudaError_t last_error;

typedef struct error_text {
    cudaError_t error;
    const char *name, *description;
} error_text;

#define ERROR(name, description)                                                                   \
    { name, #name, description }

static const error_text *text_of(cudaError_t error) {
    static const error_text texts[] = {
        ERROR(cudaSuccess, "no error"),
        ERROR(cudaErrorInvalidValue, "invalid argument"),
        ERROR(cudaErrorMemoryAllocation, "out of memory"),
        ERROR(cudaErrorInvalidConfiguration, "invalid configuration argument"),
        ERROR(cudaErrorMissingConfiguration, "__global__ function call is not configured"),
        ERROR(cudaErrorInvalidDeviceFunction, "invalid device function"),
        ERROR(cudaErrorInvalidDevice, "invalid device ordinal"),
        ERROR(cudaErrorInvalidPtx, "a PTX JIT compilation failed"),
        ERROR(cudaErrorInvalidResourceHandle, "invalid resource handle"),
        ERROR(cudaErrorIllegalAddress, "an illegal memory access was encountered"),
        ERROR(cudaErrorLaunchTimeout, "the launch timed out and was terminated"),
        ERROR(cudaErrorAssert, "device-side assert triggered"),
        ERROR(cudaErrorIllegalInstruction, "an illegal instruction was encountered"),
        ERROR(cudaErrorMisalignedAddress, "misaligned address"),
        ERROR(cudaErrorLaunchFailure, "unspecified launch failure"),
        ERROR(cudaErrorCooperativeLaunchTooLarge, "too many blocks in cooperative launch"),
        ERROR(cudaErrorNotSupported, "operation not supported"),
    };
    static const error_text unknown = {cudaErrorUnknown, "unrecognized error code",
                                       "unrecognized error code"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (texts[i].error == error) return &texts[i];
    return &unknown;
}

cudaError_t record_error(cudaError_t error) {
    if (error) last_error = error;
    return error;
}

cudaError_t cudaPeekAtLastError(void) {
    return last_error;
}

cudaError_t cudaGetLastError(void) {
    const cudaError_t error = last_error;
    if (error != sticky_error) last_error = cudaSuccess;
    return error;
}

const char *cudaGetErrorName(cudaError_t error) {
    return text_of(error)->name;
}

const char *cudaGetErrorString(cudaError_t error) {
    return text_of(error)->description;
}
