// oneTBB's parallel_scan. It leaves the loops to its user, so they are OpenMP's vector loops
// wherever those have the operator.
#include "host_peers.hpp"
#include "omp_loops.h"

#include <cstring>
#include <tbb/blocked_range.h>
#include <tbb/parallel_scan.h>

namespace {

// Below SERIAL_BYTES, the loop alone is faster than any split of it.
constexpr size_t SERIAL_BYTES = 256 << 10, GRAIN_BYTES = 64 << 10;

// Any item. Hiding its type from parallel_scan saves compiling that twenty times, for the price of
// one indirect call a range.
struct alignas(8) Value {
    unsigned char bytes[16];
};

template <class Item>
Item unwrap(const Value &value) {
    Item item;
    std::memcpy(&item, value.bytes, sizeof item);
    return item;
}

template <class Item>
Value wrap(const Item &item) {
    Value value{};
    std::memcpy(value.bytes, &item, sizeof item);
    return value;
}

using Range = tbb::blocked_range<size_t>;

// The plain loops, for the cases that OpenMP's lack.
template <class Op>
void reduce(const void *from, size_t count, void *running) {
    using Item = typename Op::Item;
    const Item *in = static_cast<const Item *>(from);
    Item r = *static_cast<Item *>(running);
    for (size_t i = 0; i < count; i++) r = Op{}(r, in[i]);
    *static_cast<Item *>(running) = r;
}

template <class Op, uint32_t MODE>
void scan(const void *from, void *to, size_t count, void *running) {
    using Item = typename Op::Item;
    const Item *in = static_cast<const Item *>(from);
    Item *out = static_cast<Item *>(to), r = *static_cast<Item *>(running);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        const Item next = Op{}(r, in[i]);
        out[i] = MODE == SB_INCLUSIVE ? next : r;
        r = next;
    }
    *static_cast<Item *>(running) = r;
}

template <class Op>
omp_loops best_loops(const sb_call &call) {
    const omp_loops *vector = omp_loops_for(call.type, call.op);
    omp_loops loops = {&Op::identity, reduce<Op>, scan<Op, SB_INCLUSIVE>, scan<Op, SB_EXCLUSIVE>};
    if (vector) loops = *vector;
    if (call.in == call.out) loops.exclusive = scan<Op, SB_EXCLUSIVE>;
    return loops;
}

template <class Op>
Value scan_range(const sb_call &call, const Range &range, const Value &before, bool is_final) {
    using Item = typename Op::Item;
    const Item *in = static_cast<const Item *>(call.in) + range.begin();
    Item *out = static_cast<Item *>(call.out) + range.begin();
    Item running = range.begin() == 0 ? peers::first_value<Op>(call) : unwrap<Item>(before);
    const omp_loops loops = best_loops<Op>(call);
    if (!is_final)
        loops.reduce(in, range.size(), &running);
    else if (call.mode == SB_INCLUSIVE)
        loops.inclusive(in, out, range.size(), &running);
    else
        loops.exclusive(in, out, range.size(), &running);
    return wrap(running);
}

template <class Op>
Value combine(const Value &x, const Value &y) {
    return wrap(Op{}(unwrap<typename Op::Item>(x), unwrap<typename Op::Item>(y)));
}

using Body = Value(const sb_call &, const Range &, const Value &before, bool is_final);
using Join = Value(const Value &, const Value &);

Value scan_all(const sb_call &call, Value identity, Body *body, Join *join) {
    const size_t item_bytes = sb_item_bytes(&call);
    const Range all(0, call.count, GRAIN_BYTES / item_bytes);
    if (call.count * item_bytes < SERIAL_BYTES) return body(call, all, identity, true);
    return peers::threads(call).execute([&] {
        return tbb::parallel_scan(
            all, identity,
            [&](const Range &range, const Value &before, bool is_final) {
                return body(call, range, before, is_final);
            },
            join);
    });
}

int run(const sb_call *call) {
    peers::with_operator(*call, [call](auto op) {
        using Op = decltype(op);
        const Value total = scan_all(*call, wrap(Op::identity), scan_range<Op>, combine<Op>);
        if (call->features & SB_TOTAL) std::memcpy(call->total, &total, sizeof Op::identity);
    });
    return 0;
}

} // namespace

const sb_variant *scanbench_variant(uint32_t index) {
    static const sb_variant variant = [] {
        sb_variant v{};
        v.abi_version = SB_ABI_VERSION;
        v.struct_size = sizeof v;
        v.name = "tbb";
        v.summary = "oneTBB's parallel_scan, over vector loops";
        v.memory = SB_HOST;
        v.types = SB_ALL_TYPES;
        v.ops = SB_SUM | SB_MIN | SB_MAX | SB_AFFINE;
        v.modes = SB_INCLUSIVE | SB_EXCLUSIVE;
        v.features = SB_IN_PLACE | SB_TOTAL | SB_INIT | SB_UNALIGNED;
        v.traits = SB_PEER;
        v.run = run;
        v.prepare = peers::prepare;
        v.release = peers::release;
        return v;
    }();
    return index == 0 ? &variant : nullptr;
}
