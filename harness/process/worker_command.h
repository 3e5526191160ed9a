/* The command that starts a worker. A Python plugin's worker is the python3 on PATH. */
#pragma once

#include "protocol/job.h"

#include <glib.h>
#include <stdbool.h>

/* `plugin` may be NULL. */
bool is_python(const char *plugin);

/* Appends the words, which the array must free. */
void add_worker_command(GPtrArray *command, const char *plugin, device_kind device);
/* Whether this very program is that worker, with no wrapper and no Python. */
bool is_own_worker_command(char *const *command);
