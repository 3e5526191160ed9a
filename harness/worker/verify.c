/* What must hold after a call. */
#include <inttypes.h>
#include <unistd.h>

#include "worker/host_input.h"

static bool band_whole(const session *self, const buffer *memory, const char *name) {
    int64_t offset = 0;
    if (buffer_bands_whole(memory, &offset)) return true;
    return fail_case(self->result, "wrong",
                     "wrote %s of the %s: at byte %" PRId64 ", where it has %zu bytes",
                     offset < 0 ? "before the start" : "past the end", name, offset, memory->bytes);
}

static bool bands_whole(const session *self) {
    const bool in_place = self->call.features & SB_IN_PLACE;
    return band_whole(self, &self->out, "output") &&
           band_whole(self, &self->in, in_place ? "output" : "input") &&
           band_whole(self, &self->workspace, "workspace") &&
           band_whole(self, &self->total, "total") &&
           band_whole(self, &self->offsets, "segment offsets");
}

bool session_arrays_intact(const session *self) {
    int64_t offset = 0;
    return buffer_bands_whole(&self->in, &offset) && buffer_bands_whole(&self->out, &offset) &&
           (self->call.in == self->call.out || host_input_first_change(self) == self->call.count);
}

/* Device memory where the host can read it, until the next call of this. */
static const char *view(const session *self, const char *memory, size_t bytes) {
    if (self->job->device == DEVICE_CPU) return memory;
    self->worker->device->download(self->device_piece, memory, bytes);
    return self->device_piece;
}

/* The first byte at which device memory differs from `original`, or `bytes` if none does. */
static size_t first_change(const session *self, const char *memory, const void *original,
                           size_t bytes) {
    return first_difference(view(self, memory, bytes), original, bytes);
}

static bool offsets_unchanged(const session *self) {
    for (size_t done = 0; done < self->offsets.bytes; done += REF_PIECE) {
        const size_t bytes = MIN(REF_PIECE, self->offsets.bytes - done);
        if (first_change(self, self->offsets.data + done, (char *)self->host_offsets + done,
                         bytes) < bytes)
            return fail_case(self->result, "wrong", "changed the segment offsets");
    }
    return true;
}

static uint64_t digest_of(const uint32_t *words, size_t bytes) {
    uint64_t digest = 0;
    for (size_t i = 0; i < bytes / sizeof *words; i++) digest += words[i] * (2 * (uint64_t)i + 1);
    return digest;
}

/* Takes in output that has just been read, from that byte on. */
static void keep_output(session *self, const void *output, uint64_t offset, size_t bytes) {
    if (self->wants_digest) self->digest = ref_random(self->digest, digest_of(output, bytes));
    if (self->job->output.fd &&
        pwrite(self->job->output.fd, output, bytes, (off_t)offset) != (ssize_t)bytes)
        refuse("cannot keep the output: %s", g_strerror(errno));
}

/* Streams the input and the output past the judge. Returns the first input item that changed. */
static uint64_t judge_arrays(session *self, ref_judge *judge) {
    const sb_call *call = &self->call;
    const uint32_t traits = self->worker->variant.traits;
    const size_t item_bytes = sb_item_bytes(call);
    const bool input_kept = call->in != call->out;
    const bool input_at_hand = input_kept && self->job->device == DEVICE_CPU;
    uint64_t changed = input_at_hand ? host_input_first_change(self) : call->count;

    for (uint64_t first = 0; first < call->count; first += REF_PIECE) {
        const size_t count = MIN(REF_PIECE, call->count - first), bytes = count * item_bytes;
        const uint64_t offset = first * item_bytes;
        const void *in = input_at_hand ? self->in.data + offset : self->piece;
        if (!input_at_hand) ref_generate(call, &self->trial.input, first, count, self->piece);
        if (!input_at_hand && input_kept && changed == call->count) {
            const size_t byte = first_change(self, self->in.data + offset, self->piece, bytes);
            if (byte < bytes) changed = first + byte / item_bytes;
        }
        if (traits & SB_REDUCTION) {
            ref_judge_next(judge, in, NULL, count);
            continue;
        }
        const void *out = view(self, (const char *)call->out + offset, bytes);
        keep_output(self, out, offset, bytes);
        if (traits & SB_CEILING)
            ref_judge_copy(judge, in, out, count);
        else
            ref_judge_next(judge, in, out, count);
    }
    return changed;
}

static ref_verdict judge_total(session *self, const ref_judge *judge) {
    const sb_call *call = &self->call;
    const void *total = self->worker->variant.traits & SB_REDUCTION ? call->out : call->total;
    if (!total) return (ref_verdict){0};
    const size_t item_bytes = sb_item_bytes(call);
    ref_item got = {0};
    self->worker->device->download(&got, total, item_bytes);
    keep_output(self, &got, call->count * item_bytes, item_bytes);
    return ref_judge_total(judge, &got);
}

bool session_verify(session *self) {
    sb_call problem = self->call;
    problem.segment_offsets = self->host_offsets;
    ref_judge *judge = ref_judge_new(&problem, self->trial.input.pattern);
    self->digest = 0;
    const uint64_t changed = judge_arrays(self, judge);
    const ref_verdict total = judge_total(self, judge);
    self->verdict = ref_judge_items(judge);
    ref_judge_free(judge);

    /* Reading the output back can itself be a finding, or the first news of a fault. */
    if (!session_settle(self, 0) || !bands_whole(self) || !offsets_unchanged(self)) return false;
    if (changed < problem.count)
        return fail_case(self->result, "wrong", "changed its input, first at index %" PRIu64,
                         changed);
    if (self->verdict.wrong)
        explain_wrong_output(self);
    else if (total.wrong)
        explain_wrong_total(self, &total);
    if (self->verdict.wrong || total.wrong) return false;

    /* The simulator's device memory is within the host's reach, and a GPU's is not. */
    const bool by_host =
        self->worker->sim && self->counters.launches == 0 && problem.in != problem.out;
    return !by_host || fail_case(self->result, "wrong",
                                 "the host wrote to device memory, which would crash on a GPU");
}
