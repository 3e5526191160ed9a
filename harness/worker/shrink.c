#include "worker/shrink.h"

#include <glib.h>

enum { EVERY_COUNT_UP_TO = 66, SEARCH_SECONDS = 5 };

/* Each small count, and then those on and beside each power of two. */
static uint64_t next_candidate(uint64_t count) {
    const bool is_power = (count & (count - 1)) == 0, before_power = (count & (count + 1)) == 0;
    if (count < EVERY_COUNT_UP_TO || is_power || before_power) return count + 1;
    return (UINT64_C(1) << g_bit_storage(count)) - 1;
}

/* Failure need not persist as the count grows, so this climbs first and only then bisects. */
uint64_t smallest_failing(uint64_t failing, bool (*fails)(uint64_t count, void *context),
                          void *context) {
    const gint64 deadline = g_get_monotonic_time() + SEARCH_SECONDS * G_USEC_PER_SEC;
    uint64_t passing = 0;
    for (uint64_t count = 0; count < failing && g_get_monotonic_time() < deadline;
         count = next_candidate(count)) {
        if (fails(count, context))
            failing = count;
        else
            passing = count;
    }
    while (passing + 1 < failing && g_get_monotonic_time() < deadline) {
        const uint64_t middle = passing + (failing - passing) / 2;
        if (fails(middle, context))
            failing = middle;
        else
            passing = middle;
    }
    return failing;
}
