/* Definedness in registers. A mask for each register says which lanes hold undefined bits, so most
 * instructions cost one test. An instruction that only moves bits passes on exactly those that are
 * undefined. An integer sum or product spoils the bits from the lowest undefined one up, since nvcc
 * adds a byte along with the padding above it. Any other instruction spoils its whole result. */
#include "detect/defined.h"
#include "machine/witness.h"

enum { COMPUTE_SOURCES = 4 };

static const undefined_value unset = {UINT64_MAX, ORIGIN_UNSET_REGISTER};

/* The executor skips the hooks for registers that are not marked. */
static void set_undefined_lanes(const warp *w, uint32_t index, lane_mask lanes) {
    warp_notes *notes = notes_on_warp(w);
    const lane_mask before = notes->undefined_lanes[index];
    notes->undefined_lanes[index] = lanes;
    if (!before == !lanes) return;
    const register_marks mark = mark_of(index);
    uint16_t *count = &notes->registers_by_mark[__builtin_ctzll(mark)];
    *count += lanes ? 1 : -1;
    mark_registers(w, *count ? w->marked | mark : w->marked & ~mark);
}

static void define_register(const warp *w, uint32_t index, lane_mask lanes) {
    set_undefined_lanes(w, index, notes_on_warp(w)->undefined_lanes[index] & ~lanes);
}

undefined_value register_state(const warp *w, operand o, unsigned lane) {
    if (!has_lane(undefined_lanes(w, o), lane)) return (undefined_value){0};
    const warp_notes *notes = notes_on_warp(w);
    undefined_value value = has_lane(notes->unset_lanes[o.index], lane)
                                ? unset
                                : notes->undefined_values[o.index][lane];
    value.bits &= low_bits(o.bits);
    return value;
}

void set_register_state(const warp *w, operand o, unsigned lane, undefined_value value) {
    if (!o.is_register) return;
    if (!(value.bits & low_bits(o.bits))) {
        define_register(w, o.index, lane_bit(lane));
        return;
    }
    set_undefined_lanes(w, o.index, undefined_lanes(w, o) | lane_bit(lane));
    notes_on_warp(w)->unset_lanes[o.index] &= ~lane_bit(lane);
    notes_on_warp(w)->undefined_values[o.index][lane] = value;
}

static void unset_registers(const warp *w, lane_mask lanes, const function *f) {
    warp_notes *notes = notes_on_warp(w);
    for (unsigned i = 0; i < f->unset_registers->len; i++) {
        const uint32_t index = g_array_index(f->unset_registers, uint32_t, i);
        set_undefined_lanes(w, index, notes->undefined_lanes[index] | lanes);
        notes->unset_lanes[index] |= lanes;
    }
}

void values_function_enter(const warp *w, unsigned lane, const function *f, uint64_t frame_offset) {
    unset_registers(w, lane_bit(lane), f);
    if (f->frame_bytes) bytes_set(detector_of(w), &w->local, frame_offset, f->frame_bytes, false);
}

void values_registers_restored(const warp *w, unsigned lane, const function *f) {
    for (uint32_t i = 0; i < f->register_count; i++)
        define_register(w, f->first_register + i, lane_bit(lane));
}

void values_begin_block(const block *b) {
    const program *p = b->launch->config.program;
    const function *kernel = program_kernel(p);
    for (const warp *w = b->warps; w < b->warps + b->launch->warp_count; w++) {
        memset(notes_on_warp(w)->undefined_lanes, 0, p->register_count * sizeof(lane_mask));
        memset(notes_on_warp(w)->registers_by_mark, 0, sizeof notes_on_warp(w)->registers_by_mark);
        unset_registers(w, w->live, kernel);
        FOR_LANES (lane, kernel->frame_bytes ? w->live : 0)
            bytes_set(detector_of(w), &w->local, (uint64_t)lane * b->launch->local_stride,
                      kernel->frame_bytes, false);
    }
}

void values_results_set(const warp *w, const instruction *in, lane_mask lanes) {
    for (const operand *o = in->dst; o < in->dst + MAX_RESULTS && o->is_register; o++)
        define_register(w, o->index, lanes);
}

static bool was_never_set(undefined_value value) {
    return value.bits && value.from / ORIGIN_STEP == ORIGIN_UNSET_REGISTER / ORIGIN_STEP;
}

void values_use(const warp *w, const instruction *in, operand o, lane_mask lanes, value_use use) {
    static const char *const effects[] = {
        [USE_BRANCH] = "decides a branch",
        [USE_ADDRESS] = "goes into an address",
        [USE_MASK] = "goes into a warp mask",
    };
    FOR_LANES (lane, lanes & undefined_lanes(w, o)) {
        const undefined_value value = register_state(w, o, lane);
        /* Library scans run the user's operator, branches and all, on spare lanes that they never
         * set. */
        const bool excused = use == USE_BRANCH && was_never_set(value);
        if (value.bits && !excused)
            report_undefined(detector_of(w), value.from,
                             thread_witness(w->block, thread_of(w, lane), in, "use"), effects[use]);
    }
}

/* For each source, the bits of the result that change when its undefined bits are set and cleared,
 * with the others' all clear and all set. That is exact for moves, shifts, masks and selects. */
static void find_affected_bits(const warp *w, const instruction *in, lane_mask lanes,
                               row affected[COMPUTE_SOURCES]) {
    row extremes[2][COMPUTE_SOURCES], usual, changed;
    for (unsigned i = 0; i < COMPUTE_SOURCES; i++) {
        read_operand(&extremes[0][i], w, in->src[i]);
        extremes[1][i] = extremes[0][i];
        FOR_LANES (l, lanes & undefined_lanes(w, in->src[i])) {
            const uint64_t bits = register_state(w, in->src[i], l).bits;
            extremes[0][i].lane[l] &= ~bits;
            extremes[1][i].lane[l] |= bits;
        }
        fill_row(&affected[i], 0);
    }
    for (unsigned others = 0; others < 2; others++) {
        const row *s[] = {&extremes[others][0], &extremes[others][1], &extremes[others][2],
                          &extremes[others][3]};
        in->compute(in, &usual, s[0], s[1], s[2], s[3]);
        for (unsigned i = 0; i < COMPUTE_SOURCES; i++) {
            if (!(lanes & undefined_lanes(w, in->src[i]))) continue;
            s[i] = &extremes[!others][i];
            in->compute(in, &changed, s[0], s[1], s[2], s[3]);
            s[i] = &extremes[others][i];
            FOR_ALL_LANES (l) affected[i].lane[l] |= usual.lane[l] ^ changed.lane[l];
        }
    }
}

__attribute__((noinline)) static void propagate(const warp *w, const instruction *in,
                                                lane_mask lanes) {
    row affected[COMPUTE_SOURCES];
    if (in->moves_bits) find_affected_bits(w, in, lanes, affected);
    FOR_LANES (l, lanes) {
        undefined_value result = {0};
        bool computed = !in->moves_bits;
        for (unsigned i = 0; i < COMPUTE_SOURCES; i++) {
            const undefined_value source = register_state(w, in->src[i], l);
            if (!source.bits) continue;
            const uint64_t spoiled = in->moves_bits   ? affected[i].lane[l]
                                     : in->carries_up ? source.bits | -source.bits
                                                      : UINT64_MAX;
            result.bits |= spoiled;
            computed |= spoiled && source.from & ORIGIN_COMPUTED;
            /* An unset register is the weakest evidence, and has the lowest origin. */
            result.from = MAX(result.from, source.from);
        }
        /* Library scans take unset spare items back out of an inclusive sum to get the exclusive.
         */
        if (in->subtracts && was_never_set(register_state(w, in->src[0], l)) &&
            was_never_set(register_state(w, in->src[1], l)))
            result.bits = 0;
        if (computed) result.from = (result.from | ORIGIN_COMPUTED) & ~ORIGIN_PADDING;
        set_register_state(w, in->dst[0], l, result);
    }
}

void values_compute(const warp *w, const instruction *in, lane_mask lanes) {
    lane_mask tainted = 0;
    for (unsigned i = 0; i < COMPUTE_SOURCES; i++) tainted |= undefined_lanes(w, in->src[i]);
    if (lanes & tainted) propagate(w, in, lanes & tainted);
    define_register(w, in->dst[0].index, lanes & ~tainted);
}

/* The first source of each lane in a collective, whichever instruction it is at. */
typedef struct team_values {
    lane_mask lanes, undefined, ayes;
    undefined_value values[WARP_SIZE];
} team_values;

static undefined_value after_shuffle(const warp *w, const instruction *in, unsigned lane,
                                     const team_values *team, lane_mask members, unsigned source) {
    const undefined_value index = register_state(w, in->src[1], lane);
    if (index.bits) return (undefined_value){UINT64_MAX, index.from | ORIGIN_COMPUTED};
    if (!has_lane(members & team->lanes, source))
        return (undefined_value){UINT64_MAX, origin_of_shuffle(w, in, lane, source, members)};
    return has_lane(team->undefined, source) ? team->values[source] : (undefined_value){0};
}

static undefined_value after_combining(const instruction *in, const team_values *team,
                                       lane_mask members) {
    const lane_mask unknown = members & team->undefined, known = members & team->lanes & ~unknown;
    const bool decided = (in->mode == VOTE_ANY && known & team->ayes) ||
                         (in->mode == VOTE_ALL && known & ~team->ayes);
    if (!unknown || decided) return (undefined_value){0};
    return (undefined_value){in->mode == VOTE_BALLOT ? unknown : UINT64_MAX,
                             team->values[first_lane(unknown)].from | ORIGIN_COMPUTED};
}

VECTORISED static bool reads_absent_lane(const word_row *members, const word_row *sources,
                                         lane_mask lanes) {
    uint32_t absent = 0;
    FOR_ALL_WORDS (l)
        absent |= ~(members->lane[l] & lanes) >> sources->lane[l] % WARP_SIZE & lanes >> l;
    return absent & 1;
}

__attribute__((noinline)) static void follow_collective(const warp *w, const group *parts,
                                                        unsigned count, const word_row *members,
                                                        const word_row *shuffle_sources) {
    team_values team;
    team.lanes = team.undefined = team.ayes = 0;
    const bool shuffles = group_at(w, parts)->mode <= SHUFFLE_IDX;
    bool tainted = false;
    for (const group *g = parts; g < parts + count; g++) {
        const operand *src = group_at(w, g)->src;
        team.lanes |= g->lanes;
        tainted |= (g->lanes & undefined_lanes(w, src[1])) != 0;
        FOR_LANES (l, g->lanes & undefined_lanes(w, src[0])) {
            team.values[l] = register_state(w, src[0], l);
            if (team.values[l].bits) team.undefined |= lane_bit(l);
        }
        if (!shuffles) team.ayes |= true_lanes(source_row(w, src[0])) & g->lanes;
    }
    tainted = tainted || team.undefined ||
              (shuffles && reads_absent_lane(members, shuffle_sources, team.lanes));

    for (const group *g = parts; g < parts + count; g++) {
        const instruction *in = group_at(w, g);
        if (!tainted) values_results_set(w, in, g->lanes);
        FOR_LANES (l, tainted ? g->lanes : 0) {
            const undefined_value result =
                shuffles
                    ? after_shuffle(w, in, l, &team, members->lane[l], shuffle_sources->lane[l])
                    : after_combining(in, &team, members->lane[l]);
            set_register_state(w, in->dst[0], l, result);
            set_register_state(w, in->dst[1], l, shuffles ? (undefined_value){0} : result);
        }
    }
}

void values_collective(const warp *w, const group *parts, unsigned count, const word_row *members,
                       const word_row *shuffle_sources) {
    const instruction *in = group_at(w, parts);
    if (count > 1 || has_marked_register(w, in) ||
        (in->mode <= SHUFFLE_IDX && reads_absent_lane(members, shuffle_sources, parts->lanes)))
        follow_collective(w, parts, count, members, shuffle_sources);
}
