/* The calls that nvcc's host code makes before main, and after it. */
#include "ptx/fatbin.h"
#include "runtime/runtime.h"

typedef struct fat_binary {
    const void *wrapper;
    module *module; /* loaded on first use, and then kept: reports may refer to it at any time */
} fat_binary;

static GHashTable *kernel_of_stub;
static GSList *binaries;

void **__cudaRegisterFatBinary(void *wrapper) {
    ENTER_RUNTIME();
    if (!kernel_of_stub) kernel_of_stub = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    fat_binary *binary = g_new0(fat_binary, 1);
    binary->wrapper = wrapper;
    binaries = g_slist_prepend(binaries, binary);
    return (void **)binary;
}

void __cudaRegisterFatBinaryEnd(void **handle G_GNUC_UNUSED) {}

static gboolean belongs_to(void *stub G_GNUC_UNUSED, void *kernel, void *binary) {
    return ((registered_kernel *)kernel)->binary == binary;
}

void __cudaUnregisterFatBinary(void **handle) {
    ENTER_RUNTIME();
    g_hash_table_foreach_remove(kernel_of_stub, belongs_to, handle);
}

/* These two have further parameters, which say nothing that the PTX does not. */
void __cudaRegisterFunction(void **handle, const char *host_stub, char *name) {
    ENTER_RUNTIME();
    const registered_kernel kernel = {(fat_binary *)handle, name, -1};
    g_hash_table_insert(kernel_of_stub, (void *)host_stub, g_memdup2(&kernel, sizeof kernel));
}

void __cudaRegisterVar(void **handle G_GNUC_UNUSED) {}

char __cudaInitModule(void **handle G_GNUC_UNUSED) {
    return 1;
}

cudaError_t __cudaGetKernel(cudaKernel_t *handle, const void *host_stub) {
    *handle = (cudaKernel_t)host_stub;
    return cudaSuccess;
}

cudaError_t find_kernel(const void *host_stub, registered_kernel **kernel,
                        const program **decoded) {
    *kernel = kernel_of_stub ? g_hash_table_lookup(kernel_of_stub, host_stub) : NULL;
    if (!*kernel) return record_error(cudaErrorInvalidDeviceFunction);
    fat_binary *binary = (*kernel)->binary;
    g_autofree char *error = NULL;
    char *text = binary->module ? NULL : fatbin_wrapper_ptx(binary->wrapper, &error);
    if (text) binary->module = module_load(text, &error);
    if (binary->module && (*decoded = module_kernel(binary->module, (*kernel)->name, &error)))
        return cudaSuccess;
    session_error("%s", error);
    return record_error(cudaErrorInvalidPtx);
}
