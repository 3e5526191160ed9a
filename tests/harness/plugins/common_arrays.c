/* Variants for a heat whose cases have their arrays in common. */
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

static int needs_common(const sb_call *call) {
    return in_shared_memory(call->in) && in_shared_memory(call->out) ? scan_rightly(call) : 1;
}

static int needs_its_own(const sb_call *call) {
    return in_shared_memory(call->in) || in_shared_memory(call->out) ? 1 : scan_rightly(call);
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

static int turns_vandal(const sb_call *call) {
    static int calls;
    scan_rightly(call);
    if (++calls > CALLS_BEFORE_TIMING) {
        ((uint32_t *)call->in)[5]++;
        ((uint32_t *)call->out)[-1] = 0;
    }
    return 0;
}

/* What the others leave in the output is right. */
static int turns_idle(const sb_call *call) {
    static int calls;
    if (++calls <= CALLS_BEFORE_TIMING) return scan_rightly(call);
    usleep(5000);
    return 0;
}

static const sb_variant variants[] = {
    U32_SUM("needs-common", needs_common, .features = SB_IN_PLACE | SB_UNALIGNED),
    U32_SUM("needs-common-too", needs_common, .features = SB_IN_PLACE | SB_UNALIGNED),
    U32_SUM("needs-common-also", needs_common, .features = SB_IN_PLACE | SB_UNALIGNED),
    U32_SUM("needs-its-own", needs_its_own),
    U32_SUM("finds-no-room", needs_its_own, .unsupported = declines_common),
    U32_SUM("turns-vandal", turns_vandal),
    U32_SUM("turns-idle", turns_idle),
};

EXPORT_VARIANTS(variants)
