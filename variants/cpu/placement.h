/* The kernel often wakes a thread on its waker's core, and takes milliseconds to move it to an idle
 * one. cpu-lookback keeps its threads off the caller's core; this does so for those it races. */
#pragma once

#include <sched.h>
#include <unistd.h>

/* For a worker: if it is on this core, it moves to the process's other cores, if there are any. */
static inline void leave_core(int core) {
    cpu_set_t cores;
    if (sched_getcpu() != core || sched_getaffinity(getpid(), sizeof cores, &cores) != 0) return;
    CPU_CLR(core, &cores);
    if (CPU_COUNT(&cores) > 0) sched_setaffinity(0, sizeof cores, &cores);
}
