// A scenario is a correct CUDA program which, asked to, commits one fault.
// It returns 0 if its output is right and 3 if not. A report must blame a line marked "// here".
#pragma once

#include "../faults/case.h"

struct Scenario {
    // `kind` is the finding that the fault gives, "wrong" if it only spoils the output under some
    // seeds, or "none" if there is no fault. `words` must be in the report.
    Scenario(const char *name, const char *kind, const char *words,
             int (*run)(bool fault)) noexcept;
    const char *name, *kind, *words;
    int (*run)(bool fault);
    const Scenario *next;
};

#define SCENARIO(name, kind, words)                                                                \
    static int run_##name(bool fault);                                                             \
    static const Scenario scenario_##name(#name, kind, words, run_##name);                         \
    static int run_##name([[maybe_unused]] bool fault)

#define CORRECT(name) SCENARIO(name, "none", "")

template <class F>
Values tabulate(int count, F value_at) {
    Values values(count);
    for (int i = 0; i < count; i++) values[i] = value_at(i);
    return values;
}

inline int total_of(int count) {
    return inclusive_sums(make_input(count)).back();
}

__device__ inline int global_thread() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}
