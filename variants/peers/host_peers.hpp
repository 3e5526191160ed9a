// What the C++ peers share: plugin.h's operators as function objects, and a oneTBB arena.
#pragma once

#include "../cpu/placement.h"

#include <scanbench/plugin.h>

#include <atomic>
#include <cmath>
#include <limits>
#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/task_arena.h>
#include <tbb/task_scheduler_observer.h>
#include <type_traits>

namespace peers {

template <class T>
struct Sum {
    using Item = T;
    static constexpr T identity = 0;
    T operator()(T x, T y) const { return x + y; }
};

// For floats a NaN wins, and -0 is less than +0.
template <class T>
struct Min {
    using Item = T;
    using Limits = std::numeric_limits<T>;
    static constexpr T identity = Limits::has_infinity ? Limits::infinity() : Limits::max();
    T operator()(T x, T y) const {
        if constexpr (std::is_floating_point_v<T>)
            return x < y || std::isnan(x) || (x == y && std::signbit(x)) ? x : y;
        return y < x ? y : x;
    }
};

template <class T>
struct Max {
    using Item = T;
    using Limits = std::numeric_limits<T>;
    static constexpr T identity = Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
    T operator()(T x, T y) const {
        if constexpr (std::is_floating_point_v<T>)
            return x > y || std::isnan(x) || (x == y && std::signbit(y)) ? x : y;
        return y > x ? y : x;
    }
};

template <class T>
struct Affine {
    struct Item {
        T a, b;
    };
    static constexpr Item identity = {1, 0};
    Item operator()(Item x, Item y) const { return {x.a * y.a, y.a * x.b + y.b}; }
};

// `Wrapping` is the type for sums and products, since signed overflow is undefined.
template <class T, class Wrapping, class Scan>
void with_type(const sb_call &call, Scan scan) {
    switch (call.op) {
    case SB_SUM: return scan(Sum<Wrapping>{});
    case SB_MIN: return scan(Min<T>{});
    case SB_MAX: return scan(Max<T>{});
    default: return scan(Affine<Wrapping>{});
    }
}

// Calls scan(op) with the call's operator.
template <class Scan>
void with_operator(const sb_call &call, Scan scan) {
    switch (call.type) {
    case SB_I32: return with_type<int32_t, uint32_t>(call, scan);
    case SB_U32: return with_type<uint32_t, uint32_t>(call, scan);
    case SB_I64: return with_type<int64_t, uint64_t>(call, scan);
    case SB_U64: return with_type<uint64_t, uint64_t>(call, scan);
    case SB_F32: return with_type<float, float>(call, scan);
    default: return with_type<double, double>(call, scan);
    }
}

template <class Op>
typename Op::Item first_value(const sb_call &call) {
    if (call.features & SB_INIT) return *static_cast<const typename Op::Item *>(call.init);
    return Op::identity;
}

// The threads, kept between runs.
class Threads {
  public:
    explicit Threads(int count)
        : limit(tbb::global_control::max_allowed_parallelism, count), arena(count), placer(arena) {}

    template <class Work>
    auto execute(const Work &work) {
        placer.caller_core.store(sched_getcpu(), std::memory_order_relaxed);
        return arena.execute(work);
    }

  private:
    struct Placer : tbb::task_scheduler_observer {
        explicit Placer(tbb::task_arena &observed) : task_scheduler_observer(observed) {
            observe();
        }
        ~Placer() override { observe(false); }
        void on_scheduler_entry(bool is_worker) override {
            if (is_worker) leave_core(caller_core.load(std::memory_order_relaxed));
        }
        std::atomic<int> caller_core{-1};
    };

    tbb::global_control limit; // or oneTBB would start no more threads than it has cores
    tbb::task_arena arena;
    Placer placer;
};

inline int prepare(const sb_call *call, void **state) {
    *state = new Threads(call->threads ? int(call->threads) : tbb::info::default_concurrency());
    return 0;
}

inline void release(void *state) {
    delete static_cast<Threads *>(state);
}

inline Threads &threads(const sb_call &call) {
    return *static_cast<Threads *>(call.state);
}

} // namespace peers
