/* How the program was called, and command lines for people to paste. */
#pragma once

#include "common/common.h"

void remember_command_line(int argc, char **argv);
const char *program_as_typed(void);
const char *command_line(void);
/* Appends a space and the word, quoted if a shell would need that. */
void append_word(GString *line, const char *word);
