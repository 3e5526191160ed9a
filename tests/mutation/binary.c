#include "binary.h"

#include "support.h"

#include <string.h>
#include <zstd.h>

/* A fatbinary is a container of entries, each a header and a payload, all aligned to 8 bytes. */
typedef struct container {
    uint64_t signature, entries_bytes;
} container;

typedef struct entry {
    uint16_t kind, version;
    uint32_t header_bytes;
    uint64_t payload_bytes;
    uint32_t compressed_bytes;
    uint8_t other[36];
    uint64_t text_bytes;
} entry;

static const uint64_t SIGNATURE = 0x00100001ba55ed50; /* header size, version, magic */
enum { PTX_KIND = 1 };

typedef struct module {
    container *fatbinary;
    entry *ptx_entry;
    char *ptx;
} module;

static char *decompress(const entry *ptx_entry) {
    char *text = g_malloc0(ptx_entry->text_bytes + 1);
    const char *payload = (const char *)ptx_entry + ptx_entry->header_bytes;
    const size_t result =
        ZSTD_decompress(text, ptx_entry->text_bytes, payload, ptx_entry->compressed_bytes);
    if (ZSTD_isError(result)) fail_msg("the PTX is not in zstd, as it is by nvcc's default");
    return text;
}

static module find_module(const GByteArray *binary, const char *kernel) {
    for (size_t at = 0; at + sizeof(container) <= binary->len; at += 8) {
        container *fatbinary = (container *)(binary->data + at);
        if (fatbinary->signature != SIGNATURE) continue;
        for (size_t offset = 0; offset < fatbinary->entries_bytes;) {
            entry *next = (entry *)((char *)(fatbinary + 1) + offset);
            offset += next->header_bytes + next->payload_bytes;
            if (next->kind != PTX_KIND) continue;
            char *ptx = decompress(next);
            if (strstr(ptx, kernel)) return (module){fatbinary, next, ptx};
            g_free(ptx);
        }
    }
    g_error("no PTX holds %s", kernel);
}

GByteArray *binary_load(const char *path) {
    char *bytes = NULL;
    gsize length = 0;
    if (!g_file_get_contents(path, &bytes, &length, NULL)) fail_msg("cannot read %s", path);
    return g_byte_array_new_take((guint8 *)bytes, length);
}

void binary_rename(GByteArray *binary, const char *from, const char *to) {
    const size_t bytes = strlen(from) + 1;
    assert_int_equal(strlen(to) + 1, bytes);
    guint8 *const end = binary->data + binary->len;
    for (guint8 *at = binary->data; (at = memmem(at, end - at, from, bytes)); at += bytes)
        memcpy(at, to, bytes);
}

char *binary_get_ptx(const GByteArray *binary, const char *kernel) {
    return find_module(binary, kernel).ptx;
}

void binary_set_ptx(GByteArray *binary, const char *kernel, const char *ptx) {
    const module old = find_module(binary, kernel);
    g_free(old.ptx);
    entry *only = memmove(old.fatbinary + 1, old.ptx_entry, old.ptx_entry->header_bytes);
    only->text_bytes = strlen(ptx) + 1;
    const size_t compressed =
        ZSTD_compress((char *)only + only->header_bytes,
                      old.fatbinary->entries_bytes - only->header_bytes, ptx, only->text_bytes, 1);
    assert_false(ZSTD_isError(compressed));
    only->compressed_bytes = compressed;
    only->payload_bytes = (compressed + 7) / 8 * 8;
    old.fatbinary->entries_bytes = only->header_bytes + only->payload_bytes;
}
