/* The instructions that are pure functions of their operands, as tables.
 * To add one, define it with LANEWISE or EACH_LANE and give it a row in its file's table. */
#pragma once

#include "isa/instruction.h"

/* Modifiers that reach the function, in instruction.options. */
enum {
    OPTION_RN = 1 << 0,
    OPTION_RZ = 1 << 1,
    OPTION_RM = 1 << 2,
    OPTION_RP = 1 << 3,
    OPTION_RNI = 1 << 4,
    OPTION_RZI = 1 << 5,
    OPTION_RMI = 1 << 6,
    OPTION_RPI = 1 << 7,
    OPTION_FTZ = 1 << 8,
    OPTION_SAT = 1 << 9,
    OPTION_APPROX = 1 << 10,
    OPTION_FULL = 1 << 11,
    OPTION_SHIFTAMT = 1 << 12,
    OPTION_CLAMP = 1 << 13,
    OPTION_WRAP = 1 << 14,
    OPTION_RNA = 1 << 15,
    OPTION_RELU = 1 << 16,
    OPTION_SATFINITE = 1 << 17,
    OPTION_NAN = 1 << 18,
    OPTION_XORSIGN = 1 << 19,
    OPTION_ABS = 1 << 20,
    DIRECTED_ROUNDING = OPTION_RZ | OPTION_RM | OPTION_RP,
    ANY_ROUNDING = OPTION_RN | DIRECTED_ROUNDING,
};

/* Sets of types. */
#define T(name) (1U << TYPE_##name)
#define BIT_TYPES (T(B8) | T(B16) | T(B32) | T(B64))
#define UNSIGNED_TYPES (T(U8) | T(U16) | T(U32) | T(U64))
#define SIGNED_TYPES (T(S8) | T(S16) | T(S32) | T(S64))
#define INTEGER_TYPES (BIT_TYPES | UNSIGNED_TYPES | SIGNED_TYPES)
#define VALUE_TYPES (INTEGER_TYPES | T(F32) | T(F64) | T(F16) | T(F16X2) | T(BF16) | T(BF16X2))

/* The first row that fits a statement is used, so a fast special case goes before a general one. */
typedef struct operation {
    const char *form; /* the name and the modifiers that select it, as "mul.lo" */
    uint32_t types;
    unsigned sources;
    compute_fn *compute;
    uint32_t options;      /* those that it accepts */
    uint32_t source_types; /* for an instruction with a second type */
    bool moves_bits;       /* see instruction.moves_bits */
    bool carries_up;       /* see instruction.carries_up */
} operation;

/* Each ends with a row of zeros. */
extern const operation integer_operations[], bit_operations[], float_operations[],
    packed_operations[], compare_operations[], convert_operations[];

/* What an atomic leaves in memory. */
uint64_t atomic_update(const instruction *, state_space, uint64_t old, uint64_t b, uint64_t c);
/* The same for integers alone, and what redux makes of two values. */
uint64_t atomic_result(atomic_mode, ptx_type, uint64_t old, uint64_t b, uint64_t c);

/* The expression sees the sources' bits as a, b, c and d, the instruction as `in`, and its first
 * and second types as `type` and `source_type`. */
#define EACH_LANE(name, ...)                                                                       \
    static void name(const instruction *in, row *out, const row *ra, const row *rb, const row *rc, \
                     const row *rd) {                                                              \
        G_GNUC_UNUSED const type_info type = type_infos[in->type];                                 \
        G_GNUC_UNUSED const type_info source_type = type_infos[in->source_type];                   \
        FOR_ALL_LANES (l) {                                                                        \
            G_GNUC_UNUSED const uint64_t a = ra->lane[l], b = rb->lane[l];                         \
            G_GNUC_UNUSED const uint64_t c = rc->lane[l], d = rd->lane[l];                         \
            out->lane[l] = (__VA_ARGS__);                                                          \
        }                                                                                          \
    }

/* The same, compiled for each vector width: for common instructions with no calls or loops. */
#define LANEWISE(name, ...) VECTORISED EACH_LANE(name, __VA_ARGS__)

/* Flipping the top bit of unsigned values lets one signed comparison serve every integer type. */
INLINE int64_t ordinal(type_info type, uint64_t bits) {
    return (int64_t)(extend(type, bits) ^ (type.sign ? 0 : 1ULL << 63));
}
