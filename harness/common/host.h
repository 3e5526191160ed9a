/* Facts about this machine. */
#pragma once

#include <stdint.h>

/* The CPU's model name, for the caller to free. */
char *host_cpu_name(void);
/* The cores that this process may run on. */
unsigned host_cores(void);
uint64_t host_total_memory(void);
/* What can be taken without swapping, within any cgroup or address-space limit. */
uint64_t host_available_memory(void);
