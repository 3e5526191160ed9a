#include "run/heat.h"

#include <sys/resource.h>

#include "common/host.h"
#include "worker/common_arrays.h"
#include "worker/worker.h"

/* For arrays of their own, all in memory at once. One 4-byte case of 2^30 items takes this much. */
static const uint64_t MOST_BYTES = UINT64_C(8) << 30;

/* Beyond the caches, which pages an array happens to get changes its speed by up to a tenth. */
static const uint64_t CACHED_BYTES = UINT64_C(64) << 20;

static uint64_t bytes_of(const planned_case *which) {
    const sb_call call = query_call(&which->job, which->job.count);
    const uint64_t arrays = call.features & SB_IN_PLACE ? 1 : 2;
    return which->skip ? 0 : arrays * call.count * sb_item_bytes(&call);
}

static bool is_timed_on_cpu(const planned_case *which) {
    return is_timed(which) && which->job.device == DEVICE_CPU;
}

static bool goes_with(const planned_case *previous, const planned_case *next) {
    const job *a = &previous->job, *b = &next->job;
    /* A ceiling does without the features that it lacks. */
    const bool same_features = a->features == b->features || previous->variant->traits & SB_CEILING;
    return is_timed_on_cpu(next) && a->count == b->count && a->type == b->type && a->op == b->op &&
           a->mode == b->mode && same_features;
}

/* Two arrays of whole huge pages, with room for guard bands. 0 if no file may be that large. */
static uint64_t common_bytes_for(const planned_case *which) {
    const sb_call call = query_call(&which->job, which->job.count);
    const uint64_t pages = call.count * sb_item_bytes(&call) / HUGE_PAGE_BYTES + 2;
    const uint64_t bytes = 2 * pages * HUGE_PAGE_BYTES;
    struct rlimit file_size = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_FSIZE, &file_size);
    return bytes <= file_size.rlim_cur ? bytes : 0;
}

heat lone_heat(unsigned index) {
    return (heat){.size = 1, .cases = {index}};
}

heat heat_from(const record *run, unsigned first) {
    const planned_case *cases = (const planned_case *)run->plan->data;
    if (!is_timed_on_cpu(&cases[first])) return (heat){0};

    heat entrants = lone_heat(first);
    uint64_t bytes = bytes_of(&cases[first]), largest = bytes;
    for (unsigned i = first + 1; i < run->plan->len && entrants.size < LARGEST_HEAT; i++) {
        if (!goes_with(&cases[i - 1], &cases[i])) break;
        if (run->cases[i]) continue;
        bytes += bytes_of(&cases[i]);
        largest = MAX(largest, bytes_of(&cases[i]));
        entrants.cases[entrants.size++] = i;
    }

    /* The other half is for workspaces, whose size only the workers know. */
    const uint64_t available = host_available_memory();
    entrants.fits_apart = bytes == largest || bytes <= MIN(MOST_BYTES, available / 2);
    const bool gains = bytes > largest && largest > CACHED_BYTES && common_arrays_get_huge_pages();
    /* A ceiling that lacks the others' features would lay out the arrays differently. */
    const bool alike =
        cases[first].job.features == cases[entrants.cases[entrants.size - 1]].job.features;
    if ((gains || !entrants.fits_apart) && alike && largest <= available) {
        entrants.common_bytes = common_bytes_for(&cases[first]);
        entrants.spare_bytes = available - largest;
    }
    return entrants.fits_apart || entrants.common_bytes ? entrants : lone_heat(first);
}

bool heat_has_room(const heat *entrants) {
    return !entrants->common_bytes || host_available_memory() >= entrants->spare_bytes / 2;
}

/* Want of memory shows as a skip, as an error from the plugin, or as the kernel's SIGKILL. */
bool heat_casts_doubt(const heat *entrants, const cJSON *answer) {
    if (!entrants->common_bytes) return false;
    return json_flag(answer, "disturbed") || json_is(answer, "verdict", "skipped") ||
           json_is(answer, "verdict", "error") ||
           (json_is(answer, "verdict", "crash") && strstr(json_text(answer, "reason"), "SIGKILL"));
}
