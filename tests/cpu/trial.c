#include "trial.h"

#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

enum { GUARD = 0xa5, GUARD_BYTES = 128 };

static uint32_t below(GRand *random, uint64_t limit) {
    return g_rand_int_range(random, 0, limit);
}

/* From 0 to `most`, with every order of magnitude about as likely as the next. */
static uint32_t any_magnitude(GRand *random, uint64_t most) {
    return below(random, (most >> below(random, g_bit_storage(most))) + 1);
}

static size_t scalar_bytes(const sb_call *call) {
    return call->type & (SB_I32 | SB_U32 | SB_F32) ? 4 : 8;
}

static bool is_float(const sb_call *call) {
    return call->type & (SB_F32 | SB_F64);
}

sb_call random_call(GRand *random, size_t most_bytes) {
    static const uint32_t layouts[] = {0, SB_TOTAL, SB_ROWS, SB_ROWS, SB_SEGMENTS};
    sb_call call = {.struct_size = sizeof call};
    call.type = 1u << below(random, 6);
    call.op = 1u << below(random, 4);
    call.mode = 1u << below(random, 2);
    call.features = g_rand_int(random) & (SB_IN_PLACE | SB_INIT | SB_UNALIGNED);
    call.features |= layouts[below(random, G_N_ELEMENTS(layouts))];
    const uint64_t most = most_bytes / sb_item_bytes(&call);
    call.count = below(random, 4) ? below(random, most + 1) : any_magnitude(random, most);
    if (call.features & SB_ROWS) {
        const uint64_t room = MAX(call.count, 1);
        call.row_stride = below(random, 2) ? 1 : 1 + any_magnitude(random, room - 1);
        if (call.row_stride > 16 && below(random, 2)) call.row_stride &= ~UINT64_C(15);
        const uint64_t longest = room / call.row_stride;
        call.row_length = below(random, 4) ? 1 + any_magnitude(random, longest - 1) : longest;
        call.count -= call.count % (call.row_length * call.row_stride);
    }
    return call;
}

/* Small integers, so that every order of operations gives the same result. Now and then, a value
 * with rules of its own. */
static double random_float(GRand *random, const sb_call *call, size_t index, size_t scalars) {
    const bool is_factor = call->op == SB_AFFINE && index % 2 == 0;
    if (is_factor) return below(random, 2) ? 1 : -1;
    static const double special[] = {NAN, INFINITY, -INFINITY};
    if (below(random, 2 * scalars + 8) == 0) return special[below(random, 3)];
    if (call->op & (SB_SUM | SB_AFFINE)) return g_rand_int_range(random, -3, 4);
    /* A drift toward zero, then both zeros, keeps the running extreme changing. */
    const double distance = index < scalars / 2 ? scalars / 2 - index + below(random, 50) : 0;
    if (distance == 0) return below(random, 8) ? 0.0 : -0.0;
    return call->op == SB_MIN ? distance : -distance;
}

static void fill(GRand *random, const sb_call *call, char *data, size_t bytes) {
    const size_t size = scalar_bytes(call), scalars = bytes / size;
    for (size_t i = 0; i < scalars; i++) {
        uint64_t bits = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
        if (call->op == SB_AFFINE && i % 2 == 0) bits |= 1; /* so that old terms never vanish */
        const double value = is_float(call) ? random_float(random, call, i, scalars) : 0;
        switch (call->type) {
        case SB_F32: memcpy(data + i * size, &(float){value}, size); break;
        case SB_F64: memcpy(data + i * size, &value, size); break;
        default: memcpy(data + i * size, &bits, size);
        }
    }
}

/* Guard bytes lie on both sides. Half of the unaligned arrays end at a page that cannot be read. */
static guarded map_guarded(GRand *random, const sb_call *call, size_t bytes) {
    const size_t page = getpagesize(), usable = (bytes / page + 2) * page;
    char *mapping =
        mmap(NULL, usable + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(mapping, MAP_FAILED);
    assert_int_equal(mprotect(mapping + usable, page, PROT_NONE), 0);
    memset(mapping, GUARD, usable);
    size_t offset = 256;
    if (call->features & SB_UNALIGNED)
        offset = below(random, 2) ? usable - bytes : 256 + below(random, 16) * scalar_bytes(call);
    return (guarded){mapping, mapping + offset, usable + page};
}

static bool guards_intact(const guarded *g, size_t bytes) {
    const char *end = g->mapping + g->mapping_bytes - getpagesize();
    for (size_t i = 0; i < GUARD_BYTES; i++) {
        if (*(g->data - 1 - i) != (char)GUARD) return false;
        if (g->data + bytes + i < end && g->data[bytes + i] != (char)GUARD) return false;
    }
    return true;
}

static GArray *random_offsets(GRand *random, uint64_t count) {
    GArray *offsets = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    const uint64_t longest = 1 + any_magnitude(random, count + 1);
    uint64_t offset = 0;
    g_array_append_val(offsets, offset);
    while (offset < count || below(random, 2)) {
        offset += any_magnitude(random, longest);
        if (below(random, 8) == 0) offset = (offset + 63) / 64 * 64; /* often a chunk's edge */
        offset = MIN(offset, count);
        g_array_append_val(offsets, offset);
    }
    return offsets;
}

trial *trial_new(GRand *random, sb_call call) {
    trial *t = g_new0(trial, 1);
    t->bytes = call.count * sb_item_bytes(&call);
    t->original = g_malloc(t->bytes + 1);
    t->expected = g_malloc(t->bytes + 1);
    fill(random, &call, t->original, t->bytes);
    fill(random, &call, (char *)t->init, sb_item_bytes(&call));
    if (call.features & SB_INIT) call.init = t->init;
    if (call.features & SB_SEGMENTS) {
        t->offsets = random_offsets(random, call.count);
        call.segment_offsets = &g_array_index(t->offsets, uint64_t, 0);
        call.segment_count = t->offsets->len - 1;
    }

    sb_call serial = call;
    serial.in = t->original;
    serial.out = t->expected;
    serial.total = t->expected_total;
    int (*const plain_loop)(const sb_call *) = scanbench_variant(0)->run;
    assert_int_equal(plain_loop(&serial), 0);

    t->in = map_guarded(random, &call, t->bytes);
    t->out = call.features & SB_IN_PLACE ? t->in : map_guarded(random, &call, t->bytes);
    memcpy(t->in.data, t->original, t->bytes);
    call.in = call.count ? t->in.data : NULL;
    call.out = call.count ? t->out.data : NULL;
    memset(t->total, GUARD, sizeof t->total);
    if (call.features & SB_TOTAL) call.total = t->total;
    t->call = call;
    return t;
}

void trial_free(trial *t) {
    if (t->out.mapping != t->in.mapping) munmap(t->out.mapping, t->out.mapping_bytes);
    munmap(t->in.mapping, t->in.mapping_bytes);
    if (t->offsets) g_array_unref(t->offsets);
    g_free(t->original);
    g_free(t->expected);
    g_free(t);
}

static double float_at(const sb_call *call, const char *at) {
    return call->type == SB_F32 ? *(const float *)at : *(const double *)at;
}

/* The index of the first item that differs, or -1. */
static ptrdiff_t first_difference(const sb_call *call, const char *a, const char *b, size_t bytes) {
    if (memcmp(a, b, bytes) == 0) return -1;
    for (size_t at = 0, size = scalar_bytes(call); at < bytes; at += size) {
        if (memcmp(a + at, b + at, size) == 0) continue;
        if (is_float(call)) {
            const double x = float_at(call, a + at), y = float_at(call, b + at);
            if (isnan(x) && isnan(y)) continue;
            if (x == y && (call->op & (SB_SUM | SB_AFFINE))) continue; /* either zero */
        }
        return at / sb_item_bytes(call);
    }
    return -1;
}

const char *trial_fault(const trial *t) {
    const sb_call *call = &t->call;
    const ptrdiff_t wrong = first_difference(call, t->out.data, t->expected, t->bytes);
    if (wrong >= 0) return format("item %td is wrong", wrong);
    if (call->total && first_difference(call, call->total, (const char *)t->expected_total,
                                        sb_item_bytes(call)) >= 0)
        return "the total is wrong";
    if (t->in.data != t->out.data && memcmp(t->in.data, t->original, t->bytes) != 0)
        return "the input changed";
    if (!guards_intact(&t->in, t->bytes) || !guards_intact(&t->out, t->bytes))
        return "a guard byte changed";
    return NULL;
}

void trial_run(trial *t, sb_cpu_pool *pool) {
    const sb_call *c = &t->call;
    const char *fault = sb_cpu_scan(pool, c) ? "the scan failed" : trial_fault(t);
    if (fault)
        fail_msg("%s: type %u, op %u, mode %u, features %u, threads %u, count %zu, rows %zu x %zu",
                 fault, c->type, c->op, c->mode, c->features, c->threads, (size_t)c->count,
                 (size_t)c->row_length, (size_t)c->row_stride);
    trial_free(t);
}
