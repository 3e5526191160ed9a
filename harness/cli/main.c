#include <locale.h>
#include <stdio.h>

#include "cli/cli.h"

typedef struct command {
    const char *name, *summary;
    int (*run)(int argc, char **argv);
} command;

static const command commands[] = {
    {NULL, NULL, NULL},
};

int main(int argc, char **argv) {
    setlocale(LC_CTYPE, "C.UTF-8");
    for (const command *each = commands; argc > 1 && each->name; each++)
        if (g_ascii_strcasecmp(argv[1], each->name) == 0) return each->run(argc - 1, argv + 1);
    refuse("unknown command");
}
