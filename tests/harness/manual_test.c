/* Runs the ```console blocks of a page of the manual, in order, in an empty folder.
 *
 * A line after "$ " is a command, which must exit 0 unless "# exits N" ends it. Each other line
 * must be in that command's output, where "..." stands for any text. */
#include "support.h"

static const char *page;

static void expect_line(const char *output, const char *line) {
    g_auto(GStrv) parts = g_strsplit(line, "...", -1);
    for (char **part = parts; *part; part++) {
        assert_contains(output, g_strstrip(*part));
        output = strstr(output, *part) + strlen(*part);
    }
}

static const char *run_line(const char *command) {
    const char *note = strstr(command, "# exits ");
    const outcome result = run("sh", "-c", command);
    assert_status(result, note ? g_ascii_digit_value(note[strlen("# exits ")]) : 0);
    return format("%s%s", result.out, result.err);
}

static void the_commands_do_what_the_page_shows(void **state G_GNUC_UNUSED) {
    g_auto(GStrv) lines = g_strsplit(read_text(page), "\n", -1);
    const char *output = "";
    int commands = 0;
    gboolean in_block = FALSE;
    for (char **line = lines; *line; line++) {
        if (g_str_has_prefix(*line, "```"))
            in_block = g_str_equal(*line, "```console");
        else if (in_block && g_str_has_prefix(*line, "$ "))
            output = run_line(*line + 2);
        else if (in_block)
            expect_line(output, *line);
        commands += in_block && g_str_has_prefix(*line, "$ ");
    }
    assert_true(commands > 0);
}

int main(int argc, char **argv) {
    page = argc > 1 ? argv[1] : SOURCE_DIR "/docs/tutorial.md";
    g_setenv("PATH", format(BUILD_DIR "/bin:%s", g_getenv("PATH")), TRUE);
    g_setenv("XDG_CACHE_HOME", scratch_path("cache"), TRUE);
    g_setenv("CUDA_VISIBLE_DEVICES", "", TRUE);
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_commands_do_what_the_page_shows)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
