/* The scan of a batch of vectors, for any operator. A part of template.h.
 *
 * Within a vector the scan is Sklansky's: each step puts the last result of one run before every
 * result of the next. The carry is then put before the whole vector in the same way, and the next
 * carry is, to the bit, the last result. Rounding keeps order, so a sum of non-negative floats
 * never steps down, and an item of 0 repeats the result before it. The usual network, which shifts
 * by 1, 2, 4 and 8, brackets neighbouring results differently and has neither property.
 *
 * A vector takes some thirty cycles from its load to its store, which is more than a processor
 * looks ahead. So the vectors go through a pipeline, each a stage behind the one before, and
 * neighbouring instructions do not wait on each other. A batch comes out as the next one goes in.
 * The stages are the steps, then finding the vector's total, and then the carry. */

/* Before a step, each run has been scanned on its own. */
INLINE value spread_runs(const monoid *m, value x, size_t run_bytes) {
    return (value){spread_into_odd_runs(x.terms, m->bytes, run_bytes),
                   spread_into_odd_runs(x.factors, m->bytes, run_bytes)};
}

INLINE value blend_runs(size_t run_bytes, value odd, value even) {
    const unsigned words = odd_run_words(run_bytes);
    return (value){blend(words, odd.terms, even.terms), blend(words, odd.factors, even.factors)};
}

INLINE value identity_of(const monoid *m) {
    return (value){splat_bits(m->identity[0]), splat_bits(m->identity[1])};
}

INLINE value join_runs(const monoid *m, value x, size_t run_bytes) {
    value earlier = spread_runs(m, x, run_bytes);
    if (TWO_GROUPS && run_bytes == GROUP_BYTES)
        return blend_runs(run_bytes, combine(m, earlier, x), x);
    if (m->family == LEAST_RANK) return combine(m, earlier, x);
    if (run_bytes == 8 && m->bytes >= 4 && is_sum(m)) {
        /* One shuffle of two vectors can fill the even runs with the identity. */
        const u32s from = select_mask(odd_runs(8), (word_places ^ 2) | (uint32_t)(2 - m->bytes / 4),
                                      word_places + WORDS);
        earlier.terms = shuffle_words(x.terms, identity_of(m).terms, from);
        return combine(m, earlier, x);
    }
    if (m->family != INTEGER_SUM) return blend_runs(run_bytes, combine(m, earlier, x), x);
    /* Zeros can be shifted in, which saves the mask. */
    if (run_bytes == m->bytes && run_bytes == 1)
        earlier.terms = (vec)((u16s)x.terms << 8);
    else if (run_bytes == m->bytes && run_bytes == 2)
        earlier.terms = x.terms << 16;
    else if (run_bytes == m->bytes && run_bytes == 4)
        earlier.terms = (vec)((u64s)x.terms << 32);
    else
        earlier.terms &= odd_runs(run_bytes);
    return combine(m, earlier, x);
}

INLINE value last_of(const monoid *m, value x) {
    return (value){spread_last(x.terms, m->bytes), spread_last(x.factors, m->bytes)};
}

/* Two batches: the one that is coming out, and the one that is going in. */
typedef struct pipeline {
    value x[2 * BATCH], totals[2 * BATCH], swapped[2 * BATCH];
    uint64_t heads[2], closings[2 * BATCH];
    value carry, init;
    vec flip;
} pipeline;

/* Identities go through first, and leave the carry as it is. */
INLINE void start_pipeline(const monoid *m, pipeline *p, value carry, value init) {
    UNROLLED_FOR (size_t v = 0; v < 2 * BATCH; v++)
        p->x[v] = p->totals[v] = p->swapped[v] = identity_of(m);
    p->heads[0] = p->heads[1] = 0;
    UNROLLED_FOR (size_t v = 0; v < 2 * BATCH; v++)
        p->closings[v] = closing_of(0, v % BATCH, m->bytes);
    p->carry = carry;
    p->init = init;
}

INLINE unsigned steps_of(const monoid *m) {
    return __builtin_ctz(VECTOR_BYTES / m->bytes);
}

/* How a pipeline's loop is compiled. */
typedef struct style {
    bool may_have_heads, has_heads;
    bool exclusive;      /* not always a constant */
    bool known_encoding; /* so reading takes no branch, and each vector is read as it is needed */
} style;

INLINE value select_closed(const monoid *m, const pipeline *p, size_t v, unsigned step,
                           value chosen, value otherwise) {
    const uint64_t heads = p->closings[v];
    v %= BATCH;
    return (value){
        select_where_closed(heads, v, m->bytes, step, chosen.terms, otherwise.terms),
        select_where_closed(heads, v, m->bytes, step, chosen.factors, otherwise.factors)};
}

/* AVX2 is slow to move anything between a vector's two groups, so one swap serves both the last
 * step and the total. That needs an operator that commutes. */
INLINE bool swaps_groups(const monoid *m) {
    return TWO_GROUPS && (is_sum(m) || m->family == LEAST_RANK);
}

INLINE void run_stage(const monoid *m, pipeline *p, size_t v, unsigned stage, style s) {
    const unsigned steps = steps_of(m);
    const value x = p->x[v];
    if (swaps_groups(m) && stage == steps - 1) {
        p->totals[v].terms = last_in_groups(x.terms, m->bytes);
        p->swapped[v].terms = swap_groups(p->totals[v].terms);
    } else if (swaps_groups(m) && stage == steps && s.has_heads) {
        p->x[v] = select_closed(m, p, v, steps - 1, x, combine(m, p->swapped[v], x));
        p->totals[v] = last_of(m, p->x[v]);
    } else if (swaps_groups(m) && stage == steps) {
        p->x[v] = blend_runs(GROUP_BYTES, combine(m, p->swapped[v], x), x);
        p->totals[v] = combine(m, p->totals[v], p->swapped[v]);
    } else if (stage == steps) {
        p->totals[v] = last_of(m, x);
    } else if (s.has_heads) {
        const value joined = combine(m, spread_runs(m, x, m->bytes << stage), x);
        p->x[v] = select_closed(m, p, v, stage, x, joined);
    } else {
        p->x[v] = join_runs(m, x, m->bytes << stage);
    }
}

/* The last stage. The carry advances by the vector's own total, not from the results, so that only
 * one operation a vector waits on the vector before. */
INLINE value apply_carry(const monoid *m, pipeline *p, size_t v, style s) {
    const unsigned steps = steps_of(m);
    const value before = p->carry;
    value result =
        combine(m, s.has_heads ? select_closed(m, p, v, steps, p->init, before) : before, p->x[v]);
    p->carry = combine(m, s.has_heads ? select_closed(m, p, v, steps + 1, p->init, before) : before,
                       p->totals[v]);
    if (__builtin_expect(!s.exclusive, 1)) return result;
    result = (value){shift_in(result.terms, before.terms, m->bytes),
                     shift_in(result.factors, before.factors, m->bytes)};
    return s.has_heads ? select_value(m, p->heads[0], v, p->init, result) : result;
}

INLINE void run_stages(const monoid *m, pipeline *p, const source *from, values to, style s) {
    const unsigned stages = steps_of(m) + 1;
    EACH_VECTOR (v) {
        value result = apply_carry(m, p, v, s);
        result.terms ^= p->flip;
        store_value(m, to, v * VECTOR_BYTES, result);
        if (s.may_have_heads)
            p->closings[BATCH + v] = closing_of(s.has_heads ? p->heads[1] : 0, v, m->bytes);
        if (s.known_encoding) p->x[BATCH + v] = read_vector(m, from, v);
        UNROLLED_FOR (unsigned stage = 0; stage < stages; stage++)
            run_stage(m, p, BATCH + v - stage * BATCH / stages, stage, s);
    }
}

/* Reads a batch, and stores the results of the one before. */
INLINE void advance(const monoid *m, pipeline *p, const source *from, values to, style s) {
    if (s.known_encoding)
        prefetch_batch(m, from, from->encoding.conversion);
    else
        read_batch(m, from, p->x + BATCH);
    if (s.may_have_heads && (p->heads[0] | p->heads[1]))
        run_stages(m, p, from, to, (style){true, true, s.exclusive, s.known_encoding});
    else
        run_stages(m, p, from, to, s);
    EACH_VECTOR (v) {
        p->x[v] = p->x[BATCH + v];
        p->totals[v] = p->totals[BATCH + v];
        p->swapped[v] = p->swapped[BATCH + v];
        p->closings[v] = p->closings[BATCH + v];
    }
    p->heads[0] = p->heads[1];
}
