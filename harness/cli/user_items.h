/* The user's own items, from --values or --input, with their --factors. */
#pragma once

#include "cli/flags.h"
#include "data/data.h"

/* Each of these refuses what it cannot take. */

/* Typed numbers with no --types get the widest of `possible_types` that suits them. */
void take_user_items(selection *asked, const flags *typed, uint32_t possible_types);

/* Typed numbers and files are items of one type and one width. */
void require_one_kind(selection *asked, const char *flag);
/* Every source of a count must agree. */
void set_count(selection *asked, uint64_t count, const char *source);

shared_bytes shared_copy(const void *contents, size_t size);
number_list *numbers_of(const char *flag, char *const *given);
GBytes *items_of(const number_list *numbers, uint32_t type);

/* A second array, given as a list or as a file. */
typedef struct side_array {
    number_list *numbers; /* if it is text */
    GBytes *items;        /* if it is .npy */
    uint32_t type;
    bool rounded; /* as in array_file */
    GArray *shape;
    uint64_t count;
} side_array;

side_array read_side_array(const char *flag, char *const *given, const char *column);
/* A flat array goes with any shape. `items` may be NULL. */
void require_same_shape(const char *flag, const side_array *side, const GArray *items);
void side_array_clear(side_array *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(side_array, side_array_clear)
