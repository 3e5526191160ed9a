/* Scans of device memory with your own type and operator. There is nothing to link with.
 *
 *     size_t bytes = sb::device_scan_workspace_bytes<Span>(n);
 *     cudaMalloc(&workspace, bytes);
 *     cudaError_t error = sb::device_inclusive_scan(in, out, n, Join{}, workspace, bytes, stream);
 *
 * T, the type of `out`, has up to 128 bytes, is trivially copyable, and can be default-constructed
 * on the device. `op(earlier, later)` must be associative; it need not commute, needs no identity,
 * and sees only the items and `init`.
 *
 * Item i is `transform(in[i])`, which is evaluated once. `in` is a pointer to any type, or any
 * object that device code can index, such as one that reads several arrays. It may be `out` itself.
 *
 * The workspace may hold anything, and must be aligned to 16 bytes. A scan clears it, enqueues one
 * kernel, neither allocates nor waits, and can be captured in a graph. Items are bracketed as the
 * blocks' timing decides. A bad call gets cudaErrorInvalidValue and launches nothing.
 */
#ifndef SCANBENCH_DEVICE_SCAN_CUH
#define SCANBENCH_DEVICE_SCAN_CUH

#include <cuda_runtime.h>
#include <scanbench/detail/tile_scan.cuh>

namespace sb {

namespace detail {

struct Unchanged {
    template <typename Item>
    __device__ Item operator()(Item item) const {
        return item;
    }
};

/* The look-back needs an identity, which `nothing` is for any operator. */
template <typename T>
struct Maybe {
    T item;
    unsigned present;
};

template <typename T, typename Op>
struct WithIdentity {
    using Item = Maybe<T>;
    mutable Op op; /* a user's call operator need not be const */

    __host__ __device__ static Item identity() { return {}; }
    __device__ Item operator()(Item a, Item b) const {
        if (a.present && b.present) return {static_cast<T>(op(a.item, b.item)), true};
        if (a.present) return a;
        return b;
    }
};

/* A warp's share of a tile, in shared memory. A run has an odd length, which keeps the runs of a
 * warp out of each other's banks. */
template <typename T>
struct OwnSlice {
    static_assert(std::is_trivially_copyable_v<T> && std::is_default_constructible_v<T>,
                  "T must be trivially copyable, and have a default constructor");
    static_assert(sizeof(T) <= 128, "T must have 128 bytes at most");
    static constexpr unsigned THREADS = 256;
    static constexpr unsigned RUN = sizeof(T) < 4 ? 31 : (128 / sizeof(T) - 1) | 1;
    static constexpr unsigned TILE = THREADS * RUN;

    T *items;
    uint64_t first;
    unsigned count;

    __device__ OwnSlice(T *tile, unsigned tile_number, uint64_t array_count) {
        const unsigned start = threadIdx.x / WARP * WARP * RUN;
        items = tile + start;
        first = uint64_t(tile_number) * TILE + start;
        count = part_below(array_count, first, WARP * RUN);
    }

    /* All of a whole slice's loads are in flight before the first is used. */
    template <typename Item>
    __device__ void load(Item item_at) const {
        if (count == WARP * RUN) {
            T held[RUN];
#pragma unroll
            for (unsigned k = 0; k < RUN; k++) held[k] = item_at(first + lane_id() + k * WARP);
#pragma unroll
            for (unsigned k = 0; k < RUN; k++) items[lane_id() + k * WARP] = held[k];
        } else {
            for (unsigned i = lane_id(); i < count; i += WARP) items[i] = item_at(first + i);
        }
        __syncwarp();
    }

    template <typename Visit>
    __device__ void each(Visit visit) const {
        T *const run = items + lane_id() * RUN;
        const unsigned length = part_below(count, lane_id() * RUN, RUN);
        for (unsigned i = 0; i < length; i++) visit(run[i]);
    }

    template <typename Visit>
    __device__ void read(Visit visit) const {
        each([&](const T &item) { visit(Maybe<T>{item, true}); });
    }

    template <typename Change>
    __device__ void update(Change change) const {
        each([&](T &item) { item = change(Maybe<T>{item, true}).item; });
    }

    __device__ void store(T *out) const {
        __syncwarp();
        for (unsigned i = lane_id(); i < count; i += WARP) out[first + i] = items[i];
    }
};

template <typename T, typename Op, typename In, typename Transform>
__global__ void __launch_bounds__(OwnSlice<T>::THREADS)
    scan_own(const Scan<WithIdentity<T, Op>> scan, In in, T *out, uint64_t count,
             Transform transform) {
    __shared__ Room<T, OwnSlice<T>::TILE> tile;
    const Ticket ticket = block_ticket(scan.chain);
    const OwnSlice<T> slice(tile.items(), ticket.tile, count);
    slice.load([&](uint64_t i) -> T { return transform(in[i]); });
    scan_tile(scan, ticket, slice, NoHeads{}, [](const Maybe<T> &) {});
    slice.store(out);
}

template <typename T>
uint64_t own_tiles(uint64_t count) {
    return count ? (count - 1) / OwnSlice<T>::TILE + 1 : 0;
}

template <typename T>
uint64_t own_status_words(uint64_t count) {
    return own_tiles<T>(count) > 1 ? own_tiles<T>(count) * Slot<Maybe<T>>::WORDS : 0;
}

inline bool overlap(const void *a, size_t a_bytes, const void *b, size_t b_bytes) {
    return a_bytes && b_bytes && uintptr_t(a) < uintptr_t(b) + b_bytes &&
           uintptr_t(b) < uintptr_t(a) + a_bytes;
}

/* A GPU faults on an item that is not aligned, and the process then loses the device. */
template <typename Item>
bool is_usable(Item *items) {
    return items && uintptr_t(items) % alignof(Item) == 0;
}

template <typename T, typename In>
bool buffers_fit(In in, const T *out, uint64_t count, const void *workspace, size_t used) {
    if (!is_usable(out) || overlap(out, count * sizeof *out, workspace, used)) return false;
    if (used && (!workspace || uintptr_t(workspace) % 16)) return false;
    if constexpr (std::is_pointer_v<In>) {
        const bool in_place = uintptr_t(in) == uintptr_t(out) && sizeof *in == sizeof *out;
        return is_usable(in) && !overlap(in, count * sizeof *in, workspace, used) &&
               (in_place || !overlap(in, count * sizeof *in, out, count * sizeof *out));
    } else {
        return true;
    }
}

/* The scan is exclusive if there is an `init`. */
template <typename T, typename In, typename Op, typename Transform>
cudaError_t device_scan(In in, T *out, uint64_t count, Maybe<T> init, Op op, void *workspace,
                        size_t workspace_bytes, cudaStream_t stream, Transform transform) {
    constexpr unsigned REACH = 2 * WARP, SLEEP_NS = 200;
    if (count == 0) return cudaSuccess;
    const uint64_t tiles = own_tiles<T>(count), words = own_status_words<T>(count);
    const size_t used = sb_status_bytes(words);
    if (tiles > INT32_MAX || workspace_bytes < used ||
        !buffers_fit(in, out, count, workspace, used))
        return cudaErrorInvalidValue;
    const cudaError_t error = used ? cudaMemsetAsync(workspace, 0, used, stream) : cudaSuccess;
    if (error) return error;

    const Chain chain = {static_cast<sb_workspace_header *>(workspace), words, REACH, SLEEP_NS,
                         false};
    Scan<WithIdentity<T, Op>> scan = {{op}, init, init.present != 0, chain};
    void *arguments[] = {&scan, &in, &out, &count, &transform};
    return cudaLaunchKernel(scan_own<T, Op, In, Transform>, unsigned(tiles), OwnSlice<T>::THREADS,
                            arguments, 0, stream);
}

} // namespace detail

/* It may be 0, and also suffices for any smaller count. */
template <typename T>
size_t device_scan_workspace_bytes(uint64_t count) {
    return sb_status_bytes(detail::own_status_words<T>(count));
}

/* out[i] combines items 0 to i. */
template <typename In, typename T, typename Op, typename Transform = detail::Unchanged>
cudaError_t device_inclusive_scan(In in, T *out, uint64_t count, Op op, void *workspace,
                                  size_t workspace_bytes, cudaStream_t stream = nullptr,
                                  Transform transform = {}) {
    return detail::device_scan(in, out, count, detail::Maybe<T>{}, op, workspace, workspace_bytes,
                               stream, transform);
}

/* out[i] combines `init` and items 0 to i - 1. */
template <typename In, typename T, typename Op, typename Transform = detail::Unchanged>
cudaError_t device_exclusive_scan(In in, T *out, uint64_t count,
                                  typename detail::Given<T>::Type init, Op op, void *workspace,
                                  size_t workspace_bytes, cudaStream_t stream = nullptr,
                                  Transform transform = {}) {
    return detail::device_scan(in, out, count, detail::Maybe<T>{init, true}, op, workspace,
                               workspace_bytes, stream, transform);
}

} // namespace sb

#endif
