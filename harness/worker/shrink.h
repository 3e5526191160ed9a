#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The smallest count that a few seconds' search finds to fail. `failing` is known to. */
uint64_t smallest_failing(uint64_t failing, bool (*fails)(uint64_t count, void *context),
                          void *context);
