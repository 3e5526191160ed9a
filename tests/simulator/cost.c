/* Measures the simulator: the processor time and memory that one u32 sum of a plugin costs.
 * It is a benchmark, not a test; docs/simulator.md has its figures. */
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <scanbench/plugin.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

static void *filled(size_t size, int value) {
    void *buffer = NULL;
    if (cudaMalloc(&buffer, size) || cudaMemset(buffer, value, size)) exit(2);
    return buffer;
}

static double seconds_for(const sb_variant *variant, uint64_t count) {
    sb_call call = {.struct_size = sizeof call,
                    .type = SB_U32,
                    .op = SB_SUM,
                    .mode = SB_INCLUSIVE,
                    .count = count};
    call.in = filled(count * sizeof(uint32_t), 1);
    call.out = filled(count * sizeof(uint32_t), 0);
    call.workspace_bytes = variant->workspace_bytes ? variant->workspace_bytes(&call) : 0;
    call.workspace = filled(call.workspace_bytes, 0);
    if (cudaStreamCreate((cudaStream_t *)&call.stream) || cudaDeviceSynchronize() ||
        (variant->prepare && variant->prepare(&call, &call.state)))
        exit(2);
    const clock_t start = clock();
    if (variant->run(&call) || cudaDeviceSynchronize()) exit(2);
    return (double)(clock() - start) / CLOCKS_PER_SEC;
}

int main(int argc, char **argv) {
    void *plugin = argc == 3 ? dlopen(argv[1], RTLD_NOW) : NULL;
    const sb_variant *(*variant_at)(uint32_t) = plugin ? dlsym(plugin, "scanbench_variant") : NULL;
    if (!variant_at) {
        fprintf(stderr, "usage: [SBSIM_DETECT=0] %s PLUGIN.so COUNT\n", argv[0]);
        return 2;
    }
    const uint64_t count = strtoull(argv[2], NULL, 0);
    seconds_for(variant_at(0), 1 << 14); /* decodes the kernels */
    const double seconds = seconds_for(variant_at(0), count);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%.3f s, %.1f M elements/s, %ld MiB\n", seconds, (double)count / seconds / 1e6,
           usage.ru_maxrss >> 10);
    return 0;
}
