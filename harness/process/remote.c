#include "process/remote.h"

#include <glib-unix.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/uio.h>
#include <unistd.h>

#include "process/backtrace.h"
#include "process/worker_command.h"

/* What a plugin prints is passed on up to a point, and ends the job far beyond it. */
enum { SHOWN_BYTES = 16 << 10, FLOOD_BYTES = 64 << 20, QUOTED_BYTES = 300, WAIT_MS = 100 };

struct remote {
    GPtrArray *command; /* its wrapper, until the process is started */
    const char *first_plugin;
    GPid pid; /* 0 once it has ended */
    GError *start_failure;
    child_pipes pipes;
    GString *unread, *last_printed;
    size_t printed;    /* during this job */
    GPtrArray *frames; /* of its crash */
    job_answer *provisional;
    const char *next_plugin; /* goes with the next job, or NULL */
    bool busy, takes_turns;
    double timeout_seconds;
    gint64 sent_at;      /* moved on by the time spent waiting for turns, and by ANSWER_ALIVE */
    pid_t waiting_group; /* 0 unless it waits for its turn */
    gint64 waiting_since;
};

remote *remote_start(const char *plugin, const char *const *wrapper) {
    remote *self = g_new0(remote, 1);
    self->first_plugin = g_intern_string(plugin);
    self->command = g_ptr_array_new_with_free_func(g_free);
    for (; wrapper && *wrapper; wrapper++) g_ptr_array_add(self->command, g_strdup(*wrapper));
    self->pipes = (child_pipes){-1, -1, -1};
    self->unread = g_string_new("");
    self->last_printed = g_string_new("");
    self->frames = g_ptr_array_new_with_free_func(g_free);
    return self;
}

/* This waits for the first job, since a Python worker's environment depends on the device. */
static void start_process(remote *self, device_kind device) {
    g_autoptr(GPtrArray) command = g_steal_pointer(&self->command);
    add_worker_command(command, self->first_plugin, device);
    g_ptr_array_add(command, NULL);
    self->pid =
        start_supervised((const char *const *)command->pdata, &self->pipes, &self->start_failure);
    if (!self->pid) return;
    g_unix_set_fd_nonblocking(self->pipes.out, TRUE, NULL);
    g_unix_set_fd_nonblocking(self->pipes.err, TRUE, NULL);
}

void remote_change_plugin(remote *self, const char *plugin) {
    self->next_plugin = plugin;
}

void remote_send(remote *self, const job *task, double timeout_seconds) {
    if (self->command) start_process(self, task->device);
    g_ptr_array_set_size(self->frames, 0);
    self->busy = true;
    self->takes_turns = task->takes_turns;
    self->printed = 0;
    g_string_truncate(self->last_printed, 0);
    self->timeout_seconds = timeout_seconds;
    self->sent_at = g_get_monotonic_time();
    const char *path = g_steal_pointer(&self->next_plugin);
    job sent = *task;
    sent.plugin_path_bytes = path ? strlen(path) + 1 : 0;
    const struct iovec parts[] = {{&sent, sizeof sent}, {(char *)path, sent.plugin_path_bytes}};
    /* If this fails the worker has died, and the end of its pipe will tell. */
    G_GNUC_UNUSED const ssize_t written = writev(self->pipes.in, parts, G_N_ELEMENTS(parts));
}

void remote_wait(remote *const *workers, size_t count) {
    struct pollfd *pipes = g_new0(struct pollfd, 2 * count);
    nfds_t watched = 0;
    for (size_t i = 0; i < count; i++) {
        if (!workers[i] || !workers[i]->busy) continue;
        pipes[watched++] = (struct pollfd){workers[i]->pipes.out, POLLIN, 0};
        pipes[watched++] = (struct pollfd){workers[i]->pipes.err, POLLIN, 0};
    }
    poll(pipes, watched, WAIT_MS);
    g_free(pipes);
}

static void pass_on(const char *text, size_t length) {
    static size_t shown;
    if (shown >= SHOWN_BYTES) return;
    fwrite(text, 1, MIN(length, SHOWN_BYTES - shown), stderr);
    shown += length;
    if (shown >= SHOWN_BYTES) fputs("\n[further output from plugins is not shown]\n", stderr);
}

static void drain_prints(remote *self) {
    char text[1 << 16];
    for (ssize_t length;
         self->printed < FLOOD_BYTES && (length = read(self->pipes.err, text, sizeof text)) > 0;) {
        pass_on(text, length);
        self->printed += length;
        GString *last = g_string_append_len(self->last_printed, text, length);
        if (last->len > QUOTED_BYTES) g_string_erase(last, 0, (gssize)last->len - QUOTED_BYTES);
    }
}

/* Returns false at the end of the pipe. */
static bool drain_answers(remote *self) {
    char text[1 << 16];
    ssize_t length = 1;
    while (self->unread->len < FLOOD_BYTES &&
           (length = read(self->pipes.out, text, sizeof text)) > 0)
        g_string_append_len(self->unread, text, length);
    return length != 0;
}

/* Stopped, so that no thread of its own that spins between calls takes a core from the others. */
static void hold(remote *self, pid_t group) {
    self->waiting_group = group;
    self->waiting_since = g_get_monotonic_time();
    killpg(group, SIGSTOP);
}

void remote_give_turn(remote *self) {
    killpg(self->waiting_group, SIGCONT);
    self->waiting_group = 0;
    self->sent_at += g_get_monotonic_time() - self->waiting_since;
    G_GNUC_UNUSED const ssize_t written = write(self->pipes.in, "", 1);
}

static job_answer *next_final_answer(remote *self) {
    for (const char *end; (end = memchr(self->unread->str, '\n', self->unread->len));) {
        const size_t length = end - self->unread->str;
        g_autoptr(job_answer) answer = answer_from_line(self->unread->str, length);
        if (is_frame(self->unread->str))
            g_ptr_array_add(self->frames, g_strndup(self->unread->str, length));
        g_string_erase(self->unread, 0, (gssize)length + 1);
        if (!answer) continue;
        if (answer->kind == ANSWER_ALIVE) {
            self->sent_at = g_get_monotonic_time();
            continue;
        }
        if (answer->kind == ANSWER_WAITING) {
            if (answer->process_group > 1 && self->takes_turns) hold(self, answer->process_group);
            continue;
        }
        g_clear_pointer(&self->provisional, answer_free);
        if (answer->kind == ANSWER_FINAL) return g_steal_pointer(&answer);
        self->provisional = g_steal_pointer(&answer);
    }
    return NULL;
}

static job_answer *answer_for_worker(remote *self, verdict given, const char *reason) {
    if (self->provisional) return g_steal_pointer(&self->provisional);
    const char *printed = g_strstrip(self->last_printed->str);
    const char *last_line = strrchr(printed, '\n') ? strrchr(printed, '\n') + 1 : printed;
    job_answer *answer = answer_new();
    g_autofree char *place = NULL;
    answer->result.backtrace = describe_frames(self->frames, &place);
    fail_case(&answer->result, given, "%s%s%s%s%s", reason, place ? ", at " : "",
              place ? place : "", *last_line ? "; it last printed: " : "", last_line);
    return answer;
}

static int end_process(remote *self, double patience_seconds) {
    const int status = self->pid ? end_supervised(self->pid, patience_seconds) : -1;
    self->pid = 0;
    return status;
}

static job_answer *answer_if_lost(remote *self, bool pipe_open) {
    if (self->start_failure)
        return answer_for_worker(self, VERDICT_ERROR, self->start_failure->message);
    const double seconds = (double)(g_get_monotonic_time() - self->sent_at) / G_USEC_PER_SEC;
    const bool flooded = self->printed >= FLOOD_BYTES || self->unread->len >= FLOOD_BYTES;
    if (pipe_open && !flooded && seconds < self->timeout_seconds) return NULL;

    const int status = end_process(self, pipe_open ? 0 : 5);
    if (flooded) {
        g_string_truncate(self->last_printed, 0);
        return answer_for_worker(self, VERDICT_ERROR, "flooded its output: it printed over 64 MiB");
    }
    g_autofree char *how = describe_status(status);
    g_autofree char *reason =
        pipe_open ? g_strdup_printf("no answer within %g s; --timeout changes the limit",
                                    self->timeout_seconds)
                  : g_strdup_printf("the worker %s before it answered", how);
    return answer_for_worker(self, pipe_open ? VERDICT_TIMEOUT : VERDICT_CRASH, reason);
}

job_answer *remote_take_answer(remote *self) {
    if (!self->busy) return NULL;
    const bool pipe_open = drain_answers(self);
    drain_prints(self);
    job_answer *answer = next_final_answer(self);
    if (!answer && !self->waiting_group) answer = answer_if_lost(self, pipe_open);
    self->busy = !answer;
    return answer;
}

job_answer *remote_await(remote *self) {
    for (;;) {
        remote_wait(&self, 1);
        if (interrupted()) return NULL;
        job_answer *answer = remote_take_answer(self);
        if (answer || self->waiting_group) return answer;
    }
}

job_answer *remote_ask(remote *self, const job *task, double timeout_seconds) {
    remote_send(self, task, timeout_seconds);
    job_answer *answer = remote_await(self);
    return answer ? answer : answer_for_worker(self, VERDICT_ERROR, "interrupted");
}

int remote_end(remote *self, double patience_seconds) {
    /* The end of this pipe starts the worker's exit handlers, which a kill would cut short. */
    const bool kills_at_once = patience_seconds <= 0 || interrupted();
    if (!kills_at_once) close(self->pipes.in);
    const int status = end_process(self, patience_seconds);
    if (kills_at_once) close(self->pipes.in);
    drain_prints(self);
    close(self->pipes.out);
    close(self->pipes.err);
    g_string_free(self->unread, TRUE);
    g_string_free(self->last_printed, TRUE);
    g_ptr_array_unref(self->frames);
    g_clear_pointer(&self->command, g_ptr_array_unref);
    answer_free(self->provisional);
    g_clear_error(&self->start_failure);
    g_free(self);
    return status;
}

job_answer *ask_once(const char *plugin, const job *task, double timeout_seconds) {
    remote *worker = remote_start(plugin, NULL);
    job_answer *answer = remote_ask(worker, task, timeout_seconds);
    remote_end(worker, 0);
    return answer;
}
