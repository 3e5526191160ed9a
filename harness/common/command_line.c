#include "common/command_line.h"

static const char *program = "scanbench";
static GString *whole_line;

void append_word(GString *line, const char *word) {
    const bool plain = g_regex_match_simple("^[\\w^+,./=:@-]+\\z", word, G_REGEX_RAW, 0);
    g_autofree char *quoted = plain ? g_strdup(word) : g_shell_quote(word);
    g_string_append_printf(line, " %s", quoted);
}

void remember_command_line(int argc, char **argv) {
    program = argv[0];
    /* Results get shared, so the record leaves out where the program was. */
    whole_line = g_string_new("scanbench");
    for (int i = 1; i < argc; i++) append_word(whole_line, argv[i]);
}

const char *program_as_typed(void) {
    return program;
}

const char *command_line(void) {
    return whole_line ? whole_line->str : "";
}
