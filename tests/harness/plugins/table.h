/* Short ways to fill the table, for plugins with many variants. */
#pragma once

#include <scanbench/plugin.h>

#define VARIANT(label, function, type_set, op_set, ...)                                            \
    {                                                                                              \
        .abi_version = SB_ABI_VERSION, .struct_size = sizeof(sb_variant), .name = (label),         \
        .types = (type_set), .ops = (op_set), .modes = SB_INCLUSIVE | SB_EXCLUSIVE,                \
        .run = (function), __VA_ARGS__                                                             \
    }
#define U32_SUM(label, function, ...) VARIANT(label, function, SB_U32, SB_SUM, __VA_ARGS__)

#define EXPORT_VARIANTS(array)                                                                     \
    const sb_variant *scanbench_variant(uint32_t index) {                                          \
        return index < sizeof(array) / sizeof *(array) ? &(array)[index] : NULL;                   \
    }

/* A right scan of items `begin` to `end` - 1, going on from `sum`. Returns their total. */
static inline uint32_t scan_range(const sb_call *call, uint64_t begin, uint64_t end, uint32_t sum) {
    for (uint64_t i = begin; i < end; i++) {
        const uint32_t before = sum;
        sum += ((const uint32_t *)call->in)[i];
        ((uint32_t *)call->out)[i] = call->mode == SB_INCLUSIVE ? sum : before;
    }
    return sum;
}

static inline int scan_rightly(const sb_call *call) {
    scan_range(call, 0, call->count, 0);
    return 0;
}
