/* What holds for the whole process: settings, counters, random numbers and the event log.
 * Nothing below runtime/ locks; the runtime lets one thread in at a time. */
#pragma once

#include <cJSON.h>
#include <glib.h>

#include "sbsim.h"

typedef struct random_stream {
    uint64_t state;
} random_stream;

typedef struct sim_session {
    uint64_t seed;
    bool detect;
    bool embedded; /* findings and errors wait for the program to take them */
    sbsim_counters counters;
    random_stream schedule;
    random_stream detector; /* apart, so that the detector's choices do not move the scheduler's */
    uint64_t nanoseconds;   /* what the device's clocks show; no measure of real speed */
} sim_session;

extern sim_session session;

/* Reads the environment and logs the "loaded" event. Only the first call does anything. */
void session_start(void);
void session_set_seed(uint64_t seed);
void session_note_kernel(void);
void session_log_counters(void);
const char *session_describe_device(void);

/* Says that something could not be simulated. */
void session_error(const char *pattern, ...) G_GNUC_PRINTF(1, 2);
const char *session_take_error(void);

cJSON *event_new(const char *name);
/* Appends the event to the log, if there is one, and frees it. */
void event_log(cJSON *event);
/* Whether reports go to standard error, for want of a log or a program that takes them. */
bool session_prints(void);

/* SplitMix64's finaliser. */
static inline uint64_t scramble(uint64_t x) {
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ULL;
    x = (x ^ x >> 27) * 0x94d049bb133111ebULL;
    return x ^ x >> 31;
}

static inline uint32_t random_below(random_stream *stream, uint32_t limit) {
    return (scramble(stream->state += 0x9e3779b97f4a7c15ULL) >> 32) * limit >> 32;
}
