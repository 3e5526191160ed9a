#include "present/drift.h"

#include <math.h>

#include "present/curves.h"

static const double SIGNIFICANCE = 0.01;

typedef struct sample {
    double value;
    bool left;
} sample;

static int by_value(const void *left, const void *right) {
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static void pool_samples(GArray *pool, const cJSON *values, bool left) {
    const cJSON *each;
    cJSON_ArrayForEach(each, values) {
        const sample one = {each->valuedouble, left};
        g_array_append_val(pool, one);
    }
}

double rank_sum_p(const cJSON *left, const cJSON *right) {
    g_autoptr(GArray) pool = g_array_new(false, false, sizeof(sample));
    pool_samples(pool, left, true);
    const double m = pool->len;
    pool_samples(pool, right, false);
    const double n = pool->len - m, all = pool->len;
    if (m == 0 || n == 0) return 1;
    g_array_sort(pool, by_value);

    const sample *samples = &g_array_index(pool, sample, 0);
    double rank_sum = 0, ties = 0;
    for (guint start = 0, end = 0; start < pool->len; start = end) {
        double lefts = 0;
        while (end < pool->len && samples[end].value == samples[start].value)
            lefts += samples[end++].left;
        const double tied = end - start;
        rank_sum += lefts * (start + end + 1) / 2;
        ties += tied * tied * tied - tied;
    }
    const double distance = fabs(rank_sum - m * (all + 1) / 2) - 0.5;
    const double variance = m * n / 12 * (all + 1 - ties / (all * (all - 1)));
    return distance > 0 ? erfc(distance / sqrt(2 * variance)) : 1;
}

double judge_drift(timed_pair *pairs, size_t count, double threshold) {
    for (timed_pair *pair = pairs; pair < pairs + count; pair++) {
        pair->ratio = json_number(pair->newer, "median_ns") / json_number(pair->older, "median_ns");
        pair->p =
            rank_sum_p(json_get(pair->older, "samples_ns"), json_get(pair->newer, "samples_ns"));
        if (fabs(log(pair->ratio)) < log(threshold))
            pair->drift = DRIFT_NONE;
        else if (pair->p > SIGNIFICANCE)
            pair->drift = DRIFT_UNSURE;
        else
            pair->drift = pair->ratio > 1 ? DRIFT_SLOWER : DRIFT_FASTER;
    }
    return threshold;
}
