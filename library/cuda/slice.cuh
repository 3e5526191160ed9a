/* A warp's share of a tile, held in shared memory.
 *
 * The warp moves it to and from global memory with adjacent lanes on adjacent 16-byte vectors. In
 * between, each lane works through a run of consecutive vectors of its own, so a scan shuffles
 * once a run and not once a vector. Runs have an odd length, which keeps them out of each other's
 * banks. The tile costs no registers, so its size is a run-time choice, and an SM can hold as many
 * bytes in flight as it has shared memory.
 */
#pragma once

#include <cuda_pipeline_primitives.h>

#include "chain.cuh"

template <typename T>
struct alignas(VECTOR_BYTES) Vector {
    static constexpr unsigned ITEMS = VECTOR_BYTES / sizeof(T);
    T items[ITEMS];
};

template <typename T>
__device__ T *dynamic_shared() {
    extern __shared__ __align__(128) unsigned char dynamic_shared_bytes[];
    return reinterpret_cast<T *>(dynamic_shared_bytes);
}

/* How much of [first, first + most) lies below `end`. */
template <typename Index>
__device__ unsigned part_below(Index end, Index first, unsigned most) {
    return end > first ? min(end - first, Index(most)) : 0;
}

template <typename T>
struct Slice {
    static constexpr unsigned ITEMS = Vector<T>::ITEMS;

    Vector<T> *vectors;
    uint64_t first; /* the index of its first item in the whole array */
    unsigned count; /* its items: fewer, or none, at the end of the array */
    Vector<T> *run; /* this lane's */
    unsigned run_length;

    /* Part `warp` of the tile that starts at item `tile_first` and is held in `tile`. */
    __device__ Slice(Vector<T> *tile, uint64_t tile_first, unsigned warp, unsigned lane_vectors,
                     uint64_t array_count) {
        const unsigned warp_vectors = WARP * lane_vectors, run_start = lane_id() * lane_vectors;
        vectors = tile + warp * warp_vectors;
        first = tile_first + warp * warp_vectors * ITEMS;
        count = part_below(array_count, first, warp_vectors * ITEMS);
        run = vectors + run_start;
        run_length = part_below((count + ITEMS - 1) / ITEMS, run_start, lane_vectors);
    }

    __device__ T *items() const { return reinterpret_cast<T *>(vectors); }

    /* The vectors that can move whole. The items after them move one by one. */
    __device__ unsigned whole_vectors(const T *array) const {
        return reinterpret_cast<uintptr_t>(array) % VECTOR_BYTES == 0 ? count / ITEMS : 0;
    }

    /* Puts the whole slice in flight, and fills up a last partial vector with `padding`. */
    __device__ void start_load(const T *in, T padding) const {
        const unsigned whole = whole_vectors(in);
        const Vector<T> *from = reinterpret_cast<const Vector<T> *>(in + first) + lane_id();
#pragma unroll 4
        for (unsigned i = lane_id(); i < whole; i += WARP, from += WARP)
            __pipeline_memcpy_async(vectors + i, from, VECTOR_BYTES);
        if (whole * ITEMS < count) {
#pragma unroll 1
            for (unsigned i = whole * ITEMS + lane_id(); i < count; i += WARP)
                __pipeline_memcpy_async(items() + i, in + first + i, sizeof(T));
            if (lane_id() < -count % ITEMS) items()[count + lane_id()] = padding;
        }
        __pipeline_commit();
    }

    __device__ void finish_load() const {
        __pipeline_wait_prior(0);
        __syncwarp();
    }

    /* Calls visit(item) on this lane's run, in order. */
    template <typename Visit>
    __device__ void read(Visit visit) const {
#pragma unroll 4
        for (unsigned i = 0; i < run_length; i++) {
            const Vector<T> vector = run[i];
            for (const T &item : vector.items) visit(item);
        }
    }

    /* Replaces each item of this lane's run by change(item), in order. */
    template <typename Change>
    __device__ void update(Change change) const {
        for (unsigned i = 0; i < run_length; i++) {
            Vector<T> vector = run[i];
            for (T &item : vector.items) item = change(item);
            run[i] = vector;
        }
    }

    __device__ void store(T *out) const {
        __syncwarp();
        const unsigned whole = whole_vectors(out);
        Vector<T> *to = reinterpret_cast<Vector<T> *>(out + first) + lane_id();
#pragma unroll 4
        for (unsigned i = lane_id(); i < whole; i += WARP, to += WARP) *to = vectors[i];
#pragma unroll 1
        for (unsigned i = whole * ITEMS + lane_id(); i < count; i += WARP)
            out[first + i] = items()[i];
    }
};
