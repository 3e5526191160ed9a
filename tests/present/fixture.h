/* Made-up results, built a case at a time. */
#pragma once

#include "common/common.h"
#include "support.h"

/* Quotes, backquotes, markup and a formula: what must stay text wherever it goes. */
#define AWKWARD "=a_b'''`touch ran`\"<i>&#x1;@x;é\\"

/* Results with these variants: mine, other, cub (a peer), racy (known faulty), copy and sum (the
 * ceilings), and AWKWARD. Saving them frees them. */
cJSON *new_results(void);
const char *save_results(const char *name, cJSON *results);

/* Each adds a u32 inclusive sum, which the caller may go on to change. */
cJSON *add_case(cJSON *results, const char *variant, const char *device, double count,
                const char *verdict);
/* On the CPU, with 15 samples within 4% of the median. */
cJSON *add_timed(cJSON *results, const char *variant, double count, double median_ns);
/* On the simulator, with one launch. */
cJSON *add_counted(cJSON *results, const char *variant, double count, double bytes,
                   double instructions);

/* Sets a member to a value written as JSON. */
void set_json(cJSON *object, const char *key, const char *json);

/* The first line of the text that holds `part`, with runs of spaces made one. */
const char *line_with(const char *text, const char *part);
