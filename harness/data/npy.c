/* NumPy's .npy format, versions 1 to 3: a Python dictionary, then the items. */
#include <inttypes.h>

#include "common/counts.h"
#include "data/data.h"

static const char MAGIC[] = "\x93NUMPY";
enum { MAGIC_BYTES = 6, LONGEST_HEADER = 1 << 16, HEADER_ALIGNMENT = 64 };

/* In the order of the type bits. */
static const char *const dtypes[] = {"i4", "u4", "i8", "u8", "f4", "f8"};

bool is_npy(const char *contents, size_t size) {
    return size >= MAGIC_BYTES && memcmp(contents, MAGIC, MAGIC_BYTES) == 0;
}

static char *header_field(const char *path, const char *header, const char *key,
                          const char *value) {
    g_autofree char *pattern = g_strdup_printf("['\"]%s['\"]\\s*:\\s*%s", key, value);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, header, 0, &match))
        refuse("%s is damaged: its .npy header has no readable '%s'", path, key);
    return g_match_info_fetch(match, 1);
}

static uint32_t read_type(const char *path, const char *header) {
    g_autofree char *dtype = header_field(path, header, "descr", "(?|['\"]([^'\"]+)|(\\[[^]]*]))");
    for (unsigned i = 0; i < G_N_ELEMENTS(dtypes); i++) {
        if (!g_str_equal(dtype + 1, dtypes[i])) continue;
        if (*dtype == '<' || *dtype == '=') return 1U << i;
        if (*dtype == '>')
            refuse("%s is big-endian (dtype %s); save it with a.astype('<%s')", path, dtype,
                   dtypes[i]);
    }
    refuse("%s has the unsupported dtype %s; valid: int32, uint32, int64, uint64, float32, float64",
           path, dtype);
}

static GArray *read_shape(const char *path, const char *header, uint64_t *count) {
    g_autofree char *text = header_field(path, header, "shape", "\\(([\\d\\s,L]*)\\)");
    g_auto(GStrv) lengths = g_strsplit_set(text, ", L\t\n", -1);
    GArray *shape = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    long double room = 1;
    *count = 1;
    for (char **each = lengths; *each; each++) {
        if (!**each) continue;
        const uint64_t length = g_ascii_strtoull(*each, NULL, 10);
        g_array_append_val(shape, length);
        room *= (long double)MAX(length, 1);
        *count *= length;
    }
    if (room > (long double)(UINT64_C(1) << LARGEST_COUNT_LOG2))
        refuse("%s has the shape (%s), which is more than 2^%d items", path, text,
               LARGEST_COUNT_LOG2);
    if (shape->len == 0) g_array_append_val(shape, *count);
    return shape;
}

/* With one long axis at most, both orders are the same. */
static void require_c_order(const char *path, const char *header, const GArray *shape) {
    g_autofree char *fortran = header_field(path, header, "fortran_order", "(True|False)");
    unsigned long_axes = 0;
    for (unsigned i = 0; i < shape->len; i++) long_axes += g_array_index(shape, uint64_t, i) > 1;
    if (g_str_equal(fortran, "True") && long_axes > 1)
        refuse("%s is in Fortran order; save it with numpy.ascontiguousarray(a)", path);
}

array_file parse_npy(const char *path, const char *contents, size_t size) {
    const unsigned char *bytes = (const unsigned char *)contents;
    if (size < MAGIC_BYTES + 6) refuse("%s is truncated inside its .npy header", path);
    const unsigned version = bytes[MAGIC_BYTES];
    if (version < 1 || version > 3) refuse("%s is .npy version %u; valid: 1 to 3", path, version);

    const size_t length_bytes = version == 1 ? 2 : 4, start = MAGIC_BYTES + 2 + length_bytes;
    size_t length = 0;
    for (size_t i = 0; i < length_bytes; i++) length |= (size_t)bytes[MAGIC_BYTES + 2 + i] << 8 * i;
    if (length > LONGEST_HEADER) refuse("%s is damaged: its .npy header is over 64 KiB", path);
    if (start + length > size) refuse("%s is truncated inside its .npy header", path);
    g_autofree char *header = g_strndup(contents + start, length);

    uint64_t count = 0;
    array_file file = {.type = read_type(path, header), .shape = read_shape(path, header, &count)};
    require_c_order(path, header, file.shape);
    file.items.offset = start + length;
    file.items.size = count * sb_item_bytes(&(sb_call){.type = file.type});
    const uint64_t held = size - file.items.offset;
    if (held != file.items.size)
        refuse("%s %s: its header promises %" PRIu64 " bytes of items, and it holds %" PRIu64, path,
               held < file.items.size ? "is truncated" : "has more than one array's data",
               file.items.size, held);
    return file;
}

GString *npy_header(uint32_t type, const GArray *shape) {
    GString *header = g_string_new(MAGIC);
    g_string_append_len(header, "\1\0\0\0", 4); /* version 1.0, and room for the length */
    const size_t start = header->len;
    g_string_append_printf(header, "{'descr': '<%s', 'fortran_order': False, 'shape': (",
                           dtypes[__builtin_ctz(type)]);
    for (unsigned i = 0; i < shape->len; i++)
        g_string_append_printf(header, "%" PRIu64 ",", g_array_index(shape, uint64_t, i));
    g_string_append(header, "), }");
    while ((header->len + 1) % HEADER_ALIGNMENT) g_string_append_c(header, ' ');
    g_string_append_c(header, '\n');
    header->str[start - 2] = (char)(header->len - start);
    header->str[start - 1] = (char)((header->len - start) >> 8);
    return header;
}
