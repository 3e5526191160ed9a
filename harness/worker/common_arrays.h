/* The input and output that the cases of a large heat have in common: see job.arrays. */
#pragma once

#include "worker/buffer.h"
#include "worker/job.h"

/* Makes a banded buffer of the input's or the output's half. False if it cannot be mapped. */
bool common_array_map(buffer *array, const job *task, bool output);
/* How much memory an earlier case has already given them. */
uint64_t common_arrays_resident_bytes(const job *task);
