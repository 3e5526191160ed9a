/* Rows along an outer axis.
 *
 * The array is a matrix of `columns` = row_stride. The scan runs down each column, and starts
 * afresh at a head every row_length lines. A tile is a few lines of a strip of adjacent columns,
 * with adjacent threads on adjacent columns and several threads down each. Where rows are short, a
 * tile holds whole ones and needs nothing from any other. Where they are long, each column has a
 * chain of slots, and looks back as in segments.cu.
 */
#include "job.cuh"
#include "slice.cuh"

struct Matrix {
    uint64_t lines, columns, row_length;
    unsigned width, tile_lines, strips;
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

/* Left to choose for itself, ptxas spills registers to fit more blocks on an SM. */
template <typename T>
constexpr unsigned BLOCKS_PER_SM = sizeof(T) == 4   ? 5
                                   : sizeof(T) == 8 ? 4
                                                    : 3;

template <typename Op>
__global__ void __launch_bounds__(COLUMN_THREADS, BLOCKS_PER_SM<typename Op::Item>)
    scan_columns(const Job<Op> job, const Matrix matrix) {
    using T = typename Op::Item;
    constexpr unsigned RUN = COLUMN_RUN_BYTES / sizeof(T) + 1, WARPS = COLUMN_THREADS / WARP;
    __shared__ T sums[COLUMN_THREADS];
    __shared__ T prefixes[2 * COLUMN_STRIP_BYTES / sizeof(T)]; /* chained strips are narrow */
    const Op op = job.op;

    /* Tickets go across the strips first, so the tile above has always been drawn. */
    const Ticket ticket = block_ticket(job.chain);
    const unsigned step = ticket.tile / matrix.strips, steps = gridDim.x / matrix.strips;
    const uint64_t top = uint64_t(step) * matrix.tile_lines;
    const uint64_t left = uint64_t(ticket.tile % matrix.strips) * matrix.width;
    const unsigned height = part_below(matrix.lines, top, matrix.tile_lines);
    const unsigned width = part_below(matrix.columns, left, matrix.width);
    const HeadLines heads(matrix.row_length, top, height);

    /* This thread is number y of `depth` on column x. It moves every depth-th line. */
    const unsigned pitch = matrix.width, depth = COLUMN_THREADS / pitch;
    const unsigned x = threadIdx.x % pitch, y = threadIdx.x / pitch;
    const unsigned my_height = x < width && y < depth ? height : 0;
    T *const column = dynamic_shared<T>() + x;
    const uint64_t start = (top + y) * matrix.columns + left + x, stride = depth * matrix.columns;

    const T *from = job.in + start;
#pragma unroll 1
    for (unsigned line = y; line < my_height; line += depth, from += stride)
        __pipeline_memcpy_async(column + line * pitch, from, sizeof(T));
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();

    /* It scans RUN consecutive lines. First reduce them. */
    const unsigned begin = y * RUN, end = min(begin + RUN, my_height);
    const auto walk_run = [&](T &running, auto visit) {
        unsigned head = heads.at_or_after(begin);
#pragma unroll 1
        for (unsigned line = begin; line < end; line++) {
            if (line == head) {
                running = job.init;
                head += heads.period;
            }
            visit(column[line * pitch]);
        }
    };
    T sum = op.identity();
    walk_run(sum, [&](T item) { sum = op(sum, item); });

    /* Scan the sums down each column, each reaching back to the run with its last head. */
    const unsigned reach = my_height ? y - heads.at_or_before(end - 1) / RUN : 0;
    sums[threadIdx.x] = sum;
    __syncthreads();
    for (unsigned distance = 1; distance < depth; distance *= 2) {
        if (distance <= reach) sum = op(sums[threadIdx.x - distance * pitch], sum);
        __syncthreads();
        sums[threadIdx.x] = sum;
        __syncthreads();
    }

    /* The warps share out the columns, and publish all of them before any looks back. */
    if (job.chain.words) {
        const T *const aggregates = sums + (depth - 1) * pitch;
        const bool has_head = heads.first < height;
        const auto slots_of = [&](unsigned i) {
            return Slots<T>(job.chain, ticket.epoch, (left + i) * steps);
        };
#pragma unroll 1
        for (unsigned i = threadIdx.x / WARP; i < width; i += WARPS)
            slots_of(i).publish(step, has_head ? INCLUSIVE : AGGREGATE, aggregates[i]);
#pragma unroll 1
        for (unsigned i = threadIdx.x / WARP; i < width && heads.first > 0; i += WARPS) {
            const T prefix = look_back(job.chain, slots_of(i), step, op);
            if (!has_head) slots_of(i).publish(step, INCLUSIVE, op(prefix, aggregates[i]));
            if (lane_id() == 0) prefixes[i] = prefix;
        }
        __syncthreads();
    }

    /* Scan each run from its prefix, and store. */
    T running = y > 0 ? sums[threadIdx.x - pitch] : op.identity();
    if (begin < min(heads.first, end)) running = op(prefixes[x], running);
    walk_run(running, [&](T &item) { item = job.advance(running, item); });
    __syncthreads();

    T *to = job.out + start;
    for (unsigned line = y; line < my_height; line += depth, to += stride)
        *to = column[line * pitch];
}

int launch_columns(const sb_call *call, sb_cuda_plan plan, const layout *tiling) {
    const Matrix matrix = {call->count / call->row_stride,
                           call->row_stride,
                           call->row_length,
                           tiling->width,
                           tiling->tile_lines,
                           unsigned(tiling->strips)};
    /* Every column polls, and the more strips there are, the fewer of a strip's tiles run at once.
     */
    plan.windows = matrix.strips == 1 ? 2 : 1;
    return with_job(call, plan, tiling, [&](auto job) {
        return launch(scan_columns<decltype(job.op)>, call, tiling->tiles, tiling->threads,
                      tiling->tile_bytes, job, matrix);
    });
}
