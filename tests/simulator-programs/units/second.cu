#include <cstdio>

static __device__ int own = 2;

#ifdef __CUDACC_RDC__
__device__ int common = 40;
__device__ float scaled(float x) {
    return 3 * x;
}
#endif

static __global__ void step(float *items) {
    const float total = __shfl_xor_sync(0xffffffff, items[threadIdx.x], 1) + items[threadIdx.x];
    items[threadIdx.x] = total;
    if (!threadIdx.x) printf("second %d\n", own);
}

void run_second(float *items) {
    step<<<1, 32>>>(items);
}
