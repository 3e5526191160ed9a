/* `scanbench new`, and plugins given as source. The argument is the extension to try: c or cu. */
#include <glib/gstdio.h>

#include "harness_test.h"

static const char *extension;

static bool recompiles(const char *source, const char *flags) {
    const outcome listed = run(SCANBENCH, "list", "--plugin", source, "--cflags", flags);
    assert_status(listed, 0);
    return strstr(listed.err, "Compiling") != NULL;
}

static void new_never_overwrites(void **state G_GNUC_UNUSED) {
    const char *path = scratch_file(format("kept.%s", extension), "my work", -1);
    assert_refused(run(SCANBENCH, "new", path), "already exists");
    assert_string_equal(read_text(path), "my work");
    assert_refused(run(SCANBENCH, "new", "mine.py"), "must end in .cu");
    assert_contains(run(SCANBENCH, "new", format("cpu-serial.%s", extension)).out,
                    "'my-cpu-serial'");
}

static void the_cache_follows_the_source_its_headers_and_the_flags(void **state G_GNUC_UNUSED) {
    const char *folder = "it's a \"$(touch hit)\" `touch hit`";
    g_mkdir(scratch_path(folder), 0700);
    const char *source = format("%s/my \"scan\".%s", folder, extension),
               *header = format("%s/my name.h", folder);
    assert_status(run(SCANBENCH, "new", source), 0);

    /* As a Windows editor saves it. */
    g_autoptr(GString) text =
        g_string_new(format("\uFEFF#include \"my name.h\"\n%s", read_text(scratch_path(source))));
    assert_int_equal(g_string_replace(text, "\"my--scan-\"", "NAME", 0), 1);
    g_string_replace(text, "\n", "\r\n", 0);
    scratch_file(source, text->str, -1);
    scratch_file(header, "#define NAME \"one\"\n", -1);
    assert_true(recompiles(source, ""));
    assert_false(recompiles(source, ""));
    assert_status(
        run(SCANBENCH, "check", "--plugin", source, "--variants", "one", "--sizes", "1000"), 0);

    scratch_file(header, "#define NAME \"two\"\n", -1);
    assert_contains(run(SCANBENCH, "list", "--plugin", source).out, "two  [");
    assert_true(recompiles(source, "-DA=1 -DB"));

    g_string_append(text, "#error my own words\n");
    scratch_file(source, text->str, -1);
    const outcome broken = run(SCANBENCH, "check", "--plugin", source);
    assert_refused(broken, "my own words");
    assert_contains(broken.err, "did not compile");
    assert_false(g_file_test(scratch_path("hit"), G_FILE_TEST_EXISTS));
}

int main(int argc, char **argv) {
    extension = argc > 1 ? argv[1] : "c";
    g_setenv("XDG_CACHE_HOME", scratch_path("my cache"), TRUE);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(new_never_overwrites),
        cmocka_unit_test(the_cache_follows_the_source_its_headers_and_the_flags),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
