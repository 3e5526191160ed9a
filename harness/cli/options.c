#include "cli/cli.h"

void parse_options(int *argc, char ***argv, const char *operands, const char *summary,
                   const GOptionEntry *entries) {
    g_autofree char *name = g_strconcat("scanbench ", (*argv)[0], NULL);
    g_set_prgname(name);
    g_autoptr(GOptionContext) context = g_option_context_new(operands);
    g_option_context_set_summary(context, summary);
    g_option_context_add_main_entries(context, entries, NULL);

    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse(context, argc, argv, &error)) {
        GString *valid = g_string_new("");
        for (const GOptionEntry *entry = entries; entry->long_name; entry++)
            g_string_append_printf(valid, " --%s", entry->long_name);
        refuse("%s\n%s takes:%s --help", error->message, name, valid->str);
    }
    if (!operands && *argc > 1)
        refuse("unexpected argument '%s'; see '%s --help'", (*argv)[1], name);
}
