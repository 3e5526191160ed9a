#include "worker/common_arrays.h"

#include <glib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/host.h"

/* MADV_COLLAPSE, from Linux 6.1, which older headers lack. Under the usual settings it is the only
 * way for shared memory to get the huge pages that private arrays have. */
enum { COLLAPSE_INTO_HUGE_PAGES = 25 };

enum { MOST_THREADS = 16, STAT_BLOCK_BYTES = 512 };

typedef struct stretch {
    char *begin, *end;
} stretch;

static void *populate(void *context) {
    const stretch *self = context;
    for (volatile const char *page = self->begin; page < self->end; page += HUGE_PAGE_BYTES)
        (void)*page;
    madvise(self->begin, self->end - self->begin, COLLAPSE_INTO_HUGE_PAGES);
    return NULL;
}

/* A page lives near the core that first touches it. */
static void populate_on_threads(char *memory, size_t bytes, unsigned threads_allowed) {
    const size_t pages = bytes / HUGE_PAGE_BYTES, parts = MIN(threads_allowed, MOST_THREADS);
    stretch stretches[MOST_THREADS];
    GThread *threads[MOST_THREADS];
    for (size_t i = 0; i < parts; i++) {
        stretches[i] = (stretch){memory + pages * i / parts * HUGE_PAGE_BYTES,
                                 memory + pages * (i + 1) / parts * HUGE_PAGE_BYTES};
        threads[i] = g_thread_new("pages", populate, &stretches[i]);
    }
    for (size_t i = 0; i < parts; i++) g_thread_join(threads[i]);
}

/* On a huge page's edge, and between two inaccessible pages, as host_device releases it. */
static char *reserve(size_t bytes) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE), room = bytes + 2 * page + HUGE_PAGE_BYTES;
    char *first = mmap(NULL, room, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (first == MAP_FAILED) return NULL;
    const size_t before = -(uintptr_t)(first + page) % HUGE_PAGE_BYTES;
    munmap(first, before);
    munmap(first + before + bytes + 2 * page, HUGE_PAGE_BYTES - before);
    return first + before + page;
}

bool common_array_map(buffer *array, const job *task, bool output) {
    const size_t bytes = task->arrays.size / 2;
    char *memory = reserve(bytes);
    if (!memory) return false;
    buffer_adopt(array, &host_device, memory, bytes);
    if (mmap(memory, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, task->arrays.fd,
             output ? (off_t)bytes : 0) == MAP_FAILED)
        return false;
    populate_on_threads(memory, bytes, task->threads ? task->threads : host_cores());
    return true;
}

uint64_t common_arrays_resident_bytes(const job *task) {
    struct stat file;
    if (!task->arrays.fd || fstat(task->arrays.fd, &file) != 0) return 0;
    return (uint64_t)file.st_blocks * STAT_BLOCK_BYTES;
}
