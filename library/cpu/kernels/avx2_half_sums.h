/* Sums of whole arrays of f16 or bf16 on AVX2. A part of template.h.
 *
 * These move half the bytes of an f32 sum, so the network's shuffles would set their pace. Here a
 * batch is a tile of 8 runs of 16 items. It is transposed while the items are still narrow, so that
 * each lane holds a run and each vector a row: one item of every run. Adding the rows one after
 * another then scans all the runs, with no shuffle at all. The accumulators stay in rows until the
 * second stage has made them narrow again.
 *
 * What stands before a run is, to the bit, the last result of the run before. So as in network.h,
 * sums of non-negative items never step down. That makes a second chain of additions, across the
 * runs, which goes on a tile behind the first. Both chains and the second stage take a step each by
 * turns, since a tile is more work than a processor looks ahead. */

enum {
    TILE_RUNS = WORDS,
    TILE_ROWS = VECTOR_BYTES / 2,
    TILE_BYTES = TILE_ROWS * VECTOR_BYTES,
    NARROW_TILE_BYTES = TILE_BYTES / 2
};

/* Both are constants. A reverse scan needs no mirroring: it takes runs and rows from the end. */
typedef struct tile_form {
    conversion type;
    bool reverse;
} tile_form;

INLINE size_t in_scan_order(tile_form f, size_t index, size_t count) {
    return f.reverse ? count - 1 - index : index;
}

#define UNPACK(half, bits, x, y) ((vec)_mm256_unpack##half##_epi##bits((__m256i)(x), (__m256i)(y)))

/* Within each group, word j of vector i becomes word i of vector j. */
INLINE void transpose_words(vec x[4]) {
    const vec a = UNPACK(lo, 32, x[0], x[1]), b = UNPACK(hi, 32, x[0], x[1]);
    const vec c = UNPACK(lo, 32, x[2], x[3]), d = UNPACK(hi, 32, x[2], x[3]);
    x[0] = UNPACK(lo, 64, a, c);
    x[1] = UNPACK(hi, 64, a, c);
    x[2] = UNPACK(lo, 64, b, d);
    x[3] = UNPACK(hi, 64, b, d);
}

/* The same for items of 2 bytes. */
INLINE void transpose_halves(const vec from[8], vec to[8]) {
    UNROLLED_FOR (size_t i = 0; i < 4; i++) {
        to[i] = UNPACK(lo, 16, from[2 * i], from[2 * i + 1]);
        to[4 + i] = UNPACK(hi, 16, from[2 * i], from[2 * i + 1]);
    }
    transpose_words(to);
    transpose_words(to + 4);
}

INLINE __m128i group_of(vec x, size_t group) {
    return group ? _mm256_extracti128_si256((__m256i)x, 1) : _mm256_castsi256_si128((__m256i)x);
}

/* The 8 items of a group, of two runs that lie 4 apart. */
INLINE vec load_two_runs(tile_form f, const char *items, size_t run, size_t group) {
    const __m128i_u *groups = (const __m128i_u *)items + group;
    return (vec)_mm256_loadu2_m128i(groups + 2 * in_scan_order(f, run + 4, TILE_RUNS),
                                    groups + 2 * in_scan_order(f, run, TILE_RUNS));
}

/* The rows must be asked for in turn, as `narrow` keeps those that were transposed with this one.
 * A word of bf16 items holds two rows, so for them it is enough to transpose words. */
INLINE f32s read_row(tile_form f, const char *items, size_t row, vec narrow[TILE_RUNS]) {
    const size_t place = in_scan_order(f, row, TILE_ROWS), group = place / 8, item = place % 8;
    if (f.type == AS_F16) {
        if (row == 0) {
            vec runs[TILE_RUNS];
            UNROLLED_FOR (size_t run = 0; run < TILE_RUNS; run++)
                runs[run] = load(items + in_scan_order(f, run, TILE_RUNS) * VECTOR_BYTES);
            transpose_halves(runs, narrow);
        }
        return (f32s)_mm256_cvtph_ps(group_of(narrow[item], group));
    }
    if (row % 8 == 0) {
        UNROLLED_FOR (size_t run = 0; run < 4; run++)
            narrow[run] = load_two_runs(f, items, run, group);
        transpose_words(narrow);
    }
    return (f32s)(item % 2 ? narrow[item / 2] & 0xffff0000 : narrow[item / 2] << 16);
}

/* Two rows, rounded to nearest even, in the halves of each word. Ties are rounded up, and then lose
 * their lowest bit. A NaN's lower half is 0, so it stays as it is. */
INLINE vec to_bf16_words(vec first, vec second) {
    first += 0x8000;
    second += 0x8000;
    const __m256i kept = _mm256_blend_epi16((__m256i)(first >> 16), (__m256i)second, 0xaa);
    const __m256i lost = _mm256_blend_epi16((__m256i)first, (__m256i)(second << 16), 0xaa);
    return (vec)_mm256_andnot_si256(_mm256_subs_epu16(_mm256_set1_epi16(1), lost), kept);
}

INLINE vec finished_row(tile_form f, const char *rows, size_t place, f32s prefix) {
    return (vec)(prefix + (f32s)load(rows + in_scan_order(f, place, TILE_ROWS) * VECTOR_BYTES));
}

/* Two rows of results as narrow items, paired as the transposition back wants them. */
INLINE vec finish_pair(tile_form f, const char *rows, size_t pair, f32s prefix) {
    if (f.type == AS_F16)
        return to_f16(finished_row(f, rows, pair, prefix), finished_row(f, rows, pair + 8, prefix));
    return to_bf16_words(finished_row(f, rows, 2 * pair, prefix),
                         finished_row(f, rows, 2 * pair + 1, prefix));
}

INLINE void pairs_to_runs(tile_form f, vec pairs[TILE_RUNS], vec runs[TILE_RUNS]) {
    if (f.type == AS_F16) {
        transpose_halves(pairs, runs);
        return;
    }
    transpose_words(pairs);
    transpose_words(pairs + 4);
    UNROLLED_FOR (size_t run = 0; run < 4; run++) {
        const __m256i first = (__m256i)pairs[run], second = (__m256i)pairs[run + 4];
        runs[run] = (vec)_mm256_inserti128_si256(first, _mm256_castsi256_si128(second), 1);
        runs[run + 4] = (vec)_mm256_permute2x128_si256(first, second, 0x31);
    }
}

/* The stores go in the order of the scan, so that a line is complete before the next is begun. */
INLINE void write_tile(tile_form f, vec pairs[TILE_RUNS], char *to, bool stream) {
    vec runs[TILE_RUNS];
    pairs_to_runs(f, pairs, runs);
    if (!stream) {
        UNROLLED_FOR (size_t run = 0; run < TILE_RUNS; run++)
            store(to + in_scan_order(f, run, TILE_RUNS) * VECTOR_BYTES, runs[run]);
    } else if ((uintptr_t)to % VECTOR_BYTES == 0) {
        UNROLLED_FOR (size_t run = 0; run < TILE_RUNS; run++)
            store_streaming(to + in_scan_order(f, run, TILE_RUNS) * VECTOR_BYTES, runs[run]);
    } else {
        UNROLLED_FOR (size_t i = 0; i < 2 * TILE_RUNS; i++) {
            const size_t place = in_scan_order(f, i, 2 * TILE_RUNS);
            _mm_stream_si128((__m128i *)to + place, group_of(runs[i / 2], place % 2));
        }
    }
}

/* From a task's first item to the lowest of the tile whose accumulators begin at `at`. */
INLINE ptrdiff_t tile_offset(tile_form f, size_t at) {
    return f.reverse ? -(ptrdiff_t)(at / 2 + NARROW_TILE_BYTES) : (ptrdiff_t)(at / 2);
}

INLINE const char *tile_at(tile_form f, const source *from, size_t at) {
    const char *items = from->items + tile_offset(f, at);
    uintptr_t ahead = (uintptr_t)items + from->ahead;
    __asm__("" : "+r"(ahead)); /* or each line gets an offset of its own */
    UNROLLED_FOR (ptrdiff_t line = 0; line < NARROW_TILE_BYTES; line += LINE_BYTES)
        prefetch((const char *)ahead, line);
    return items;
}

/* Each run of a tile, scanned on its own. Row 0 is the identity, so an exclusive scan's rows are
 * the first 16, and an inclusive one's the last. */
typedef struct scanned_runs {
    f32s rows[1 + TILE_ROWS];
} scanned_runs;

typedef struct tile_pipeline {
    f32s carry, prefix;
    scan_task scan;
    finish_task finish;
    scanned_runs *fresh, *behind;
    char *behind_to;
} tile_pipeline;

/* A set of these is always a constant. */
enum { SCANS_RUNS = 1, JOINS_RUNS = 2, FIRST_STAGE = SCANS_RUNS | JOINS_RUNS, FINISHES = 4 };

/* Scans the runs of the tile at `at`, puts the carry before those of the tile behind it, and
 * finishes the old tile at `at`. */
INLINE void advance_tiles(tile_form f, tile_pipeline *p, size_t at, unsigned jobs) {
    const char *items = jobs & SCANS_RUNS ? tile_at(f, &p->scan.from, at) : NULL;
    const char *totals = (const char *)&p->behind->rows[TILE_ROWS];
    const f32s *rows = p->behind->rows + !p->scan.exclusive;
    __asm__("" : "+r"(rows)); /* or each row gets an address of its own */
    vec narrow[TILE_RUNS], pairs[TILE_RUNS];
    f32s sums = {0}, before = p->carry;
    UNROLLED_FOR (size_t step = 0; step < TILE_ROWS; step++) {
        if (jobs & SCANS_RUNS) {
            const f32s row = read_row(f, items, step, narrow);
            p->fresh->rows[1 + step] = sums = step ? sums + row : row;
        }
        if (jobs & FINISHES && step % 2 == 0)
            pairs[step / 2] = finish_pair(f, p->finish.from.terms + at, step / 2, p->prefix);
        if (jobs & JOINS_RUNS && step < TILE_RUNS) {
            const u32s from = word_places + ((u32s)(word_places == (uint32_t)step) & WORDS);
            before = (f32s)shuffle_words((vec)before, (vec)p->carry, from);
            p->carry += (f32s)splat(totals + 4 * step, 4);
        } else if (jobs & JOINS_RUNS) {
            UNROLLED_FOR (size_t i = 0; i < 2; i++) {
                const size_t row = 2 * (step - TILE_RUNS) + i;
                store(p->behind_to + row * VECTOR_BYTES, (vec)(before + rows[row]));
            }
        }
    }
    if (jobs & FINISHES)
        write_tile(f, pairs, p->finish.to.items + tile_offset(f, at), p->finish.to.stream);
    if (jobs & SCANS_RUNS) {
        scanned_runs *spent = p->behind;
        p->behind = p->fresh;
        p->fresh = spent;
        p->behind_to = p->scan.to.terms + at;
    }
}

/* A tile of identities goes through first, and leaves the carry as it is. */
INLINE void run_tiles(tile_form f, unsigned jobs, const scan_task *fresh, const finish_task *old) {
    const f32s identity = (f32s)identity_of(&sum_f32_monoid).terms;
    scanned_runs runs[2];
    alignas(LINE_BYTES) char unwanted[TILE_BYTES];
    tile_pipeline p = {.fresh = &runs[0], .behind = &runs[1], .behind_to = unwanted};
    if (jobs & FINISHES) {
        p.finish = *old;
        p.prefix = old->open_bytes ? (f32s)splat(old->prefix.terms, 4) : identity;
    }
    if (jobs & FIRST_STAGE) {
        p.scan = *fresh;
        p.carry = (f32s)splat(fresh->carry.terms, 4);
        runs[0].rows[0] = identity;
        for (size_t row = 0; row <= TILE_ROWS; row++) runs[1].rows[row] = identity;
    }
    const size_t bytes = jobs & FIRST_STAGE ? fresh->bytes : old->bytes;
    for (size_t at = 0; at < bytes; at += TILE_BYTES) advance_tiles(f, &p, at, jobs);
    if (jobs & FIRST_STAGE) {
        advance_tiles(f, &p, bytes, JOINS_RUNS);
        store(p.scan.carry.terms, (vec)p.carry);
    }
}

INLINE void run_tiles_as(encoding e, unsigned jobs, const scan_task *fresh,
                         const finish_task *old) {
    if (e.conversion == AS_F16 && !e.reverse)
        run_tiles((tile_form){AS_F16, false}, jobs, fresh, old);
    else if (e.conversion == AS_F16)
        run_tiles((tile_form){AS_F16, true}, jobs, fresh, old);
    else if (!e.reverse)
        run_tiles((tile_form){AS_BF16, false}, jobs, fresh, old);
    else
        run_tiles((tile_form){AS_BF16, true}, jobs, fresh, old);
}

static bool half_sums_scan_and_finish(const scan_task *fresh, const finish_task *old) {
    run_tiles_as(fresh->from.encoding, FIRST_STAGE | FINISHES, fresh, old);
    return true;
}

static void half_sums_scan(const scan_task *task) {
    run_tiles_as(task->from.encoding, FIRST_STAGE, task, NULL);
}

static void half_sums_finish(const finish_task *task) {
    run_tiles_as(task->to.encoding, FINISHES, NULL, task);
}

/* A carry and a prefix are f32 accumulators like any others. */
static const kernels half_sums = {.identity = sum_f32_monoid.identity,
                                  .tile_items = TILE_RUNS * TILE_ROWS,
                                  .read = sum_f32_read,
                                  .scan = half_sums_scan,
                                  .finish = half_sums_finish,
                                  .scan_columns = sum_f32_scan_columns,
                                  .scan_and_finish = half_sums_scan_and_finish};
