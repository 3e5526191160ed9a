/* The tool has many ways to check nothing and exit 0, so a clean run must prove itself: by the exit
 * status, the summary line, the worker's answer to every case, and a canary that is caught. */
#include "sanitizer/sanitizer.h"

#include <stdio.h>
#include <unistd.h>

#include "build_info.h"
#include "data/data.h"
#include "process/remote.h"

/* memcheck first: the others check no addresses. */
static const char *const tools[] = {"memcheck", "racecheck", "initcheck", "synccheck"};
static const char CANARY[] = "hillis-steele-shared-naive";

/* Instrumented kernels run some hundred times slower, and a small case has the same code paths. */
enum { LARGEST_DEFAULT_COUNT = 1 << 17, CANARY_COUNT = 1024, SECONDS_TO_SUM_UP = 60 };

const char *find_sanitizer(const catalog *found, char **program) {
    if (!found->gpu) {
        g_autofree char *reason = g_strdup_printf("it needs a GPU, and %s", found->no_gpu);
        return g_intern_string(reason);
    }
    g_autofree char *toolkit = g_path_get_dirname(BUILD_NVCC);
    g_autofree char *beside_nvcc = g_build_filename(toolkit, "compute-sanitizer", NULL);
    *program = g_find_program_in_path("compute-sanitizer");
    if (!*program && g_path_is_absolute(toolkit)) *program = g_find_program_in_path(beside_nvcc);
    return *program ? NULL
                    : "it is not on PATH; it comes with the CUDA toolkit, and as conda-forge's "
                      "cuda-sanitizer-api";
}

typedef struct tool_run {
    sanitizer_log log;
    unsigned completed; /* cases that the worker ran to their end */
    char *failure;      /* why the run proves nothing, or NULL */
} tool_run;

static void tool_run_clear(tool_run *self) {
    sanitizer_log_clear(&self->log);
    g_free(self->failure);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tool_run, tool_run_clear)

typedef struct target {
    const selection *asked;
    const char *program, *plugin;
    bool known_faulty;
    const GArray *jobs;
} target;

/* Returns NULL, or what stopped the worker. */
static char *feed_jobs(remote *worker, const target *what, unsigned *completed) {
    for (unsigned i = 0; i < what->jobs->len && !interrupted(); i++) {
        const job *task = &g_array_index(what->jobs, job, i);
        g_autoptr(cJSON) answer = remote_ask(worker, task, timeout_for(what->asked, task->count));
        if (json_is(answer, "verdict", "skipped")) continue;
        if (!json_is(answer, "verdict", "pass") &&
            !(what->known_faulty && json_flag(answer, "reusable")))
            return g_strdup_printf("%s: %s", json_text(answer, "verdict"),
                                   json_text(answer, "reason"));
        ++*completed;
    }
    return NULL;
}

static char *why_unproven(const tool_run *run, const char *stopped, int status) {
    const sanitizer_log *log = &run->log;
    if (cJSON_GetArraySize(log->findings) > 0) return NULL;
    if (log->tool_failure) return g_strdup(log->tool_failure);
    if (stopped) return g_strdup(stopped);
    if (!log->has_summary) return g_strdup("its log has no summary, so it checked nothing");
    if (log->problems)
        return g_strdup("its summary counts problems that its log does not describe");
    g_autofree char *how = describe_status(status);
    return status != 0 ? g_strdup_printf("it %s", how) : NULL;
}

static tool_run run_tool(const target *what, const char *tool) {
    const int log_fd = share_bytes(NULL, 0).fd;
    g_autofree char *log_path = g_strdup_printf("/proc/%d/fd/%d", getpid(), log_fd);
    /* Before 2025.4 initcheck misses bulk stores, and would blame the copy that reads the output
     * back. Output that is truly unwritten still fails the comparison. */
    const char *check_copies = g_str_equal(tool, "initcheck") ? "no" : "yes";
    const char *const wrapper[] = {what->program, "--tool",
                                   tool,          "--log-file",
                                   log_path,      "--error-exitcode",
                                   "86",          "--require-cuda-init",
                                   "yes",         "--check-exit-code",
                                   "yes",         "--target-processes",
                                   "all",         "--check-api-memory-access",
                                   check_copies,  "--kill",
                                   NULL};
    tool_run run = {0};
    remote *worker = remote_start(what->plugin, wrapper);
    g_autofree char *stopped = feed_jobs(worker, what, &run.completed);
    const int status = remote_end(worker, SECONDS_TO_SUM_UP);

    g_autofree char *text = NULL;
    g_file_get_contents(log_path, &text, NULL, NULL);
    close(log_fd);
    run.log = parse_sanitizer_log(tool, text ? text : "");
    run.failure = why_unproven(&run, stopped, status);
    return run;
}

/* Returns NULL if racecheck catches a race that is certainly there; else why the tool is useless.
 */
static const char *try_canary(record *run, const char *program, device_kind device) {
    g_autofree char *plugin = builtin_plugin(CANARY);
    const job task = {.kind = TASK_RACE,
                      .device = device,
                      .gpu = run->asked->base.gpu,
                      .type = SB_U32,
                      .op = SB_SUM,
                      .mode = SB_INCLUSIVE,
                      .count = CANARY_COUNT};
    g_autoptr(GArray) jobs = g_array_new(FALSE, FALSE, sizeof task);
    g_array_append_val(jobs, task);
    g_auto(tool_run) canary =
        run_tool(&(target){run->asked, program, plugin, true, jobs}, "racecheck");

    /* A tool that never attached has refused this machine. One that attached and saw nothing is
     * blind. */
    if (canary.log.refused_gpu ||
        (canary.log.tool_failure && !canary.log.has_summary && !canary.completed)) {
        g_autofree char *reason =
            g_strdup_printf("it refuses to run here: %s", canary.log.tool_failure);
        return g_intern_string(reason);
    }
    const bool caught = json_is(cJSON_GetArrayItem(canary.log.findings, 0), "kind", "shared-race");
    g_autofree char *reason =
        g_strdup_printf("racecheck did not catch %s%s%s", CANARY, canary.failure ? ": " : "",
                        canary.failure ? canary.failure : "");
    record_tool(run, "compute-sanitizer canary", caught ? "pass" : "error", caught ? NULL : reason);
    return NULL;
}

static GArray *jobs_of(const record *run, const variant *which, device_kind device) {
    GArray *jobs = g_array_new(FALSE, FALSE, sizeof(job));
    for (unsigned i = 0; i < run->plan->len; i++) {
        const planned_case *each = &g_array_index(run->plan, planned_case, i);
        job task = each->job;
        task.device = device;
        if (each->variant == which && !each->skip && !which->load_failure &&
            (run->asked->sizes || task.count <= LARGEST_DEFAULT_COUNT))
            g_array_append_val(jobs, task);
    }
    return jobs;
}

static void sanitize_variant(record *run, const variant *which, const target *what,
                             const char *tool) {
    g_auto(tool_run) result = run_tool(what, tool);
    g_autofree char *name = g_strdup_printf("compute-sanitizer %s on %s", tool, which->name);
    const cJSON *first = cJSON_GetArrayItem(result.log.findings, 0);
    if (result.failure)
        record_tool(run, name, "error", result.failure);
    else if (first && !what->known_faulty)
        record_tool(run, name, "finding", json_text(first, "message"));
    else if (!first && result.completed == 0)
        record_tool(run, name, "skipped", "the variant skipped every case");
    else
        record_tool(run, name, "pass", NULL);
    for (cJSON *finding; (finding = cJSON_DetachItemFromArray(result.log.findings, 0));)
        record_finding(run, which, finding);
}

const char *run_sanitizer(record *run, const catalog *found, const char *program,
                          device_kind device) {
    const char *refusal = try_canary(run, program, device);
    for (unsigned v = 0; v < found->variants->len && !refusal; v++) {
        const variant *which = found->variants->pdata[v];
        g_autoptr(GArray) jobs = jobs_of(run, which, device);
        if (jobs->len == 0) continue;
        printf("compute-sanitizer on %s\n", which->name);
        fflush(stdout);
        const target what = {run->asked, program, which->plugin, which->traits & SB_KNOWN_FAULTY,
                             jobs};
        for (size_t t = 0; t < G_N_ELEMENTS(tools); t++)
            sanitize_variant(run, which, &what, tools[t]);
        record_save(run, false);
    }
    return refusal;
}
