/* What CUDA C++ offers a kernel. */
#include <cstdint>
#include <cstring>

#include "scenario.cuh"

__device__ int primes[6] = {2, 3, 5, 7};
__device__ int *third_prime = &primes[2];
__device__ const char *greeting = "hello";
__constant__ float weights[3] = {0.5F, -1, 4};
__managed__ int visits = 10;

__global__ void read_variables(float weight) {
    CHECK(*third_prime == 5 && primes[opaque(5)] == 0 && greeting[opaque(4)] == 'o');
    CHECK(weights[opaque(1)] == weight);
    atomicAdd(&visits, 1);
    atomicAdd(&primes[0], 1);
}

SCENARIO(variables) {
    visits += 5;
    read_variables<<<1, 3>>>(-1);
    const float weight = 8;
    OK(cudaMemcpyToSymbol(weights, &weight, sizeof weight, sizeof weight));
    read_variables<<<1, 2>>>(weight);
    int value;
    OK(cudaMemcpyFromSymbol(&value, primes, sizeof value));
    CHECK(value == 7 && visits == 20);
    OK(cudaMemcpyFromSymbol(&value, visits, sizeof value));
    CHECK(value == 20);

    size_t size;
    OK(cudaGetSymbolSize(&size, primes));
    CHECK(size == sizeof primes);
    FAILS(cudaErrorInvalidValue, cudaMemcpyToSymbol(weights, &weight, sizeof weight, 9));
    FAILS(cudaErrorInvalidSymbol, cudaMemcpyToSymbol(value, &weight, sizeof weight));
    OK(cudaDeviceReset());
    OK(cudaMemcpyFromSymbol(&value, primes, sizeof value));
    CHECK(value == 2);
}

struct shape {
    __device__ virtual int area() const = 0;
    __device__ virtual ~shape() {}
};
struct square : shape {
    int side;
    __device__ explicit square(int side) : side(side) {}
    __device__ int area() const override { return side * side; }
};
struct line : shape {
    __device__ int area() const override { return 0; }
};

struct mixed {
    char small;
    double large;
    short list[3];
};

__device__ __noinline__ mixed doubled(mixed m) {
    return {char(m.small * 2), m.large * 2, {m.list[2], m.list[1], m.list[0]}};
}
__device__ __noinline__ int fibonacci(int n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}
__device__ __noinline__ int negated(int n) {
    return -n;
}
__device__ int (*functions[])(int) = {fibonacci, negated};

__global__ void call_functions(mixed given) {
    const int t = int(threadIdx.x);
    const mixed m = doubled(given);
    CHECK(m.small == -6 && m.large == 5 && m.list[0] == 9);
    CHECK(functions[t % 2](10) == (t % 2 ? -10 : 55));
    shape *s = t % 3 ? static_cast<shape *>(new square(t)) : new line;
    CHECK(opaque(s)->area() == (t % 3 ? t * t : 0));
    delete s;

    int digits[40];
    for (int i = 0; i < opaque(40); i++) digits[i] = i * t;
    CHECK(digits[t] == t * t);
}

SCENARIO(functions_and_local_arrays) {
    call_functions<<<2, 40>>>({-3, 2.5, {7, 8, 9}});
}

__device__ __noinline__ int depth_of(int n) {
    return n ? opaque(depth_of(n - 1)) + 1 : 0;
}

__global__ void recurse(int depth) {
    CHECK(depth_of(depth) == depth);
}

SCENARIO(stack_limit) {
    OK(cudaDeviceSetLimit(cudaLimitStackSize, 128 << 10));
    recurse<<<1, 2>>>(3000);
}

SCENARIO(faulty_stack_overflow) {
    recurse<<<1, 2>>>(3000);
}

__global__ void use_heap(size_t size, bool fits) {
    char *bytes = static_cast<char *>(malloc(size));
    CHECK((opaque(bytes) != nullptr) == fits);
    if (bytes) bytes[size - 1] = 1;
    free(bytes);
}

SCENARIO(heap_limit) {
    use_heap<<<1, 1>>>(9 << 20, false);
    OK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 << 20));
    for (int i = 0; i < 3; i++) use_heap<<<1, 1>>>(9 << 20, true);
}

__host__ __device__ static uint64_t mix(uint64_t a, uint64_t b) {
    const unsigned __int128 product = (unsigned __int128)a * b + (~a | 1);
    const __int128 quotient = -(__int128)(product >> 1) / (__int128)(b >> 7 | 1);
    const uint64_t wide =
        uint64_t(product >> 61) ^ uint64_t(quotient) ^ uint64_t(product % 1000003);
    const int32_t small = int32_t(a) / (int16_t(b) | 2) + int8_t(a >> 9) % 7;
    switch (a >> 32 & 7) {
    case 0: return wide + small;
    case 1: return wide * 3 - uint64_t(int64_t(a) >> (b & 63));
    case 2: return wide ^ uint64_t(float(a >> 1));
    case 3: return wide + uint64_t(double(product) * 0x1p-70);
    case 4: return wide - a % (b | 1);
    case 5: return wide << 5 | wide >> 59;
    default: return wide;
    }
}

__host__ __device__ static uint64_t mixed_at(uint64_t i) {
    return mix(i * 0x9e3779b97f4a7c15, ~i * 0xbf58476d1ce4e5b9);
}

__global__ void mix_all(uint64_t *out) {
    const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    const unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    const unsigned i = block * blockDim.x * blockDim.y * blockDim.z + thread;
    out[i] = mixed_at(i);
}

SCENARIO(wide_integers_on_a_solid_grid) {
    const unsigned count = 2 * 3 * 4 * 5 * 3 * 7;
    uint64_t *out = managed<uint64_t>(count);
    mix_all<<<dim3(2, 3, 4), dim3(5, 3, 7)>>>(out);
    FINISH();
    for (unsigned i = 0; i < count; i++) CHECK(out[i] == mixed_at(i));
}

struct alignas(16) pair {
    uint64_t low, high;
};

struct totals {
    int sum, least, swapped;
    unsigned most, all, any, odd, up, down;
    unsigned long long wide;
    long long wide_least;
    float single;
    double real;
    float2 vector;
    pair both;
    unsigned short small;
};

__global__ void run_atomics(totals *t) {
    __shared__ int in_block;
    const int i = int(blockIdx.x * blockDim.x + threadIdx.x);
    if (!threadIdx.x) in_block = 0;
    __syncthreads();
    atomicAdd_block(&in_block, 2);
    atomicSub(&t->sum, i);
    atomicMin(&t->least, 5 - i);
    atomicExch(&t->swapped, 9);
    atomicMax(&t->most, 0U - i);
    atomicAnd(&t->all, ~(1U << i % 8));
    atomicOr_system(&t->any, 1U << i % 8);
    atomicXor(&t->odd, i + 1);
    atomicInc(&t->up, 6);
    atomicDec(&t->down, 6);
    atomicAdd(&t->wide, 1ULL << 32);
    atomicMin(&t->wide_least, -(1LL << 40) * i);
    atomicAdd(&t->single, 0.25F);
    atomicAdd(&t->real, 0.5);
#if __CUDA_ARCH__ >= 900
    atomicAdd(&t->vector, float2{1, 2});
    for (pair seen = {}, old;; seen = old) {
        old = atomicCAS(&t->both, seen, pair{seen.low + 1, seen.high + 2});
        if (old.low == seen.low) break;
    }
#endif
    for (unsigned short seen = 0, old; (old = atomicCAS(&t->small, seen, seen + 1)) != seen;)
        seen = old;
    CHECK(__syncthreads_count(i % 2) == 25 && in_block == 100);
    CHECK(__syncthreads_or(i % 50 == 7) && !__syncthreads_and(i % 50 != 7));
}

SCENARIO(atomics) {
    totals *t = managed<totals>(1);
    t->all = 0xfff;
    run_atomics<<<2, 50>>>(t);
    FINISH();
    CHECK(t->sum == -4950 && t->least == -94 && t->swapped == 9 && t->most == UINT32_MAX);
    CHECK(t->all == 0xf00 && t->any == 0xff && t->odd == 100 && t->up == 2 && t->down == 5);
    CHECK(t->wide == 100ULL << 32 && t->wide_least == -(99LL << 40) && t->small == 100);
    CHECK(t->single == 25 && t->real == 50 && t->vector.x == 100 && t->vector.y == 200);
    CHECK(t->both.low == 100 && t->both.high == 200);
}
