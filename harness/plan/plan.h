/* The cases of a run, in the order that they are taken. */
#pragma once

#include "plan/adviser.h"

typedef struct planned_case {
    const variant *variant;
    job job;
    const char *skip; /* why it is not run, or NULL */
    /* The reason, if it is not run because planning it went wrong; or NULL. */
    const char *failure;
    verdict failed_with;
    bool is_thinned; /* its variant has only some of the combinations that are selected */
} planned_case;

/* An array of planned_case. */
GArray *plan_cases(const selection *asked, const catalog *found);

static inline bool is_timed(const planned_case *which) {
    return which->job.kind == TASK_BENCH && which->job.device != DEVICE_SIM;
}

/* The fields that say which case this is, as in the results. */
cJSON *identify_case(const selection *asked, const planned_case *which);
/* "lookback/sim/u32/sum/inclusive/in-place+total/1048576": unique within a run. */
char *case_key(const planned_case *which);
/* The same, of a case in a results file. */
char *entry_key(const cJSON *entry);
/* The command that runs this one case again, with that many items. */
char *repeat_command(const selection *asked, const planned_case *which, uint64_t count);

/* sizes.c: the sizes that a command takes without --sizes. */

/* The costly sizes that only some of a variant's combinations get. */
typedef struct extra_sizes {
    bool leading;    /* its first combination */
    bool far;        /* a third level of tiles, and more blocks than a device holds */
    bool many_parts; /* over 65,535 rows or segments */
    bool overflow;   /* enough narrow items to overflow a sum of 32 bits */
} extra_sizes;

GArray *default_sizes(const job *combination, const landmarks *marks, extra_sizes extra);
