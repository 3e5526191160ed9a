#include "worker/common_arrays.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* MADV_COLLAPSE, from Linux 6.1, which older headers lack. Under the usual settings it is the only
 * way for shared memory to get the huge pages that private arrays have. */
enum { COLLAPSE_INTO_HUGE_PAGES = 25 };

enum { STAT_BLOCK_BYTES = 512 };

/* On a huge page's edge, and between two inaccessible pages, as host_device releases it. */
static char *reserve(size_t bytes) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE), kept = (bytes + 3 * page - 1) / page * page;
    char *first = mmap(NULL, kept + HUGE_PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (first == MAP_FAILED) return NULL;
    const size_t before = -(uintptr_t)(first + page) % HUGE_PAGE_BYTES;
    munmap(first, before);
    munmap(first + before + kept, HUGE_PAGE_BYTES - before);
    return first + before + page;
}

bool common_array_map(buffer *array, const job *task, size_t capacity, bool output) {
    const size_t bytes = capacity + 2 * BAND_BYTES;
    char *memory = reserve(bytes);
    if (!memory) return false;
    buffer_adopt(array, &host_device, memory, bytes);
    return mmap(memory, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, task->arrays.fd,
                output ? (off_t)task->arrays.size / 2 : 0) != MAP_FAILED;
}

bool common_arrays_get_huge_pages(void) {
    return madvise(NULL, 0, COLLAPSE_INTO_HUGE_PAGES) == 0;
}

void common_array_populate(const buffer *array, size_t begin, size_t end) {
    if (!array->base) return;
    begin -= begin % HUGE_PAGE_BYTES;
    end -= end % HUGE_PAGE_BYTES;
    for (size_t at = begin; at < end; at += HUGE_PAGE_BYTES)
        (void)*(volatile char *)&array->base[at];
    madvise(array->base + begin, end - begin, COLLAPSE_INTO_HUGE_PAGES);
}

uint64_t common_arrays_resident_bytes(const job *task) {
    struct stat file;
    if (!task->arrays.fd || fstat(task->arrays.fd, &file) != 0) return 0;
    return (uint64_t)file.st_blocks * STAT_BLOCK_BYTES;
}
