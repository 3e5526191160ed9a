/* The parent's end of a worker. Whatever the worker does, a job ends in an answer. */
#pragma once

#include "process/child.h"
#include "protocol/answer.h"
#include "protocol/job.h"

typedef struct remote remote;

/* `plugin` may be NULL for a probe. `wrapper` is a command to run the worker under, or NULL. */
remote *remote_start(const char *plugin, const char *const *wrapper);
/* The jobs that follow are for this plugin. The path must last until the next one is sent. */
void remote_change_plugin(remote *self, const char *plugin);
void remote_send(remote *self, const job *task, double timeout_seconds);

/* Waits until one of the workers that has a job may have news, a moment passes or a signal comes.
 * Entries may be NULL. */
void remote_wait(remote *const *workers, size_t count);
/* The job's answer, for the caller to free, or NULL if there is none yet. A worker that did not
 * start, died, hung or flooded its output gets an answer with that verdict and a reason. */
job_answer *remote_take_answer(remote *self);

/* Both, until there is an answer. NULL on an interrupt, or when the worker waits for its turn. */
job_answer *remote_await(remote *self);
/* Lets a waiting worker take one more sample. The wait does not count towards its deadline. */
void remote_give_turn(remote *self);

/* Sends a job that takes no turns, and awaits it. An interrupt makes the answer an error. */
job_answer *remote_ask(remote *self, const job *task, double timeout_seconds);

/* Lets the worker end by itself for up to that long; with 0, or after an interrupt, it is killed
 * before it begins to. Returns as end_supervised does. */
int remote_end(remote *self, double patience_seconds);

/* Starts a worker for this one job. */
job_answer *ask_once(const char *plugin, const job *task, double timeout_seconds);
