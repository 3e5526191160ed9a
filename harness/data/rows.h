/* Text, cut into rows of cells. */
#pragma once

#include "common/common.h"

/* `title` is that of a column which is sought, or NULL. */
char separator_of(const char *text, const char *title);

/* Gets each row's strings, which last until it returns, and the line where the row ends. */
typedef bool row_taker(void *context, const GPtrArray *row, size_t line, GError **error);

/* Cuts the text up in place, until a row is refused. */
bool read_rows(const char *source, char *text, char separator, row_taker *take, void *context,
               GError **error);
