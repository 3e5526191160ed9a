/* The primitives that template.h asks for, in the compiler's generic 16-byte vectors. */
#include "kernels.h"

#include <string.h>

#define KERNEL_TABLE sb_cpu_portable_kernels
#define VECTOR_BYTES 16
typedef uint32_t vec __attribute__((vector_size(VECTOR_BYTES)));

#ifdef __clang__
#define SHUFFLE(x, y, ...) __builtin_shufflevector(x, y, __VA_ARGS__)
#else
#define SHUFFLE(x, y, ...) __builtin_shuffle(x, y, (vec){__VA_ARGS__})
#endif

INLINE vec splat(item x) {
    return (vec)x;
}

INLINE vec select_words(unsigned words, vec chosen, vec otherwise) {
    const vec mask = (vec)((words & (vec){1, 2, 4, 8}) != 0);
    return (chosen & mask) | (otherwise & ~mask);
}

INLINE vec permute_words(vec x, vec from) {
    return (vec){x[from[0] % 4], x[from[1] % 4], x[from[2] % 4], x[from[3] % 4]};
}

INLINE vec shift_up(vec x, vec fill, size_t bytes) {
    switch (bytes) {
    case 4: return SHUFFLE(x, (vec){0}, 4, 0, 1, 2) | SHUFFLE(fill, (vec){0}, 3, 4, 5, 6);
    case 8: return SHUFFLE(fill, x, 2, 3, 4, 5);
    default: return fill;
    }
}

INLINE vec spread_last(vec x, size_t item_bytes) {
    switch (item_bytes) {
    case 4: return SHUFFLE(x, x, 3, 3, 3, 3);
    case 8: return SHUFFLE(x, x, 2, 3, 2, 3);
    default: return x;
    }
}

INLINE vec repeat_first_of_pairs(vec x, size_t scalar_bytes) {
    return scalar_bytes == 4 ? SHUFFLE(x, x, 0, 0, 2, 2) : SHUFFLE(x, x, 0, 1, 0, 1);
}

INLINE vec load_part(const char *from, size_t bytes, vec fill) {
    uint32_t words[4] = {fill[0], fill[1], fill[2], fill[3]};
    for (size_t i = 0; i < 4; i++)
        if (4 * i < bytes) memcpy(&words[i], from + 4 * i, 4);
    return (vec){words[0], words[1], words[2], words[3]};
}

INLINE void store_part(char *to, size_t bytes, vec x) {
    for (size_t i = 0; i < 4; i++)
        if (4 * i < bytes) memcpy(to + 4 * i, &(uint32_t){x[i]}, 4);
}

/* C has no streaming store. */
INLINE void store_streaming(char *to, vec x) {
    memcpy(to, &x, sizeof x);
}

#include "template.h"
