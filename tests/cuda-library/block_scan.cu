/* The warp and block scans, with an operator of the user's own that does not commute. */
#include "support.h"

#include <scanbench/block_scan.cuh>
#include <vector>

/* The hash of a text and its length. 12 bytes, and no identity is offered. */
struct Text {
    unsigned hash, scale, length;
};

struct Join {
    __host__ __device__ Text operator()(Text a, Text b) const {
        return {a.hash * b.scale + b.hash, a.scale * b.scale, a.length + b.length};
    }
};

__host__ __device__ static Text letter(unsigned code) {
    return {code * 2654435761u + 1, 31, 1};
}

enum { INIT_CODE = 9999 };

struct Answers {
    Text inclusive, inclusive_total, exclusive, exclusive_total, without_total;
};

/* The calls follow each other with no barrier between them. */
static __global__ void scan_blocks(Answers *answers) {
    const unsigned rank = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    Answers mine;
    mine.inclusive = sb::block_inclusive_scan(letter(rank), Join{}, &mine.inclusive_total);
    mine.exclusive =
        sb::block_exclusive_scan(letter(rank), letter(INIT_CODE), Join{}, &mine.exclusive_total);
    mine.without_total = sb::block_inclusive_scan(letter(rank), Join{});
    answers[rank] = mine;
}

static __global__ void scan_warps(Answers *answers) {
    const unsigned rank = threadIdx.x;
    Answers mine;
    mine.inclusive = sb::warp_inclusive_scan(letter(rank), Join{}, &mine.inclusive_total);
    mine.exclusive =
        sb::warp_exclusive_scan(letter(rank), letter(INIT_CODE), Join{}, &mine.exclusive_total);
    mine.without_total = sb::warp_inclusive_scan(letter(rank), Join{});
    answers[rank] = mine;
}

static __global__ void sum_bytes(unsigned char *sums) {
    const auto add = [](unsigned char a, unsigned char b) -> unsigned char { return a + b; };
    sums[threadIdx.x] = sb::block_exclusive_scan<unsigned char>(3, 0, add);
}

template <typename T>
static std::vector<T> run_block(void (*kernel)(T *), dim3 block) {
    std::vector<T> results(block.x * block.y * block.z);
    T *device;
    assert_int_equal(cudaMalloc(&device, results.size() * sizeof(T)), cudaSuccess);
    kernel<<<1, block>>>(device);
    assert_int_equal(
        cudaMemcpy(results.data(), device, results.size() * sizeof(T), cudaMemcpyDeviceToHost),
        cudaSuccess);
    cudaFree(device);
    return results;
}

/* Threads `first` to end - 1 made one scan. */
static void check_answers(const std::vector<Answers> &answers, unsigned first, unsigned end) {
    const Join join;
    Text total = letter(first);
    for (unsigned i = first + 1; i < end; i++) total = join(total, letter(i));

    Text inclusive = letter(first), exclusive = letter(INIT_CODE);
    for (unsigned i = first; i < end; i++) {
        const Answers expected = {inclusive, total, exclusive, join(letter(INIT_CODE), total),
                                  inclusive};
        assert_memory_equal(&answers[i], &expected, sizeof expected);
        inclusive = join(inclusive, letter(i + 1));
        exclusive = join(exclusive, letter(i));
    }
}

static void blocks_of_any_shape(void **) {
    for (const dim3 block : {dim3(1), dim3(31), dim3(32), dim3(33), dim3(100), dim3(1024),
                             dim3(16, 16), dim3(5, 7, 3)}) {
        const std::vector<Answers> answers = run_block(scan_blocks, block);
        check_answers(answers, 0, answers.size());
    }
}

static void each_warp_on_its_own(void **) {
    const std::vector<Answers> answers = run_block(scan_warps, 96);
    for (unsigned first = 0; first < 96; first += 32) check_answers(answers, first, first + 32);
}

static void items_smaller_than_a_word(void **) {
    const std::vector<unsigned char> sums = run_block(sum_bytes, 200);
    for (unsigned i = 0; i < sums.size(); i++) assert_int_equal(sums[i], 3 * i % 256);
}

int main() {
    const CMUnitTest tests[] = {cmocka_unit_test(blocks_of_any_shape),
                                cmocka_unit_test(each_warp_on_its_own),
                                cmocka_unit_test(items_smaller_than_a_word)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
