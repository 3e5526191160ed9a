/* What a person sees during a run: on a terminal one line with the time left, in a log plain lines.
 */
#pragma once

#include "run/record.h"

typedef struct progress {
    const record *record;
    bool on_terminal;
    unsigned done;
    double work_done, work_left;
    gint64 started_at, shown_at;
} progress;

progress progress_begin(const record *run);
/* Says that this case is under way. */
void progress_show(progress *self, const planned_case *current);
void progress_done(progress *self, unsigned index);
/* Clears the terminal's line, before other output. */
void progress_clear(const progress *self);
