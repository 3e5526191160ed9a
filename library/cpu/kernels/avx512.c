/* The primitives that template.h asks for, on AVX-512 F and DQ. */
#include "kernels.h"

#include <immintrin.h>

#define KERNEL_TABLE sb_cpu_avx512_kernels
#define VECTOR_BYTES 64
typedef __m512i vec;

INLINE vec splat(item x) {
    return _mm512_broadcast_i32x4((__m128i)x);
}

INLINE vec select_words(unsigned words, vec chosen, vec otherwise) {
    return _mm512_mask_blend_epi32(words, otherwise, chosen);
}

INLINE vec permute_words(vec x, vec from) {
    return _mm512_permutexvar_epi32(from, x);
}

INLINE vec shift_up(vec x, vec fill, size_t bytes) {
    switch (bytes) {
    case 4: return _mm512_alignr_epi32(x, fill, 15);
    case 8: return _mm512_alignr_epi64(x, fill, 7);
    case 16: return _mm512_alignr_epi64(x, fill, 6);
    default: return _mm512_alignr_epi64(x, fill, 4);
    }
}

INLINE vec spread_last(vec x, size_t item_bytes) {
    switch (item_bytes) {
    case 4: return _mm512_permutexvar_epi32(_mm512_set1_epi32(15), x);
    case 8: return _mm512_permutexvar_epi64(_mm512_set1_epi64(7), x);
    default: return _mm512_shuffle_i64x2(x, x, 0xff);
    }
}

INLINE vec repeat_first_of_pairs(vec x, size_t scalar_bytes) {
    return scalar_bytes == 4 ? _mm512_shuffle_epi32(x, _MM_PERM_CCAA) : _mm512_unpacklo_epi64(x, x);
}

INLINE __mmask16 first_words(size_t bytes) {
    return (1u << bytes / 4) - 1;
}

INLINE vec load_part(const char *from, size_t bytes, vec fill) {
    return _mm512_mask_loadu_epi32(fill, first_words(bytes), from);
}

INLINE void store_part(char *to, size_t bytes, vec x) {
    _mm512_mask_storeu_epi32(to, first_words(bytes), x);
}

INLINE void store_streaming(char *to, vec x) {
    _mm512_stream_si512((vec *)to, x);
}

#include "template.h"
