/* NumPy's .npy format, versions 1 to 3: a Python dictionary, then the items. */
#include <inttypes.h>
#include <unistd.h>

#include "common/counts.h"
#include "common/names.h"
#include "data/data.h"

static const char MAGIC[] = "\x93NUMPY";
enum { MAGIC_BYTES = 6, LONGEST_HEADER = 1 << 16, HEADER_ALIGNMENT = 64, MOST_AXES = 64 };

/* As "i4". NumPy has no bf16 of its own, and saves ml_dtypes' as two opaque bytes. */
static char *code_of(uint32_t type, bool is_complex) {
    const size_t bytes = scalar_bytes_of(type);
    if (is_complex) return g_strdup_printf("c%zu", 2 * bytes);
    if (type == LONG_DOUBLE) return g_strdup_printf("f%zu", bytes);
    return g_strdup_printf("%c%zu", type == SB_BF16 ? 'V' : sb_type_of(type)->dtype[0], bytes);
}

bool is_npy(const char *contents, size_t size) {
    return size >= MAGIC_BYTES && memcmp(contents, MAGIC, MAGIC_BYTES) == 0;
}

static char *header_field(const char *path, const char *header, const char *key, const char *value,
                          GError **error) {
    g_autofree char *pattern = g_strdup_printf("['\"]%s['\"]\\s*:\\s*%s", key, value);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (g_regex_match(regex, header, 0, &match)) return g_match_info_fetch(match, 1);
    return null_refusal(error, "%s is damaged: its .npy header has no readable '%s'", path, key);
}

static bool has_code(const char *dtype, uint32_t type, bool is_complex) {
    g_autofree char *code = code_of(type, is_complex);
    return g_str_equal(dtype, code);
}

static bool read_type(const char *path, const char *header, array_file *file, bool *swapped,
                      GError **error) {
    g_autofree char *dtype =
        header_field(path, header, "descr", "(?|['\"]([^'\"]+)|(\\[[^]]*]))", error);
    if (!dtype) return false;
    const char *code = dtype + (strchr("<>=|", *dtype) != NULL);
    *swapped = *dtype == '>';
    file->is_bool = g_str_equal(code, "b1");
    file->is_complex = *code == 'c';
    file->type = file->is_bool ? SB_U8 : 0;
    FOR_EACH_BIT(type, file->is_complex ? SB_F32 | SB_F64 : all_bits(&type_names)) {
        if (has_code(code, type, file->is_complex)) file->type = type;
    }
    /* The file does not say how its long doubles are laid out. NumPy too takes them as its own. */
    file->is_long_double = !file->type && has_code(code, LONG_DOUBLE, file->is_complex);
    if (file->is_long_double) file->type = LONG_DOUBLE;
    return file->type ||
           refusal(error,
                   "%s has the unsupported dtype %s; valid: bool, integers, floats and complex "
                   "numbers. Save %s",
                   path, dtype,
                   *code == '['          ? "one field, as a['name']"
                   : strchr("SU", *code) ? "words as text, one a line, and numbers as "
                                           "a.astype('float64')"
                   : strchr("mM", *code) ? "a.astype('int64')"
                                         : "a.astype('float64')");
}

static GArray *read_shape(const char *path, const char *header, uint64_t *count, GError **error) {
    g_autofree char *text = header_field(path, header, "shape", "\\(([\\d\\s,L]*)\\)", error);
    if (!text) return NULL;
    g_auto(GStrv) lengths = g_strsplit_set(text, ", L\t\n", -1);
    g_autoptr(GArray) shape = g_array_new(FALSE, FALSE, sizeof(uint64_t));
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
        return null_refusal(error, "%s has the shape (%s), which is more than 2^%d items", path,
                            text, LARGEST_COUNT_LOG2);
    if (shape->len > MOST_AXES)
        return null_refusal(error, "%s has more than %d axes", path, MOST_AXES);
    if (shape->len == 0) g_array_append_val(shape, *count);
    return g_steal_pointer(&shape);
}

static void copy_item(const char *from, const array_file *file, bool swapped, char *to) {
    const size_t scalar = scalar_bytes_of(file->type), bytes = scalar << file->is_complex;
    for (size_t i = 0; i < bytes; i++) to[i] = from[swapped ? i ^ (scalar - 1) : i];
    if (file->is_bool) *to = *to != 0;
}

/* Copies the items into C order and this machine's byte order. */
static bool rearrange(const char *items, bool fortran, bool swapped, array_file *file,
                      GError **error) {
    const size_t bytes = scalar_bytes_of(file->type) << file->is_complex;
    const unsigned axes = file->shape->len;
    const uint64_t *lengths = &g_array_index(file->shape, uint64_t, 0);
    uint64_t place[MOST_AXES] = {0}, strides[MOST_AXES] = {0};
    for (uint64_t i = 0, stride = bytes; i < axes; i++) {
        const uint64_t axis = fortran ? i : axes - 1 - i;
        strides[axis] = stride;
        stride *= lengths[axis];
    }

    shared_bytes copy;
    char *to = share_blank(file->items.size, &copy, error);
    if (!to) return false;
    for (uint64_t done = 0, from = 0; done < copy.size; done += bytes) {
        copy_item(items + from, file, swapped, to + done);
        for (unsigned axis = axes; axis-- > 0; place[axis] = 0) {
            from += strides[axis];
            if (++place[axis] < lengths[axis]) break;
            from -= strides[axis] * lengths[axis];
        }
    }
    finish_blank(to, copy);
    close(file->items.fd);
    file->items = copy;
    return true;
}

/* Returns the dictionary's text, and sets `end` to where the items start. */
static char *read_header(const char *path, const char *contents, size_t size, uint64_t *end,
                         GError **error) {
    const unsigned char *bytes = (const unsigned char *)contents;
    if (size < MAGIC_BYTES) return null_refusal(error, "%s is empty or truncated", path);
    if (!is_npy(contents, size))
        return null_refusal(error, "%s is not a .npy file: it lacks the magic bytes", path);
    if (size < MAGIC_BYTES + 6)
        return null_refusal(error, "%s is truncated inside its .npy header", path);
    const unsigned version = bytes[MAGIC_BYTES];
    if (version < 1 || version > 3)
        return null_refusal(error, "%s is .npy version %u; valid: 1 to 3", path, version);

    const size_t length_bytes = version == 1 ? 2 : 4, start = MAGIC_BYTES + 2 + length_bytes;
    size_t length = 0;
    for (size_t i = 0; i < length_bytes; i++) length |= (size_t)bytes[MAGIC_BYTES + 2 + i] << 8 * i;
    if (length > LONGEST_HEADER)
        return null_refusal(error, "%s is damaged: its .npy header is over 64 KiB", path);
    *end = start + length;
    if (*end > size) return null_refusal(error, "%s is truncated inside its .npy header", path);
    return g_strndup(contents + start, length);
}

static bool narrow_long_doubles(const char *path, array_file *file, GError **error) {
    cast narrowing = {path, LONG_DOUBLE, SB_F64, false};
    const bool done = cast_items(&narrowing, &file->items, error);
    file->type = SB_F64;
    file->rounded = narrowing.rounded;
    return done;
}

bool parse_npy(const char *path, const char *contents, size_t size, array_file *file,
               GError **error) {
    g_autofree char *header = read_header(path, contents, size, &file->items.offset, error);
    bool swapped = false;
    if (!header || !read_type(path, header, file, &swapped, error)) return false;
    uint64_t count = 0;
    g_autoptr(GArray) shape = read_shape(path, header, &count, error);
    g_autofree char *order =
        shape ? header_field(path, header, "fortran_order", "(True|False)", error) : NULL;
    if (!order) return false;

    file->items.size = count * scalar_bytes_of(file->type) << file->is_complex;
    const uint64_t held = size - file->items.offset;
    if (held != file->items.size)
        return refusal(
            error, "%s %s: its header promises %" PRIu64 " bytes of items, and it holds %" PRIu64,
            path, held < file->items.size ? "is truncated" : "has more than one array's data",
            file->items.size, held);
    file->shape = g_steal_pointer(&shape);
    const bool fortran = g_str_equal(order, "True");
    if ((fortran || swapped || file->is_bool) &&
        !rearrange(contents + file->items.offset, fortran, swapped, file, error))
        return false;
    return !file->is_long_double || narrow_long_doubles(path, file, error);
}

GString *npy_header(uint32_t type, bool is_complex, const GArray *shape) {
    g_autofree char *code = code_of(type, is_complex);
    GString *header = g_string_new(MAGIC);
    g_string_append_len(header, "\1\0\0\0", 4); /* version 1.0, and room for the length */
    const size_t start = header->len;
    g_string_append_printf(header, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
                           sb_type_of(type)->bytes == 1 ? '|' : '<', code);
    for (unsigned i = 0; i < shape->len; i++)
        g_string_append_printf(header, "%" PRIu64 ",", g_array_index(shape, uint64_t, i));
    g_string_append(header, "), }");
    while ((header->len + 1) % HEADER_ALIGNMENT) g_string_append_c(header, ' ');
    g_string_append_c(header, '\n');
    header->str[start - 2] = (char)(header->len - start);
    header->str[start - 1] = (char)((header->len - start) >> 8);
    return header;
}
