#include "present/text.h"

#include <math.h>
#include <string.h>

G_GNUC_PRINTF(1, 2) static figure make_figure(const char *format, ...) {
    figure made;
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(made.text, sizeof made.text, format, arguments);
    va_end(arguments);
    return made;
}

figure plain_figure(double value) {
    if (!(value >= 1e-4 && value < 1e9)) return make_figure("%.2g", value);
    /* The nudge gives a value that rounds up to a power of ten that power's decimals. */
    const int decimals = 2 - (int)floor(log10(value * 1.0005));
    return make_figure("%.*f", MAX(decimals, 0), value);
}

figure time_figure(double ns) {
    static const char *const units[] = {"ns", "us", "ms", "s"};
    size_t unit = 0;
    for (; ns >= 999.5 && unit + 1 < G_N_ELEMENTS(units); unit++) ns /= 1000;
    return make_figure("%s %s", plain_figure(ns).text, units[unit]);
}

figure count_figure(double count) {
    const double power = round(log2(count)), rest = count - exp2(power);
    if (count >= 1024 && rest == 0) return make_figure("2^%.0f", power);
    if (count >= 1e5 && fabs(rest) < 100) return make_figure("2^%.0f%+.0f", power, rest);
    return make_figure("%.0f", count);
}

char *one_line(const char *text) {
    GString *line = g_string_new("");
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        const gunichar each = g_utf8_get_char(at);
        const bool barred = g_unichar_iscntrl(each) || each == 0xFFFE || each == 0xFFFF;
        g_string_append_unichar(line, barred ? ' ' : each);
    }
    return g_string_free(line, false);
}

void add_markup(GString *out, const char *format, ...) {
    /* GLib writes control characters as hexadecimal references, which XML 1.0 forbids. */
    static GRegex *forbidden;
    if (!forbidden) forbidden = g_regex_new("&#x[0-9a-f]+;|[\\x{FFFE}\\x{FFFF}]", 0, 0, NULL);

    va_list arguments;
    va_start(arguments, format);
    g_autofree char *escaped = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    g_autofree char *valid = g_utf8_make_valid(escaped, -1);
    g_autofree char *allowed = g_regex_replace_literal(forbidden, valid, -1, 0, " ", 0, NULL);
    g_string_append(out, allowed);
}

void add_json_value(GString *out, const cJSON *value, const char *separator) {
    if (cJSON_IsString(value)) g_string_append(out, value->valuestring);
    if (cJSON_IsNumber(value)) g_string_append_printf(out, "%.15g", value->valuedouble);
    if (cJSON_IsBool(value)) g_string_append(out, cJSON_IsTrue(value) ? "true" : "false");
    if (!cJSON_IsArray(value)) return;
    for (const cJSON *item = value->child; item; item = item->next) {
        add_json_value(out, item, separator);
        if (item->next) g_string_append(out, separator);
    }
}
