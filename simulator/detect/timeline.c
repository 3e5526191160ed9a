#include "detect/task.h"
#include "detect/vclock.h"

struct timeline {
    uint64_t id;
    vclock *known; /* for each stream, the serial up to which its work is over */
};

/* The serials of a stream's work that the host has not waited for lie between these. */
typedef struct unsettled {
    uint64_t stream;
    uint32_t first, end;
} unsettled;

uint32_t task_start, task_horizon;

static timeline host;
static timeline *running;
static uint32_t next_serial = 1;
static GArray *tasks, *busy_streams;

timeline *timeline_new(void) {
    static uint64_t count;
    timeline *t = g_new0(timeline, 1);
    t->id = ++count;
    return t;
}

void timeline_free(timeline *t) {
    vclock_assign(&t->known, NULL);
    g_free(t);
}

timeline *host_timeline(void) {
    return &host;
}

void timeline_follow(timeline *later, const timeline *earlier) {
    vclock_join(&later->known, earlier->known);
}

void timeline_record(timeline *event, const timeline *stream) {
    vclock_assign(&event->known, stream->known);
    timeline_follow(event, &host);
}

static void find_horizon(void) {
    task_horizon = next_serial;
    for (unsigned i = busy_streams->len; i-- > 0;) {
        const unsettled *busy = &g_array_index(busy_streams, unsettled, i);
        const uint32_t known = vclock_get(running->known, busy->stream);
        if (known < busy->end) task_horizon = MIN(task_horizon, MAX(known, busy->first));
        if (vclock_get(host.known, busy->stream) >= busy->end)
            g_array_remove_index_fast(busy_streams, i);
    }
}

void task_begin(timeline *stream, const program *p, extent grid, extent block) {
    if (!tasks) {
        tasks = g_array_new(false, false, sizeof(task));
        busy_streams = g_array_new(false, false, sizeof(unsettled));
    }
    running = stream;
    task_start = next_serial;
    timeline_follow(stream, &host);
    find_horizon();
    if (!busy_streams->len) g_array_set_size(tasks, 0);
    const task started = {task_start, stream->id, p, grid, block};
    g_array_append_val(tasks, started);
}

uint32_t task_next_serial(void) {
    return next_serial < UINT32_MAX - 1 ? next_serial++ : 0;
}

void task_end(void) {
    vclock_raise(&running->known, running->id, next_serial);
    unsigned i = 0;
    while (i < busy_streams->len && g_array_index(busy_streams, unsettled, i).stream != running->id)
        i++;
    const unsettled fresh = {running->id, task_start, 0};
    if (i == busy_streams->len) g_array_append_val(busy_streams, fresh);
    g_array_index(busy_streams, unsettled, i).end = next_serial;
}

const task *task_of(uint32_t serial) {
    const task *all = &g_array_index(tasks, task, 0);
    unsigned low = serial >= task_start ? tasks->len - 1 : 0, high = tasks->len;
    while (high - low > 1) {
        const unsigned middle = (low + high) / 2;
        *(all[middle].first_serial <= serial ? &low : &high) = middle;
    }
    return &all[low];
}

bool task_precedes(uint32_t serial) {
    if (serial < task_horizon) return true;
    return serial < task_start && serial < vclock_get(running->known, task_of(serial)->stream);
}

bool task_is_settled(uint32_t serial) {
    return serial < g_array_index(tasks, task, 0).first_serial ||
           serial < vclock_get(host.known, task_of(serial)->stream);
}
