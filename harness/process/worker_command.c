#include "process/worker_command.h"

#include "common/common.h"
#include "process/sim_variables.h"

bool is_python(const char *plugin) {
    const char *dot = plugin ? strrchr(plugin, '.') : NULL;
    return dot && g_ascii_strcasecmp(dot, ".py") == 0;
}

static void add_python_host(GPtrArray *command, device_kind device) {
    if (device != DEVICE_GPU) {
        g_autofree char *simulator = installed_path("lib/scanbench/sim");
        g_ptr_array_add(command, g_strdup("env"));
        add_sim_variables(command, simulator, "python3");
    }
    g_ptr_array_add(command, g_strdup("python3"));
    g_ptr_array_add(command, g_strdup("-u"));
    g_ptr_array_add(command, installed_path("lib/scanbench/python/scanbench_host.py"));
}

void add_worker_command(GPtrArray *command, const char *plugin, device_kind device) {
    if (is_python(plugin)) {
        add_python_host(command, device);
    } else {
        g_ptr_array_add(command, installed_path("bin/scanbench"));
        g_ptr_array_add(command, g_strdup("worker"));
    }
    if (plugin) g_ptr_array_add(command, g_strdup(plugin));
}

bool is_own_worker_command(char *const *command) {
    g_autofree char *program = installed_path("bin/scanbench");
    return g_str_equal(command[0], program) && g_strcmp0(command[1], "worker") == 0;
}
