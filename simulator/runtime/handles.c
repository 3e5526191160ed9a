#include "runtime/runtime.h"

static GHashTable *kind_of;

void *handle_new(handle_kind kind, size_t size) {
    if (!kind_of) kind_of = g_hash_table_new_full(NULL, NULL, g_free, NULL);
    void *handle = g_malloc0(size);
    g_hash_table_insert(kind_of, handle, GUINT_TO_POINTER(kind));
    return handle;
}

bool handle_is(handle_kind kind, const void *handle) {
    return kind_of && GPOINTER_TO_UINT(g_hash_table_lookup(kind_of, handle)) == kind;
}

void handle_free(void *handle) {
    g_hash_table_remove(kind_of, handle);
}
