/* The forms that `report` writes. */
#pragma once

#include "common/common.h"

typedef struct results_file {
    const char *path;
    const cJSON *results;
} results_file;

GString *html_report(const results_file *files, size_t count);
GString *junit_report(const results_file *files, size_t count);
GString *csv_report(const results_file *files, size_t count);
