/* Findings: one for each kind and pair of source lines, with a count. */
#pragma once

#include <cJSON.h>

#include "ptx/program.h"

enum { MAX_WITNESSES = 4 };

typedef enum finding_kind {
    FINDING_GLOBAL_RACE,
    FINDING_SHARED_RACE,
    FINDING_OUT_OF_BOUNDS,
    FINDING_UNINITIALIZED,
    FINDING_MISALIGNED,
    FINDING_BAD_SHUFFLE,
    FINDING_BARRIER_DIVERGENCE,
    FINDING_DEADLOCK,
} finding_kind;

/* One thread's part in a finding; or, with no program, the host's. */
typedef struct witness {
    const program *program;
    const instruction *in;
    const char *access; /* NULL past the last witness */
    extent block, thread;
    uint64_t size; /* of an access, else 0 */
    const char *note;
    bool earlier; /* the first access of a race */
} witness;

typedef struct place {
    const char *space, *buffer; /* NULL if there is none */
    int64_t offset;
    uint64_t size;
    bool freed;
} place;

typedef struct finding {
    finding_kind kind;
    witness witnesses[MAX_WITNESSES];
    place place;
    const char *advice;
    unsigned reach; /* see finding_repeats_within */
} finding;

/* The allocation that the address is in or near. */
place global_place(uint64_t address);

/* Counts a sighting, unless it is the first for these lines: that one the caller must report,
 * with the same instructions as its first two witnesses. Either may be NULL. */
bool finding_repeats(finding_kind, const instruction *, const instruction *);
/* The same, but a sighting of greater reach than all before is reported in their place. Lines that
 * race across warps need more than those that race within one. */
bool finding_repeats_within(unsigned reach, finding_kind, const instruction *, const instruction *);
void finding_report(const finding *, const char *message_pattern, ...) G_GNUC_PRINTF(2, 3);

/* Prints the new findings, and logs those whose count has grown much. */
void findings_publish(void);
/* Logs every count that the log lacks. */
void findings_flush(void);
/* See sbsim_control.take_findings. */
const char *findings_take(void);

/* render.c: a finding as docs/results.md has it, with no count and the report unfinished. */
cJSON *finding_to_json(const finding *, const char *message);
