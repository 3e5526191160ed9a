/* Numbers as they are written, in a flag or in the cells of a text file. */
#include <float.h>
#include <math.h>

#include "common/names.h"
#include "data/data.h"

static const char DIGITS[] = "0123456789", SPACES[] = " \t\r\n\v\f", ENDS[] = ", \t\r\n\v\f";

number_list *number_list_new(const char *source) {
    number_list *self = g_new(number_list, 1);
    *self = (number_list){g_strdup(source), g_string_chunk_new(1 << 16), g_ptr_array_new(),
                          g_array_new(FALSE, FALSE, sizeof(size_t))};
    return self;
}

void number_list_free(number_list *self) {
    g_free(self->source);
    g_string_chunk_free(self->cells);
    g_ptr_array_unref(self->numbers);
    g_array_unref(self->lines);
    g_free(self);
}

/* In one pass, where g_string_replace would move the rest of the text each time. */
static void shorten(char *text, const char *longer, char replacement) {
    const size_t length = strlen(longer);
    const char *from = text;
    while (*from) {
        const bool found = *from == *longer && strncmp(from, longer, length) == 0;
        *text++ = found ? replacement : *from;
        from += found ? length : 1;
    }
    *text = '\0';
}

char *plain_text(const char *source, const char *given, size_t length, GError **error) {
    if (length && !g_utf8_validate_len(given, length, NULL))
        return null_refusal(error, "%s is not UTF-8 text; save it as that", source);
    char *text = g_strndup(length ? given : "", length);
    shorten(text, "\uFEFF", ' ');
    shorten(text, "\u2212", '-'); /* the minus sign of typeset text */
    shorten(text, "\r\n", '\n');
    g_strdelimit(text, "\r", '\n');
    return text;
}

/* "--values", or "line 3 of n.txt". Line 0 is a flag's. The caller frees it. */
static char *place_of(const number_list *self, size_t line) {
    return line ? g_strdup_printf("line %zu of %s", line, self->source) : g_strdup(self->source);
}

static bool follows_thousands_separator(const char *number) {
    return *number == '0' && strspn(number, DIGITS) == 3 && (!number[3] || number[3] == '.');
}

bool check_entry(const number_list *self, const char *entry, size_t line, unsigned index,
                 bool may_be_cut, GError **error) {
    if (*entry && !(index > 0 && may_be_cut && follows_thousands_separator(entry))) return true;
    g_autofree char *place = place_of(self, line);
    if (!*entry) return refusal(error, "%s has an empty entry at position %u", place, index + 1);
    return refusal(error,
                   "'%s' in %s looks like part of a number such as 1,000; commas separate "
                   "numbers, so write 1000",
                   entry, place);
}

number_list *numbers_in_flag(const char *flag, char *const *given, GError **error) {
    g_autofree char *joined = g_strjoinv(",", (char **)given);
    g_autofree char *text = plain_text(flag, joined, strlen(joined), error);
    if (!text) return NULL;
    shorten(text, "\"\"", ','); /* an empty entry */
    g_strdelimit(text, "()[]\"", ' ');
    g_autoptr(number_list) self = number_list_new(flag);
    for (char *rest = text; *(rest += strspn(rest, SPACES));) {
        char *entry = rest, *end = rest + strcspn(rest, ENDS);
        rest = end + strspn(end, SPACES);
        rest += *rest == ',';
        *end = '\0';
        if (!check_entry(self, entry, 0, self->numbers->len, true, error)) return NULL;
        g_ptr_array_add(self->numbers, g_string_chunk_insert(self->cells, entry));
    }
    return g_steal_pointer(&self);
}

bool is_number(const char *text) {
    char *end = NULL;
    strtod(text, &end);
    return end != text && !*end;
}

/* Long serial numbers, and hashes such as 7e81234, would all read as the same few values. */
static bool keeps_its_value(const char *text) {
    unsigned digits = 0;
    for (const char *each = text; *each; each++) digits += g_ascii_isdigit(*each);
    errno = 0;
    return digits <= LDBL_DIG && is_number(text) && errno != ERANGE;
}

bool same_entry(const char *a, const char *b) {
    return g_str_equal(a, b) ||
           (keeps_its_value(a) && keeps_its_value(b) && strtold(a, NULL) == strtold(b, NULL));
}

static bool has_leading_zero(const char *number) {
    return number[0] == '0' && g_ascii_isdigit(number[1]);
}

bool may_differ_as_labels(const char *a, const char *b) {
    return !g_str_equal(a, b) &&
           ((strchr(a, '.') && strchr(b, '.')) || has_leading_zero(a) || has_leading_zero(b));
}

/* A mask is saved as words by pandas, R and spreadsheets. */
static const char *in_digits(const char *number) {
    if (g_ascii_strcasecmp(number, "true") == 0) return "1";
    return g_ascii_strcasecmp(number, "false") == 0 ? "0" : number;
}

static bool is_integer(const char *number) {
    number += *number == '-' || *number == '+';
    return *number && !number[strspn(number, DIGITS)];
}

bool all_integers(const number_list *self) {
    for (unsigned i = 0; i < self->numbers->len; i++)
        if (!is_integer(in_digits(self->numbers->pdata[i]))) return false;
    return true;
}

static bool parse_integer(const char *number, uint32_t type, ref_item *item) {
    guint64 size = 0;
    const bool negative = *number == '-';
    if (!g_ascii_string_to_unsigned(number + (negative || *number == '+'), 10, 0, UINT64_MAX, &size,
                                    NULL))
        return false;
    const ref_integer value = negative ? -(ref_integer)size : size;
    ref_put_integer(type, item, 0, value);
    return value >= ref_lowest(type) && value <= ref_highest(type);
}

typedef enum reading { READ_WELL, NOT_A_NUMBER, NOT_WHOLE, OUT_OF_RANGE } reading;

static reading parse_number(const char *number, uint32_t type, ref_item *item) {
    const bool floats = ref_is_float_type(type);
    if (!floats && is_integer(number))
        return parse_integer(number, type, item) ? READ_WELL : OUT_OF_RANGE;
    char *end = NULL;
    errno = 0;
    const double value = type == SB_F64 ? strtod(number, &end) : strtof(number, &end);
    if (*end) return NOT_A_NUMBER;
    if (!floats) return NOT_WHOLE;
    ref_put_float(type, item, 0, value);
    const double held = ref_float_at(type, item, 0);
    const bool exact = errno != ERANGE && held == value;
    return exact || (held != 0 && !isinf(held)) ? READ_WELL : OUT_OF_RANGE;
}

static void explain(const number_list *self, unsigned index, reading fault, uint32_t type,
                    GError **error) {
    const char *number = self->numbers->pdata[index], *type_name = name_of(&type_names, type);
    g_autofree char *place =
        place_of(self, self->lines->len ? g_array_index(self->lines, size_t, index) : 0);
    if (fault == NOT_A_NUMBER)
        set_error(error, "'%.80s' in %s is not a number", number, place);
    else if (fault == NOT_WHOLE)
        set_error(error, "'%.80s' in %s is not a whole number, which %s needs", number, place,
                  type_name);
    else
        set_error(error, "'%.80s' in %s is out of range for %s; choose another with --types",
                  number, place, type_name);
}

GBytes *parse_numbers(const number_list *self, uint32_t type, GError **error) {
    const size_t item_bytes = sb_item_bytes(&(sb_call){.type = type});
    char *items = g_malloc_n(self->numbers->len, item_bytes);
    for (unsigned i = 0; i < self->numbers->len; i++) {
        ref_item item = {0};
        const reading result = parse_number(in_digits(self->numbers->pdata[i]), type, &item);
        if (result != READ_WELL) {
            explain(self, i, result, type, error);
            g_free(items);
            return NULL;
        }
        memcpy(items + i * item_bytes, &item, item_bytes);
    }
    return g_bytes_new_take(items, self->numbers->len * item_bytes);
}
