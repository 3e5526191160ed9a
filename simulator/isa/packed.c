/* Integer arithmetic on the bytes or halves of a word. */
#include "isa/isa.h"

/* Part `index`, extended as the type's signedness says. */
static int64_t part(bool is_signed, unsigned bits, uint64_t word, unsigned index) {
    const type_info narrow = {.mask = low_bits(bits), .sign = (uint64_t)is_signed << (bits - 1)};
    return (int64_t)extend(narrow, word >> index * bits);
}

/* a's bytes or halves, times as many of b's bytes from `first` on. */
static uint64_t dot_product(const instruction *in, unsigned count, uint64_t a, uint64_t b,
                            unsigned first) {
    int64_t sum = 0;
    for (unsigned i = 0; i < count; i++)
        sum += part(in->type == TYPE_S32, 32 / count, a, i) *
               part(in->source_type == TYPE_S32, 8, b, first + i);
    return sum;
}

typedef enum pair_operation { PAIR_ADD, PAIR_MIN, PAIR_MAX } pair_operation;

static uint64_t each_half(const instruction *in, pair_operation which, uint64_t a, uint64_t b) {
    uint64_t result = 0;
    for (unsigned i = 0; i < 2; i++) {
        const bool is_signed = in->type == TYPE_S16X2;
        const int64_t x = part(is_signed, 16, a, i), y = part(is_signed, 16, b, i);
        const int64_t value = which == PAIR_ADD ? x + y : which == PAIR_MIN ? MIN(x, y) : MAX(x, y);
        if (value > 0 || !(in->options & OPTION_RELU))
            result |= ((uint64_t)value & 0xffff) << 16 * i;
    }
    return result;
}

/* The parts' absolute differences, each `spacing` bits above the last. */
static uint64_t distances(const instruction *in, unsigned bits, uint64_t a, uint64_t b,
                          unsigned spacing) {
    const bool is_signed = in->source_type == TYPE_S32;
    uint64_t result = 0;
    for (unsigned i = 0; i < 32 / bits; i++) {
        const int64_t difference = part(is_signed, bits, a, i) - part(is_signed, bits, b, i);
        result += (uint64_t)ABS(difference) << spacing * i;
    }
    return result;
}

EACH_LANE(dot4, dot_product(in, 4, a, b, 0) + c)
EACH_LANE(dot2_low, dot_product(in, 2, a, b, 0) + c)
EACH_LANE(dot2_high, dot_product(in, 2, a, b, 2) + c)
EACH_LANE(add, each_half(in, PAIR_ADD, a, b))
EACH_LANE(minimum, each_half(in, PAIR_MIN, a, b))
EACH_LANE(maximum, each_half(in, PAIR_MAX, a, b))
EACH_LANE(byte_distances, distances(in, 8, a, b, 8))
EACH_LANE(half_distances, distances(in, 16, a, b, 16))
EACH_LANE(total_byte_distance, distances(in, 8, a, b, 0) + c)
EACH_LANE(total_half_distance, distances(in, 16, a, b, 0) + c)

#define WORD_TYPES (T(U32) | T(S32))
#define PAIR_TYPES (T(U16X2) | T(S16X2))

const operation packed_operations[] = {
    {"dp4a", WORD_TYPES, 3, dot4, .source_types = WORD_TYPES},
    {"dp2a.lo", WORD_TYPES, 3, dot2_low, .source_types = WORD_TYPES},
    {"dp2a.hi", WORD_TYPES, 3, dot2_high, .source_types = WORD_TYPES},
    {"add", PAIR_TYPES, 2, .compute = add},
    {"min", PAIR_TYPES, 2, minimum, .options = OPTION_RELU},
    {"max", PAIR_TYPES, 2, maximum, .options = OPTION_RELU},
    {"vabsdiff4", WORD_TYPES, 3, byte_distances, .source_types = WORD_TYPES},
    {"vabsdiff2", WORD_TYPES, 3, half_distances, .source_types = WORD_TYPES},
    {"vabsdiff4.add", WORD_TYPES, 3, total_byte_distance, .source_types = WORD_TYPES},
    {"vabsdiff2.add", WORD_TYPES, 3, total_half_distance, .source_types = WORD_TYPES},
    {0},
};
