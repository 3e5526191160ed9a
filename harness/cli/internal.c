/* The commands that only scanbench itself calls. */
#include <signal.h>
#include <unistd.h>

#include "cli/cli.h"
#include "process/supervise.h"
#include "process/worker_command.h"
#include "worker/serve.h"

int worker_command(int argc, char **argv) {
    g_autoptr(GError) error = NULL;
    if (!serve_jobs(argc > 1 ? argv[1] : NULL, &error)) refuse_with(error);
    return EXIT_WELL;
}

/* Loading this program once more would be most of what a short job costs. */
static bool become(char **command, GError **error) {
    if (is_own_worker_command(command))
        exit(worker_command((int)g_strv_length(command + 1), command + 1));
    return become_program(command, error);
}

int supervise_command(int argc, char **argv) {
    if (argc < 4) refuse("supervise is for scanbench's own use");
    const pid_t parent = (pid_t)g_ascii_strtoll(argv[1], NULL, 10);
    int status = 0;
    g_autoptr(GError) error = NULL;
    if (!supervise(parent, g_str_equal(argv[2], "detached"), become, argv + 3, &status, &error))
        refuse_with(error);
    /* A killed program had no time for exit handlers, and the harness is waiting. */
    if (status == 128 + SIGKILL) _exit(status);
    return status;
}
