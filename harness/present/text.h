/* Numbers as people read them, and users' text made safe for where it goes. */
#pragma once

#include "common/common.h"

/* Returned by value, so that `time_figure(ns).text` can stand in a call with nothing to free. */
typedef struct figure {
    char text[32];
} figure;

/* Three significant digits, and an exponent only at the extremes. */
figure plain_figure(double value);
/* Nanoseconds in the unit that suits them. */
figure time_figure(double ns);
/* As --sizes takes it: 1000, 2^20 or 2^20+1. */
figure count_figure(double count);

/* A copy in which each control character is a space. The caller frees it. */
char *one_line(const char *text);

/* Appends HTML or XML. The format is markup; the arguments stay text. */
void add_markup(GString *out, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Appends a string as it is, a number in full, or an array's items between separators. */
void add_json_value(GString *out, const cJSON *value, const char *separator);
