/* Everything downstream of a results file (docs/results.md): tables, plots, reports, comparison. */
#pragma once

#include "common/common.h"

enum { RESULTS_SCHEMA = 1, RESULTS_LIMIT_MIB = 256 };

/* Reads and validates a results file, or refuses it and names the cause. */
cJSON *load_results(const char *path);
/* The same for several files, in order, with their shares of the copy set. */
GPtrArray *load_all_results(char *const *paths, size_t count);

/* Sets share_of_copy on each timed case that has a copy ceiling to stand against. */
void add_copy_shares(cJSON *results);

/* Prints the ranking of the timed cases and the counts of the simulated ones. */
void print_summary(const cJSON *results);

void save_junit(const cJSON *results, const char *path);

int plot_command(int argc, char **argv);
int report_command(int argc, char **argv);
int compare_command(int argc, char **argv);
