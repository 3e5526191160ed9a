/* The numbers of a text file, as people, spreadsheets, pandas and NumPy save them.
 *
 * Every file is read as a table: titles, if any, and then rows of values. One column is taken. If
 * none is asked for, the table must have only one, or only one row, or for pairs two columns.
 * Whatever could be read in two ways is refused. */
#include "data/cells.h"
#include "data/data.h"
#include "data/rows.h"

/* A larger number, such as a year, is a title. */
enum { MOST_NUMBERED_COLUMN = 999 };

typedef struct reader {
    const char *wanted; /* as given to --column, or NULL */
    bool pairs;
    char separator;
    number_list *list;

    const GPtrArray *row; /* being read */
    size_t line;
    size_t value_rows;
    gint64 index;      /* of the column, from 0; negative while its title is sought */
    size_t width;      /* of the first row that was used */
    unsigned titles;   /* in the last row above the values */
    size_t title_line; /* where that row ended */
    unsigned heading;  /* the cells of a heading that stands directly above that row */
    size_t gap_line;   /* a row of empty cells since then, which may be a missing value */
    bool by_title;
    bool marked;       /* the titles follow a "#", as numpy.savetxt writes them */
    size_t total_line; /* the last row, if it is labelled as a total */
    GPtrArray *above;  /* the last row of titles, or else the first of values */

    GString *first_row; /* that has several cells, for messages */
    unsigned first_width;
} reader;

/* Titles */

static bool follows_blank_row(const reader *self) {
    return self->line > self->title_line + 1;
}

static bool follows_comment(const reader *self) {
    return self->above->len && is_comment(self->above);
}

/* Above the titles may stand comments, and a heading, which has fewer cells than they, or one cell
 * and a blank row under it. Any other word is a value, and is refused if it should be a number. */
static bool is_title_row(const reader *self) {
    const GPtrArray *row = self->row;
    if (self->value_rows || self->by_title) return false;
    if (is_comment(row)) return true;
    const bool under_heading =
        follows_comment(self) || (self->titles == 1 && follows_blank_row(self));
    if (filled_cells(row) <= self->titles && !under_heading) return false;
    if (!*cell_at(row, 0) && counts_from(row, 1, 0)) return true;
    const char *cell = cell_at(row, self->index);
    return cell && *cell ? is_title(cell) : has_only_titles(row);
}

static void keep_above(reader *self) {
    g_ptr_array_set_size(self->above, 0);
    for (unsigned i = 0; i < self->row->len; i++)
        g_ptr_array_add(self->above, g_strdup(cell_at(self->row, i)));
}

static bool take_titles(reader *self, GError **error) {
    const GPtrArray *row = self->row;
    self->heading =
        is_comment(row) || follows_comment(self) || follows_blank_row(self) ? 0 : self->titles;
    self->gap_line = 0;
    self->titles = filled_cells(row);
    self->title_line = self->line;
    self->width = cell_at(row, self->index) ? row->len : 0;
    keep_above(self);
    const bool numbered = self->wanted && counts_from(row, 1, 0);
    for (unsigned i = 0; numbered && i < row->len; i++)
        if (i != self->index && g_str_equal(cell_at(row, i), self->wanted))
            return refusal(error,
                           "column %s may be the one at that place in %s, or the one with that "
                           "title in line %zu; save the table with words for titles, or with none",
                           self->wanted, self->list->source, self->line);
    return true;
}

static bool seek_title(reader *self, GError **error) {
    g_autofree char *wanted = g_utf8_casefold(self->wanted, -1);
    unsigned exact = 0, alike = 0;
    for (unsigned i = 0; i < self->row->len; i++) {
        const char *cell = cell_at(self->row, i);
        if (i == 0 && *cell == '#' && *self->wanted != '#') cell += strspn(cell, "# ");
        g_autofree char *title = g_utf8_casefold(cell, -1);
        const bool same = g_str_equal(cell, self->wanted);
        if (!same && !g_str_equal(title, wanted)) continue;
        if (same || !exact) self->index = i;
        *(same ? &exact : &alike) += 1;
    }
    self->width = self->row->len;
    self->gap_line = 0;
    self->titles = filled_cells(self->row);
    self->marked = g_str_equal(cell_at(self->row, 0), "#");
    return (exact ? exact : alike) <= 1 ||
           refusal(error,
                   "line %zu of %s has several columns named '%s'; give --column the number of "
                   "one, from 1",
                   self->line, self->list->source, self->wanted);
}

/* The sign that the row above this one holds titles, whatever it has in the wanted column. */
static bool has_word_over_number(const reader *self) {
    for (unsigned i = 0; i < MIN(self->above->len, self->row->len); i++)
        if (is_number(cell_at(self->row, i)) && is_title(cell_at(self->above, i))) return true;
    return false;
}

/* As in "name,2023,2024". */
static bool counts_after_label(const GPtrArray *row) {
    return row->len > 2 && is_title(cell_at(row, 0)) &&
           counts_from(row, 1, g_ascii_strtoll(cell_at(row, 1), NULL, 10));
}

/* Titles may be numbers, such as years, a column of labels may have none, and a heading may end in
 * a comma and a year. */
static bool first_value_may_be_title(const reader *self) {
    if (self->titles) return false;
    const bool empty_corner = !*cell_at(self->above, 0) && *cell_at(self->row, 0);
    const bool like_heading = strchr(cell_at(self->above, 0), ' ') &&
                              self->line > g_array_index(self->list->lines, size_t, 0) + 1;
    return empty_corner || like_heading || has_word_over_number(self) ||
           (counts_after_label(self->above) && !counts_after_label(self->row));
}

/* The wanted column's title, if it was not sought and stands directly above this row. */
static const char *title_above(const reader *self) {
    const bool titled = self->titles && !self->by_title && !follows_blank_row(self);
    return titled && !follows_comment(self) ? cell_at(self->above, self->index) : NULL;
}

/* Values of one column */

static void add_entry(number_list *list, const char *cell, size_t line) {
    g_ptr_array_add(list->numbers, g_string_chunk_insert(list->cells, cell));
    g_array_append_val(list->lines, line);
}

static void add_value(reader *self, const char *cell) {
    /* Keys may be words, and one that the next row repeats was no title. */
    if (!self->list->numbers->len && g_strcmp0(title_above(self), cell) == 0)
        add_entry(self->list, cell, self->title_line);
    add_entry(self->list, cell, self->line);
}

static void note_first_values(reader *self) {
    if (!self->titles && counts_from(self->row, 0, 0))
        warn("line %zu of %s is read as values. If it holds pandas' titles for unnamed columns, "
             "save the file with header=False",
             self->line, self->list->source);
    if (!self->titles) keep_above(self);
    if (self->separator != ' ') return;
    /* A mark before the titles has no column under it, and a title with spaces has only one. */
    const bool shifted = self->marked && self->row->len + 1 == self->width;
    if (shifted) self->index = MAX(self->index - 1, 0);
    if (shifted || !self->by_title) self->width = self->row->len;
}

static bool refuse_empty_cell(const reader *self, size_t line, GError **error) {
    return refusal(error, "line %zu of %s has nothing in column '%s'", line, self->list->source,
                   self->wanted);
}

static bool take_wanted_cell(reader *self, GError **error) {
    const GPtrArray *row = self->row;
    const number_list *list = self->list;
    if (self->value_rows == 0) note_first_values(self);
    if (self->value_rows == 1 && first_value_may_be_title(self))
        return refusal(error,
                       "'%.80s' in line %zu of %s may be a title or a value; give the column a "
                       "word for its title, or give --column a title that is no column's number",
                       (char *)list->numbers->pdata[0], g_array_index(list->lines, size_t, 0),
                       list->source);
    self->total_line = is_labelled_total(row) ? self->line : 0;
    if (!self->width) self->width = row->len;
    const char *cell = cell_at(row, self->index);
    if (!cell || !*cell) return refuse_empty_cell(self, self->line, error);
    const bool more = row->len > self->width && *cell_at(row, (gint64)self->width);
    /* Between spaces, a missing cell leaves no gap. */
    const bool fewer = self->separator == ' ' && row->len < self->width;
    if (more || fewer)
        return refusal(
            error, "line %zu of %s has %s cells than the first row, so its columns are in doubt",
            self->line, list->source, more ? "more" : "fewer");
    add_value(self, cell);
    return true;
}

/* Values where no column is asked for */

static bool refuse_table(const reader *self, size_t line, GError **error) {
    return refusal(error,
                   "line %zu of %s has several entries; choose a column of a table with --column "
                   "(for keys, --key-column), or give one column or one row of numbers, with a "
                   "point for decimals and no other marks",
                   line, self->list->source);
}

static bool take_all_cells(reader *self, GError **error) {
    const GPtrArray *row = self->row;
    const number_list *list = self->list;
    unsigned width = row->len;
    while (width > 1 && !*cell_at(row, width - 1)) width--;
    if (self->value_rows == 0) self->width = width;

    /* A table read row by row is seldom what is meant, and 1,5 may be one and a half. */
    const unsigned most = self->pairs ? 2 : 1;
    if (self->value_rows && self->width > most)
        return refuse_table(self, g_array_index(list->lines, size_t, 0), error);
    if (width > most && (self->value_rows || self->titles))
        return refuse_table(self, self->line, error);
    for (unsigned i = 0; i < width; i++) {
        const char *cell = cell_at(row, i);
        if (!check_entry(list, cell, self->line, i, strchr(", ", self->separator), error))
            return false;
        add_value(self, cell);
    }
    /* A missing number would shift every later pair. */
    return width == self->width ||
           refusal(error, "line %zu of %s does not have as many entries as the first", self->line,
                   list->source);
}

/* The whole file */

static void keep_first_row(reader *self) {
    self->first_width = self->row->len;
    g_string_truncate(self->first_row, 0);
    for (unsigned i = 0; i < self->row->len; i++)
        g_string_append_printf(self->first_row, "%s%s", i ? ", " : "", cell_at(self->row, i));
}

/* In a table of one column, a row of empty cells is a missing value: pandas writes "" for one. */
static bool has_one_column(const reader *self) {
    return !self->wanted || (self->row->len == 1 && self->width <= 1);
}

/* Refuses what was passed over above the first value, if that shows it to have been one too. */
static bool check_rows_above(const reader *self, GError **error) {
    if (self->gap_line && has_one_column(self))
        return check_entry(self->list, "", self->gap_line, 0, false, error);
    if (self->wanted && g_strcmp0(title_above(self), "") == 0 && !has_word_over_number(self) &&
        !counts_from(self->above, 1, 0))
        return refuse_empty_cell(self, self->title_line, error);
    return self->row->len > self->heading ||
           refusal(error, "line %zu of %s has more cells than those above and below it",
                   self->title_line, self->list->source);
}

static bool take_row(void *context, const GPtrArray *row, size_t line, GError **error) {
    reader *self = context;
    self->row = row;
    self->line = line;
    if (filled_cells(row) == 0 && !(self->value_rows && has_one_column(self))) {
        self->gap_line = line;
        return true;
    }
    /* Excel's way to name the separator. */
    if (line == 1 && g_str_has_prefix(cell_at(row, 0), "sep=")) return true;
    if (self->wanted && self->first_width < 2) keep_first_row(self);
    if (self->wanted && self->index < 0) return seek_title(self, error);
    if (is_title_row(self)) return take_titles(self, error);
    /* With several cells, it may be a row whose label starts with the mark. */
    if (self->value_rows && is_comment(row) && (row->len == 1 || self->separator == ' '))
        return true;
    if (!self->value_rows && !check_rows_above(self, error)) return false;
    const bool taken = self->wanted ? take_wanted_cell(self, error) : take_all_cells(self, error);
    self->value_rows++;
    return taken;
}

/* One sure fraction makes its neighbours fractions too. Without any, "1,500" may be either, and
 * stays to be refused. */
static bool read_decimal_commas(number_list *list, GError **error) {
    bool certain = false;
    for (unsigned i = 0; i < list->numbers->len && !certain; i++)
        certain = has_decimal_comma(list->numbers->pdata[i]);
    for (unsigned i = 0; i < list->numbers->len && certain; i++) {
        char *cell = list->numbers->pdata[i];
        if (strchr(cell, '.') && is_number(cell))
            return refusal(error,
                           "'%.80s' in line %zu of %s has a point, in a column with decimal "
                           "commas; save the numbers with no mark for thousands",
                           cell, g_array_index(list->lines, size_t, i), list->source);
        if (has_one_comma_alone(cell)) g_strdelimit(cell, ",", '.');
    }
    return true;
}

static bool check_ending(const reader *self, GError **error) {
    const char *source = self->list->source;
    if (self->total_line)
        return refusal(error,
                       "line %zu of %s is labelled as a total, which would be scanned as an item; "
                       "remove that row",
                       self->total_line, source);
    if (self->value_rows) return true;
    if (!self->wanted) return refusal(error, "%s holds no numbers", source);
    if (!self->first_width || (self->index >= 0 && self->index < self->first_width))
        return refusal(error, "%s holds no numbers in column '%s'", source, self->wanted);
    return refusal(error,
                   "%s has no column '%s'; give a title, or a number from 1 to %u. Its first row "
                   "is: %.400s",
                   source, self->wanted, self->first_width, self->first_row->str);
}

number_list *numbers_in_text(const char *path, GBytes *contents, const char *column, bool pairs,
                             GError **error) {
    const char *source = g_str_equal(path, "-") ? "standard input" : path;
    g_autofree char *text =
        plain_text(source, g_bytes_get_data(contents, NULL), g_bytes_get_size(contents), error);
    if (!text) return NULL;
    g_autofree char *wanted = column ? g_strstrip(g_utf8_make_valid(column, -1)) : NULL;
    guint64 number = !wanted;
    if (wanted)
        g_ascii_string_to_unsigned(wanted, 10, 1, MOST_NUMBERED_COLUMN, &number, NULL);
    else
        g_strdelimit(text, "[]", ' ');

    g_autoptr(number_list) list = number_list_new(source);
    g_autoptr(GPtrArray) above = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) first_row = g_string_new("");
    reader self = {.wanted = wanted,
                   .pairs = pairs,
                   .separator = separator_of(text, wanted),
                   .list = list,
                   .index = (gint64)number - 1,
                   .by_title = number == 0,
                   .above = above,
                   .first_row = first_row};
    if (!read_rows(source, text, self.separator, take_row, &self, error) ||
        !check_ending(&self, error))
        return NULL;
    /* One row such as 1,2;3,4 may as well be a matrix. */
    if (wanted && self.separator == ';' && !read_decimal_commas(list, error)) return NULL;
    return g_steal_pointer(&list);
}
