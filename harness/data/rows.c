#include "data/rows.h"

#include <csv.h>

/* The first line counts for half, since it may be a heading. One that ends in the separator
 * outweighs the last of a list, which has none. */
static bool is_in_most_lines(char **lines, char separator) {
    int balance = 0;
    for (int weight = 1; *lines; lines++) {
        if (!(*lines)[strspn(*lines, " \t")] || g_str_has_prefix(*lines, "# ")) continue;
        const char *last = strrchr(*lines, separator);
        balance += !last ? -weight : last[1] ? weight : 3;
        weight = 2;
    }
    return balance > 0;
}

/* One word over lines of words, such as "New York", is the title of their only column. */
static bool is_column_of_words(const char *text) {
    return text[strcspn(text, " \n")] == '\n' &&
           !g_regex_match_simple("(^|\\s)[-+.]*\\d", text, G_REGEX_RAW, 0);
}

/* A tab or a semicolon wins, since such files may have commas inside their numbers and titles. A
 * file of one column counts as parted by tabs, so that its titles and words stay whole. */
char separator_of(const char *text, const char *title) {
    g_autoptr(GRegex) quoted = g_regex_new("\"[^\"]*\"", G_REGEX_RAW, 0, NULL);
    g_autofree char *start = g_strndup(text, 1 << 16);
    g_autofree char *bare = g_regex_replace_literal(quoted, start, -1, 0, "q", 0, NULL);
    g_auto(GStrv) lines = g_strsplit(g_strstrip(bare), "\n", -1);
    for (const char *each = "\t;,|"; *each; each++)
        if (is_in_most_lines(lines, *each)) return *each;
    for (char **line = lines; *line; line++) g_strstrip(*line);
    /* A title that fills its line stands over the only column, whose cells may hold spaces. */
    const bool alone =
        (title && lines[0] && g_ascii_strcasecmp(lines[0], title) == 0) || is_column_of_words(bare);
    return !alone && !strchr(bare, '\t') && is_in_most_lines(lines, ' ') ? ' ' : '\t';
}

typedef struct cutter {
    GStringChunk *cells;
    GPtrArray *row;
    size_t line;
    row_taker *take;
    void *context;
    GError **error;
    bool refused;
} cutter;

static void end_cell(void *cell, size_t length, void *context) {
    cutter *self = context;
    g_ptr_array_add(self->row,
                    g_string_chunk_insert_len(self->cells, cell ? cell : "", (gssize)length));
}

static void end_row(int ending G_GNUC_UNUSED, void *context) {
    cutter *self = context;
    self->refused = self->refused || !self->take(self->context, self->row, self->line, self->error);
    g_ptr_array_set_size(self->row, 0);
    g_string_chunk_clear(self->cells);
}

/* In lined-up columns, a line may start right of the next one's first cell: pandas' titles do. */
static bool lacks_first_cell(const char *line, const char *next) {
    const size_t indent = strspn(next, " "), cell_end = indent + strcspn(next + indent, " \n");
    return cell_end > indent && strspn(line, " ") > cell_end &&
           g_utf8_strlen(line, -1) == g_utf8_strlen(next, (gssize)strcspn(next, "\n"));
}

/* Columns that are lined up with spaces have runs of them. */
static char *squeeze_spaces(char *line, const char *next) {
    char *to = next && lacks_first_cell(line, next) ? g_strchomp(line) : g_strstrip(line);
    for (const char *from = line; *from; from++)
        if (*from != ' ' || from[1] != ' ') *to++ = *from;
    *to = '\0';
    return line;
}

/* A line at a time, so that each row knows where it ended. */
bool read_rows(const char *source, char *text, char separator, row_taker *take, void *context,
               GError **error) {
    g_autoptr(GStringChunk) cells = g_string_chunk_new(1 << 10);
    g_autoptr(GPtrArray) row = g_ptr_array_new();
    cutter self = {cells, row, .take = take, .context = context, .error = error};
    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_set_delim(&parser, separator);
    for (char *rest = text; rest && !self.refused;) {
        char *line = strsep(&rest, "\n");
        self.line++;
        if (separator == ' ') line = squeeze_spaces(line, rest);
        csv_parse(&parser, line, strlen(line), end_cell, end_row, &self);
        csv_parse(&parser, "\n", 1, end_cell, end_row, &self);
    }
    /* Only a quotation mark that is never closed leaves a row unfinished. */
    const bool unclosed = csv_fini(&parser, end_cell, NULL, &self) == 0 && row->len;
    csv_free(&parser);
    return !self.refused && (!unclosed || refusal(error, "%s ends inside quotation marks", source));
}
