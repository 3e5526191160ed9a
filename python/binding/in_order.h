/* Float products, affine maps and recurrences, one item after another.
 *
 * The library multiplies runs of factors on their own. A run may overflow or vanish although no
 * result does, and then 0, 1, 2, 3 and so on have products of NaN where NumPy gives 0. */
#pragma once

#include <scanbench/plugin.h>
#include <stdbool.h>

enum { MULTIPLYING_OPS = SB_PRODUCT | SB_AFFINE | SB_RECURRENCE };

/* Both take a valid call of one of those. */

/* Whether some factor exceeds 1 in size, or some term is infinite. Otherwise no run overflows, and
 * what a run loses by vanishing is less than the smallest normal float times the largest result. */
bool needs_its_order(const sb_call *call);

void scan_in_order(const sb_call *call);
