/* The lock, and the simulator's own interface. */
#include "report/finding.h"
#include "runtime/runtime.h"

static GRecMutex lock;
static bool used;

int runtime_enter(void) {
    g_rec_mutex_lock(&lock);
    session_start();
    used = true;
    return 0;
}

void runtime_leave(const int *unused G_GNUC_UNUSED) {
    g_rec_mutex_unlock(&lock);
}

__attribute__((destructor)) static void log_totals(void) {
    if (!used || !g_rec_mutex_trylock(&lock)) return;
    flush_device_output();
    findings_flush();
    session_log_counters();
    g_rec_mutex_unlock(&lock);
}

static void set_seed(uint64_t seed) {
    ENTER_RUNTIME();
    session_set_seed(seed);
}

static void set_detect(bool detect) {
    ENTER_RUNTIME();
    session.detect = detect;
    session.embedded = true;
}

static void name_buffer(const void *address, const char *name) {
    ENTER_RUNTIME();
    allocation *a = memory_find_near((uintptr_t)address);
    if (a) memory_set_name(a, name);
}

static sbsim_counters take_counters(void) {
    ENTER_RUNTIME();
    const sbsim_counters counters = session.counters;
    session.counters = (sbsim_counters){0};
    return counters;
}

static const char *take_findings(void) {
    ENTER_RUNTIME();
    return findings_take();
}

static const char *take_error(void) {
    ENTER_RUNTIME();
    return session_take_error();
}

const sbsim_control *sbsim_get_control(void) {
    static const sbsim_control control = {
        set_seed,
        set_detect,
        name_buffer,
        take_counters,
        take_findings,
        take_error,
        session_describe_device,
    };
    return &control;
}
