#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "data/data.h"

shared_bytes share_bytes(const void *contents, uint64_t size) {
    const int fd = memfd_create("scanbench", 0);
    if (fd < 0 || ftruncate(fd, (off_t)size) != 0 ||
        (contents && write(fd, contents, size) != (ssize_t)size))
        refuse("no memory for the items: %s", g_strerror(errno));
    return (shared_bytes){fd, 0, size};
}

static bool has_extension(const char *path, const char *extensions) {
    g_autofree char *pattern = g_strdup_printf("\\.(%s)\\z", extensions);
    return g_regex_match_simple(pattern, path, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

/* Any bytes read as raw binary, so a file that is plainly something else must be stopped here. */
static void require_raw_name(const char *path) {
    if (has_extension(path, "txt|csv|tsv|json"))
        refuse("%s names a text file; arrays go in .npy or raw binary, and typed numbers in "
               "--values",
               path);
    if (has_extension(path, "npz|gz|zip|zst|xz|bz2"))
        refuse("%s names an archive; arrays go in .npy (numpy.save) or raw binary", path);
}

array_file open_array_file(const char *path) {
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        refuse("cannot read %s: it is not a regular file", path);
    const int fd = open(path, O_RDONLY);
    if (fd < 0) refuse("cannot read %s: %s", path, g_strerror(errno));
    g_autoptr(GError) error = NULL;
    g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(fd, FALSE, &error);
    if (!mapped) refuse("cannot read %s: %s", path, error->message);
    const char *contents = g_mapped_file_get_contents(mapped);
    const size_t size = g_mapped_file_get_length(mapped);

    array_file file = {.items.size = size};
    if (is_npy(contents, size))
        file = parse_npy(path, contents, size);
    else if (has_extension(path, "npy"))
        refuse("%s is %s", path,
               size < 6 ? "empty or truncated" : "not a .npy file: it lacks the magic bytes");
    else
        require_raw_name(path);
    file.items.fd = fd;
    return file;
}

void save_array_file(const char *path, uint32_t type, const GArray *shape, const void *items,
                     size_t bytes) {
    if (!has_extension(path, "npy")) {
        require_raw_name(path);
        save_file(path, bytes ? items : "", bytes);
        return;
    }
    g_autoptr(GString) contents = npy_header(type, shape);
    g_string_append_len(contents, items, (gssize)bytes);
    save_file(path, contents->str, contents->len);
}
