/* `scanbench supervise PARENT MODE PROGRAM ARGS...` stands between the harness and code that it
 * does not control. When the program ends, or the harness does, however it does, no process that
 * the program started lives on. The exit status is the program's, or 128 plus its signal. */
#include "process/supervise.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t parent_of(const char *pid) {
    g_autofree char *path = g_strdup_printf("/proc/%s/stat", pid);
    g_autofree char *stat = NULL;
    if (!g_file_get_contents(path, &stat, NULL, NULL)) return 0;
    const char *name_end = strrchr(stat, ')');
    return name_end ? (pid_t)g_ascii_strtoll(name_end + strlen(") S "), NULL, 10) : 0;
}

/* As a subreaper this process inherits the children of each one that it kills. */
static void kill_descendants(void) {
    for (pid_t ended; (ended = waitpid(-1, NULL, WNOHANG)) >= 0;) {
        if (ended > 0) continue;
        g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
        for (const char *pid; (pid = g_dir_read_name(processes));)
            if (g_ascii_isdigit(*pid) && parent_of(pid) == getpid())
                kill((pid_t)g_ascii_strtoll(pid, NULL, 10), SIGKILL);
        waitpid(-1, NULL, 0);
    }
}

static void prepare_child(bool detached) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (detached) setpgid(0, 0);
}

bool become_program(char **command, GError **error) {
    execvp(command[0], command);
    return refusal(error, "cannot run %s: %s", command[0], g_strerror(errno));
}

bool supervise(pid_t parent, bool detached, become_fn *become, char **command, int *exit_status,
               GError **error) {
    /* Detached, the program is out of reach of the terminal's signals, and the harness of its. */
    if (detached) setpgid(0, 0);

    sigset_t signals;
    sigemptyset(&signals);
    const int awaited[] = {SIGCHLD, SIGTERM, SIGINT, SIGHUP};
    for (size_t i = 0; i < G_N_ELEMENTS(awaited); i++) sigaddset(&signals, awaited[i]);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != parent) return refusal(error, "the process that started this one has ended");

    const pid_t child = fork();
    if (child < 0) return refusal(error, "cannot start a process: %s", g_strerror(errno));
    if (child == 0) {
        prepare_child(detached);
        return become(command, error);
    }

    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        const int signal = sigwaitinfo(&signals, NULL);
        if (signal > 0 && signal != SIGCHLD) {
            kill(child, SIGKILL);
            waitpid(child, &status, 0);
            break;
        }
    }
    kill_descendants();
    *exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    return true;
}
