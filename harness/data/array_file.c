#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "data/data.h"
#include "data/receipt.h"

static bool has_extension(const char *path, const char *extensions) {
    g_autofree char *pattern = g_strdup_printf("\\.(%s)\\z", extensions);
    return g_regex_match_simple(pattern, path, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

/* FORMAT_BY_NAME if the name does not say. */
static array_format format_by_name(const char *path) {
    if (has_extension(path, "npy")) return FORMAT_NPY;
    if (has_extension(path, "bin|raw")) return FORMAT_RAW;
    const bool text = has_extension(path, "csv|tsv|txt") || g_str_equal(path, "-");
    return text ? FORMAT_TEXT : FORMAT_BY_NAME;
}

static bool may_hold_items(const char *path, GError **error) {
    return !has_extension(path, "npz|gz|zip|zst|xz|bz2|json") ||
           refusal(error, "%s names %s; arrays go in .npy (numpy.save), .bin or .txt", path,
                   has_extension(path, "json") ? "a JSON file" : "an archive");
}

/* Workers map the items, which they cannot do with a pipe. */
static bool copy_stream(int fd, const char *path, shared_bytes *copy, GError **error) {
    if (!share_bytes(NULL, 0, copy, error)) return false;
    char block[1 << 16];
    ssize_t got;
    while ((got = read(fd, block, sizeof block)) > 0 && write_all(copy->fd, block, got))
        copy->size += got;
    return got == 0 || refusal(error, "cannot read %s: %s", path, g_strerror(errno));
}

/* It can be read only once, but a table there may give both the items and their keys. */
static bool open_standard_input(shared_bytes *bytes, GError **error) {
    static shared_bytes kept;
    if (!kept.fd && !copy_stream(STDIN_FILENO, "standard input", &kept, error)) return false;
    *bytes = (shared_bytes){dup(kept.fd), kept.offset, kept.size};
    return bytes->fd >= 0 || refusal(error, "cannot read standard input: %s", g_strerror(errno));
}

static bool open_bytes(const char *path, shared_bytes *bytes, GError **error) {
    if (g_str_equal(path, "-")) return open_standard_input(bytes, error);
    struct stat info;
    const int fd = open(path, O_RDONLY);
    if (fd < 0 || fstat(fd, &info) != 0)
        return refusal(error, "cannot read %s: %s", path, g_strerror(errno));
    if (S_ISREG(info.st_mode)) {
        *bytes = (shared_bytes){fd, 0, info.st_size};
        return true;
    }
    const bool copied = S_ISFIFO(info.st_mode)
                            ? copy_stream(fd, path, bytes, error)
                            : refusal(error, "cannot read %s: it is not a file or a pipe", path);
    close(fd);
    return copied;
}

/* One item may be digits by chance, so a very short text must end as a line does. */
static bool is_lines_of_digits(const char *contents, size_t size) {
    for (size_t i = 0; i < size; i++)
        if (!contents[i] || !strchr("0123456789+-.,eE \t\r\n", contents[i])) return false;
    return size >= sizeof(uint64_t) || (size > 0 && contents[size - 1] == '\n');
}

/* Any bytes read as raw binary, so that is never a guess. */
static bool choose_format(const char *path, const char *contents, size_t size, array_format *format,
                          GError **error) {
    *format = is_npy(contents, size) ? FORMAT_NPY : format_by_name(path);
    if (*format == FORMAT_RAW && is_lines_of_digits(contents, size))
        return refusal(
            error, "%s is named as raw binary, but holds text; give --format text or raw", path);
    if (*format != FORMAT_BY_NAME) return true;
    return may_hold_items(path, error) &&
           refusal(error,
                   "the name %s does not say what it holds; give --format npy, raw or text, or "
                   "end it in .npy, .bin or .txt",
                   path);
}

bool open_array_file(const char *path, array_format format, array_file *file, GError **error) {
    *file = (array_file){.format = format};
    if (!open_bytes(path, &file->items, error)) return false;
    g_autoptr(GBytes) bytes = map_shared(file->items, error);
    if (!bytes) {
        g_prefix_error(error, "cannot read %s: ", path);
        return false;
    }
    size_t size = 0;
    const char *contents = g_bytes_get_data(bytes, &size);
    if (format == FORMAT_BY_NAME && !choose_format(path, contents, size, &file->format, error))
        return false;
    return file->format != FORMAT_NPY || parse_npy(path, contents, size, file, error);
}

output_file *claim_array_file(const char *path, GError **error) {
    static const file_kind array = {"known as an unchanged result of scan",
                                    .recognises = has_receipt};
    return may_hold_items(path, error) ? output_claim(path, &array, error) : NULL;
}

/* One item a line, with its two parts, if it has them, apart. */
static GString *items_as_text(const result_array *result, char separator) {
    const sb_call *call = result->call;
    GString *text = g_string_new("");
    for (uint64_t i = 0; i < call->count; i++) {
        g_string_append(text, ref_format(call, result->items + i * sb_out_item_bytes(call)).text);
        g_string_append_c(text, result->is_complex && i % 2 == 0 ? ' ' : '\n');
    }
    g_strdelimit(text->str, " ", separator);
    return text;
}

static size_t bytes_of(const result_array *result) {
    return result->call->count * sb_out_item_bytes(result->call);
}

static GString *header_of(const result_array *result) {
    return npy_header(sb_out_type(result->call), result->is_complex, result->shape);
}

bool save_array_file(output_file *file, const result_array *result, GError **error) {
    const char *path = output_path(file);
    const array_format format = format_by_name(path);
    if (format != FORMAT_NPY && format != FORMAT_TEXT)
        return save_with_receipt(file, result->items, bytes_of(result), error);
    const char separator = has_extension(path, "csv")   ? ','
                           : has_extension(path, "tsv") ? '\t'
                                                        : ' ';
    g_autoptr(GString) contents =
        format == FORMAT_TEXT
            ? items_as_text(result, separator)
            : g_string_append_len(header_of(result), result->items, (gssize)bytes_of(result));
    return save_with_receipt(file, contents->str, contents->len, error);
}

bool send_array(array_format format, const result_array *result, GError **error) {
    g_autoptr(GString) start = format == FORMAT_TEXT  ? items_as_text(result, ' ')
                               : format == FORMAT_NPY ? header_of(result)
                                                      : g_string_new("");
    return (write_all(STDOUT_FILENO, start->str, start->len) &&
            (format == FORMAT_TEXT || write_all(STDOUT_FILENO, result->items, bytes_of(result)))) ||
           refusal(error, "cannot write to standard output: %s", g_strerror(errno));
}
