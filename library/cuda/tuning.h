/* The tuning table, which scripts/tune writes.
 * Source: unmeasured defaults, worked out from an H100's data sheet. */
#pragma once

/* Each is {threads, vectors, windows, sleep_ns, stages}, for items of 4 bytes or of 8 and more. */
#define TUNED_LOOKBACK_4 128, 21, 4, 200, 0
#define TUNED_LOOKBACK_8 128, 21, 4, 200, 0
#define TUNED_LOOKAHEAD_4 128, 15, 8, 100, 6
#define TUNED_LOOKAHEAD_8 128, 15, 8, 100, 6
