#include "base/memory.h"

#include <glib.h>
#include <sys/mman.h>

#include "base/device.h"
#include "detect/detect.h"

enum {
    PAGE_BYTES = 64 << 10, /* a multiple of every host's */
    MAX_MARGIN = 256 << 20,
    MAX_GARBAGE_BYTES = 1 << 20, /* filling more would commit pages that may never be used */
    QUARANTINE_LENGTH = 64,      /* freed allocations whose addresses are not yet used again */
};

static GTree *by_address;
static GQueue quarantine = G_QUEUE_INIT;
static uint64_t bytes_in_use;

static uint64_t reserved_start(const allocation *a) {
    return allocation_base(a) - a->margin;
}

static uint64_t reserved_size(const allocation *a) {
    return a->margin ? round_up(a->storage.size, PAGE_BYTES) + 2 * a->margin : a->storage.size;
}

/* Ranges that overlap are equal. */
static int compare_ranges(gconstpointer left, gconstpointer right) {
    if (reserved_start(left) < reserved_start(right))
        return reserved_start(right) - reserved_start(left) < reserved_size(left) ? 0 : -1;
    return reserved_start(left) - reserved_start(right) < reserved_size(right) ? 0 : 1;
}

static allocation *find_overlap(uint64_t address, uint64_t size) {
    const allocation probe = {.storage = {.bytes = (uint8_t *)address, .size = size}};
    return by_address ? g_tree_lookup(by_address, &probe) : NULL;
}

static allocation *add(void *bytes, uint64_t size, allocation_kind kind, uint64_t margin) {
    static unsigned count;
    allocation *a = g_new(allocation, 1);
    *a = (allocation){.storage = {.bytes = bytes, .size = size}, .kind = kind, .margin = margin};
    if (kind != MEMORY_VARIABLE) a->name = g_strdup_printf("allocation %u", ++count);
    if (!by_address) by_address = g_tree_new(compare_ranges);
    g_tree_insert(by_address, a, a);
    return a;
}

allocation *memory_allocate(uint64_t size, allocation_kind kind) {
    if (size > DEVICE_MEMORY_BYTES - bytes_in_use) return NULL;
    const uint64_t pages = round_up(size, PAGE_BYTES);
    const uint64_t margin = CLAMP(pages, PAGE_BYTES, MAX_MARGIN);
    uint8_t *start = mmap(NULL, pages + 2 * margin, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) return NULL;
    if (kind == MEMORY_DEVICE) memset(start + margin, GARBAGE_BYTE, MIN(size, MAX_GARBAGE_BYTES));
    bytes_in_use += size;
    return add(start + margin, size, kind, margin);
}

allocation *memory_register(void *bytes, uint64_t size) {
    if (!size || find_overlap((uintptr_t)bytes, size)) return NULL;
    return add(bytes, size, MEMORY_REGISTERED, 0);
}

static void forget(allocation *a) {
    g_tree_remove(by_address, a);
    if (a->margin) munmap((void *)reserved_start(a), reserved_size(a));
    g_free(a->name);
    g_free(a);
}

void memory_free(allocation *a) {
    detect_forget(&a->storage);
    if (a->kind == MEMORY_REGISTERED) {
        forget(a);
        return;
    }
    bytes_in_use -= a->storage.size;
    a->freed = true;
    madvise(a->storage.bytes, a->storage.size, MADV_DONTNEED);
    g_queue_push_tail(&quarantine, a);
    if (quarantine.length > QUARANTINE_LENGTH) forget(g_queue_pop_head(&quarantine));
}

void memory_set_name(allocation *a, const char *name) {
    g_free(a->name);
    a->name = g_strdup(name);
}

uint64_t memory_in_use(void) {
    return bytes_in_use;
}

allocation *memory_find_near(uint64_t address) {
    return find_overlap(address, 1);
}

allocation *memory_find(uint64_t address) {
    allocation *a = memory_find_near(address);
    return a && !a->freed && address - allocation_base(a) < a->storage.size ? a : NULL;
}
