/* Further forms of call, for `cub`, `cub-deterministic` and `thrust`. Each kernel takes a second or
 * more to compile, so only the commonest forms are built, and no two together. Each peer makes its
 * own library's call, but those lead to the same kernels, which this one file compiles once. Only
 * a deterministic float sum has a kernel of its own.
 *
 * CUB accumulates in the type that the operator returns, so a typed operator is what keeps a narrow
 * sum wide. Plain pointers are passed wherever they will do, since CUB loads fastest from those. */
#include "cccl_forms.h"

#include "cccl_workspace.cuh"

#include <cub/device/device_scan.cuh>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/reverse_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/transform_output_iterator.h>
#include <thrust/scan.h>

namespace {

template <typename T>
using Plus = cuda::std::plus<T>;

/* `init` holds an Out, and is null in a query for the workspace. */
template <typename T, typename Out>
T init_or(const sb_call *call, T identity) {
    return call->init ? T(*static_cast<const Out *>(call->init)) : identity;
}

struct Request {
    Peer peer;
    const sb_call *call;
    Workspace workspace;

    bool exclusive() const { return call->mode == SB_EXCLUSIVE; }
    uint32_t count() const { return uint32_t(call->count); }
    cudaStream_t stream() const { return static_cast<cudaStream_t>(call->stream); }
};

/* DETERMINISTIC says whether `cub-deterministic` has the form; missing_form keeps it from others.
 */
template <bool DETERMINISTIC, typename In, typename Out, typename Op, typename T>
int device_scan(Request request, In in, Out out, Op op, T init) {
    using cub::DeviceScan;
    const uint32_t count = request.count();
    if (request.peer == Peer::THRUST)
        return with_thrust_policy(request.call, request.workspace, [&](const auto &policy) {
            if (request.exclusive())
                thrust::exclusive_scan(policy, in, in + count, out, init, op);
            else
                thrust::inclusive_scan(policy, in, in + count, out, init, op);
        });
#if HAVE_RECENT_CUB
    if constexpr (DETERMINISTIC) {
        if (request.peer == Peer::CUB_DETERMINISTIC) {
            const auto env = deterministic_environment(request.call, request.workspace);
            return request.exclusive()
                       ? DeviceScan::ExclusiveScan(in, out, op, init, count, env)
                       : DeviceScan::InclusiveScanInit(in, out, op, init, count, env);
        }
    }
#endif
    const auto [workspace, bytes] = request.workspace;
    if (request.exclusive())
        return DeviceScan::ExclusiveScan(workspace, *bytes, in, out, op, init, count,
                                         request.stream());
    return DeviceScan::InclusiveScanInit(workspace, *bytes, in, out, op, init, count,
                                         request.stream());
}

template <typename In, typename Out, typename T>
int converting_sum(Request request) {
    const sb_call *call = request.call;
    /* A deterministic kernel that converts floats would be the slowest of all to compile. */
    return device_scan<std::is_integral_v<T>>(request, static_cast<const In *>(call->in),
                                              static_cast<Out *>(call->out), Plus<T>{},
                                              init_or<T, Out>(call, 0));
}

template <typename T>
int reverse_sum(Request request) {
    const sb_call *call = request.call;
    const uint64_t end = call->in ? call->count : 0; /* a query's pointers are null */
    return device_scan<true>(request,
                             thrust::make_reverse_iterator(static_cast<const T *>(call->in) + end),
                             thrust::make_reverse_iterator(static_cast<T *>(call->out) + end),
                             Plus<T>{}, init_or<T, T>(call, 0));
}

template <typename T, typename Key>
int sum_by_key(Request request) {
    const auto *keys = static_cast<const Key *>(request.call->keys);
    const auto *in = static_cast<const T *>(request.call->in);
    auto *out = static_cast<T *>(request.call->out);
    const uint32_t count = request.count();
    const T init = init_or<T, T>(request.call, 0);
    const cuda::std::equal_to<> same_key;
    const Plus<void> plus;
    if (request.peer == Peer::THRUST)
        return with_thrust_policy(request.call, request.workspace, [&](const auto &policy) {
            if (request.exclusive())
                thrust::exclusive_scan_by_key(policy, keys, keys + count, in, out, init, same_key,
                                              plus);
            else
                thrust::inclusive_scan_by_key(policy, keys, keys + count, in, out, same_key, plus);
        });
    const auto [workspace, bytes] = request.workspace;
    if (request.exclusive())
        return cub::DeviceScan::ExclusiveScanByKey(workspace, *bytes, keys, in, out, plus, init,
                                                   count, same_key, request.stream());
    return cub::DeviceScan::InclusiveSumByKey(workspace, *bytes, keys, in, out, count, same_key,
                                              request.stream());
}

int word_product(Request request) {
    const sb_call *call = request.call;
    return device_scan<true>(request, static_cast<const uint32_t *>(call->in),
                             static_cast<uint32_t *>(call->out), cuda::std::multiplies<>{},
                             init_or<uint32_t, uint32_t>(call, 1));
}

template <typename Op>
int other_operator(Request request) {
    using T = typename Op::Item;
    const sb_call *call = request.call;
    return device_scan<false>(request, static_cast<const T *>(call->in),
                              static_cast<T *>(call->out), Op{}, first_value(call, Op{}));
}

using Step = sb::AffineMap<float>;

struct StepAt {
    const float *factors, *terms;
    __device__ Step operator()(uint32_t i) const { return {factors[i], terms[i]}; }
};

struct StateAfter {
    __device__ float operator()(Step steps) const { return steps.b; }
};

int recurrence(Request request) {
    const sb_call *call = request.call;
    const StepAt step_at = {static_cast<const float *>(call->factors),
                            static_cast<const float *>(call->in)};
    return device_scan<false>(
        request, thrust::make_transform_iterator(thrust::counting_iterator<uint32_t>(0), step_at),
        thrust::make_transform_output_iterator(static_cast<float *>(call->out), StateAfter{}),
        sb::Affine<float>{}, Step{1, init_or<float, float>(call, 0)});
}

enum { WORDS = SB_I32 | SB_U32, LONGS = SB_I64 | SB_U64 };

/* `types` and `out_types` are sets, and `feature` is one or none. */
struct Form {
    uint32_t op, types, out_types, feature, key_bytes;
    int (*scan)(Request);
};

const Form forms[] = {
    {SB_SUM, SB_I8 | SB_U8, SB_I8 | SB_U8, 0, 0, converting_sum<uint8_t, uint8_t, uint32_t>},
    {SB_SUM, SB_I16 | SB_U16, SB_I16 | SB_U16, 0, 0, converting_sum<uint16_t, uint16_t, uint32_t>},
    {SB_SUM, SB_F16, SB_F16, 0, 0, converting_sum<__half, __half, float>},
    {SB_SUM, SB_BF16, SB_BF16, 0, 0, converting_sum<__nv_bfloat16, __nv_bfloat16, float>},
    {SB_SUM, SB_U8, WORDS, SB_WIDEN, 0, converting_sum<uint8_t, uint32_t, uint32_t>},
    {SB_SUM, SB_I32, SB_I64, SB_WIDEN, 0, converting_sum<int32_t, uint64_t, uint64_t>},
    {SB_SUM, SB_U32, LONGS, SB_WIDEN, 0, converting_sum<uint32_t, uint64_t, uint64_t>},
    {SB_SUM, SB_F16, SB_F32, SB_WIDEN, 0, converting_sum<__half, float, float>},
    {SB_SUM, SB_BF16, SB_F32, SB_WIDEN, 0, converting_sum<__nv_bfloat16, float, float>},
    {SB_SUM, WORDS, WORDS, SB_REVERSE, 0, reverse_sum<uint32_t>},
    {SB_SUM, SB_F32, SB_F32, SB_REVERSE, 0, reverse_sum<float>},
    {SB_SUM, WORDS, WORDS, SB_KEYS, 4, sum_by_key<uint32_t, uint32_t>},
    {SB_SUM, WORDS, WORDS, SB_KEYS, 8, sum_by_key<uint32_t, uint64_t>},
    {SB_SUM, SB_F32, SB_F32, SB_KEYS, 4, sum_by_key<float, uint32_t>},
    {SB_SUM, SB_F32, SB_F32, SB_KEYS, 8, sum_by_key<float, uint64_t>},
    {SB_PRODUCT, WORDS, WORDS, 0, 0, word_product},
    {SB_PRODUCT, SB_F32, SB_F32, 0, 0, other_operator<sb::Product<float>>},
    {SB_LOGSUMEXP, SB_F32, SB_F32, 0, 0, other_operator<sb::LogSumExp<float>>},
    {SB_RECURRENCE, SB_F32, SB_F32, 0, 0, recurrence},
};

const Form *form_of(const sb_call *call) {
    const uint32_t feature = call->features & ~(SB_IN_PLACE | SB_INIT | SB_UNALIGNED);
    for (const Form &form : forms)
        if (form.op == call->op && form.types & call->type && form.out_types & sb_out_type(call) &&
            form.feature == feature && form.key_bytes == call->key_bytes)
            return &form;
    return nullptr;
}

} // namespace

const char *missing_form(Peer peer, const sb_call *call) {
    const bool deterministic_floats =
        peer == Peer::CUB_DETERMINISTIC && sb_type_of(call->type)->kind == SB_KIND_FLOAT;
    if (deterministic_floats && call->op != SB_SUM)
        return "CUB's deterministic scan takes floats only in a sum";
    const bool converts = call->type & SB_NARROW_TYPES || call->features & SB_WIDEN;
    if (!form_of(call) || call->count > UINT32_MAX || (deterministic_floats && converts))
        return "this form is not among those built, to keep the build short; see docs/variants.md";
    if (call->features & SB_KEYS && call->features & SB_INIT && call->mode == SB_INCLUSIVE)
        return peer == Peer::THRUST ? "Thrust's inclusive scan by key takes no initial value"
                                    : "CUB's inclusive scan by key takes no initial value";
    return nullptr;
}

int scan_form(Peer peer, const sb_call *call, void *workspace, size_t &bytes) {
    if (missing_form(peer, call)) return cudaErrorNotSupported;
    return form_of(call)->scan({peer, call, {workspace, &bytes}});
}
