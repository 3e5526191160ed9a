#include "base/session.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/device.h"

sim_session session = {.seed = 1, .detect = true};

static int log_file = -1;
static char *first_error;

void session_set_seed(uint64_t seed) {
    session.seed = seed;
    session.schedule.state = scramble(seed);
    session.detector.state = scramble(~seed);
    session.nanoseconds = 0;
}

static void open_log(const char *path) {
    log_file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    if (log_file < 0) session_error("cannot open SBSIM_LOG '%s': %s", path, g_strerror(errno));
}

void session_start(void) {
    static bool started;
    if (started) return;
    started = true;

    const char *path = g_getenv("SBSIM_LOG"), *seed_text = g_getenv("SBSIM_SEED");
    if (path && *path) open_log(path);
    guint64 seed = 1;
    if (seed_text && !g_ascii_string_to_unsigned(seed_text, 10, 0, G_MAXUINT64, &seed, NULL))
        session_error("SBSIM_SEED is '%s', not a decimal number", seed_text);
    session_set_seed(seed);
    session.detect = g_strcmp0(g_getenv("SBSIM_DETECT"), "0") != 0;

    cJSON *event = event_new("loaded");
    cJSON_AddRawToObject(event, "device", session_describe_device());
    event_log(event);
}

void session_note_kernel(void) {
    static bool noted;
    if (!noted) event_log(event_new("kernel"));
    noted = true;
}

void session_log_counters(void) {
    const sbsim_counters *c = &session.counters;
    cJSON *event = event_new("counters"), *counters = cJSON_AddObjectToObject(event, "counters");
    cJSON_AddNumberToObject(counters, "launches", (double)c->launches);
    cJSON_AddNumberToObject(counters, "global_bytes_read", (double)c->global_bytes_read);
    cJSON_AddNumberToObject(counters, "global_bytes_written", (double)c->global_bytes_written);
    cJSON_AddNumberToObject(counters, "warp_instructions", (double)c->warp_instructions);
    cJSON_AddNumberToObject(counters, "bank_conflicts", (double)c->bank_conflicts);
    cJSON_AddNumberToObject(counters, "polls", (double)c->polls);
    event_log(event);
}

const char *session_describe_device(void) {
    static char text[256];
    snprintf(text, sizeof text,
             "{\"name\":\"%s\",\"compute_capability\":\"%d.%d\",\"multiprocessors\":%d,"
             "\"memory_bytes\":%llu}",
             DEVICE_NAME, DEVICE_MAJOR, DEVICE_MINOR, DEVICE_SMS, DEVICE_MEMORY_BYTES);
    return text;
}

bool session_prints(void) {
    return log_file < 0 && !session.embedded;
}

void session_error(const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    g_autofree char *raw = g_strdup_vprintf(pattern, arguments);
    va_end(arguments);
    g_autofree char *message = g_utf8_make_valid(raw, -1);

    if (session_prints()) fprintf(stderr, "simulator: error: %s\n", message);
    cJSON *event = event_new("error");
    cJSON_AddStringToObject(event, "message", message);
    event_log(event);
    if (!first_error) first_error = g_steal_pointer(&message);
}

const char *session_take_error(void) {
    static char *taken;
    g_free(taken);
    taken = g_steal_pointer(&first_error);
    return taken;
}

cJSON *event_new(const char *name) {
    cJSON *event = cJSON_CreateObject();
    cJSON_AddStringToObject(event, "event", name);
    return event;
}

void event_log(cJSON *event) {
    if (log_file >= 0) {
        g_autofree char *json = cJSON_PrintUnformatted(event);
        /* One write, so that the lines of several processes do not mix. */
        g_autofree char *line = g_strconcat(json, "\n", NULL);
        if (write(log_file, line, strlen(line)) != (ssize_t)strlen(line))
            fprintf(stderr, "simulator: cannot write to SBSIM_LOG: %s", line);
    }
    cJSON_Delete(event);
}
