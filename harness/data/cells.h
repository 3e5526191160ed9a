/* What the cells of a table in text look like. A row is an array of strings. */
#pragma once

#include "common/common.h"

/* NULL past the row's end. */
const char *cell_at(const GPtrArray *row, gint64 index);
unsigned filled_cells(const GPtrArray *row);

bool is_title(const char *cell);
bool has_only_titles(const GPtrArray *row);
bool is_comment(const GPtrArray *row);
bool is_labelled_total(const GPtrArray *row);

/* Whether the cells from `first` on are `start`, `start` + 1 and so on, as numbered titles are. */
bool counts_from(const GPtrArray *row, unsigned first, gint64 start);

/* Whether it has digits around one comma, and no other mark. */
bool has_one_comma_alone(const char *cell);
/* "1,5" and "0,001" are fractions, while "1,500" may be a whole number. */
bool has_decimal_comma(const char *cell);
