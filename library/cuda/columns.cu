/* Rows along an outer axis.
 *
 * The array is a matrix of `columns` = row_stride. The scan runs down each column, and starts
 * afresh at a head every row_length lines. A tile is a few lines of a strip of adjacent columns,
 * with adjacent threads on adjacent columns and several threads down each. Where rows are short, a
 * tile holds whole ones and needs nothing from any other. Where they are long, each column has a
 * chain of slots, and looks back as tiles of segments do. A matrix too flat to fill a tile has
 * several strips stacked in each, which then look like more rows. A scan in reverse takes the
 * matrix upside down.
 *
 * A tile holds items of the output's type, so one of narrow items is that much taller, and has as
 * many bytes to set against its polls. Narrow items move a word at a time where they are aligned.
 */
#include "job.cuh"
#include "slice.cuh"

struct Matrix {
    uint64_t lines, columns, row_length;
    unsigned width, tile_lines, stack, across, run; /* as in `layout` */
    bool in_words, out_words;                       /* whether narrow items move as words */
};

/* The lines of a tile at which a row starts, counted from its top. */
struct HeadLines {
    unsigned first, period; /* both at most the tile's height */

    __device__ HeadLines(uint64_t row_length, uint64_t top, unsigned height) {
        const uint64_t past = top % row_length;
        first = min(past ? row_length - past : 0, uint64_t(height));
        period = min(row_length, uint64_t(height));
    }

    __device__ unsigned at_or_after(unsigned line) const {
        return line <= first ? first : line + period - 1 - (line - first - 1) % period;
    }

    /* 0 if there is none. */
    __device__ unsigned at_or_before(unsigned line) const {
        return line < first ? 0 : line - (line - first) % period;
    }
};

/* A thread's place in a tile: number y of `depth` on column x of strips that are `pitch` wide. */
struct Seat {
    unsigned pitch, depth, x, y;
    unsigned strips; /* those of the stack in which this thread has a column */

    __device__ Seat(unsigned strip_width, unsigned tile_width)
        : pitch(strip_width), depth(COLUMN_THREADS / pitch), x(threadIdx.x % pitch),
          y(threadIdx.x / pitch), strips(y < depth ? (tile_width + pitch - 1 - x) / pitch : 0) {}

    template <typename Held>
    __device__ Held *held(unsigned line) const {
        return dynamic_shared<Held>() + line * pitch + x;
    }
};

/* A tile's place in the matrix. */
struct Place {
    uint64_t top, left;
    unsigned step, height, width; /* step counts tiles down the strip */

    /* Tickets go across the strips first, so the tile above has always been drawn. */
    __device__ Place(const Matrix &matrix, unsigned tile) {
        step = tile / matrix.across;
        top = uint64_t(step) * matrix.tile_lines;
        left = uint64_t(tile % matrix.across) * (matrix.stack * matrix.width);
        height = part_below(matrix.lines, top, matrix.tile_lines);
        width = part_below(matrix.columns, left, matrix.stack * matrix.width);
    }
};

/* Moves a tile in pieces of 2^shift adjacent items, as if those were the items of the matrix. */
struct Mover {
    Seat seat;
    unsigned height, lines, hop; /* the tile's lines, this thread's, and its step in the tile */
    uint64_t first;
    int64_t jump; /* its step in the array */

    __device__ Mover(const Matrix &matrix, const Place &at, bool reverse, unsigned shift)
        : seat(matrix.width >> shift, at.width >> shift), height(at.height),
          lines((height + seat.depth - 1 - seat.y) / seat.depth), hop(seat.depth * seat.pitch) {
        const uint64_t line = reverse ? matrix.lines - 1 - (at.top + seat.y) : at.top + seat.y;
        const uint64_t columns = matrix.columns >> shift;
        first = line * columns + (at.left >> shift) + seat.x;
        jump = (reverse ? -1 : 1) * int64_t(seat.depth * columns);
    }

    /* Calls move(shared, global, left) on every BATCH-th of this thread's lines, of which `left`
     * are still to move. Its lines are every depth-th of its column. */
    template <typename Held, unsigned BATCH = 1, typename Item, typename Move>
    __device__ void each(Item *array, Move move) const {
#pragma unroll 1
        for (unsigned strip = 0; strip < seat.strips; strip++) {
            Held *shared = seat.held<Held>(strip * height + seat.y);
            Item *global = array + first + strip * seat.pitch;
#pragma unroll 1
            for (int left = lines; left > 0; left -= BATCH) {
                move(shared, global, left);
                shared += BATCH * hop;
                global += BATCH * jump;
            }
        }
    }

    template <typename Held, typename Item, typename Part>
    __device__ void start_fetch(const void *array, Part part) const {
        each<Held>(static_cast<const Item *>(array), [&](Held *shared, const Item *global, int) {
            __pipeline_memcpy_async(part(shared), global, sizeof *global);
        });
    }

    template <typename Item>
    __device__ void start_fetch(const void *array) const {
        start_fetch<Item, Item>(array, [](Item *shared) { return shared; });
    }

    /* No asynchronous copy converts, or moves less than a word. So a batch is loaded at once. */
    template <typename Held, typename Item>
    __device__ void load(const void *array) const {
        constexpr int BATCH = sizeof(Held) < 4 ? 17 : sizeof(Held) == 4 ? 11 : 6;
        each<Held, BATCH>(static_cast<const Item *>(array),
                          [&](Held *shared, const Item *global, int left) {
                              Item batch[BATCH];
#pragma unroll
                              for (int i = 0; i < BATCH; i++, global += jump)
                                  if (i < left) batch[i] = *global;
#pragma unroll
                              for (int i = 0; i < BATCH; i++, shared += hop)
                                  if (i < left) *shared = convert<Held>(batch[i]);
                          });
    }

    template <typename Held, typename Item, typename Part>
    __device__ void store(void *array, Part part) const {
        constexpr int BATCH = sizeof(Held) < 4 ? 4 : 1;
        each<Held, BATCH>(static_cast<Item *>(array), [&](Held *shared, Item *global, int left) {
            Item batch[BATCH];
#pragma unroll
            for (int i = 0; i < BATCH; i++)
                if (i < left) batch[i] = *part(shared + i * hop);
#pragma unroll
            for (int i = 0; i < BATCH; i++)
                if (i < left) global[i * jump] = batch[i];
        });
    }

    template <typename Item>
    __device__ void store(void *array) const {
        store<Item, Item>(array, [](Item *shared) { return shared; });
    }
};

/* Whether the operator's output can be narrow. */
template <typename Op>
constexpr bool NARROWS = CONVERTS<Op> && sizeof(typename Op::Item) == 4;

/* Calls body(Held{}), where Held is how a tile holds the items. */
template <typename Op, typename Body>
__device__ void with_held_type(const Job<Op> &job, Body body) {
    if constexpr (NARROWS<Op>)
        with_stored_type<Op>(job.out_type, body);
    else
        body(typename Op::Item{});
}

/* A word holds 4 items of one byte, or 2 of two. */
template <typename Op>
__device__ unsigned word_shift(const Job<Op> &job, bool words) {
    return NARROWS<Op> && words ? 3 - job.out_bytes : 0;
}

template <typename Op>
__device__ void start_load(const Job<Op> &job, const Matrix &matrix, const Place &at) {
    using T = typename Op::Item;
    const Mover mover(matrix, at, job.reverse, word_shift(job, matrix.in_words));
    if constexpr (RECURS<Op>) {
        if (job.recurs()) {
            mover.start_fetch<T, decltype(T::a)>(job.factors, [](T *map) { return &map->a; });
            return mover.start_fetch<T, decltype(T::b)>(job.in, [](T *map) { return &map->b; });
        }
    }
    if constexpr (NARROWS<Op>) {
        if (job.out_bytes == 1 && !matrix.in_words) return mover.load<uint8_t, uint8_t>(job.in);
        if (job.out_bytes == 2 && !matrix.in_words) {
            if constexpr (std::is_integral_v<T>) {
                if (job.in_type == SB_I8) return mover.load<uint16_t, int8_t>(job.in);
                if (job.in_type == SB_U8) return mover.load<uint16_t, uint8_t>(job.in);
            }
            return mover.load<uint16_t, uint16_t>(job.in);
        }
    }
    if (!CONVERTS<Op> || job.in_bytes == job.out_bytes) return mover.start_fetch<T>(job.in);
    with_stored_type<Op>(job.in_type, [&](auto stored) {
        if constexpr (sizeof stored < sizeof(T)) mover.load<T, decltype(stored)>(job.in);
    });
}

template <typename Op>
__device__ void store(const Job<Op> &job, const Matrix &matrix, const Place &at) {
    using T = typename Op::Item;
    const Mover mover(matrix, at, job.reverse, word_shift(job, matrix.out_words));
    if constexpr (RECURS<Op>) {
        if (job.recurs())
            return mover.store<T, decltype(T::b)>(job.out, [](T *map) { return &map->b; });
    }
    if constexpr (NARROWS<Op>) {
        if (job.out_bytes == 1 && !matrix.out_words) return mover.store<uint8_t>(job.out);
        if (job.out_bytes == 2 && !matrix.out_words) return mover.store<uint16_t>(job.out);
    }
    mover.store<T>(job.out);
}

/* Leaves in prefixes[i] what reaches column i of the tile from above. The warps share out the
 * columns, and each publishes all of its own before it looks back. */
template <typename T, typename Op>
__device__ void chain_columns(const Job<Op> &job, unsigned epoch, unsigned steps, const Place &at,
                              HeadLines heads, const T *aggregates, T *prefixes) {
    constexpr unsigned WARPS = COLUMN_THREADS / WARP;
    const bool has_head = heads.first < at.height;
    const auto slots = [&](unsigned i) {
        return Slots<T>(job.chain, epoch, (at.left + i) * steps);
    };
#pragma unroll 1
    for (unsigned i = threadIdx.x / WARP; i < at.width; i += WARPS)
        slots(i).publish(at.step, has_head ? INCLUSIVE : AGGREGATE, aggregates[i]);
    if (heads.first == 0) return;

#pragma unroll 1
    for (unsigned i = threadIdx.x / WARP; i < at.width; i += WARPS) {
        const T prefix = look_back(job.chain, slots(i), at.step, job.op);
        if (!has_head) slots(i).publish(at.step, INCLUSIVE, job.op(prefix, aggregates[i]));
        if (lane_id() == 0) prefixes[i] = prefix;
    }
    __syncthreads();
}

/* Left to choose for itself, ptxas spills registers to fit more blocks on an SM. Only its code for
 * sm_90 fits items of 8 bytes into 64 registers. */
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ != 900
constexpr unsigned WIDE_BLOCKS_PER_SM = 3;
#else
constexpr unsigned WIDE_BLOCKS_PER_SM = 4;
#endif
template <typename Op>
constexpr unsigned BLOCKS_PER_SM = sizeof(typename Op::Item) == 4
                                       ? 4
                                       : WIDE_BLOCKS_PER_SM - NEEDS_MANY_REGISTERS<Op>;
template <>
constexpr unsigned BLOCKS_PER_SM<LogAdd<double>> = 2;

template <typename Op>
__global__ void __launch_bounds__(COLUMN_THREADS, BLOCKS_PER_SM<Op>)
    scan_columns(const Job<Op> job, const Matrix matrix) {
    using T = typename Op::Item;
    __shared__ T sums[COLUMN_THREADS];
    __shared__ T prefixes[2 * COLUMN_STRIP_BYTES / sizeof(T)]; /* chained strips are narrow */
    static_assert(!NARROWS<Op> || sizeof prefixes >= MOST_CHAINED_COLUMNS * sizeof(T));
    const Op op = job.op;

    /* Take the next tile and load it. */
    const Ticket ticket = block_ticket(job.chain);
    const Place at(matrix, ticket.tile);
    start_load(job, matrix, at);
    __pipeline_commit();
    const Seat seat(matrix.width, at.width);
    const HeadLines heads(matrix.row_length, at.top, at.height);
    __pipeline_wait_prior(0);
    __syncthreads();

    /* Each thread has a run of consecutive lines. Reduce it from its last head on. */
    const unsigned begin = seat.y * matrix.run;
    const unsigned end = min(begin + matrix.run, seat.strips * at.height);
    const unsigned last_head = heads.at_or_before(end - 1);
    T sum = op.identity();
    if (begin < end && heads.first < end && begin <= last_head) sum = job.init;
    with_held_type(job, [&](auto held) {
#pragma unroll 4
        for (unsigned line = max(begin, last_head); line < end; line++)
            sum = op(sum, convert<T>(*seat.held<decltype(held)>(line)));
    });

    /* Scan the sums down each column, each reaching back to the run with its last head. */
    const unsigned reach = seat.strips ? seat.y - last_head / matrix.run : 0;
    const auto replace_sum = [&](T longer) {
        __syncthreads();
        sums[threadIdx.x] = longer;
        __syncthreads();
    };
    sums[threadIdx.x] = sum;
    __syncthreads();
    if constexpr (MONOTONE<Op>) {
        sum = op.identity();
        for (unsigned i = threadIdx.x - reach * seat.pitch; i <= threadIdx.x; i += seat.pitch)
            sum = op(sum, sums[i]);
        replace_sum(sum);
    } else {
#pragma unroll 1
        for (unsigned distance = 1; distance < seat.depth; distance *= 2) {
            if (distance <= reach) sum = op(sums[threadIdx.x - distance * seat.pitch], sum);
            replace_sum(sum);
        }
    }
    if (job.chain.words)
        chain_columns(job, ticket.epoch, gridDim.x / matrix.across, at, heads,
                      sums + (seat.depth - 1) * seat.pitch, prefixes);

    /* Scan each run from its prefix, and store. */
    Prefix<Op> running = {};
    running.restart(begin < min(heads.first, end) ? prefixes[seat.x] : op.identity(), op);
    running.enter(seat.y > 0 ? sums[threadIdx.x - seat.pitch] : op.identity(), true, op);
    running.enter_run(op);
    unsigned head = heads.at_or_after(begin);
    with_held_type(job, [&](auto held) {
        using Held = decltype(held);
        Held *item = seat.held<Held>(begin);
#pragma unroll 2
        for (unsigned line = begin; line < end; line++, item += seat.pitch) {
            if (line == head) {
                running.restart(job.init, op);
                head += heads.period;
            }
            *item = convert<Held>(running.advance(convert<T>(*item), job.exclusive, op));
        }
    });
    __syncthreads();
    store(job, matrix, at);
}

/* Whether every line of every strip of this array of narrow items is made of whole words. */
static bool moves_in_words(const sb_call *call, const layout *tiling, const void *array) {
    const size_t bytes = column_item_bytes(call);
    return bytes < 4 && uintptr_t(array) % 4 == 0 && call->row_stride * bytes % 4 == 0 &&
           tiling->width * bytes % 4 == 0;
}

int launch_columns(const sb_call *call, sb_cuda_plan plan, const layout *tiling) {
    const Matrix matrix = {call->count / call->row_stride,
                           call->row_stride,
                           call->row_length,
                           tiling->width,
                           tiling->tile_lines,
                           tiling->stack,
                           unsigned(tiling->across),
                           tiling->run,
                           !(call->features & SB_WIDEN) && moves_in_words(call, tiling, call->in),
                           moves_in_words(call, tiling, call->out)};
    return with_job(call, plan, tiling, [&](auto job) {
        job.chain.reach = tiling->reach;
        return launch(scan_columns<decltype(job.op)>, call, tiling->tiles, tiling->threads,
                      tiling->tile_bytes, job, matrix);
    });
}
