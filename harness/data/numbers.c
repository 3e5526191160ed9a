#include <math.h>

#include "common/names.h"
#include "data/data.h"

GStrv split_numbers(const char *flag, char *const *given) {
    g_autofree char *joined = g_strjoinv(",", (char **)given);
    if (!g_utf8_validate(joined, -1, NULL)) refuse("%s is not text", flag);
    g_autoptr(GString) text = g_string_new(joined);
    g_string_replace(text, "\uFEFF", "", 0);
    g_string_replace(text, "\u2212", "-", 0); /* the minus sign of typeset text */
    g_strstrip(g_strdelimit(text->str, "[]()", ' '));
    if (g_str_has_suffix(text->str, ",")) *strrchr(text->str, ',') = '\0';

    GStrv numbers = g_regex_split_simple("\\s*,\\s*|\\s+", g_strchomp(text->str), 0, 0);
    for (char **number = numbers; *number; number++) {
        if (!**number)
            refuse("%s has an empty entry at position %d", flag, (int)(number - numbers) + 1);
        if (number > numbers && g_regex_match_simple("^0\\d\\d(\\.|$)", *number, 0, 0))
            refuse("'%s' in %s looks like part of a number such as 1,000; commas separate numbers, "
                   "so write 1000",
                   *number, flag);
    }
    return numbers;
}

static bool is_integer(const char *number) {
    return g_regex_match_simple("^[-+]?[0-9]+$", number, 0, 0);
}

bool all_integers(char *const *numbers) {
    for (; *numbers; numbers++)
        if (!is_integer(*numbers)) return false;
    return true;
}

static bool parse_integer(const char *number, uint32_t type, ref_item *item) {
    const bool narrow = type & (SB_I32 | SB_U32);
    gint64 with_sign = 0;
    guint64 bits = 0;
    if (type & (SB_I32 | SB_I64)) {
        const gint64 most = narrow ? INT32_MAX : INT64_MAX;
        if (!g_ascii_string_to_signed(number, 10, -most - 1, most, &with_sign, NULL)) return false;
        bits = (guint64)with_sign;
    } else if (!g_ascii_string_to_unsigned(number + (*number == '+'), 10, 0,
                                           narrow ? UINT32_MAX : UINT64_MAX, &bits, NULL)) {
        return false;
    }
    if (narrow)
        item->u32[0] = (uint32_t)bits;
    else
        item->u64[0] = bits;
    return true;
}

static ref_item parse_number(const char *flag, const char *number, uint32_t type) {
    const char *type_name = name_of(&type_names, type);
    ref_item item = {0};
    bool in_range;
    if (type & (SB_F32 | SB_F64)) {
        char *end = NULL;
        errno = 0;
        const double value = type == SB_F32 ? (item.f32[0] = strtof(number, &end))
                                            : (item.f64[0] = strtod(number, &end));
        if (*end) refuse("'%s' in %s is not a number", number, flag);
        in_range = errno != ERANGE || (value != 0 && !isinf(value));
    } else {
        if (!is_integer(number))
            refuse("'%s' in %s is not a whole number, which %s needs", number, flag, type_name);
        in_range = parse_integer(number, type, &item);
    }
    if (!in_range)
        refuse("'%s' in %s is out of range for %s; choose another with --types", number, flag,
               type_name);
    return item;
}

GByteArray *parse_numbers(const char *flag, char *const *numbers, uint32_t type) {
    GByteArray *items = g_byte_array_new();
    for (; *numbers; numbers++) {
        const ref_item item = parse_number(flag, *numbers, type);
        g_byte_array_append(items, (const guint8 *)&item, sb_item_bytes(&(sb_call){.type = type}));
    }
    return items;
}
