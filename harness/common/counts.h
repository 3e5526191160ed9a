/* Counts of items. */
#pragma once

#include "common/common.h"

enum { LARGEST_COUNT_LOG2 = 40 };

/* Sorts an array of uint64_t, and drops repeats. */
void sort_unique(GArray *counts);

/* "2^20" or "2^20+1" for a count that large and that near a power of two; otherwise its digits. */
typedef struct count_text {
    char text[24];
} count_text;
count_text format_count(uint64_t count);
