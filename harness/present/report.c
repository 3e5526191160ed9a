/* `scanbench report`: results as a page, as JUnit XML, or as CSV. */
#include "present/report.h"

#include <stdio.h>
#include <sys/stat.h>

#include "cli/cli.h"
#include "present/present.h"

typedef GString *report_form(const results_file *files, size_t count);

static bool is_same_file(const char *left, const char *right) {
    struct stat a, b;
    return stat(left, &a) == 0 && stat(right, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

static void save_report(report_form *form, const char *path, const results_file *files,
                        size_t count) {
    for (size_t i = 0; i < count; i++)
        if (is_same_file(path, files[i].path))
            refuse("the report would overwrite the results file %s", files[i].path);
    g_autoptr(GString) text = form(files, count);
    save_file(path, text->str, text->len);
    printf("Wrote %s\n", path);
}

static report_form *form_for(const char *path) {
    g_autofree char *lower = g_ascii_strdown(path, -1);
    if (g_str_has_suffix(lower, ".csv")) return csv_report;
    return g_str_has_suffix(lower, ".xml") ? junit_report : html_report;
}

int report_command(int argc, char **argv) {
    g_autofree char *out = NULL, *junit = NULL, *csv = NULL;
    const GOptionEntry entries[] = {
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &out, "One self-contained page", "F.html"},
        {"junit", 0, 0, G_OPTION_ARG_FILENAME, &junit, "JUnit XML, a test a case", "F.xml"},
        {"csv", 0, 0, G_OPTION_ARG_FILENAME, &csv, "A header line, then a row a case", "F.csv"},
        {0}};
    parse_options(
        &argc, &argv, "RESULTS.json...",
        "Writes one or more results files as a page with the ranking, curves, counts and\n"
        "findings, as JUnit XML for CI, or as CSV for spreadsheets.",
        entries);
    if (argc < 2) refuse("report needs a results file, such as `scanbench bench --out` writes");

    const size_t count = argc - 1;
    g_autoptr(GPtrArray) loaded = load_all_results(argv + 1, count);
    if (!out && !junit && !csv) refuse("report needs --out F.html, --junit F.xml or --csv F.csv");
    results_file *files = g_new(results_file, count);
    for (size_t i = 0; i < count; i++) files[i] = (results_file){argv[i + 1], loaded->pdata[i]};

    if (out) save_report(form_for(out), out, files, count);
    if (junit) save_report(junit_report, junit, files, count);
    if (csv) save_report(csv_report, csv, files, count);
    g_free(files);
    return EXIT_WELL;
}
