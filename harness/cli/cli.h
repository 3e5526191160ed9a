/* The commands, and option parsing that they share. */
#pragma once

#include "common/common.h"

/* Each takes its own name as argv[0], and returns the exit status. */
int list_command(int argc, char **argv);
int check_command(int argc, char **argv);
int bench_command(int argc, char **argv);
int race_command(int argc, char **argv);
int scan_command(int argc, char **argv);
int sim_command(int argc, char **argv);
int new_command(int argc, char **argv);
int worker_command(int argc, char **argv);
int supervise_command(int argc, char **argv);

/* How the program was called: its own name as typed, and the whole line, quoted for a shell. */
void remember_command_line(int argc, char **argv);
const char *program_as_typed(void);
const char *command_line(void);
/* Appends a space and the word, quoted if a shell would need that. */
void append_word(GString *line, const char *word);

/* Takes the options out of argc and argv, leaving the command's name and its operands. Handles
 * --help, and refuses a bad flag with the valid ones. `operands` is NULL if there may be none. */
void parse_options(int *argc, char ***argv, const char *operands, const char *summary,
                   const GOptionEntry *entries);
