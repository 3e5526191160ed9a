/* The one place that uses Google Benchmark. */
#pragma once

#include <cJSON.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Takes `samples` repetitions of `batch` iterations. `time_batch` makes that many calls and returns
 * the seconds that they took. Returns the rows as Google Benchmark would write them, but nameless.
 */
cJSON *take_samples(int samples, uint64_t batch, double (*time_batch)(void *context),
                    void *context);

#ifdef __cplusplus
}
#endif
