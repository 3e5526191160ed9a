/* A heat: CPU cases that will be compared, and that take their samples by turns. A shared machine's
 * speed can halve from one second to the next, and this way that touches all of them alike. */
#pragma once

#include "run/record.h"

enum { LARGEST_HEAT = 12 };

typedef struct heat {
    unsigned size, cases[LARGEST_HEAT]; /* by place in the plan */
    bool fits_apart;                    /* there is room for each case to have arrays of its own */
    uint64_t common_bytes;              /* the size of job.arrays, or 0 */
    uint64_t spare_bytes;               /* of memory, beside those */
} heat;

/* That case and those after it that go with it and are not done. Empty unless it is timed on the
 * CPU. A lone case is a heat too, so that it is called just as it would be in company. */
heat heat_from(const record *run, unsigned first);
heat lone_heat(unsigned index);

/* Whether one more case may start: on common arrays, not once the others hold half of what is
 * spare. */
bool heat_has_room(const heat *entrants);
/* Whether this answer may be another case's doing, so that the case must run again on its own
 * arrays. */
bool heat_casts_doubt(const heat *entrants, const cJSON *answer);
