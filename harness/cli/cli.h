/* The commands, and option parsing that they share. */
#pragma once

#include "common/common.h"

/* Each takes its own name as argv[0], and returns the exit status. */

/* Takes the options out of argc and argv, leaving the command's name and its operands. Handles
 * --help, and refuses a bad flag with the valid ones. `operands` is NULL if there may be none. */
void parse_options(int *argc, char ***argv, const char *operands, const char *summary,
                   const GOptionEntry *entries);
