/* compute-sanitizer's log, and each way in which the tool can check nothing. The tool is a stand-in
 * (see fixtures/README.md), and the worker under it runs on the simulator. */
#include "harness_test.h"
#include "sanitizer/sanitizer.h"

#define FIXTURE(name) (SOURCE_DIR "/tests/harness/fixtures/" name)

static const char *lines_of(const cJSON *finding) {
    const char *text = json_text(finding, "kind");
    const cJSON *place;
    cJSON_ArrayForEach(place, json_get(finding, "locations")) {
        text = format("%s %s:%.0f", text, json_text(place, "file"), json_number(place, "line"));
    }
    return text;
}

static void logs_become_findings(void **state G_GNUC_UNUSED) {
    g_auto(sanitizer_log) race =
        parse_sanitizer_log("racecheck", read_text(FIXTURE("racecheck-race.log")));
    assert_string_equal(lines_of(race.findings->child),
                        "shared-race /src/my scan.cu:21 /src/my scan.cu:19");
    assert_int_equal(json_number(race.findings->child, "count"), 508);

    g_auto(sanitizer_log) warning =
        parse_sanitizer_log("racecheck", read_text(FIXTURE("racecheck-warning.log")));
    assert_int_equal(warning.problems, 1);
    assert_string_equal(lines_of(warning.findings->child), "shared-race warp.cu:7 warp.cu:8");

    g_auto(sanitizer_log) memory =
        parse_sanitizer_log("memcheck", read_text(FIXTURE("memcheck-errors.log")));
    assert_int_equal(memory.problems, 2);
    assert_string_equal(lines_of(memory.findings->child), "out-of-bounds scan.cu:12");
    assert_string_equal(lines_of(memory.findings->child->next), "misaligned scan.cu:9");
}

static const selection *asked;
static const catalog *found;

/* "canary: pass; memcheck: ...", or the reason that nothing was checked. */
static const char *under_stand_in(const char *behaviour) {
    g_setenv("BEHAVIOUR", behaviour, TRUE);
    g_autoptr(GArray) plan = plan_cases(asked, found);
    record run;
    record_open(&run, asked, found, plan);
    const char *skipped = run_sanitizer(&run, found, FIXTURE("compute-sanitizer"), DEVICE_SIM);
    const char *text = skipped ? format("SKIPPED %s", skipped) : "";
    const cJSON *each;
    cJSON_ArrayForEach(each, json_get(run.results, "tools")) {
        text = format("%s%s(%s) ", text, json_text(each, "verdict"), json_text(each, "reason"));
    }
    cJSON_ArrayForEach(each, json_get(run.results, "findings")) {
        text = format("%s[%s %s] ", text, json_text(each, "tool"), lines_of(each));
    }
    record_close(&run);
    return text;
}

static void only_a_proven_clean_run_passes(void **state G_GNUC_UNUSED) {
    asked = parse_selection(TASK_RACE, "", 5,
                            (char *[]){"race", "--variants=blelloch", "--types=u32", "--sizes=9",
                                       "--device=sim", NULL});
    found = find_variants(asked);
    assert_string_equal(under_stand_in("works"), "pass() pass() pass() pass() pass() ");
    assert_contains(under_stand_in("blind"),
                    "error(racecheck did not catch hillis-steele-shared-naive)");
    assert_contains(under_stand_in("never-starts"),
                    "pass() error(crash: the worker exited with status 0");
    assert_contains(under_stand_in("no-summary"), "pass() error(its log has no summary");
    assert_contains(under_stand_in("bad-status"), "pass() error(it exited with status 1");
    assert_contains(under_stand_in("internal-error"), "pass() error(Internal Sanitizer Error");
    assert_contains(under_stand_in("silent-count"), "pass() error(its summary counts problems");
    assert_contains(under_stand_in("refuses"), "SKIPPED it refuses to run here: Error: ");
    const char *finds = under_stand_in("finds");
    assert_contains(finds, "pass() finding(Invalid __global__ write");
    assert_contains(finds, "[memcheck out-of-bounds scan.cu:12]");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(logs_become_findings),
                                       cmocka_unit_test(only_a_proven_clean_run_passes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
