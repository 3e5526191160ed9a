/* A graph, as graphs.c builds it and replay.c runs it. */
#pragma once

#include "runtime/streams.h"

struct CUgraphNode_st {
    cudaGraph_t graph;
    unsigned index;
    task task;
    GArray *after; /* unsigned: the indices of the nodes that it waits for */
};

struct CUgraph_st {
    GPtrArray *nodes;
};

static inline cudaGraphNode_t node_at(cudaGraph_t graph, unsigned index) {
    return graph->nodes->pdata[index];
}

static inline unsigned dependency_at(cudaGraphNode_t node, unsigned index) {
    return g_array_index(node->after, unsigned, index);
}
