/* Stream capture: work goes into a graph instead of running. */
#include "runtime/streams.h"

static GSList *captures;
static _Thread_local enum cudaStreamCaptureMode thread_mode = cudaStreamCaptureModeGlobal;

cudaError_t invalidate(capture *c, cudaError_t error) {
    c->invalidated = true;
    return record_error(error);
}

capture *find_capture(unsigned long long id) {
    for (const GSList *item = captures; item; item = item->next)
        if (((capture *)item->data)->id == id) return item->data;
    return NULL;
}

/* The capture, if any, that the legacy default stream would have to take turns with. */
static capture *blocking_capture(void) {
    for (const GSList *item = captures ? all_streams : NULL; item; item = item->next) {
        const struct CUstream_st *stream = item->data;
        if (stream->capture && is_blocking(stream)) return stream->capture;
    }
    return NULL;
}

cudaError_t use_stream(cudaStream_t *stream) {
    TRY(resolve_stream(stream));
    capture *c = is_legacy(*stream) ? blocking_capture() : NULL;
    if (c) return invalidate(c, cudaErrorStreamCaptureImplicit);
    c = (*stream)->capture;
    return c && c->invalidated ? cudaErrorStreamCaptureInvalidated : cudaSuccess;
}

cudaError_t check_unsafe_call(void) {
    if (thread_mode == cudaStreamCaptureModeRelaxed) return cudaSuccess;
    for (const GSList *item = captures; item; item = item->next) {
        capture *c = item->data;
        if (c->thread == g_thread_self()
                ? c->mode != cudaStreamCaptureModeRelaxed
                : c->mode == cudaStreamCaptureModeGlobal && thread_mode == c->mode)
            return invalidate(c, cudaErrorStreamCaptureUnsupported);
    }
    return cudaSuccess;
}

cudaError_t check_no_capture(void) {
    return captures ? invalidate(captures->data, cudaErrorStreamCaptureUnsupported) : cudaSuccess;
}

void capture_task(cudaStream_t stream, const task *t) {
    GPtrArray *frontier = stream->frontier;
    cudaGraphNode_t node =
        graph_add(stream->capture->graph, t, (cudaGraphNode_t *)frontier->pdata, frontier->len);
    g_ptr_array_set_size(frontier, 0);
    g_ptr_array_add(frontier, node);
}

cudaError_t join_capture(cudaStream_t stream, unsigned long long id, const GPtrArray *nodes) {
    capture *c = find_capture(id);
    REQUIRE(c, cudaErrorInvalidValue);
    if (is_legacy(stream)) return invalidate(c, cudaErrorStreamCaptureImplicit);
    if (stream->capture && stream->capture != c) return invalidate(c, cudaErrorStreamCaptureMerge);
    stream->capture = c;
    for (unsigned i = 0; i < nodes->len; i++)
        if (!g_ptr_array_find(stream->frontier, nodes->pdata[i], NULL))
            g_ptr_array_add(stream->frontier, nodes->pdata[i]);
    return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode) {
    static unsigned long long count;
    ENTER_DEVICE();
    TRY(resolve_stream(&stream));
    REQUIRE(mode <= cudaStreamCaptureModeRelaxed, cudaErrorInvalidValue);
    REQUIRE(!is_legacy(stream), cudaErrorStreamCaptureUnsupported);
    REQUIRE(!stream->capture, cudaErrorIllegalState);
    cudaGraph_t graph;
    TRY(cudaGraphCreate(&graph, 0));
    stream->capture = g_new(capture, 1);
    *stream->capture = (capture){graph, stream, ++count, mode, g_thread_self(), false};
    captures = g_slist_prepend(captures, stream->capture);
    return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph) {
    ENTER_RUNTIME();
    TRY(resolve_stream(&stream));
    REQUIRE(graph, cudaErrorInvalidValue);
    REQUIRE(stream->capture, cudaErrorIllegalState);
    if (stream->capture->origin != stream)
        return invalidate(stream->capture, cudaErrorStreamCaptureUnmatched);
    g_autofree capture *c = stream->capture;
    const bool own = c->mode == cudaStreamCaptureModeRelaxed || c->thread == g_thread_self();
    const cudaError_t error = !own             ? cudaErrorStreamCaptureWrongThread
                              : c->invalidated ? cudaErrorStreamCaptureInvalidated
                              : !graph_ends_in(c->graph, stream->frontier)
                                  ? cudaErrorStreamCaptureUnjoined
                                  : cudaSuccess;
    for (const GSList *item = all_streams; item; item = item->next) {
        cudaStream_t member = item->data;
        if (member->capture != c) continue;
        member->capture = NULL;
        g_ptr_array_set_size(member->frontier, 0);
    }
    captures = g_slist_remove(captures, c);
    if (error) cudaGraphDestroy(c->graph);
    *graph = error ? NULL : c->graph;
    return record_error(error);
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, enum cudaStreamCaptureStatus *status,
                                     unsigned long long *id, cudaGraph_t *graph,
                                     const cudaGraphNode_t **nodes, const cudaGraphEdgeData **edges,
                                     size_t *count) {
    ENTER_DEVICE();
    TRY(resolve_stream(&stream));
    REQUIRE(!is_legacy(stream) || !blocking_capture(), cudaErrorStreamCaptureImplicit);
    if (edges) return not_simulated("edge data in a graph");
    const capture *c = stream->capture;
    if (!c) return ANSWER(status, cudaStreamCaptureStatusNone);
    if (id) *id = c->id;
    if (graph) *graph = c->graph;
    if (nodes) *nodes = (cudaGraphNode_t *)stream->frontier->pdata;
    if (count) *count = stream->frontier->len;
    return ANSWER(status, c->invalidated ? cudaStreamCaptureStatusInvalidated
                                         : cudaStreamCaptureStatusActive);
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, enum cudaStreamCaptureStatus *status) {
    return cudaStreamGetCaptureInfo(stream, status, NULL, NULL, NULL, NULL, NULL);
}

cudaError_t cudaThreadExchangeStreamCaptureMode(enum cudaStreamCaptureMode *mode) {
    REQUIRE(mode && *mode <= cudaStreamCaptureModeRelaxed, cudaErrorInvalidValue);
    const enum cudaStreamCaptureMode earlier = thread_mode;
    thread_mode = *mode;
    *mode = earlier;
    return cudaSuccess;
}
