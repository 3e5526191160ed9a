#include "common/counts.h"

#include <inttypes.h>
#include <stdio.h>

static int ascending(const void *left, const void *right) {
    const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

void sort_unique(GArray *counts) {
    g_array_sort(counts, ascending);
    uint64_t *values = (uint64_t *)counts->data;
    unsigned kept = 0;
    for (unsigned i = 0; i < counts->len; i++)
        if (kept == 0 || values[i] != values[kept - 1]) values[kept++] = values[i];
    g_array_set_size(counts, kept);
}

count_text format_count(uint64_t count) {
    count_text result;
    snprintf(result.text, sizeof result.text, "%" PRIu64, count);
    for (int power = 10; power < 63; power++) {
        const int64_t beyond = (int64_t)count - (INT64_C(1) << power);
        if (beyond == 0)
            snprintf(result.text, sizeof result.text, "2^%d", power);
        else if (power >= 16 && beyond > -10 && beyond < 10)
            snprintf(result.text, sizeof result.text, "2^%d%+d", power, (int)beyond);
    }
    return result;
}
