/* scripts/setup on a bare machine: a PATH with little but stand-ins for apt-get and sudo. */
#include <sys/stat.h>
#include <unistd.h>

#include "support.h"

static void stand_in(const char *name, const char *body) {
    assert_int_equal(chmod(scratch_file(name, format("#!/bin/sh\n%s\n", body), -1), 0755), 0);
}

static int make_bare_path(void **state G_GNUC_UNUSED) {
    static const char *const kept[] = {"bash", "env", "dirname", "cat"};
    for (size_t i = 0; i < G_N_ELEMENTS(kept); i++) {
        g_autofree char *real = g_find_program_in_path(kept[i]);
        assert_int_equal(symlink(real, scratch_path(kept[i])), 0);
    }
    stand_in("sudo", "exec \"$@\"");
    stand_in("apt-get", "echo \"apt-get $*\"");
    return 0;
}

static outcome setup(const char *no_install) {
    return run("env", format("PATH=%s", scratch_path("")),
               format("SCANBENCH_NO_INSTALL=%s", no_install),
               format("%s/scripts/setup", SOURCE_DIR));
}

static void it_asks_apt_and_notices_that_nothing_came(void **state G_GNUC_UNUSED) {
    const outcome result = setup("0");
    assert_contains(result.out, "install -y --no-install-recommends gcc g++ make cmake pkg-config");
    assert_contains(result.out, "libcjson-dev");
    assert_status(result, 2);
}

static void opting_out_installs_nothing_and_says_how(void **state G_GNUC_UNUSED) {
    const outcome result = setup("1");
    assert_string_equal(result.out, "");
    assert_contains(result.err, "sudo apt-get install gcc g++");
    assert_status(result, 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_asks_apt_and_notices_that_nothing_came),
        cmocka_unit_test(opting_out_installs_nothing_and_says_how),
    };
    return cmocka_run_group_tests(tests, make_bare_path, NULL);
}
