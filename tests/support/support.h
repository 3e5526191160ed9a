/* What the tests share: cmocka, scratch folders, and running programs as a user would. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cJSON.h>
#include <glib.h>

G_BEGIN_DECLS
#include <cmocka.h>

#define SCANBENCH (BUILD_DIR "/bin/scanbench")

/* The exit status that CTest shows as "Skipped". */
enum { TEST_SKIPPED = 77 };

/* Everything returned here lives until the test program ends. */

typedef struct outcome {
    int status; /* the exit status, or 128 plus the signal */
    const char *out, *err;
} outcome;

/* Runs a NULL-terminated command line, without a shell, in the scratch folder. */
outcome run_argv(const char *const *argv);
#define run(...) run_argv((const char *const[]){__VA_ARGS__, NULL})

/* A path in this program's scratch folder, which is removed at exit. */
const char *scratch_path(const char *name);
/* Writes a file there and returns its path. A negative length means up to the NUL. */
const char *scratch_file(const char *name, const void *contents, gssize length);

const char *format(const char *pattern, ...) G_GNUC_PRINTF(1, 2);
const char *read_text(const char *path);
cJSON *read_json(const char *path);

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        const char *text_ = (text), *part_ = (part);                                               \
        if (!text_ || !strstr(text_, part_))                                                       \
            fail_msg("\"%s\" is not in:\n%s", part_, text_ ? text_ : "(null)");                    \
    } while (0)

#define assert_status(result, expected)                                                            \
    do {                                                                                           \
        const outcome result_ = (result);                                                          \
        if (result_.status != (expected))                                                          \
            fail_msg("exit %d, not %d:\n%s%s", result_.status, (expected), result_.out,            \
                     result_.err);                                                                 \
    } while (0)

G_END_DECLS
