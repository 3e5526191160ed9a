#include "common/host.h"

#include <glib.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

/* The pattern's first group in the file, or NULL. */
static char *find_in_file(const char *path, const char *pattern) {
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL)) return NULL;
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

static uint64_t number_in_file(const char *folder, const char *name, const char *pattern,
                               uint64_t otherwise) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *digits = find_in_file(path, pattern);
    return digits ? g_ascii_strtoull(digits, NULL, 10) : otherwise;
}

char *host_cpu_name(void) {
    char *name = find_in_file("/proc/cpuinfo", "^model name\\s*: (.*\\S)");
    return name ? name : g_strdup("unknown CPU");
}

unsigned host_cores(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores)
                                                           : g_get_num_processors();
}

uint64_t host_total_memory(void) {
    return (uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
}

static uint64_t room_under(uint64_t limit, uint64_t used) {
    return limit > used ? limit - used : 0;
}

/* Pages of files on a disk do not count as used, since the kernel drops them on demand. */
static uint64_t cgroup_room(void) {
    const char *version_1 = "/sys/fs/cgroup/memory";
    uint64_t room =
        room_under(number_in_file(version_1, "memory.limit_in_bytes", "^(\\d+)", UINT64_MAX),
                   number_in_file(version_1, "memory.stat", "^total_rss (\\d+)", 0) +
                       number_in_file(version_1, "memory.stat", "^total_shmem (\\d+)", 0));

    g_autofree char *group = find_in_file("/proc/self/cgroup", "^0::(.*)");
    g_autofree char *folder = g_strconcat("/sys/fs/cgroup", group, NULL);
    for (; g_str_has_prefix(folder, "/sys/fs/cgroup"); *strrchr(folder, '/') = '\0') {
        const uint64_t here =
            room_under(number_in_file(folder, "memory.max", "^(\\d+)", UINT64_MAX),
                       number_in_file(folder, "memory.stat", "^anon (\\d+)", 0) +
                           number_in_file(folder, "memory.stat", "^shmem (\\d+)", 0));
        room = MIN(room, here);
    }
    return room;
}

uint64_t host_available_memory(void) {
    struct rlimit address_space = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &address_space);
    const uint64_t unused =
        number_in_file("/proc", "meminfo", "^MemAvailable:\\s*(\\d+)", host_total_memory() / 1024) *
        1024;
    const uint64_t allowed = cgroup_room();
    return MIN(MIN(unused, allowed), address_space.rlim_cur);
}
