/* The primitives that template.h asks for, on AVX2. */
#include "kernels.h"

#include <immintrin.h>

#define KERNEL_TABLE sb_cpu_avx2_kernels
#define VECTOR_BYTES 32
typedef __m256i vec;

INLINE vec splat(item x) {
    return _mm256_broadcastsi128_si256((__m128i)x);
}

INLINE vec select_words(unsigned words, vec chosen, vec otherwise) {
    const vec to_sign = _mm256_setr_epi32(31, 30, 29, 28, 27, 26, 25, 24);
    const vec signs = _mm256_sllv_epi32(_mm256_set1_epi32(words), to_sign);
    return (vec)_mm256_blendv_ps((__m256)otherwise, (__m256)chosen, (__m256)signs);
}

INLINE vec permute_words(vec x, vec from) {
    return _mm256_permutevar8x32_epi32(x, from);
}

INLINE vec shift_up(vec x, vec fill, size_t bytes) {
    /* alignr works within each half, so it needs the half that comes before each. */
    const vec before = _mm256_permute2x128_si256(fill, x, 0x21);
    switch (bytes) {
    case 4: return _mm256_alignr_epi8(x, before, 12);
    case 8: return _mm256_alignr_epi8(x, before, 8);
    default: return before;
    }
}

INLINE vec spread_last(vec x, size_t item_bytes) {
    switch (item_bytes) {
    case 4: return _mm256_permutevar8x32_epi32(x, _mm256_set1_epi32(7));
    case 8: return _mm256_permute4x64_epi64(x, 0xff);
    default: return _mm256_permute2x128_si256(x, x, 0x11);
    }
}

INLINE vec repeat_first_of_pairs(vec x, size_t scalar_bytes) {
    return scalar_bytes == 4 ? _mm256_shuffle_epi32(x, 0xa0) : _mm256_unpacklo_epi64(x, x);
}

INLINE vec first_words(size_t bytes) {
    const vec offsets = _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28);
    return _mm256_cmpgt_epi32(_mm256_set1_epi32(bytes), offsets);
}

INLINE vec load_part(const char *from, size_t bytes, vec fill) {
    const vec mask = first_words(bytes);
    return _mm256_maskload_epi32((const int *)from, mask) | (fill & ~mask);
}

INLINE void store_part(char *to, size_t bytes, vec x) {
    _mm256_maskstore_epi32((int *)to, first_words(bytes), x);
}

INLINE void store_streaming(char *to, vec x) {
    _mm256_stream_si256((vec *)to, x);
}

#include "template.h"
