/* The user's own items, typed or in files. Whatever cannot be read rightly is an error. */
#pragma once

#include "common/common.h"
#include "data/output_file.h"
#include "protocol/job.h"

/* numbers.c */

/* Numbers as they were written, before their type is known. */
typedef struct number_list {
    char *source;        /* the flag or the file, for messages */
    GStringChunk *cells; /* holds the numbers */
    GPtrArray *numbers;  /* strings */
    GArray *lines;       /* size_t: where each stood in a file; empty for a flag */
} number_list;

number_list *number_list_new(const char *source);
void number_list_free(number_list *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(number_list, number_list_free)

/* A flag's values, parted by commas or white space. Brackets around them are fine. */
number_list *numbers_in_flag(const char *flag, char *const *given, GError **error);
/* A copy with plain line ends and minus signs, for the caller to free. */
char *plain_text(const char *source, const char *given, size_t length, GError **error);
/* Refuses an entry of a list that is empty, or that a separator has cut from a larger number. */
bool check_entry(const number_list *self, const char *entry, size_t line, unsigned index,
                 bool may_be_cut, GError **error);
bool is_number(const char *text);
bool all_integers(const number_list *self);
GBytes *parse_numbers(const number_list *self, uint32_t type, GError **error);
/* Whether two entries are the same word or the same number. */
bool same_entry(const char *a, const char *b);
/* For two that are the same entry: as versions 1.1 and 1.10 do, and codes 007 and 7. */
bool may_differ_as_labels(const char *a, const char *b);

/* table.c */

/* `column` is a title, or a number from 1. If it is NULL, the text must be one column or one row,
 * or with `pairs` two columns. */
number_list *numbers_in_text(const char *path, GBytes *contents, const char *column, bool pairs,
                             GError **error);

/* shared_bytes.c */

/* Makes bytes that a worker can reach. With `contents` NULL they start as zeros. */
bool share_bytes(const void *contents, uint64_t size, shared_bytes *shared, GError **error);
/* The same, to be filled through the pointer that is returned, and then finished. */
char *share_blank(uint64_t size, shared_bytes *shared, GError **error);
void finish_blank(char *place, shared_bytes shared);
/* A path by which other processes reach them, for the caller to free. It leaves no file behind. */
char *shared_path(shared_bytes shared);
/* All that the descriptor's file holds by now. */
GBytes *map_shared(shared_bytes shared, GError **error);

/* cast.c */

/* A type that files may have, and that is only ever cast from. */
enum { LONG_DOUBLE = 1 << 30 };

static inline size_t scalar_bytes_of(uint32_t type) {
    return type == LONG_DOUBLE ? sizeof(long double) : sb_type_of(type)->bytes;
}

typedef struct cast {
    const char *source; /* for messages */
    uint32_t from, to;
    bool rounded; /* some value has been */
} cast;

/* Floats round. A value that is out of range, or not whole where it must be, is an error. */
bool cast_scalars(cast *self, const void *in, void *out, uint64_t count, GError **error);
bool cast_items(cast *self, shared_bytes *items, GError **error);

/* array_file.c */

typedef enum array_format { FORMAT_NPY, FORMAT_RAW, FORMAT_TEXT, FORMAT_BY_NAME } array_format;

typedef struct array_file {
    array_format format;
    shared_bytes items;  /* for text, its bytes */
    uint32_t type;       /* 0 unless it is .npy */
    GArray *shape;       /* uint64_t; NULL unless it is .npy */
    bool is_bool;        /* the type is then u8 */
    bool is_complex;     /* the type is then that of its two parts */
    bool is_long_double; /* the type is then f64 */
    bool rounded;        /* some item has been, on its way to the type */
} array_file;

/* The path "-" is standard input. */
bool open_array_file(const char *path, array_format format, array_file *file, GError **error);

/* The name gives the format: .npy, text, or else raw binary. */
output_file *claim_array_file(const char *path, GError **error);
typedef struct result_array {
    const sb_call *call; /* gives the type, the operator and the count */
    const GArray *shape; /* a pair for affine counts as an axis, and a complex number does not */
    bool is_complex;
    const char *items;
} result_array;

bool save_array_file(output_file *file, const result_array *result, GError **error);
/* Writes to standard output. */
bool send_array(array_format format, const result_array *result, GError **error);

/* npy.c */

bool is_npy(const char *contents, size_t size);
/* Fills in the type, the shape, and the items, which it makes little-endian and puts in C order. */
bool parse_npy(const char *path, const char *contents, size_t size, array_file *file,
               GError **error);
GString *npy_header(uint32_t type, bool is_complex, const GArray *shape);
