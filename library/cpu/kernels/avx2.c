/* The primitives that template.h asks for, on AVX2 with FMA and F16C. */
#define KERNEL_TABLE sb_cpu_avx2_kernels
#define VECTOR_BYTES 32
#include "vectors.h"

#include "closed.h"

#include <immintrin.h>

INLINE vec blend(unsigned words, vec chosen, vec otherwise) {
    const __m256 yes = (__m256)chosen, no = (__m256)otherwise;
    switch (words & 0xff) {
    case 0x01: return (vec)_mm256_blend_ps(no, yes, 0x01);
    case 0x03: return (vec)_mm256_blend_ps(no, yes, 0x03);
    case 0xaa: return (vec)_mm256_blend_ps(no, yes, 0xaa);
    case 0xcc: return (vec)_mm256_blend_ps(no, yes, 0xcc);
    case 0xf0: return (vec)_mm256_blend_ps(no, yes, 0xf0);
    default: __builtin_unreachable();
    }
}

INLINE __m128i load_low(const char *from, size_t bytes) {
    if (bytes == 4) return _mm_loadu_si32(from);
    return bytes == 8 ? _mm_loadu_si64(from) : _mm_loadu_si128((const __m128i_u *)from);
}

#define EXTEND(from_bits, to_bits)                                                                 \
    if (8 * bytes == (from_bits) && 8 * to_bytes == (to_bits))                                     \
    return (vec)(is_signed ? _mm256_cvtepi##from_bits##_epi##to_bits(x)                            \
                           : _mm256_cvtepu##from_bits##_epi##to_bits(x))

INLINE vec load_integers(const char *from, size_t bytes, bool is_signed, size_t to_bytes) {
    const __m128i x = load_low(from, VECTOR_BYTES / to_bytes * bytes);
    EXTEND(8, 16);
    EXTEND(8, 32);
    EXTEND(8, 64);
    EXTEND(16, 32);
    EXTEND(16, 64);
    EXTEND(32, 64);
    __builtin_unreachable();
}

INLINE vec load_group(const char *from) {
    return (vec)_mm256_zextsi128_si256(load_low(from, GROUP_BYTES));
}

INLINE vec load_f16(const char *from) {
    return (vec)_mm256_cvtph_ps(load_low(from, 16));
}

INLINE vec to_f16(vec x, vec y) {
    return (vec)_mm256_setr_m128i(_mm256_cvtps_ph((__m256)x, _MM_FROUND_TO_NEAREST_INT),
                                  _mm256_cvtps_ph((__m256)y, _MM_FROUND_TO_NEAREST_INT));
}

INLINE vec to_doubles(vec x, unsigned half) {
    return (vec)_mm256_cvtps_pd(half ? _mm256_extractf128_ps((__m256)x, 1)
                                     : _mm256_castps256_ps128((__m256)x));
}

INLINE vec select_by_signs(vec signs, vec chosen, vec otherwise) {
    /* GCC 12 puts a needless comparison before the intrinsic. */
    vec x;
    __asm__("vblendvps %3, %2, %1, %0" : "=x"(x) : "x"(otherwise), "x"(chosen), "x"(signs));
    return x;
}

INLINE vec multiply_add(vec x, vec y, vec z, size_t bytes) {
    return bytes == 4 ? (vec)_mm256_fmadd_ps((__m256)x, (__m256)y, (__m256)z)
                      : (vec)_mm256_fmadd_pd((__m256d)x, (__m256d)y, (__m256d)z);
}

INLINE vec least(vec x, vec y, size_t bytes) {
    switch (bytes) {
    case 1: return (vec)_mm256_min_epi8((__m256i)x, (__m256i)y);
    case 2: return (vec)_mm256_min_epi16((__m256i)x, (__m256i)y);
    case 4: return (vec)_mm256_min_epi32((__m256i)x, (__m256i)y);
    default: return select_by_signs((vec)((i64s)x < (i64s)y), x, y);
    }
}

INLINE vec select_items(uint64_t bits, size_t v, size_t bytes, vec chosen, vec otherwise) {
    const u32s items = (word_places + (uint32_t)v * WORDS) / (uint32_t)(bytes / 4);
    return select_by_signs(((u32s){0} + (uint32_t)bits) << (31 - items), chosen, otherwise);
}

/* Bits are slow to become a mask, so the masks are looked up: for each step, by a vector's heads.
 * The spare places keep one vector's masks in different sets of the cache. */
static vec closed_of_8[5][256 + 2], closed_of_4[4][16];

static void prepare(void) {
    const vec none = {0};
    for (unsigned step = 0; step < 5; step++)
        for (unsigned heads = 0; heads < 256; heads++)
            closed_of_8[step][heads] =
                select_items(closed_items(heads, 8, step), 0, 4, ~none, none);
    for (unsigned step = 0; step < 4; step++)
        for (unsigned heads = 0; heads < 16; heads++)
            closed_of_4[step][heads] =
                select_items(closed_items(heads, 4, step), 0, 8, ~none, none);
}
#define PREPARE_MASKS prepare

INLINE uint64_t closing_of(uint64_t heads, size_t v, size_t bytes) {
    const vec *first =
        bytes == 4 ? &closed_of_8[0][heads >> 8 * v & 0xff] : &closed_of_4[0][heads >> 4 * v & 0xf];
    __asm__("" : "+r"(first)); /* or the compiler works it out again for each step */
    return (uintptr_t)first;
}

INLINE vec select_where_closed(uint64_t closing, size_t v, size_t bytes, unsigned step, vec chosen,
                               vec otherwise) {
    (void)v;
    const size_t pitch = bytes == 4 ? sizeof closed_of_8[0] : sizeof closed_of_4[0];
    return select_by_signs(*(const vec *)(closing + step * pitch), chosen, otherwise);
}

INLINE unsigned equal_items(vec x, vec y, size_t bytes) {
    return bytes == 4 ? _mm256_movemask_ps((__m256)(x == y))
                      : _mm256_movemask_pd((__m256d)((u64s)x == (u64s)y));
}

INLINE void store_streaming(char *to, vec x) {
    _mm256_stream_si256((__m256i *)to, (__m256i)x);
}

#define HAS_HALF_SUMS
#include "template.h"
