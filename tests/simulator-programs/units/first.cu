/* With second.cu, a small program to build in every way. Each unit has a kernel, a string and a
 * variable that are its own, under the same names. */
#include <cstdio>

void run_second(float *items);

static __device__ int own = 1;

#ifdef __CUDACC_RDC__
extern __device__ int common;
__device__ float scaled(float);
#else
static __device__ int common = 40;
static __device__ float scaled(float x) {
    return 3 * x;
}
#endif

static __global__ void step(float *items) {
    __shared__ float reversed[64];
    reversed[63 - threadIdx.x] = scaled(sqrtf(float(threadIdx.x * threadIdx.x)));
    __syncthreads();
    items[threadIdx.x] += reversed[threadIdx.x] / expf(logf(3));
    if (!threadIdx.x) printf("first %d\n", own + common);
}

int main() {
    float *items, first;
    cudaMalloc(&items, 64 * sizeof(float));
    cudaMemset(items, 0, 64 * sizeof(float));
    step<<<1, 64>>>(items);
    run_second(items);
    const cudaError_t error = cudaMemcpy(&first, items, sizeof first, cudaMemcpyDeviceToHost);
    printf("%.2f\n", error ? -1 : first);
    return error;
}
