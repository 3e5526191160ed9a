/* `scanbench plot`: hands each chart to share/scanbench/plot/chart.gp, as gnuplot variables. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/cli.h"
#include "present/chart.h"
#include "present/present.h"

/* gnuplot runs backquotes inside double quotes, and misreads a doubled pair of single quotes. It
 * decodes octal escapes after both, so a text written in nothing else cannot become a command. */
static void assign_text(GString *script, const char *name, const char *text) {
    g_string_append_printf(script, "%s = \"", name);
    for (const char *at = text; *at; at++) {
        g_string_append_printf(script, "\\%03o", (unsigned char)*at);
        /* The SVG terminal passes "&#x" on as markup; a zero-width space parts it. */
        if (g_str_has_prefix(at, "&#")) g_string_append(script, "\\342\\200\\213");
    }
    g_string_append(script, "\"\n");
}

static void describe_series(GString *script, const series *line, guint number) {
    g_autofree char *label = g_strdup_printf("label[%u]", number);
    assign_text(script, label, line->label);
    const char *stroke = line->role == ROLE_FAULTY ? "dashed"
                         : is_ceiling(line->role)  ? "dotted"
                                                   : "solid";
    g_string_append_printf(script, "colour[%u] = '%s'; stroke[%u] = '%s'; marker[%u] = %d\n",
                           number, line->colour, number, stroke, number, line->marker + 1);
    g_string_append_printf(script, "$series%u << END\n", number);
    for (guint i = 0; i < line->points->len; i++) {
        const point each = g_array_index(line->points, point, i);
        g_string_append_printf(script, "%.17g %.9g %d\n", each.count, each.value, each.noisy);
    }
    g_string_append(script, "END\n");
}

static GString *describe_chart(const chart *picture, const char *name) {
    GString *script = g_string_new("set encoding utf8\n");
    assign_text(script, "name", name);
    assign_text(script, "heading", picture->title);
    assign_text(script, "subheading", picture->subtitle);
    assign_text(script, "value_label", picture->value_label);
    g_string_append_printf(
        script, "first_power = %d; last_power = %d; power_step = %d; logarithmic = %d\n",
        picture->first_power, picture->last_power, picture->power_step, picture->logarithmic);
    g_string_append_printf(script, "array tick[%u]\n", picture->ticks->len);
    for (guint i = 0; i < picture->ticks->len; i++)
        g_string_append_printf(script, "tick[%u] = %e\n", i + 1,
                               g_array_index(picture->ticks, double, i));
    g_string_append_printf(script,
                           "n = %u; array label[n]; array colour[n]; array stroke[n]; "
                           "array marker[n]\n",
                           picture->series->len);
    for (guint i = 0; i < picture->series->len; i++)
        describe_series(script, picture->series->pdata[i], i + 1);
    return script;
}

static void draw(const chart *picture, const char *folder, const char *name) {
    if (g_mkdir_with_parents(folder, 0777) != 0)
        refuse("cannot make the folder %s: %s", folder, g_strerror(errno));
    g_autoptr(GError) error = NULL;
    g_autofree char *variables = NULL;
    const int descriptor = g_file_open_tmp("scanbench-XXXXXX.gp", &variables, &error);
    if (descriptor < 0) refuse("%s", error->message);
    close(descriptor);
    g_autoptr(GString) script = describe_chart(picture, name);
    save_file(variables, script->str, script->len);

    g_autofree char *style = installed_path("share/scanbench/plot/chart.gp"), *complaint = NULL;
    char *command[] = {"gnuplot", "--default-settings", variables, style, NULL};
    int status = 0;
    const bool started = g_spawn_sync(folder, command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL,
                                      &complaint, &status, &error);
    unlink(variables);
    if (!started)
        refuse("plot needs gnuplot (the package gnuplot-nox); `scanbench report` draws without "
               "it.\n%s",
               error->message);
    if (status != 0) refuse("gnuplot could not draw %s/%s:\n%s", folder, name, complaint);
    printf("%s/%s.svg and .png\n", folder, name);
}

/* As bench-cpu-i32-throughput: the plain inclusive sum goes unsaid. `taken` owns the name. */
static const char *picture_name(GHashTable *taken, const char *path, const contest *group,
                                const chart *picture) {
    g_autofree char *file = g_path_get_basename(path);
    if (g_str_has_suffix(file, ".json")) *strrchr(file, '.') = '\0';
    g_autoptr(GString) problem = g_string_new(group->problem);
    g_string_replace(problem, " sum", "", 1);
    g_string_replace(problem, " inclusive", "", 1);
    g_autofree char *plain =
        g_strdup_printf("%.100s-%s-%.100s-%s", file, group->device, problem->str, picture->kind);
    g_strcanon(plain, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.", '-');

    char *name = g_strdup(plain);
    for (int repeat = 2; g_hash_table_contains(taken, name); repeat++) {
        g_free(name);
        name = g_strdup_printf("%s-%d", plain, repeat);
    }
    g_hash_table_add(taken, name);
    return name;
}

static void plot_file(const char *path, const cJSON *results, const char *folder,
                      GHashTable *taken) {
    g_autoptr(GPtrArray) contests = gather_contests(results);
    if (contests->len == 0) warn("%s has no timed or counted case", path);
    for (guint i = 0; i < contests->len; i++) {
        g_autoptr(GPtrArray) charts = contest_charts(results, contests->pdata[i]);
        for (guint j = 0; j < charts->len; j++)
            draw(charts->pdata[j], folder,
                 picture_name(taken, path, contests->pdata[i], charts->pdata[j]));
    }
}

int plot_command(int argc, char **argv) {
    g_autofree char *folder = NULL;
    const GOptionEntry entries[] = {{"out", 0, 0, G_OPTION_ARG_FILENAME, &folder,
                                     "Where the pictures go (default: the current folder)", "DIR"},
                                    {0}};
    parse_options(
        &argc, &argv, "RESULTS.json...",
        "Draws results as SVG and PNG, through gnuplot: throughput and share of the copy\n"
        "ceiling for timed cases, bytes and instructions per element for simulated ones.",
        entries);
    if (argc < 2) refuse("plot needs a results file, such as `scanbench bench --out` writes");

    g_autoptr(GPtrArray) loaded = load_all_results(argv + 1, argc - 1);
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < loaded->len; i++)
        plot_file(argv[i + 1], loaded->pdata[i], folder ? folder : ".", taken);
    if (g_hash_table_size(taken) == 0) refuse("there is nothing to plot");
    return EXIT_WELL;
}
