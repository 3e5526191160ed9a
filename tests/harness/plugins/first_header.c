/* A plugin with its own copy of the table as ABI version 1 first had it. It must always load, so
 * this file never follows changes to plugin.h. */
#include <stddef.h>
#include <stdint.h>

typedef struct call {
    uint32_t struct_size, type, op, mode, features, threads;
    uint64_t count;
    const void *in;
    void *out, *workspace;
    size_t workspace_bytes;
    void *stream, *state;
} call;

typedef struct variant {
    uint32_t abi_version, struct_size;
    const char *name, *summary;
    uint32_t memory, types, ops, modes, features, traits;
    int (*run)(const call *);
    void *workspace_bytes, *unsupported, *tile_items, *prepare, *release;
} variant;

static int run(const call *request) {
    uint64_t sum = 0;
    for (uint64_t i = 0; i < request->count; i++)
        ((uint64_t *)request->out)[i] = sum += ((const uint64_t *)request->in)[i];
    return 0;
}

__attribute__((visibility("default"))) const variant *scanbench_variant(uint32_t index) {
    /* What lies past struct_size must not be read as members. */
    static const struct {
        variant table;
        intptr_t beyond[4];
    } padded = {{1, sizeof(variant), "first-header", "", 0, 8, 1, 1, .run = run}, {-1, -1, -1, -1}};
    return index == 0 ? &padded.table : NULL;
}
