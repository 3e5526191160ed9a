/* Which types, operators, modes and features a variant is tried with. */
#pragma once

#include "plan/adviser.h"

/* Whether all that the variant declares is wanted, where the selection names nothing. */
bool wants_whole(const selection *asked, const variant *which);

/* An array of `problem` for the adviser's variant, each made from the selection's own, in the order
 * that they are to run. One that makes no scan (see sb_mismatch) is there only if the user is to be
 * told so. `is_thinned` says whether they are only some of those that are selected. */
GArray *combinations_for(adviser *asker, const job *task, bool *is_thinned);
