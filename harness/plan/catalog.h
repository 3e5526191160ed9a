/* The selected variants and the devices to run them on, as workers report them. */
#pragma once

#include "plan/selection.h"
#include "protocol/case_result.h"

typedef struct variant {
    char *name, *summary, *known_finding;
    char *plugin;         /* the shared object, or the Python file */
    const char *given_as; /* the --plugin argument; NULL for a built-in one */
    unsigned place;       /* in the catalog */
    uint32_t index, memory, types, ops, modes, features, traits;
    bool bare; /* it is a function with no table */
    /* What stands for --types where that is not given, as in selection.out_types; or all 0. */
    uint32_t out_types[32];
    case_result *load_failure; /* NULL unless the plugin died while loading */
} variant;

/* It lasts as long as the program. */
typedef struct catalog {
    GPtrArray *variants;
    device_kind cuda_device;
    cJSON *gpu, *simulator;      /* descriptions; NULL where missing or not wanted */
    char *no_gpu, *no_simulator; /* and why */
} catalog;

const catalog *find_variants(const selection *asked, GError **error);

/* A Python function takes any type, and so gets that of a file, which `scan` reads after it. */
void offer_file_type(const catalog *listed, const selection *asked);

static inline device_kind device_of(const catalog *found, const variant *which) {
    return which->memory == SB_HOST ? DEVICE_CPU : found->cuda_device;
}

/* The caller frees these. */
char *file_stem(const char *path);
char *builtin_plugin(const char *name); /* its path, or NULL if no built-in has that name */
