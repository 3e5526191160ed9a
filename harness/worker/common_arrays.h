/* The input and output that the cases of a large heat have in common: see job.arrays. */
#pragma once

#include "worker/buffer.h"
#include "worker/job.h"

/* Makes a banded buffer in the input's or the output's half. False if it cannot be mapped. */
bool common_array_map(buffer *array, const job *task, size_t capacity, bool output);
bool common_arrays_get_huge_pages(void);
/* Gives huge pages to these bytes of the buffer, near the calling thread's core. */
void common_array_populate(const buffer *array, size_t begin, size_t end);
/* How much memory an earlier case has already given them. */
uint64_t common_arrays_resident_bytes(const job *task);
