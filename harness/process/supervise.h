#pragma once

#include <sys/types.h>

#include "common/common.h"

/* Turns this process into the command. It returns only if that fails. */
typedef bool become_fn(char **command, GError **error);

bool become_program(char **command, GError **error);

/* Runs the command to its end, and gives the status for this process to exit with. If the command
 * cannot be run, it is a forked copy of this process that returns the error. */
bool supervise(pid_t parent, bool detached, become_fn *become, char **command, int *exit_status,
               GError **error);
