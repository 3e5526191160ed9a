/* NVIDIA's compute-sanitizer, run over the cases of `race` where there is a GPU. */
#pragma once

#include "run/record.h"

/* Returns NULL and the program's path, for the caller to free; or why it cannot be run. */
const char *find_sanitizer(const catalog *found, char **program);

/* Runs each tool over each variant, and records findings and one verdict a tool. Returns NULL, or
 * why nothing could be checked. */
const char *run_sanitizer(record *run, const catalog *found, const char *program,
                          device_kind device);

/* log.c */

typedef struct sanitizer_log {
    cJSON *findings;    /* an array, in the form of the results */
    bool has_summary;   /* without one, the tool checked nothing */
    uint64_t problems;  /* by the summary, warnings included */
    char *tool_failure; /* the first complaint that is not about the kernels, or NULL */
    bool refused_gpu;
} sanitizer_log;

sanitizer_log parse_sanitizer_log(const char *tool, const char *text);
void sanitizer_log_clear(sanitizer_log *log);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(sanitizer_log, sanitizer_log_clear)
