// C++17's std::inclusive_scan and std::exclusive_scan with std::execution::par_unseq.
#include "host_peers.hpp"

#include <execution>
#include <numeric>

namespace {

// Below this, the scan on one thread is the faster.
constexpr size_t SERIAL_BYTES = 256 << 10;

template <class Op, class Policy>
void scan(const sb_call &call, const Policy &policy) {
    const auto *in = static_cast<const typename Op::Item *>(call.in);
    auto *out = static_cast<typename Op::Item *>(call.out);
    const auto first = peers::first_value<Op>(call);
    if (call.mode == SB_INCLUSIVE)
        std::inclusive_scan(policy, in, in + call.count, out, Op{}, first);
    else
        std::exclusive_scan(policy, in, in + call.count, out, first, Op{});
}

int run(const sb_call *call) {
    peers::with_operator(*call, [call](auto op) {
        using Op = decltype(op);
        if (call->count * sizeof Op::identity < SERIAL_BYTES)
            scan<Op>(*call, std::execution::unseq);
        else
            peers::threads(*call).execute([call] { scan<Op>(*call, std::execution::par_unseq); });
    });
    return 0;
}

const char *unsupported(const sb_call *call) {
    if ((call->type & (SB_F32 | SB_F64)) && (call->op & (SB_MIN | SB_MAX)))
        return "libstdc++'s parallel scan of floats takes 0 to be the identity of any operator";
    return nullptr;
}

} // namespace

const sb_variant *scanbench_variant(uint32_t index) {
    static const sb_variant variant = [] {
        sb_variant v{};
        v.abi_version = SB_ABI_VERSION;
        v.struct_size = sizeof v;
        v.name = "std-parallel";
        v.summary = "The C++17 parallel scans, with std::execution::par_unseq";
        v.memory = SB_HOST;
        v.types = SB_ALL_TYPES;
        v.ops = SB_SUM | SB_MIN | SB_MAX | SB_AFFINE;
        v.modes = SB_INCLUSIVE | SB_EXCLUSIVE;
        v.features = SB_INIT | SB_UNALIGNED;
        v.traits = SB_PEER;
        v.run = run;
        v.unsupported = unsupported;
        v.prepare = peers::prepare;
        v.release = peers::release;
        return v;
    }();
    return index == 0 ? &variant : nullptr;
}
