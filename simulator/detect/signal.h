/* Strong accesses: they carry releases from writer to reader, and may return stale values. */
#pragma once

#include "detect/order.h"

/* Each checks one lane's access for races too. A write is seen before it changes memory. */
void signal_read(const memory_access *, unsigned lane);
void signal_write(const memory_access *, unsigned lane);

void signal_fence(block *, const instruction *);
void signal_end_block(block *);
