#include "fixture.h"

void set_json(cJSON *object, const char *key, const char *json) {
    cJSON *value = cJSON_Parse(json);
    assert_non_null(value);
    json_set(object, key, value);
}

static void add_variant(cJSON *results, const char *name, const char *traits) {
    cJSON *variant = cJSON_CreateObject();
    json_set_text(variant, "name", "%s", name);
    json_set_text(variant, "summary", "about %s", name);
    set_json(variant, "traits", traits);
    cJSON_AddItemToArray(json_get(results, "variants"), variant);
}

cJSON *new_results(void) {
    cJSON *results =
        cJSON_Parse("{\"schema\": 1, \"variants\": [], \"cases\": [], \"findings\": [],"
                    "\"context\": {\"machine\": \"Testbed\", \"complete\": true}}");
    add_variant(results, "mine", "[]");
    add_variant(results, "other", "[]");
    add_variant(results, "cub", "[\"peer\"]");
    add_variant(results, "racy", "[\"known-faulty\"]");
    add_variant(results, "copy", "[\"ceiling\"]");
    add_variant(results, "sum", "[\"ceiling\", \"reduction\"]");
    add_variant(results, AWKWARD, "[]");
    return results;
}

const char *save_results(const char *name, cJSON *results) {
    g_autofree char *text = cJSON_Print(results);
    cJSON_Delete(results);
    return scratch_file(name, text, -1);
}

cJSON *add_case(cJSON *results, const char *variant, const char *device, double count,
                const char *verdict) {
    cJSON *entry = cJSON_Parse(
        "{\"type\": \"u32\", \"op\": \"sum\", \"mode\": \"inclusive\", \"features\": []}");
    json_set_text(entry, "variant", "%s", variant);
    json_set_text(entry, "device", "%s", device);
    json_set_text(entry, "verdict", "%s", verdict);
    cJSON_AddNumberToObject(entry, "count", count);
    if (!g_str_equal(verdict, "pass")) json_set_text(entry, "reason", "why it is %s", verdict);
    cJSON_AddItemToArray(json_get(results, "cases"), entry);
    return entry;
}

cJSON *add_timed(cJSON *results, const char *variant, double count, double median_ns) {
    cJSON *entry = add_case(results, variant, "cpu", count, "pass");
    cJSON *samples = cJSON_AddArrayToObject(entry, "samples_ns");
    for (int i = -7; i <= 7; i++)
        cJSON_AddItemToArray(samples, cJSON_CreateNumber(median_ns * (1 + i * 0.005)));
    cJSON_AddNumberToObject(entry, "median_ns", median_ns);
    cJSON_AddNumberToObject(entry, "spread", 0.035);
    cJSON_AddNumberToObject(entry, "bytes", 8 * count);
    return entry;
}

cJSON *add_counted(cJSON *results, const char *variant, double count, double bytes,
                   double instructions) {
    cJSON *entry = add_case(results, variant, "sim", count, "pass");
    set_json(entry, "counters",
             format("{\"launches\": 1, \"global_bytes_read\": %f, \"global_bytes_written\": %f,"
                    "\"warp_instructions\": %f, \"bank_conflicts\": 0, \"polls\": 0}",
                    bytes / 2, bytes / 2, instructions));
    return entry;
}

const char *line_with(const char *text, const char *part) {
    assert_contains(text, part);
    const char *start = strstr(text, part);
    while (start > text && start[-1] != '\n') start--;
    g_autoptr(GString) line = g_string_new_len(start, (gssize)strcspn(start, "\n"));
    while (g_string_replace(line, "  ", " ", 0) > 0) continue;
    return format("%s", g_strstrip(line->str));
}
