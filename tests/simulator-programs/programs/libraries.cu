/* CUB's and Thrust's device-wide algorithms, over several tiles and a partial one. */
#include <algorithm>
#include <functional>
#include <numeric>
#include <random>
#include <vector>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_select.cuh>
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>

#include "scenario.cuh"

using items = std::vector<unsigned>;
using device_items = thrust::device_vector<unsigned>;

static const int counts[] = {1, 1000, 50001};

struct is_odd {
    __host__ __device__ bool operator()(unsigned x) const { return x % 2; }
};

static items random_items(int count) {
    items made(count);
    std::generate(made.begin(), made.end(), std::mt19937(count));
    return made;
}

/* Device memory that starts undefined, as a vector's does not. */
static unsigned *allocate(size_t bytes) {
    unsigned *memory;
    OK(cudaMalloc(&memory, bytes));
    return memory;
}

static unsigned *upload(const items &host) {
    unsigned *device = allocate(host.size() * sizeof(unsigned));
    OK(cudaMemcpy(device, host.data(), host.size() * sizeof(unsigned), cudaMemcpyHostToDevice));
    return device;
}

static items download(const unsigned *device, size_t count) {
    items host(count);
    OK(cudaMemcpy(host.data(), device, count * sizeof(unsigned), cudaMemcpyDeviceToHost));
    return host;
}

template <class Algorithm>
static void with_scratch(Algorithm algorithm) {
    size_t bytes = 0;
    OK(algorithm(nullptr, bytes));
    OK(algorithm(allocate(bytes), bytes));
}

static items odd_ones(items all) {
    all.erase(std::remove_if(all.begin(), all.end(), std::not_fn(is_odd())), all.end());
    return all;
}

static items sorted(items all) {
    std::sort(all.begin(), all.end());
    return all;
}

SCENARIO(cub_reduce) {
    for (const int count : counts) {
        const items host = random_items(count);
        unsigned *in = upload(host), *out = allocate(sizeof(unsigned));
        with_scratch([&](void *scratch, size_t &bytes) {
            return cub::DeviceReduce::Sum(scratch, bytes, in, out, count);
        });
        CHECK(download(out, 1)[0] == std::accumulate(host.begin(), host.end(), 0U));
    }
}

SCENARIO(cub_select) {
    for (const int count : counts) {
        const items host = random_items(count);
        unsigned *in = upload(host), *out = allocate(count * sizeof(unsigned));
        unsigned *selected = allocate(sizeof(unsigned));
        with_scratch([&](void *scratch, size_t &bytes) {
            return cub::DeviceSelect::If(scratch, bytes, in, out, selected, count, is_odd());
        });
        CHECK(download(out, download(selected, 1)[0]) == odd_ones(host));
    }
}

SCENARIO(cub_radix_sort) {
    for (const int count : counts) {
        const items host = random_items(count);
        unsigned *in = upload(host), *out = allocate(count * sizeof(unsigned));
        with_scratch([&](void *scratch, size_t &bytes) {
            return cub::DeviceRadixSort::SortKeys(scratch, bytes, in, out, count);
        });
        CHECK(download(out, count) == sorted(host));
    }
}

SCENARIO(thrust_reduce_and_copy_if) {
    const items host = random_items(counts[2]);
    device_items in(host), out(host.size());
    CHECK(thrust::reduce(in.begin(), in.end()) == std::accumulate(host.begin(), host.end(), 0U));
    const auto end = thrust::copy_if(in.begin(), in.end(), out.begin(), is_odd());
    CHECK(download(out.data().get(), end - out.begin()) == odd_ones(host));
}

SCENARIO(thrust_sort) {
    const items host = random_items(counts[2]);
    device_items all(host);
    thrust::sort(all.begin(), all.end());
    CHECK(download(all.data().get(), all.size()) == sorted(host));
}
