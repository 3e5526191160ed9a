/* How the peers get their CCCL: scripts/setup with a folder of wheels for an index, and CMake's
 * choice. Both run on copies of their files, so that the real .toolchain/ is left alone. */
#include <sys/stat.h>

#include "support.h"

#define FOLDER ".toolchain/cccl-1.2"
#define WHEEL "index/nvidia_cuda_cccl-1.2-py3-none-manylinux2014_x86_64.whl"

static void shell(const char *command) {
    assert_status(run("sh", "-ec", command), 0);
}

static gboolean exists(const char *name) {
    return g_file_test(scratch_path(format("tree/%s", name)), G_FILE_TEST_EXISTS);
}

static void pin(const char *sha256) {
    scratch_file("tree/cmake/cccl-pin.txt",
                 format("nvidia-cuda-cccl==1.2 --hash=sha256:%.64s\n", sha256), -1);
}

static void pin_the_wheel(void) {
    pin(run("sha256sum", WHEEL).out);
}

static void stand_in(const char *name, const char *body) {
    const char *path = scratch_file(format("bin/%s", name), format("#!/bin/sh\n%s\n", body), -1);
    assert_int_equal(chmod(path, 0755), 0);
}

/* A wheel laid out as NVIDIA's is. The stand-ins keep set-up from installing anything else. */
static int make_tree(void **state G_GNUC_UNUSED) {
    shell("rm -rf tree; mkdir -p tree/scripts tree/cmake index empty bin\n"
          "cp '" SOURCE_DIR "/scripts/setup' tree/scripts\n"
          "cp '" SOURCE_DIR "/cmake/Cccl.cmake' tree/cmake\n"
          "info=nvidia_cuda_cccl-1.2.dist-info\n"
          "mkdir -p $info nvidia/cu13/cccl nvidia/cu13/include/cccl/cub\n"
          "touch $info/RECORD nvidia/cu13/cccl/LICENSE nvidia/cu13/include/cccl/cub/version.cuh\n"
          "printf 'Metadata-Version: 2.1\\nName: nvidia-cuda-cccl\\nVersion: 1.2\\n' "
          ">$info/METADATA\n"
          "echo 'Wheel-Version: 1.0' >$info/WHEEL\n"
          "cmake -E tar cf " WHEEL " --format=zip $info nvidia");
    stand_in("nvcc", "echo release 13.0");
    stand_in("apt-get", "exit 1");
    stand_in("sudo", "exec \"$@\"");
    pin_the_wheel();
    return 0;
}

static outcome setup(const char *index, const char *no_install, const char *argument) {
    const outcome result =
        run("env", format("PATH=%s:%s", scratch_path("bin"), g_getenv("PATH")), "PIP_NO_INDEX=1",
            format("PIP_FIND_LINKS=%s", scratch_path(index)),
            format("SCANBENCH_NO_INSTALL=%s", no_install), "tree/scripts/setup", argument);
    assert_status(result, 0);
    return result;
}

static void skip_without_pip(void) {
    static gboolean found;
    found = found || run("sh", "-c", "python3 -m pip --version || pip --version").status == 0;
    if (found) return;
    print_message("SKIPPED: pip is not installed\n");
    skip();
}

/* Prints the folder that the peers would include. */
static outcome configure(const char *choice) {
    scratch_file("tree/CMakeLists.txt",
                 "cmake_minimum_required(VERSION 3.22)\n"
                 "project(peers NONE)\n"
                 "include(cmake/Cccl.cmake)\n"
                 "get_target_property(folders peer_cccl INTERFACE_INCLUDE_DIRECTORIES)\n"
                 "message(STATUS \"includes <${folders}>\")\n",
                 -1);
    return run("cmake", "-S", "tree", "-B", "tree/build", format("-DSCANBENCH_CCCL=%s", choice));
}

static void it_is_fetched_once_and_used(void **state G_GNUC_UNUSED) {
    skip_without_pip();
    assert_contains(setup("index", "0", NULL).err, "fetching");
    assert_true(exists(FOLDER "/cub/version.cuh"));
    assert_null(strstr(setup("empty", "0", NULL).err, "CCCL"));
    assert_contains(configure("").out, FOLDER ">");
    assert_null(strstr(configure("toolkit").out, FOLDER));
}

static void a_failure_is_told_and_not_repeated_that_day(void **state G_GNUC_UNUSED) {
    assert_contains(setup("empty", "0", NULL).err, "the peers use the toolkit's");
    const outcome configured = configure("");
    assert_status(configured, 0);
    assert_contains(configured.out, "the peers use the toolkit's");
    assert_null(strstr(configured.out, FOLDER));

    skip_without_pip();
    assert_contains(setup("index", "0", NULL).err, "the peers use the toolkit's");
    assert_false(exists(FOLDER));
    shell("touch -d '25 hours ago' tree/" FOLDER ".failed");
    setup("index", "0", NULL);
    assert_true(exists(FOLDER));
}

static void asking_for_it_tries_again_at_once(void **state G_GNUC_UNUSED) {
    skip_without_pip();
    setup("empty", "0", NULL);
    setup("index", "0", "cccl");
    assert_string_equal(run("ls", "tree/.toolchain").out, "cccl-1.2\n");
}

static void a_wheel_with_another_hash_is_not_used(void **state G_GNUC_UNUSED) {
    skip_without_pip();
    pin(format("%064d", 0));
    assert_contains(setup("index", "0", NULL).err, "HASHES");
    assert_false(exists(FOLDER));
}

static void opting_out_fetches_nothing(void **state G_GNUC_UNUSED) {
    assert_contains(setup("index", "1", NULL).err, "missing: the pinned CCCL");
    assert_false(exists(".toolchain"));
}

static void a_folder_of_ones_own_must_hold_cub(void **state G_GNUC_UNUSED) {
    assert_contains(configure(scratch_path("nvidia/cu13/include/cccl")).out, "include/cccl>");
    const outcome result = configure(scratch_path("empty"));
    assert_status(result, 1);
    assert_contains(result.err, "cub/version.cuh");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(it_is_fetched_once_and_used, make_tree),
        cmocka_unit_test_setup(a_failure_is_told_and_not_repeated_that_day, make_tree),
        cmocka_unit_test_setup(asking_for_it_tries_again_at_once, make_tree),
        cmocka_unit_test_setup(a_wheel_with_another_hash_is_not_used, make_tree),
        cmocka_unit_test_setup(opting_out_fetches_nothing, make_tree),
        cmocka_unit_test_setup(a_folder_of_ones_own_must_hold_cub, make_tree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
