/* Where undefined values come from. There is one origin for each instruction that has made any,
 * with the details of the first that it made in its latest launch. */
#include <inttypes.h>

#include "detect/defined.h"
#include "detect/task.h"
#include "exec/witness.h"

typedef struct birth {
    uint32_t task;
    witness who;
    place place;     /* of a read */
    unsigned source; /* of a shuffle */
    lane_mask members;
} birth;

enum { FIRST_ORIGIN = ORIGIN_UNSET_REGISTER + ORIGIN_STEP };

static const char unset_advice[] = "Give the variable a value on every path.";

static GArray *births;
static GHashTable *origin_at;

static birth *birth_of(origin from) {
    return &g_array_index(births, birth, (from - FIRST_ORIGIN) / ORIGIN_STEP);
}

static origin origin_for(const instruction *in) {
    if (!births) {
        births = g_array_new(false, true, sizeof(birth));
        origin_at = g_hash_table_new(NULL, NULL);
    }
    origin from = GPOINTER_TO_UINT(g_hash_table_lookup(origin_at, in));
    if (from) return from;
    from = FIRST_ORIGIN + births->len * ORIGIN_STEP;
    g_array_set_size(births, births->len + 1);
    g_hash_table_insert(origin_at, (void *)in, GUINT_TO_POINTER(from));
    return from;
}

origin origin_of_access(const memory_access *a, unsigned lane, uint64_t offset) {
    const origin from = origin_for(a->in);
    if (birth_of(from)->task == task_start) return from;
    witness who =
        thread_witness(a->warp->block, thread_of(a->warp, lane), a->in, access_name(a->kind));
    who.size = a->size;
    *birth_of(from) = (birth){task_start, who, .place = place_of_offset(a, offset)};
    return from;
}

origin origin_of_shuffle(warp *w, const instruction *in, unsigned lane, unsigned source,
                         lane_mask members) {
    const origin from = origin_for(in);
    if (birth_of(from)->task != task_start)
        *birth_of(from) =
            (birth){task_start, thread_witness(w->block, thread_of(w, lane), in, "shuffle"),
                    .source = source, .members = members};
    return from;
}

static void report_unset_register(witness user, const char *use) {
    const finding f = {FINDING_UNINITIALIZED, {user}, .advice = unset_advice};
    if (!finding_repeats(f.kind, user.in, NULL))
        finding_report(&f, "a variable that was never set %s", use);
}

void report_undefined(origin from, witness user, const char *use) {
    if (from < FIRST_ORIGIN) {
        report_unset_register(user, use);
        return;
    }
    const birth *b = birth_of(from);
    const bool shuffled = b->who.in->op == OP_COLLECTIVE;
    const finding f = {
        shuffled ? FINDING_BAD_SHUFFLE : FINDING_UNINITIALIZED,
        {b->who, user},
        b->place,
        .advice =
            b->who.in->op == OP_STORE ? unset_advice
            : shuffled
                ? "Read only lanes that are in the mask and make the call, or discard the result."
                : "Device memory does not start as zeros. Write it before it is read.",
    };
    if (finding_repeats(f.kind, b->who.in, user.in)) return;
    if (b->who.in->op == OP_STORE)
        finding_report(&f, "a value made from a variable that was never set %s", use);
    else if (!shuffled)
        finding_report(&f,
                       "offset %" PRId64 " of '%s' is read before it is written, and the value %s",
                       b->place.offset, b->place.buffer, use);
    else if (has_lane(b->members, b->source))
        finding_report(&f, "a shuffle reads lane %u, which is not running, and the value %s",
                       b->source, use);
    else
        finding_report(&f,
                       "a shuffle reads lane %u, which is not in its mask 0x%08x, and the value %s",
                       b->source, b->members, use);
}
