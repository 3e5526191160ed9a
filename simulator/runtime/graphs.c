/* Building and inspecting graphs. */
#include "runtime/graph.h"

static void free_node(void *data) {
    cudaGraphNode_t node = data;
    task_clear(&node->task);
    g_array_unref(node->after);
    handle_free(node);
}

cudaError_t cudaGraphCreate(cudaGraph_t *graph, unsigned flags) {
    ENTER_RUNTIME();
    REQUIRE(graph && !flags, cudaErrorInvalidValue);
    *graph = handle_new(HANDLE_GRAPH, sizeof **graph);
    (*graph)->nodes = g_ptr_array_new_with_free_func(free_node);
    return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    ENTER_RUNTIME();
    REQUIRE(handle_is(HANDLE_GRAPH, graph), cudaErrorInvalidValue);
    g_ptr_array_unref(graph->nodes);
    handle_free(graph);
    return cudaSuccess;
}

cudaGraphNode_t graph_add(cudaGraph_t graph, const task *t, const cudaGraphNode_t *after,
                          size_t count) {
    cudaGraphNode_t node = handle_new(HANDLE_NODE, sizeof *node);
    *node = (struct CUgraphNode_st){graph, graph->nodes->len, task_copy(t),
                                    g_array_new(false, false, sizeof(unsigned))};
    for (size_t i = 0; i < count; i++) g_array_append_val(node->after, after[i]->index);
    g_ptr_array_add(graph->nodes, node);
    return node;
}

bool graph_ends_in(cudaGraph_t graph, GPtrArray *nodes) {
    bool *awaited = g_new0(bool, graph->nodes->len), ends = true;
    for (unsigned i = graph->nodes->len; ends && i-- > 0;) {
        cudaGraphNode_t node = node_at(graph, i);
        ends = awaited[i] || g_ptr_array_find(nodes, node, NULL);
        for (unsigned k = 0; k < node->after->len; k++) awaited[dependency_at(node, k)] = true;
    }
    g_free(awaited);
    return ends;
}

cudaError_t cudaGraphClone(cudaGraph_t *clone, cudaGraph_t graph) {
    ENTER_RUNTIME();
    REQUIRE(handle_is(HANDLE_GRAPH, graph), cudaErrorInvalidValue);
    TRY(cudaGraphCreate(clone, 0));
    for (unsigned i = 0; i < graph->nodes->len; i++) {
        cudaGraphNode_t node = node_at(graph, i), twin = graph_add(*clone, &node->task, NULL, 0);
        g_array_append_vals(twin->after, node->after->data, node->after->len);
    }
    return cudaSuccess;
}

static cudaError_t check_nodes(cudaGraph_t graph, const cudaGraphNode_t *nodes, size_t count) {
    REQUIRE(handle_is(HANDLE_GRAPH, graph) && (nodes || !count), cudaErrorInvalidValue);
    for (size_t i = 0; i < count; i++)
        REQUIRE(handle_is(HANDLE_NODE, nodes[i]) && nodes[i]->graph == graph,
                cudaErrorInvalidValue);
    return cudaSuccess;
}

static cudaError_t add_node(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after,
                            size_t count, task t) {
    ENTER_DEVICE();
    TRY(check_nodes(graph, after, count));
    TRY(task_check(&t));
    return ANSWER(node, graph_add(graph, &t, after, count));
}

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                  const cudaGraphNode_t *after, size_t count) {
    return add_node(node, graph, after, count, (task){.type = cudaGraphNodeTypeEmpty});
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                   const cudaGraphNode_t *after, size_t count,
                                   const struct cudaKernelNodeParams *kernel) {
    ENTER_DEVICE();
    task t;
    TRY(kernel_task(&t, kernel, false));
    const cudaError_t error = add_node(node, graph, after, count, t);
    task_clear(&t);
    return error;
}

cudaError_t cudaGraphAddMemcpyNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                   const cudaGraphNode_t *after, size_t count,
                                   const struct cudaMemcpy3DParms *copy) {
    ENTER_DEVICE();
    task t;
    TRY(pitched_copy_task(&t, copy));
    return add_node(node, graph, after, count, t);
}

cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t *node, cudaGraph_t graph,
                                     const cudaGraphNode_t *after, size_t count, void *to,
                                     const void *from, size_t size, enum cudaMemcpyKind kind) {
    return add_node(node, graph, after, count, linear_copy_task(to, from, size, kind));
}

cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                   const cudaGraphNode_t *after, size_t count,
                                   const struct cudaMemsetParams *fill) {
    REQUIRE(fill && fill->width <= DEVICE_MEMORY_BYTES &&
                (fill->elementSize == 1 || fill->elementSize == 2 || fill->elementSize == 4),
            cudaErrorInvalidValue);
    const transfer x = {
        .to = {fill->dst, fill->pitch, 0},
        .extent = {fill->width * fill->elementSize, fill->height, 1},
        .value = fill->value,
        .value_bytes = fill->elementSize,
    };
    return add_node(node, graph, after, count, (task){cudaGraphNodeTypeMemset, .transfer = x});
}

cudaError_t cudaGraphAddHostNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                 const cudaGraphNode_t *after, size_t count,
                                 const struct cudaHostNodeParams *host) {
    REQUIRE(host && host->fn, cudaErrorInvalidValue);
    return add_node(node, graph, after, count, (task){cudaGraphNodeTypeHost, .host = *host});
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t *from,
                                     const cudaGraphNode_t *to, const cudaGraphEdgeData *edges,
                                     size_t count) {
    ENTER_RUNTIME();
    TRY(check_nodes(graph, from, count));
    TRY(check_nodes(graph, to, count));
    if (edges) return not_simulated("edge data in a graph");
    for (size_t i = 0; i < count; i++) g_array_append_val(to[i]->after, from[i]->index);
    return cudaSuccess;
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node,
                                         const struct cudaKernelNodeParams *kernel) {
    ENTER_DEVICE();
    REQUIRE(handle_is(HANDLE_NODE, node) && node->task.type == cudaGraphNodeTypeKernel,
            cudaErrorInvalidValue);
    task t;
    TRY(kernel_task(&t, kernel, node->task.kernel.cooperative));
    task_clear(&node->task);
    node->task = t;
    return cudaSuccess;
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, enum cudaGraphNodeType *type) {
    ENTER_RUNTIME();
    REQUIRE(handle_is(HANDLE_NODE, node), cudaErrorInvalidValue);
    return ANSWER(type, node->task.type);
}

static cudaError_t list_nodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count,
                              bool only_roots) {
    ENTER_RUNTIME();
    REQUIRE(handle_is(HANDLE_GRAPH, graph) && count, cudaErrorInvalidValue);
    size_t listed = 0;
    for (unsigned i = 0; i < graph->nodes->len && (!nodes || listed < *count); i++) {
        if (only_roots && node_at(graph, i)->after->len) continue;
        if (nodes) nodes[listed] = node_at(graph, i);
        listed++;
    }
    for (size_t i = listed; nodes && i < *count; i++) nodes[i] = NULL;
    *count = listed;
    return cudaSuccess;
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count) {
    return list_nodes(graph, nodes, count, false);
}

cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count) {
    return list_nodes(graph, nodes, count, true);
}
