/* device_scan.cuh, with operators that do not commute and have no identity. */
#include "support.h"

#include <scanbench/device_scan.cuh>
#include <vector>

#define assert_cuda(result) assert_int_equal(result, cudaSuccess)

/* A hash of a text, which changes if any two letters swap. Its 12 bytes end in padding, and it is
 * not trivial. */
struct Text {
    uint32_t hash = 0, scale = 0;
    uint8_t sum = 0;
    bool operator==(const Text &other) const {
        return hash == other.hash && scale == other.scale && sum == other.sum;
    }
};

/* It traps on a zeroed item, which no letter makes. */
struct Join {
    __host__ __device__ Text operator()(Text a, Text b) const {
#ifdef __CUDA_ARCH__
        if (a.scale % 2 == 0 || b.scale % 2 == 0) __trap();
#endif
        return {a.hash * b.scale + b.hash, a.scale * b.scale, uint8_t(a.sum + b.sum)};
    }
};

struct Letter {
    uint32_t base;
    __host__ __device__ Text operator()(uint8_t letter) const { return {letter, base, letter}; }
};

template <typename T>
struct Buffer {
    T *items;
    size_t count;
    explicit Buffer(const std::vector<T> &from) : count(from.size()) {
        assert_cuda(cudaMalloc(&items, count * sizeof(T)));
        assert_cuda(cudaMemcpy(items, from.data(), count * sizeof(T), cudaMemcpyHostToDevice));
    }
    Buffer(const Buffer &) = delete;
    ~Buffer() { cudaFree(items); }
    std::vector<T> read() const {
        std::vector<T> copy(count);
        assert_cuda(cudaMemcpy(copy.data(), items, count * sizeof(T), cudaMemcpyDeviceToHost));
        return copy;
    }
};

static std::vector<uint8_t> random_bytes(size_t count) {
    g_autoptr(GRand) random = g_rand_new_with_seed(count);
    std::vector<uint8_t> bytes(count);
    for (uint8_t &byte : bytes) byte = g_rand_int(random);
    return bytes;
}

template <typename T>
static Buffer<uint8_t> dirty_workspace(size_t count) {
    return Buffer(random_bytes(sb::device_scan_workspace_bytes<T>(count)));
}

static void a_struct_made_on_load(void **) {
    constexpr size_t TILE = sb::detail::OwnSlice<Text>::TILE;
    const Letter letter = {1000003};
    for (const size_t count : {size_t(1), size_t(33), TILE, TILE + 1, 70 * TILE - 5}) {
        const std::vector<uint8_t> text = random_bytes(count);
        const Buffer in(text), workspace = dirty_workspace<Text>(count);
        const Buffer out{std::vector<Text>(count)};
        std::vector<Text> inclusive = {letter(text[0])}, exclusive = {letter('^')};
        for (size_t i = 1; i < count; i++) {
            inclusive.push_back(Join{}(inclusive.back(), letter(text[i])));
            exclusive.push_back(Join{}(exclusive.back(), letter(text[i - 1])));
        }

        assert_cuda(sb::device_inclusive_scan(in.items, out.items, count, Join{}, workspace.items,
                                              workspace.count, nullptr, letter));
        assert_true(out.read() == inclusive);
        assert_cuda(sb::device_exclusive_scan(in.items, out.items, count, letter('^'), Join{},
                                              workspace.items, workspace.count, nullptr, letter));
        assert_true(out.read() == exclusive);
    }
}

/* The last byte of 250 or more, or else the first byte. The call is not const, and returns an int.
 */
struct FillForward {
    __host__ __device__ int operator()(uint8_t a, uint8_t b) { return b >= 250 ? b : a; }
};

static void bytes_in_place(void **) {
    std::vector<uint8_t> expected = random_bytes(40001);
    const Buffer items(expected), workspace = dirty_workspace<uint8_t>(expected.size());
    for (size_t i = 1; i < expected.size(); i++)
        expected[i] = FillForward{}(expected[i - 1], expected[i]);
    assert_cuda(sb::device_inclusive_scan(items.items, items.items, items.count, FillForward{},
                                          workspace.items, workspace.count));
    assert_true(items.read() == expected);
}

struct Products {
    const uint8_t *left, *right;
    __device__ uint64_t operator[](uint64_t i) const { return uint64_t(left[i]) * right[i]; }
};

struct Plus {
    __device__ uint64_t operator()(uint64_t a, uint64_t b) const { return a + b; }
};

static void two_arrays_read_together(void **) {
    const size_t count = 9001;
    const std::vector<uint8_t> bytes = random_bytes(2 * count);
    const Buffer in(bytes), workspace = dirty_workspace<uint64_t>(count);
    const Buffer out{std::vector<uint64_t>(count)};
    std::vector<uint64_t> expected = {7};
    for (size_t i = 0; i + 1 < count; i++)
        expected.push_back(expected.back() + uint64_t(bytes[i]) * bytes[count + i]);
    assert_cuda(sb::device_exclusive_scan(Products{in.items, in.items + count}, out.items, count, 7,
                                          Plus{}, workspace.items, workspace.count));
    assert_true(out.read() == expected);
}

/* Nothing is launched, so the addresses can be made up. */
static void bad_calls_are_refused(void **) {
    constexpr size_t COUNT = 100000;
    const size_t bytes = sb::device_scan_workspace_bytes<uint8_t>(COUNT);
    const auto at = [](uintptr_t mebibytes) {
        return reinterpret_cast<uint8_t *>(mebibytes << 20);
    };
    const auto refused = [](uint8_t *in, uint8_t *out, uint8_t *workspace, size_t given) {
        return sb::device_inclusive_scan(in, out, COUNT, FillForward{}, workspace, given) ==
               cudaErrorInvalidValue;
    };
    assert_true(refused(at(1), at(2), at(3), bytes - 1));
    assert_true(refused(at(1), at(2), at(3) + 8, bytes));
    assert_true(refused(at(1), at(2), nullptr, bytes));
    assert_true(refused(at(1), at(2), at(1) + 16, bytes));
    assert_true(refused(at(1), at(2), at(2) + 16, bytes));
    assert_true(refused(at(1), at(1) + 1, at(3), bytes));
    assert_true(refused(nullptr, at(2), at(3), bytes));
    assert_true(refused(at(1), nullptr, at(3), bytes));
    auto *const askew = reinterpret_cast<Text *>(at(2) + 2);
    assert_int_equal(
        sb::device_inclusive_scan(at(1), askew, 1, Join{}, nullptr, 0, nullptr, Letter{}),
        cudaErrorInvalidValue);
    assert_cuda(sb::device_inclusive_scan(at(0), at(0), 0, FillForward{}, nullptr, 0));
}

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(a_struct_made_on_load), cmocka_unit_test(bytes_in_place),
        cmocka_unit_test(two_arrays_read_together), cmocka_unit_test(bad_calls_are_refused)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
