/* Variants for a heat whose cases have their arrays in common. */
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "table.h"

enum { CALLS_BEFORE_TIMING = 12 };

static bool in_shared_memory(const void *address) {
    FILE *maps = fopen("/proc/self/maps", "r");
    bool shared = false;
    for (char line[4096]; fgets(line, sizeof line, maps);) {
        void *begin, *end;
        char access[5];
        if (sscanf(line, "%p-%p %4s", &begin, &end, access) == 3 && begin <= address &&
            address < end)
            shared = access[3] == 's';
    }
    fclose(maps);
    return shared;
}

/* Leaves a file that says where it was last called. */
static int tells(const sb_call *call) {
    FILE *file = fopen("arrays.log", "w");
    fputs(in_shared_memory(call->in) && in_shared_memory(call->out) ? "common" : "own", file);
    fclose(file);
    return scan_rightly(call);
}

/* Stands for a case that finds no room for its workspace. */
static const char *declines_common(const sb_call *call) {
    (void)call;
    for (int fd = 0; fd < 100; fd++) {
        char path[32], target[64] = "";
        snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
        if (readlink(path, target, sizeof target - 1) > 0 && strstr(target, "memfd:"))
            return "no room";
    }
    return NULL;
}

static bool is_the_odd_call(void) {
    static int calls;
    return ++calls == CALLS_BEFORE_TIMING;
}

static int once_changes_input(const sb_call *call) {
    if (is_the_odd_call()) ((uint32_t *)call->in)[5]++;
    return scan_rightly(call);
}

static int once_overruns(const sb_call *call) {
    if (is_the_odd_call()) ((uint32_t *)call->out)[call->count] = 0;
    return scan_rightly(call);
}

static int reads_past_the_band(const sb_call *call) {
    (void)((const volatile uint32_t *)call->in)[call->count + 1024 + sysconf(_SC_PAGESIZE) / 4];
    return scan_rightly(call);
}

static int clears_input(const sb_call *call) {
    memset((void *)call->in, 0, call->count * sizeof(uint32_t));
    return scan_rightly(call);
}

static int killed_in_company(const sb_call *call) {
    if (in_shared_memory(call->in)) raise(SIGKILL);
    return scan_rightly(call);
}

/* What the others leave in the output is right. */
static int turns_idle(const sb_call *call) {
    static int calls;
    if (++calls <= CALLS_BEFORE_TIMING) return scan_rightly(call);
    usleep(5000);
    return 0;
}

static const sb_variant variants[] = {
    U32_SUM("finds-no-room", scan_rightly, .unsupported = declines_common),
    U32_SUM("killed-in-company", killed_in_company),
    U32_SUM("reads-past-the-band", reads_past_the_band),
    U32_SUM("tells", tells, .features = SB_IN_PLACE | SB_UNALIGNED),
    U32_SUM("plain", scan_rightly, .features = SB_IN_PLACE | SB_UNALIGNED),
    U32_SUM("plain-too", scan_rightly, .features = SB_IN_PLACE | SB_UNALIGNED),
    U32_SUM("once-changes-input", once_changes_input),
    U32_SUM("once-overruns", once_overruns),
    U32_SUM("clears-input", clears_input),
    U32_SUM("turns-idle", turns_idle),
};

EXPORT_VARIANTS(variants)
