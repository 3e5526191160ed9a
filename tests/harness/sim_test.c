/* What `scanbench sim` makes of a program: its exit status, and its report. */
#include "harness_test.h"
#include "run/sim_watch.h"

static const char *build_program(const char *name, const char *flag) {
    const char *source =
        scratch_file("p.cu",
                     "__global__ void k(int *p) { *p = threadIdx.x; }\n"
                     "int main(int argc, char **argv) { int *p; cudaMalloc(&p, 4);\n"
                     "  if (argc > 1) k<<<1, atoi(argv[1])>>>(p);\n"
                     "  cudaDeviceSynchronize(); return 5; }\n",
                     -1);
    assert_status(run(NVCC, "-cudart", "shared", "-lineinfo", flag, source, "-o", name), 0);
    return scratch_path(name);
}

static const char *usual_program(void) {
    static const char *program;
    if (!program) program = build_program("a=b c", "-arch=compute_90");
    return program;
}

static void sim_exits_by_what_it_saw(void **state G_GNUC_UNUSED) {
    const char *program = usual_program();
    assert_status(run(SCANBENCH, "sim", "--", program, "1"), 5);
    assert_refused(run(SCANBENCH, "sim", "--", program), "no kernel ran");
    const outcome racy = run(SCANBENCH, "sim", "--report", "sim.json", "--", program, "64");
    assert_status(racy, 1);
    assert_contains(racy.err, "p.cu:1");
    assert_non_null(
        entry_with(read_json(scratch_path("sim.json")), "findings", "kind", "global-race"));

    assert_refused(run(SCANBENCH, "sim", "--timeout", "0.2", "--", "sleep", "60"), "timeout");
    assert_refused(run(SCANBENCH, "sim", "--", "./absent"), "no such program");
    assert_refused(run(SCANBENCH, "sim", "--", build_program("static", "-cudart=static"), "1"),
                   "-cudart shared");
    assert_status(
        run(NVCC, "-cudart=shared", "-gencode=arch=compute_90,code=sm_90", "p.cu", "-o", "no-ptx"),
        0);
    assert_refused(run(SCANBENCH, "sim", "--", "./no-ptx", "1"), "compute_90");
}

static const char *junit_of_report(void) {
    assert_status(run(SCANBENCH, "report", "sim.json", "--junit", "sim.xml"), 0);
    return read_text(scratch_path("sim.xml"));
}

static void the_report_keeps_the_programs_own_failure(void **state G_GNUC_UNUSED) {
    static const struct {
        const char *script, *junit;
        int status;
    } endings[] = {{"\"$0\" 1", "<error message=\"it exited with status 5\"", 5},
                   {"\"$0\" 1; kill -SEGV $$", "<error message=\"it was killed by SIGSEGV", 139},
                   {"\"$0\"; true", "no kernel ran", 2},
                   {"\"$0\" 1; true", "tests=\"1\" failures=\"0\" errors=\"0\"", 0}};
    const char *program = usual_program();
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        assert_status(run(SCANBENCH, "sim", "--report", "sim.json", "--", "sh", "-c",
                          endings[i].script, program),
                      endings[i].status);
        assert_contains(junit_of_report(), endings[i].junit);
    }
    assert_status(run(SCANBENCH, "sim", "--no-detect", "--report", "sim.json", "--", program, "1"),
                  5);
    assert_contains(junit_of_report(), "<skipped message=\"--no-detect");
    assert_int_equal(
        json_number(json_get(read_json(scratch_path("sim.json")), "context"), "exit_status"), 5);
    assert_refused(run(SCANBENCH, "sim", "--report", "p.cu", "--", program, "1"),
                   "will not overwrite");
}

static void findings_outlive_the_programs_descriptors(void **state G_GNUC_UNUSED) {
    const char *source =
        scratch_file("closer.cu",
                     "#include <fcntl.h>\n#include <unistd.h>\n"
                     "__global__ void k(int *p) { *p = threadIdx.x; }\n"
                     "int main() { int *p; cudaMalloc(&p, 4); k<<<1, 1>>>(p);\n"
                     "  cudaDeviceSynchronize(); closefrom(0);\n"
                     "  for (int i = 0; i < 64; i++) open(\"own\", O_WRONLY | O_CREAT, 0600);\n"
                     "  k<<<1, 64>>>(p); cudaDeviceSynchronize(); }\n",
                     -1);
    assert_status(run(NVCC, "-cudart", "shared", "-arch=compute_90", source, "-o", "closer"), 0);
    const outcome racy = run(SCANBENCH, "sim", "--", "./closer");
    assert_status(racy, 1);
    assert_contains(racy.err, "1 finding");
    assert_string_equal(read_text(scratch_path("own")), "");
}

static const char *build_fault(const char *name) {
    const char *faults = SOURCE_DIR "/tests/simulator/faults";
    assert_status(run(NVCC, "-cudart", "shared", "-arch=compute_90", "-lineinfo", "-DFAULT", "-I",
                      faults, format("%s/%s.cu", faults, name), "-o", "fault"),
                  0);
    return "./fault";
}

static void seeds_are_tried_in_turn_and_merged(void **state G_GNUC_UNUSED) {
    const char *program = build_fault("schedules/lock_one_side_no_acquire");
    assert_status(run(SCANBENCH, "sim", "--seed", "2", "--", program), 0);
    const outcome rare =
        run(SCANBENCH, "sim", "--seed", "2", "--seeds", "8", "--report", "sim.json", "--", program);
    assert_status(rare, 1);
    assert_contains(rare.err, "1 finding with seeds 2 to 9");
    assert_contains(rare.err, "Seed 3 repeats it");
    const cJSON *results = read_json(scratch_path("sim.json"));
    assert_int_equal(cJSON_GetArraySize(json_get(results, "findings")), 1);
    const outcome at_once =
        run(SCANBENCH, "sim", "--seed", "2", "--seeds", "8", "--jobs", "3", "--", program);
    assert_status(at_once, 1);
    assert_string_equal(at_once.err, rare.err);
    assert_refused(run(SCANBENCH, "sim", "--seeds", "0", "--", program), "--seeds");
}

static void a_warning_fails_only_if_strict(void **state G_GNUC_UNUSED) {
    const char *program = build_fault("correct/equal_stores");
    const outcome lenient = run(SCANBENCH, "sim", "--report", "sim.json", "--", program);
    assert_status(lenient, 0);
    assert_contains(lenient.err, "0 findings and 1 warning");
    assert_non_null(
        entry_with(read_json(scratch_path("sim.json")), "findings", "severity", "warning"));
    assert_status(run(SCANBENCH, "report", "sim.json", "--junit", "sim.xml"), 0);
    assert_null(strstr(read_text(scratch_path("sim.xml")), "<failure"));

    assert_status(run(SCANBENCH, "sim", "--strict", "--report", "sim.json", "--", program), 1);
    assert_status(run(SCANBENCH, "report", "sim.json", "--junit", "sim.xml"), 0);
    assert_contains(read_text(scratch_path("sim.xml")), "<failure");
}

static const cJSON *profiled_kernel(void) {
    return entry_with(read_json(scratch_path("sim.json")), "profile", "kernel", "k");
}

static void only_a_run_that_passed_gets_an_estimate(void **state G_GNUC_UNUSED) {
    const char *program = usual_program();
#define PROFILE(script)                                                                            \
    run(SCANBENCH, "sim", "--profile", "--report", "sim.json", "--", "sh", "-c", script, program)
    const outcome right = PROFILE("\"$0\" 1; true");
    assert_status(right, 0);
    assert_contains(right.err, "k: 1 launch, an estimate of");
    assert_contains(right.err, "p.cu:1");
    assert_true(json_number(profiled_kernel(), "estimated_ns") > 0);

    assert_status(PROFILE("\"$0\" 64; true"), 1);
    assert_null(json_get(profiled_kernel(), "estimated_ns"));
    assert_status(PROFILE("\"$0\" 1"), 5);
    assert_contains(json_text(profiled_kernel(), "no_estimate"), "did not pass");
    assert_int_equal(json_number(profiled_kernel(), "requests"), 1);
}

/* Each seed waits for the other's file. */
static void jobs_run_side_by_side(void **state G_GNUC_UNUSED) {
    assert_status(run(SCANBENCH, "sim", "--seeds", "2", "--jobs", "2", "--allow-idle", "--timeout",
                      "60", "--", "sh", "-c",
                      "touch seed$SBSIM_SEED; until [ -e seed1 -a -e seed2 ]; do sleep 0.01; done"),
                  0);
}

/* The last block never ends. `script` lends the run a terminal. */
static void progress_shows_on_a_terminal_and_in_a_timeout(void **state G_GNUC_UNUSED) {
    const char *source = scratch_file("long.cu",
                                      "__global__ void endless(volatile int *p) {\n"
                                      "  for (int i = 0; blockIdx.x == 3; i++) *p = i; }\n"
                                      "int main() { int *p; cudaMalloc(&p, 4);\n"
                                      "  endless<<<4, 1>>>(p); cudaDeviceSynchronize(); }\n",
                                      -1);
    assert_status(run(NVCC, "-cudart", "shared", "-arch=sm_90", source, "-o", "long"), 0);
    const outcome shown = run("env", "TERM=xterm", "script", "-qec",
                              format("'%s' sim --timeout 3 -- ./long", SCANBENCH), "/dev/null");
    assert_status(shown, 2);
    assert_contains(shown.out, "\033[Kin endless (launch 1), with 3 of 4 blocks done (75%)");
    assert_contains(shown.out, "\033[r");
    assert_contains(shown.out, "It was in endless (launch 1), with 3 of 4 blocks done (75%)");

    const outcome piped = run(SCANBENCH, "sim", "--timeout", "1.3", "--", "./long");
    assert_refused(piped, "timeout");
    assert_null(strchr(piped.err, '\033'));
}

static uint64_t shrinking_memory(void) {
    static uint64_t left = 1 << 30;
    return left /= 2;
}

static void a_program_is_stopped_before_memory_runs_out(void **state G_GNUC_UNUSED) {
    sim_watch watch;
    GPid child;
    g_autofree char *why = NULL;
    assert_true(sim_watch_begin(&watch, shrinking_memory, NULL));
    assert_true(g_spawn_async(NULL, (char *[]){"sleep", "100", NULL}, NULL,
                              G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &child,
                              NULL));
    assert_int_equal(sim_watch_wait(&watch, child, 60, &why), -1);
    assert_contains(why, "more memory than the 512.0");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sim_exits_by_what_it_saw),
        cmocka_unit_test(the_report_keeps_the_programs_own_failure),
        cmocka_unit_test(seeds_are_tried_in_turn_and_merged),
        cmocka_unit_test(jobs_run_side_by_side),
        cmocka_unit_test(progress_shows_on_a_terminal_and_in_a_timeout),
        cmocka_unit_test(a_program_is_stopped_before_memory_runs_out),
        cmocka_unit_test(a_warning_fails_only_if_strict),
        cmocka_unit_test(findings_outlive_the_programs_descriptors),
        cmocka_unit_test(only_a_run_that_passed_gets_an_estimate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
