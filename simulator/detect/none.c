/* The seam with nothing behind it yet. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
#include "detect/detect.h"
struct timeline {
    int unused;
};
timeline *timeline_new(void) {
    return g_new0(timeline, 1);
}
void timeline_free(timeline *t) {
    g_free(t);
}
timeline *host_timeline(void) {
    static timeline host;
    return &host;
}
void detect_launch_begin(launch *a1) {}
void detect_launch_end(void) {}
void detect_block_begin(block *a1) {}
void detect_block_end(block *a1) {}
void detect_block_free(block *a1) {}
void detect_exit(warp *a1, lane_mask a2) {}
void detect_forget(storage *a1) {}
void detect_host_copy(timeline *a1, allocation *target, uint64_t to, allocation *source,
                      uint64_t from, uint64_t size) {}
void detect_host_fill(timeline *a1, allocation *target, uint64_t to, uint64_t size) {}
void detect_load(const memory_access *a1) {}
void detect_store(const memory_access *a1) {}
void detect_atomic(const memory_access *a1, unsigned lane, bool changes) {}
void detect_fence(warp *a1, const instruction *a2, lane_mask a3) {}
void detect_collective(warp *a1, const group *parts, unsigned count, const row *members,
                       const row *shuffle_sources) {}
void detect_barrier_arrive(warp *a1, unsigned number) {}
void detect_barrier_complete(block *a1, unsigned number, uint32_t waiting_warps) {}
void detect_mbarrier_access(const memory_access *a1) {}
void detect_mbarrier_arrive(warp *a1, const instruction *a2, lane_mask a3, uint32_t mbarrier) {}
void detect_mbarrier_phase(block *a1, uint32_t mbarrier) {}
void detect_mbarrier_wait(warp *a1, const instruction *a2, lane_mask a3, uint32_t mbarrier) {}
void detect_transfer_begin(const memory_access *to, const memory_access *from) {}
void detect_transfer_read(const memory_access *to, const memory_access *from, lane_mask a3,
                          uint32_t mbarrier) {}
void detect_transfer_written(const memory_access *to, lane_mask a2, uint32_t mbarrier) {}
void detect_use(warp *a1, const instruction *a2, operand a3, lane_mask a4, value_use a5) {}
void detect_compute(warp *a1, const instruction *a2, lane_mask a3) {}
void detect_results_defined(warp *a1, const instruction *a2, lane_mask a3) {}
void detect_enter(warp *a1, unsigned lane, const function *a3, uint64_t frame_offset) {}
void detect_registers_restored(warp *a1, unsigned lane, const function *a3) {}
void detect_local_copy(warp *a1, uint64_t to, uint64_t from, uint64_t size) {}
void detect_local_defined(warp *a1, uint64_t offset, uint64_t size) {}
void timeline_follow(timeline *later, const timeline *earlier) {}
void timeline_record(timeline *event, const timeline *stream) {}
