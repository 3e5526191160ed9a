#include "support.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

static char *scratch;
static GSList *kept; /* reachable, so that LeakSanitizer reports only the product's leaks */

static void *keep(void *pointer) {
    kept = g_slist_prepend(kept, pointer);
    return pointer;
}

static int remove_entry(const char *path, const struct stat *info G_GNUC_UNUSED,
                        int kind G_GNUC_UNUSED, struct FTW *place G_GNUC_UNUSED) {
    return remove(path);
}

static void remove_scratch(void) {
    nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(const char *name) {
    if (!scratch) {
        scratch = g_dir_make_tmp("scanbench-test-XXXXXX", NULL);
        assert_non_null(scratch);
        atexit(remove_scratch);
    }
    return keep(g_build_filename(scratch, name, NULL));
}

const char *scratch_file(const char *name, const void *contents, gssize length) {
    const char *path = scratch_path(name);
    assert_true(g_file_set_contents(path, contents, length, NULL));
    return path;
}

outcome run_argv(const char *const *argv) {
    char *out = NULL, *err = NULL;
    int status = 0;
    g_autoptr(GError) error = NULL;
    if (!g_spawn_sync(scratch_path(""), (char **)argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &out,
                      &err, &status, &error))
        fail_msg("%s", error->message);
    return (outcome){WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), keep(out),
                     keep(err)};
}

const char *format(const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    char *text = g_strdup_vprintf(pattern, arguments);
    va_end(arguments);
    return keep(text);
}

const char *read_text(const char *path) {
    char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL)) fail_msg("cannot read %s", path);
    return keep(text);
}

cJSON *read_json(const char *path) {
    cJSON *json = cJSON_Parse(read_text(path));
    if (!json) fail_msg("%s is not JSON", path);
    return keep(json);
}
