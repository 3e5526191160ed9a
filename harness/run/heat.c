#include "run/heat.h"

#include "common/host.h"
#include "worker/worker.h"

/* All of a heat's arrays are in memory at once. This is what one 4-byte case of 2^30 items takes.
 */
static const uint64_t MOST_BYTES = UINT64_C(8) << 30;

static uint64_t bytes_of(const planned_case *which) {
    const sb_call call = query_call(&which->job, which->job.count);
    const uint64_t arrays = call.features & SB_IN_PLACE ? 1 : 2;
    return which->skip ? 0 : arrays * call.count * sb_item_bytes(&call);
}

static bool go_together(const planned_case *leader, const planned_case *other) {
    const job *a = &leader->job, *b = &other->job;
    if (!is_timed(other) || b->device != DEVICE_CPU) return false;
    /* A ceiling does without the features that it lacks. */
    const bool same_features = a->features == b->features || leader->variant->traits & SB_CEILING;
    return a->count == b->count && a->type == b->type && a->op == b->op && a->mode == b->mode &&
           same_features;
}

heat heat_from(const record *run, unsigned first) {
    const planned_case *cases = (const planned_case *)run->plan->data;
    heat entrants = {0};
    if (!go_together(&cases[first], &cases[first])) return entrants;

    /* The other half is for workspaces, whose size only the workers know. */
    const uint64_t half_of_free = host_available_memory() / 2;
    uint64_t room = MIN(MOST_BYTES, half_of_free);
    for (unsigned i = first; i < run->plan->len && entrants.size < LARGEST_HEAT; i++) {
        if (!go_together(&cases[first], &cases[i]) || bytes_of(&cases[i]) > room) break;
        if (run->cases[i]) continue;
        room -= bytes_of(&cases[i]);
        entrants.cases[entrants.size++] = i;
    }
    return entrants;
}
