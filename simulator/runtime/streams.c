/* Streams and events. Work is done at once, so all that these keep is its order. */
#include "runtime/runtime.h"

struct CUstream_st {
    timeline *timeline;
    bool blocking; /* takes turns with the legacy default stream */
};

struct CUevent_st {
    timeline *timeline;
    uint64_t nanoseconds;
    bool recorded;
};

static GSList *streams;
static timeline *destroyed_streams;

static cudaStream_t new_stream(bool blocking) {
    cudaStream_t stream = g_new(struct CUstream_st, 1);
    *stream = (struct CUstream_st){timeline_new(), blocking};
    streams = g_slist_prepend(streams, stream);
    return stream;
}

static cudaStream_t legacy_stream(void) {
    static cudaStream_t stream;
    return stream ? stream : (stream = new_stream(true));
}

static cudaStream_t find_stream(cudaStream_t handle) {
    static _Thread_local cudaStream_t own;
    if (!handle || handle == cudaStreamLegacy) return legacy_stream();
    if (handle == cudaStreamPerThread) return own ? own : (own = new_stream(true));
    return g_slist_find(streams, handle) ? handle : NULL;
}

/* The stream's timeline, once it has taken its turn with the legacy default stream. */
static timeline *next_point_of(cudaStream_t handle) {
    cudaStream_t stream = find_stream(handle), legacy = legacy_stream();
    if (!stream) return NULL;
    if (stream->blocking) timeline_follow(stream->timeline, legacy->timeline);
    for (const GSList *item = streams; item && stream == legacy; item = item->next) {
        const struct CUstream_st *other = item->data;
        if (other->blocking) timeline_follow(legacy->timeline, other->timeline);
    }
    return stream->timeline;
}

timeline *enqueue_on(cudaStream_t handle) {
    if (!handle || handle == cudaStreamLegacy || handle == cudaStreamPerThread)
        session.counters.default_stream_launches++;
    return next_point_of(handle);
}

void synchronize_device(void) {
    for (const GSList *item = streams; item; item = item->next)
        timeline_follow(host_timeline(), ((cudaStream_t)item->data)->timeline);
    if (destroyed_streams) timeline_follow(host_timeline(), destroyed_streams);
}

cudaError_t cudaDeviceSynchronize(void) {
    ENTER_DEVICE();
    synchronize_device();
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags) {
    ENTER_DEVICE();
    *stream = new_stream(!(flags & cudaStreamNonBlocking));
    return cudaSuccess;
}

cudaError_t cudaStreamCreate(cudaStream_t *stream) {
    return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    ENTER_RUNTIME();
    if (!g_slist_find(streams, stream)) return record_error(cudaErrorInvalidResourceHandle);
    if (!destroyed_streams) destroyed_streams = timeline_new();
    timeline_follow(stream->blocking ? legacy_stream()->timeline : destroyed_streams,
                    stream->timeline);
    streams = g_slist_remove(streams, stream);
    timeline_free(stream->timeline);
    g_free(stream);
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    ENTER_DEVICE();
    const timeline *point = next_point_of(stream);
    if (!point) return record_error(cudaErrorInvalidResourceHandle);
    timeline_follow(host_timeline(), point);
    return cudaSuccess;
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
    return cudaStreamSynchronize(stream);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event,
                                unsigned flags G_GNUC_UNUSED) {
    ENTER_DEVICE();
    timeline *point = next_point_of(stream);
    if (!point || !event) return record_error(cudaErrorInvalidResourceHandle);
    timeline_follow(point, event->timeline);
    return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags G_GNUC_UNUSED) {
    ENTER_DEVICE();
    *event = g_new0(struct CUevent_st, 1);
    (*event)->timeline = timeline_new();
    return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t *event) {
    return cudaEventCreateWithFlags(event, cudaEventDefault);
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    ENTER_RUNTIME();
    if (!event) return record_error(cudaErrorInvalidResourceHandle);
    timeline_free(event->timeline);
    g_free(event);
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    ENTER_DEVICE();
    const timeline *point = next_point_of(stream);
    if (!point || !event) return record_error(cudaErrorInvalidResourceHandle);
    timeline_record(event->timeline, point);
    event->nanoseconds = session.nanoseconds += 1000;
    event->recorded = true;
    return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    ENTER_DEVICE();
    if (!event) return record_error(cudaErrorInvalidResourceHandle);
    timeline_follow(host_timeline(), event->timeline);
    return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
    return cudaEventSynchronize(event);
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end) {
    ENTER_DEVICE();
    if (!start || !end || !start->recorded || !end->recorded)
        return record_error(cudaErrorInvalidResourceHandle);
    *milliseconds = (float)(int64_t)(end->nanoseconds - start->nanoseconds) / 1e6F;
    return cudaSuccess;
}
