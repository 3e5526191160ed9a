/* Copies and fills that the host asks for. */
#include "detect/detect.h"
#include "exec/launch.h"
#include "report/finding.h"

static bool on_device(const allocation *a) {
    return a && a->kind != MEMORY_PINNED && a->kind != MEMORY_REGISTERED;
}

void launch_copy(timeline *stream, void *to, const void *from, uint64_t size) {
    if (!size) return;
    allocation *target = memory_find((uintptr_t)to), *source = memory_find((uintptr_t)from);
    session.counters.launches++;
    if (on_device(source)) session.counters.global_bytes_read += size;
    if (on_device(target)) session.counters.global_bytes_written += size;
    if (session.detect)
        detect_host_copy(stream, target, (uintptr_t)to, source, (uintptr_t)from, size);
    memmove(to, from, size);
    findings_publish();
}

void launch_fill(timeline *stream, void *to, uint8_t value, uint64_t size) {
    if (!size) return;
    allocation *target = memory_find((uintptr_t)to);
    session.counters.launches++;
    if (on_device(target)) session.counters.global_bytes_written += size;
    if (session.detect) detect_host_fill(stream, target, (uintptr_t)to, size);
    memset(to, value, size);
    findings_publish();
}
