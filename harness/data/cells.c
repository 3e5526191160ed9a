#include "data/cells.h"

#include "data/data.h"

const char *cell_at(const GPtrArray *row, gint64 index) {
    return index < row->len ? row->pdata[index] : NULL;
}

unsigned filled_cells(const GPtrArray *row) {
    unsigned filled = 0;
    for (unsigned i = 0; i < row->len; i++) filled += *cell_at(row, i) != '\0';
    return filled;
}

/* A mistyped number is none, and nor is a word for a missing one: either would be lost unseen. */
bool is_title(const char *cell) {
    const bool spreadsheet_error = g_regex_match_simple("^#\\S*[!?]$", cell, 0, 0);
    return !is_number(cell) && !spreadsheet_error &&
           g_regex_match_simple("^[\\W_]*+(?!(inf|infinity|nan?|n/a|null|none|true|false)[\\s,;])"
                                "(?!(inf|infinity|na[nt]?|n[/.]a|null|none|nil|nothing|missing|"
                                "undefined|true|false)\\W*$)\\pL",
                                cell, G_REGEX_CASELESS, 0);
}

bool has_only_titles(const GPtrArray *row) {
    for (unsigned i = 0; i < row->len; i++)
        if (*cell_at(row, i) && !is_title(cell_at(row, i))) return false;
    return true;
}

bool is_comment(const GPtrArray *row) {
    return g_str_equal(cell_at(row, 0), "#") || g_str_has_prefix(cell_at(row, 0), "# ");
}

bool is_labelled_total(const GPtrArray *row) {
    const char *const labels[] = {"total", "totals", "total:", "grand total", "sum"};
    for (size_t i = 0; i < G_N_ELEMENTS(labels) && row->len > 1; i++)
        if (g_ascii_strcasecmp(cell_at(row, 0), labels[i]) == 0) return true;
    return false;
}

bool counts_from(const GPtrArray *row, unsigned first, gint64 start) {
    for (unsigned i = first; i < row->len; i++) {
        gint64 number = 0;
        if (!g_ascii_string_to_signed(cell_at(row, i), 10, 0, G_MAXINT, &number, NULL) ||
            number - (i - first) != start)
            return false;
    }
    return row->len > 1;
}

bool has_one_comma_alone(const char *cell) {
    return strchr(cell, ',') && strchr(cell, ',') == strrchr(cell, ',') &&
           !cell[strspn(cell, "0123456789+-,eE")];
}

bool has_decimal_comma(const char *cell) {
    return has_one_comma_alone(cell) &&
           (strlen(strchr(cell, ',') + 1) != 3 || cell[*cell == '-'] == '0');
}
