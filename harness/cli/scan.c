/* Scans the user's own items with one variant. The result is checked like any other. */
#include <stdio.h>

#include "cli/cli.h"
#include "common/names.h"
#include "data/data.h"
#include "plan/plan.h"
#include "process/remote.h"

static void require_one_problem(const selection *asked) {
    if (!asked->base.input.fd) refuse("give the items, with --values 1,2,3 or --input FILE");
    if (asked->ops != lowest_bit(asked->ops)) refuse("scan takes one operator in --ops");
    if (asked->modes != lowest_bit(asked->modes)) refuse("scan takes one mode in --modes");
    if (asked->features & SB_INIT && !asked->base.has_init)
        refuse("the feature init needs --init VALUE");
    if (asked->features & SB_ROWS && !asked->shape) refuse("the feature rows needs --shape");
    if (asked->features & SB_SEGMENTS && !asked->base.offsets.fd)
        refuse("the feature segments needs --offsets");
    if (asked->features & SB_KEYS && !asked->base.offsets.fd)
        refuse("the feature keys needs --keys");
}

static void save_items(const selection *asked, output_file *output, const sb_call *call,
                       const char *items) {
    g_autoptr(GArray) shape =
        asked->shape ? g_array_copy(asked->shape) : g_array_new(FALSE, FALSE, sizeof(uint64_t));
    const uint64_t pair = 2;
    if (!asked->shape) g_array_append_val(shape, call->count);
    if (call->op == SB_AFFINE) g_array_append_val(shape, pair);
    const result_array result = {call, shape, asked->is_complex, items};
    g_autoptr(GError) error = NULL;
    if (output ? !save_array_file(output, &result, &error)
               : !send_array(asked->piped_format, &result, &error))
        refuse_with(error);
}

static bool goes_to_pipe(const selection *asked) {
    return g_strcmp0(asked->output, "-") == 0;
}

static void deliver(const selection *asked, const job *task, output_file *output) {
    const sb_call call = call_for(&task->problem);
    const size_t item_bytes = sb_out_item_bytes(&call);
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) result = map_shared(task->output, &error);
    if (!result) refuse_with(error);
    const char *items = g_bytes_get_data(result, NULL);
    if (asked->output) {
        save_items(asked, output, &call, items);
    } else {
        for (uint64_t i = 0; i < call.count; i++)
            printf("%s%s", i ? " " : "", ref_format(&call, items + i * item_bytes).text);
        putchar('\n');
    }
    /* A pipe gets the array alone. */
    if (task->problem.features & SB_TOTAL)
        fprintf(goes_to_pipe(asked) ? stderr : stdout, "total %s\n",
                ref_format(&call, items + call.count * item_bytes).text);
}

/* A sound bound for any order of summation is wide, so a pass alone says little of precision. */
static void state_error(const case_result *result) {
    if (!result->has_input_error) return;
    fflush(stdout);
    fprintf(stderr, "scanbench: the largest error against the wide reference%s is %.3g",
            result->unchecked_items ? ", among the checked results," : "", result->input_error);
    if (result->input_error > 0)
        fprintf(stderr, ", in results of up to %.3g", result->largest_result);
    fputc('\n', stderr);
    if (result->unchecked_items)
        warn("%" G_GUINT64_FORMAT " of the results are unchecked: they lie " UNCHECKED_WHERE
             ". --types f64 has more room, and --variants cpu-serial keeps the items' order",
             result->unchecked_items);
}

/* A parallel scan multiplies runs of factors on their own, and a run may overflow although no
 * result does. The plain loop costs nothing here, as checking the result takes longer. */
static char **usual_variant(const selection *asked) {
    static char *parallel[] = {"cpu-lookback", NULL}, *in_order[] = {"cpu-serial", NULL};
    return asked->ops & (SB_PRODUCT | SB_AFFINE | SB_RECURRENCE) ? in_order : parallel;
}

int scan_command(int argc, char **argv) {
    selection *asked = parse_selection(
        TASK_SCAN,
        "Scans your own items with one variant, checks the result, and prints it on one line. The\n"
        "default is cpu-lookback, or cpu-serial for operators that multiply. Typed numbers are\n"
        "i64, or f64 if any is not whole, unless --types says otherwise. Sums of a file's\n"
        "integers widen to 64 bits, as in NumPy.\n\n"
        "  scanbench scan --variants lookback --modes exclusive --total --values 10,100,23,45\n"
        "  scanbench scan --input sizes.npy --axis 1 --output offsets.npy",
        argc, argv);
    if (!asked->variants && !asked->plugins) asked->variants = usual_variant(asked);
    g_autoptr(GError) error = NULL;
    const catalog *found = find_variants(asked, &error);
    if (!found) refuse_with(error);
    if (found->variants->len != 1)
        refuse("scan takes one variant in --variants, not %u", found->variants->len);

    variant *which = found->variants->pdata[0];
    if (which->load_failure) refuse("%s: %s", which->name, which->load_failure->reason);
    if (which->traits & SB_CEILING) refuse("%s is a ceiling, not a scan", which->name);

    parse_problem(which->types);
    complete_problem(found);
    require_one_problem(asked);
    if (!asked->modes) asked->modes = SB_INCLUSIVE;
    g_autoptr(GArray) plan = plan_cases(asked, found);
    const planned_case *only = &g_array_index(plan, planned_case, 0);
    if (asked->is_complex && !(which->features & SB_ROWS))
        refuse("%s lacks the feature rows, which complex numbers need; choose another variant",
               which->name);
    if (only->skip) refuse("%s: %s; see `scanbench list`", which->name, only->skip);

    job task = only->job;
    g_autoptr(output_file) output =
        asked->output && !goes_to_pipe(asked) ? claim_array_file(asked->output, &error) : NULL;
    const sb_call call = call_for(&task.problem);
    if (error ||
        !share_bytes(NULL, (call.count + 1) * sb_out_item_bytes(&call), &task.output, &error))
        refuse_with(error);
    g_autoptr(job_answer) answer =
        ask_once(which->plugin, &task, timeout_for(asked, task.problem.count));
    if (answer->result.verdict == VERDICT_SKIPPED)
        refuse("SKIPPED %s: %s", which->name, answer->result.reason);

    /* A known-faulty variant's wrong answer is what the user came to see. */
    const bool lesson = which->traits & SB_KNOWN_FAULTY && answer->result.verdict == VERDICT_WRONG;
    const bool right = answer->result.verdict == VERDICT_PASS;
    if (right || lesson) deliver(asked, &task, output);
    if (right) state_error(&answer->result);
    if (!right)
        fprintf(stderr, "scanbench: %s%s: %s: %s\n", which->name, lesson ? " (known faulty)" : "",
                verdict_name(answer->result.verdict), answer->result.reason);
    return right || lesson ? EXIT_WELL : EXIT_FAILED;
}
