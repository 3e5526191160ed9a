/* Narrow floats on the device against the toolkit's own host code for them. */
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <cstring>

#include "scenario.cuh"

enum { COUNT = 1 << 16, RESULTS = 16 };

struct results {
    float of[RESULTS];
};

__host__ __device__ static results compute(unsigned i) {
    const unsigned mixed = i * 2654435761U;
    const __half a = __half_raw{(unsigned short)i}, b = __half_raw{(unsigned short)(mixed >> 16)};
    const __nv_bfloat16 c = __nv_bfloat16_raw{(unsigned short)i};
    const __nv_bfloat16 d = __nv_bfloat16_raw{(unsigned short)(i + (mixed >> 22))};
    float wide;
    memcpy(&wide, &mixed, sizeof wide);
    const __half2 pair = __hsub2(__half2(a, b), __half2(b, b));
    return {{a + b, a * b, __hmax(a, b), float(a < b), __low2float(pair), __high2float(pair), c + d,
             c * d, __float2half_rn(wide), __float2half_rd(wide), __float2bfloat16_ru(wide),
             __int2half_rz(int(i) - 30000), float(__half2int_rz(a)),
             __ull2bfloat16_rn(1ULL * i * i * mixed), float(__nv_fp8_e4m3(float(a))),
             float(__nv_fp8_e5m2(a))}};
}

__global__ void compute_all(results *out) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = compute(i);
}

SCENARIO(every_half) {
    results *out = managed<results>(COUNT);
    compute_all<<<COUNT / 256, 256>>>(out);
    FINISH();
    for (unsigned i = 0; i < COUNT; i++) {
        const results right = compute(i);
        for (int k = 0; k < RESULTS; k++) {
            const float x = out[i].of[k], y = right.of[k];
            if (x == y || (isnan(x) && isnan(y))) continue;
            printf("result %d for 0x%x is %a, not %a\n", k, i, x, y);
            STOP();
        }
    }
}

__global__ void add_halves(__half *one, __half2 *two, __nv_bfloat16 *brain) {
    atomicAdd(one + 1, __half(0.5F));
    atomicAdd(two, __half2(1, 2));
    atomicAdd(brain, __nv_bfloat16(2));
}

SCENARIO(half_atomics) {
    auto *one = managed<__half>(2);
    auto *two = managed<__half2>(1);
    auto *brain = managed<__nv_bfloat16>(1);
    add_halves<<<2, 50>>>(one, two, brain);
    FINISH();
    CHECK(float(one[0]) == 0 && float(one[1]) == 50 && float(*brain) == 200);
    CHECK(float(two->x) == 100 && float(two->y) == 200);
}
