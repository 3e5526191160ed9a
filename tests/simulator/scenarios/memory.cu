// Bounds, alignment and values that were never set.
#include "scenario.h"

namespace {

constexpr int N = 64;

__global__ void two_shared_arrays(int *out, int shift) {
    __shared__ int first[N], second[N];
    first[threadIdx.x] = 1;
    second[threadIdx.x] = 1;
    __syncthreads();
    out[threadIdx.x] = first[N - 1 - threadIdx.x] * second[(int)threadIdx.x + shift]; // here
}

SCENARIO(overrun_into_another_shared_array, "out-of-bounds", "offset -4 of 'second'") {
    int *out = device_array(N);
    two_shared_arrays<<<1, N>>>(out, fault ? -1 : 0);
    return compare(out, Values(N, 1));
}

__global__ void dynamic_tile(int *out, int byte_offset) {
    extern __shared__ char dynamic[];
    int *tile = reinterpret_cast<int *>(dynamic + byte_offset);
    tile[threadIdx.x] = 1; // here
    __syncthreads();
    out[threadIdx.x] = tile[N - 1 - threadIdx.x];
}

int with_dynamic(size_t bytes, int byte_offset) {
    int *out = device_array(N);
    dynamic_tile<<<1, N, bytes>>>(out, byte_offset);
    return compare(out, Values(N, 1));
}

SCENARIO(dynamic_shared_sized_in_elements, "out-of-bounds", "size that the launch asks for") {
    return with_dynamic(fault ? N : 4 * N, 0);
}
SCENARIO(dynamic_shared_not_asked_for, "out-of-bounds", "has 0 bytes") {
    return with_dynamic(fault ? 0 : 4 * N, 0);
}
SCENARIO(shared_array_after_odd_bytes, "misaligned", "multiple of 4") {
    return with_dynamic(8 * N, fault ? 3 : 4);
}

__device__ int table[N];

__global__ void read_at(const int *in, int *out, long shift) {
    out[threadIdx.x] = (in ? in : table)[threadIdx.x + shift]; // here
}

int read_from(const int *in, long shift) {
    int *out = device_array(N);
    read_at<<<1, N>>>(in, out, shift);
    return compare(out, Values(N, 0));
}

SCENARIO(read_before_the_start, "out-of-bounds", "offset -4") {
    return read_from(device_zeros(N), -fault);
}
SCENARIO(read_far_away, "out-of-bounds", "in no buffer") {
    return read_from(device_zeros(N), fault ? 1L << 50 : 0);
}
SCENARIO(read_past_a_device_variable, "out-of-bounds", "'table'") {
    return read_from(nullptr, fault);
}

SCENARIO(read_host_memory, "out-of-bounds", "in no buffer") {
    const Values zeros(N, 0);
    return read_from(fault ? zeros.data() : device_copy(zeros), 0);
}

SCENARIO(read_after_free, "out-of-bounds", "freed") {
    int *in = device_zeros(N);
    if (fault) CHECK(cudaFree(in));
    return read_from(in, 0);
}

SCENARIO(copy_of_unwritten_input, "uninitialized", "reaches the host") {
    int *in = device_array(N);
    CHECK(cudaMemset(in, 0, (N - fault) * sizeof(int)));
    return read_from(in, 0);
}

__global__ void local_array(int *out, int filled, int index) {
    int items[8];
    for (int i = 0; i < filled; i++) items[i] = i;
    out[threadIdx.x] = items[index] - index; // here
}

int with_local(int filled, int index) {
    int *out = device_array(N);
    local_array<<<1, N>>>(out, filled, index);
    return compare(out, Values(N, 0));
}

SCENARIO(overrun_of_a_local_array, "out-of-bounds", "stack") {
    return with_local(8, 7 + fault);
}
SCENARIO(unset_part_of_a_local_array, "uninitialized", "stack") {
    return with_local(4, 3 + fault);
}

__global__ void add_up(int *sum) {
    atomicAdd(sum, 1); // here
}

SCENARIO(atomic_on_unzeroed_memory, "uninitialized", "") {
    int *sum = fault ? device_array(1) : device_zeros(1);
    add_up<<<2, N>>>(sum);
    return compare(sum, {2 * N});
}

__global__ void steered(const int *steer, int *out, bool by_address) {
    const int value = steer[threadIdx.x]; // here
    if (by_address)
        out[threadIdx.x ^ (value & 1)] = 0;
    else if (value == 12345)
        out[threadIdx.x] = 1;
}

int steer_by(bool address, bool unset) {
    int *out = device_zeros(N);
    steered<<<1, N>>>(unset ? device_array(N) : device_zeros(N), out, address);
    return compare(out, Values(N, 0));
}

SCENARIO(unset_value_in_a_branch, "uninitialized", "decides a branch") {
    return steer_by(false, fault);
}
SCENARIO(unset_value_in_an_address, "uninitialized", "goes into an address") {
    return steer_by(true, fault);
}

__global__ void increment(const int *in, int *out) {
    out[threadIdx.x] = in[threadIdx.x] + 1; // here
}

SCENARIO(unset_value_through_launches_and_copies, "uninitialized", "") {
    int *first = device_array(N), *second = device_array(N), *out = device_array(N);
    increment<<<1, N>>>(fault ? device_array(N) : device_zeros(N), first);
    CHECK(cudaMemcpy(second, first, N * sizeof(int), cudaMemcpyDeviceToDevice));
    increment<<<1, N>>>(second, out);
    return compare(out, Values(N, 2));
}

SCENARIO(unset_value_in_pinned_memory, "uninitialized", "reaches the host") {
    int *out;
    CHECK(cudaMallocHost(&out, N * sizeof(int)));
    increment<<<1, N>>>(fault ? device_array(N) : device_zeros(N), out);
    CHECK(cudaDeviceSynchronize());
    return out[N - 1] == 1 ? 0 : 3;
}

__global__ void twice(const int *in, int *out) {
    out[threadIdx.x] = 2 * in[threadIdx.x]; // here
}

__global__ void widen(const int *in, int *out) {
    out[threadIdx.x] = reinterpret_cast<const unsigned char *>(in)[threadIdx.x]; // here
}

__global__ void add_and_mix(const int *in, int *out) {
    const unsigned first = in[threadIdx.x], second = in[threadIdx.x ^ 1]; // here
    out[threadIdx.x] = ((first << 8) + blockIdx.x) ^ (second << 16);
}

int zeros_through(void (*kernel)(const int *, int *), bool unset) {
    int *out = device_array(N);
    kernel<<<1, N>>>(unset ? device_array(N) : device_zeros(N), out);
    return compare(out, Values(N, 0));
}

// Only some bits of these results are undefined, as in a struct with padding.
SCENARIO(unset_value_shifted, "uninitialized", "") {
    return zeros_through(twice, fault);
}
SCENARIO(unset_sum_mixed_with_a_later_load, "uninitialized", "") {
    return zeros_through(add_and_mix, fault);
}
SCENARIO(unset_byte_widened, "uninitialized", "") {
    return zeros_through(widen, fault);
}

// Written in PTX, as the compiler would pick a value for a variable that it can see is unset.
__device__ int zero_if(bool set) {
    int value;
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; @p mov.u32 %0, 0; }"
                 : "=r"(value)
                 : "r"(+set));
    return value;
}

__global__ void scan_a_partial_tile(int *out, unsigned n) {
    const int item = 1 + zero_if(threadIdx.x < n);
    const int exclusive = warp_scan(item) - item;
    if (threadIdx.x <= n) out[threadIdx.x] = exclusive;
}

CORRECT(unset_item_that_cancels) {
    int *out = device_array(21);
    scan_a_partial_tile<<<1, 32>>>(out, 20);
    return compare(out, tabulate(21, [](int i) { return i; }));
}

__global__ void accumulate(const int *in, int *out, int count, bool clear) {
    int sum = zero_if(clear);
    for (int i = 0; i < count; i++) sum += in[i];
    *out = sum; // here
}

SCENARIO(unset_accumulator, "uninitialized", "never set") {
    int *out = device_array(1);
    accumulate<<<1, 1>>>(device_copy(make_input(N)), out, N, !fault);
    return compare(out, {total_of(N)});
}

__global__ void leftovers(int *out, bool only_first_block) {
    __shared__ int value;
    if (threadIdx.x == 0 && (blockIdx.x == 0 || !only_first_block)) value = 1 + out[blockIdx.x];
    __syncthreads();
    if (threadIdx.x == 0) out[blockIdx.x] = value + out[blockIdx.x]; // here
}

SCENARIO(shared_memory_of_an_earlier_block, "uninitialized", "'value'") {
    int *out = device_zeros(400);
    leftovers<<<400, 32>>>(out, fault);
    return compare(out, Values(400, 1));
}

__global__ void scan_with_garbage_in_spare_lanes(int *out) {
    __shared__ int totals[32];
    if (threadIdx.x < 5) totals[threadIdx.x] = 1;
    __syncthreads();
    const int sum = warp_scan(totals[threadIdx.x]);
    out[threadIdx.x] = threadIdx.x < 5 ? sum : 0;
}

CORRECT(garbage_that_is_discarded) {
    int *out = device_array(32);
    scan_with_garbage_in_spare_lanes<<<1, 32>>>(out);
    return compare(out, tabulate(32, [](int i) { return i < 5 ? i + 1 : 0; }));
}

CORRECT(copy_back_a_buffer_that_is_part_full) {
    int *out = device_array(2 * N);
    increment<<<1, N>>>(device_zeros(N), out);
    Values all(2 * N);
    CHECK(cudaMemcpy(all.data(), out, all.size() * sizeof(int), cudaMemcpyDeviceToHost));
    return all[N - 1] == 1 ? 0 : 3;
}

template <class Key, class Value, int ALIGNMENT = alignof(Value)>
struct alignas(ALIGNMENT) Padded {
    Key key;
    Value value;
};

struct BitFields {
    unsigned key : 3, spare : 9, value : 7;
};

template <class T>
__device__ __noinline__ T pass_by_value(T item) {
    return item;
}

template <class T>
__global__ void copy_structs(T *out, int *sums) {
    __shared__ T staged[N];
    staged[threadIdx.x].key = 1;
    staged[threadIdx.x].value = 2;
    __syncthreads();
    out[threadIdx.x] = staged[N - 1 - threadIdx.x];
    out[N + threadIdx.x] = pass_by_value(staged[threadIdx.x]);
    __syncthreads();
    const T item = out[threadIdx.x ^ 1];
    if (item.key == 1) sums[threadIdx.x] = item.key + item.value;
}

template <class T>
int padding_of() {
    T *out = device_array<T>(2 * N), host[2 * N];
    int *sums = device_array(N);
    copy_structs<<<1, N>>>(out, sums);
    CHECK(cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost));
    return host[2 * N - 1].value == 2 ? compare(sums, Values(N, 3)) : 3;
}

CORRECT(padding_of_structs) {
    return padding_of<Padded<char, int>>() | padding_of<Padded<int, double>>() |
           padding_of<Padded<char, double, 16>>() | padding_of<Padded<double, short, 8>>() |
           padding_of<Padded<double, int, 8>>() | padding_of<Padded<int, int, 16>>() |
           padding_of<Padded<int, int, 32>>() | padding_of<BitFields>();
}

} // namespace
