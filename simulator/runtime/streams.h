/* Streams, and the graphs that they can be captured into. Work is done at once, so all that a
 * stream keeps is its order. */
#pragma once

#include "runtime/task.h"

typedef struct capture {
    cudaGraph_t graph;
    cudaStream_t origin;
    unsigned long long id;
    enum cudaStreamCaptureMode mode;
    GThread *thread;
    bool invalidated;
} capture;

struct CUstream_st {
    timeline *timeline;
    unsigned long long id;
    unsigned flags;
    int priority;
    capture *capture;    /* or NULL */
    GPtrArray *frontier; /* in a capture, the nodes that the next one will follow */
};

/* streams.c */
extern GSList *all_streams;
/* Whether stream 0 means the thread's own stream in the present call. */
extern _Thread_local bool default_is_per_thread;
/* Replaces the names of the default streams by the streams themselves. */
cudaError_t resolve_stream(cudaStream_t *);
bool is_legacy(cudaStream_t);
static inline bool is_blocking(const struct CUstream_st *stream) {
    return !(stream->flags & cudaStreamNonBlocking);
}
/* The stream's timeline, once it has taken its turn with the legacy default stream. */
timeline *next_point_of(cudaStream_t);
/* The same for a stream as the program names it, on which work is about to run. */
timeline *enqueue_on(cudaStream_t handle, cudaStream_t);
/* Runs the task, or adds it to the graph that is being captured. */
cudaError_t submit(cudaStream_t handle, const task *, bool host_waits);
void host_wait(const timeline *);
void synchronize_device(void);

/* capture.c. Each failure invalidates the capture that it concerns. */
/* Resolves a stream that is about to be used. */
cudaError_t use_stream(cudaStream_t *);
cudaError_t invalidate(capture *, cudaError_t);
/* For calls that allocate or free, which only a relaxed capture allows. */
cudaError_t check_unsafe_call(void);
cudaError_t check_no_capture(void);
void capture_task(cudaStream_t, const task *);
/* Makes the stream part of the capture with this id, after those nodes. */
cudaError_t join_capture(cudaStream_t, unsigned long long id, const GPtrArray *nodes);
capture *find_capture(unsigned long long id);

/* graphs.c */
cudaGraphNode_t graph_add(cudaGraph_t, const task *, const cudaGraphNode_t *after, size_t count);
/* Whether every node is one of these, or comes before another. */
bool graph_ends_in(cudaGraph_t, GPtrArray *nodes);
