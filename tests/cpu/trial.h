/* One call with seeded data, and the answer that the plain loop gives to it. */
#pragma once

#include "support.h"

#include <scanbench/cpu_scan.h>
#include <stdbool.h>

typedef struct guarded {
    char *mapping, *data;
    size_t mapping_bytes;
} guarded;

typedef struct trial {
    sb_call call;
    size_t bytes;
    guarded in, out;
    char *original, *expected;
    uint64_t init[2], total[2], expected_total[2];
    GArray *offsets;
} trial;

/* Any type, operator, mode and features, on at most `most_bytes`. */
sb_call random_call(GRand *random, size_t most_bytes);

/* Gives the call its buffers, data and segments. With SB_ROWS, it keeps the call's shape. */
trial *trial_new(GRand *random, sb_call call);
void trial_free(trial *);

/* After the scan: NULL, or what is wrong with the output, the total, the input or the guards. */
const char *trial_fault(const trial *);

/* Scans, fails the test on any fault, and frees the trial. */
void trial_run(trial *, sb_cpu_pool *pool);
