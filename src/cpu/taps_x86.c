/* taps_sum for x86. A block's sums stay in registers through all the taps. */
#include "cpu/taps.h"

#ifdef __x86_64__
#include <immintrin.h>

/* With sums of type __m256i, whose lanes are 64-bit, GCC copies every sum at every tap. */
typedef uint32_t Sums256 __attribute__((vector_size(32)));
typedef uint32_t Sums512 __attribute__((vector_size(64)));

TARGET_AVX2 void taps_sum_paired_avx2(const Taps *taps, const int32_t *cells, int32_t *results,
                                      int32_t count) {
    enum { LANES = 8, VECTORS = TAPS_BLOCK / LANES };
    const Sums256 bias = (Sums256)_mm256_set1_epi32((int32_t)taps->bias);
    const __m256i shift = _mm256_set1_epi32(taps->shift);
    for (int32_t block = 0; block < count; block += TAPS_BLOCK) {
        Sums256 sums[VECTORS];
#pragma GCC unroll 8
        for (int index = 0; index < VECTORS; index++)
            sums[index] = bias;
        for (const Tap *tap = taps->taps; tap < taps->taps + taps->count; tap++) {
            const __m256i *run = (const __m256i *)(cells + block + tap->offset);
            __m256i weight = _mm256_set1_epi32(tap->weight);
#pragma GCC unroll 8
            for (int index = 0; index < VECTORS; index++) {
                __m256i products = _mm256_madd_epi16(weight, _mm256_loadu_si256(run + index));
                sums[index] += (Sums256)products;
            }
        }
#pragma GCC unroll 8
        for (int index = 0; index < VECTORS; index++) {
            _mm256_storeu_si256((__m256i *)(results + block) + index,
                                _mm256_srav_epi32((__m256i)sums[index], shift));
        }
    }
}

TARGET_AVX2 void taps_sum_wide_avx2(const Taps *taps, const int32_t *cells, int32_t *results,
                                    int32_t count) {
    enum { LANES = 4, VECTORS = 8, BLOCK = LANES * VECTORS };
    const __m256i bias = _mm256_set1_epi64x(taps->bias);
    for (int32_t block = 0; block < count; block += BLOCK) {
        __m256i sums[VECTORS];
#pragma GCC unroll 8
        for (int index = 0; index < VECTORS; index++)
            sums[index] = bias;
        for (const Tap *tap = taps->taps; tap < taps->taps + taps->count; tap++) {
            const __m128i *run = (const __m128i *)(cells + block + tap->offset);
            __m256i weight = _mm256_set1_epi32(tap->weight);
#pragma GCC unroll 8
            for (int index = 0; index < VECTORS; index++) {
                __m256i values = _mm256_cvtepi32_epi64(_mm_loadu_si128(run + index));
                sums[index] = _mm256_add_epi64(sums[index], _mm256_mul_epi32(weight, values));
            }
        }
        /* AVX2 can neither shift nor saturate signed 64-bit lanes. */
        int64_t stored[BLOCK];
#pragma GCC unroll 8
        for (int index = 0; index < VECTORS; index++) {
            _mm256_storeu_si256((__m256i *)stored + index, sums[index]);
        }
        taps_narrow(stored, taps->shift, results + block, BLOCK);
    }
}

TARGET_AVX512 void taps_sum_paired_avx512(const Taps *taps, const int32_t *cells, int32_t *results,
                                          int32_t count) {
    enum { LANES = 16, VECTORS = TAPS_BLOCK / LANES };
    const Sums512 bias = (Sums512)_mm512_set1_epi32((int32_t)taps->bias);
    const __m512i shift = _mm512_set1_epi32(taps->shift);
    for (int32_t block = 0; block < count; block += TAPS_BLOCK) {
        Sums512 sums[VECTORS];
#pragma GCC unroll 8
        for (int index = 0; index < VECTORS; index++)
            sums[index] = bias;
        for (const Tap *tap = taps->taps; tap < taps->taps + taps->count; tap++) {
            const __m512i *run = (const __m512i *)(cells + block + tap->offset);
            __m512i weight = _mm512_set1_epi32(tap->weight);
#pragma GCC unroll 8
            for (int index = 0; index < VECTORS; index++) {
                __m512i products = _mm512_madd_epi16(weight, _mm512_loadu_si512(run + index));
                sums[index] += (Sums512)products;
            }
        }
#pragma GCC unroll 8
        for (int index = 0; index < VECTORS; index++) {
            _mm512_storeu_si512((__m512i *)(results + block) + index,
                                _mm512_srav_epi32((__m512i)sums[index], shift));
        }
    }
}

TARGET_AVX512 void taps_sum_wide_avx512(const Taps *taps, const int32_t *cells, int32_t *results,
                                        int32_t count) {
    enum { LANES = 8, VECTORS = TAPS_BLOCK / LANES };
    const __m512i bias = _mm512_set1_epi64(taps->bias);
    const __m512i shift = _mm512_set1_epi64(taps->shift);
    for (int32_t block = 0; block < count; block += TAPS_BLOCK) {
        __m512i sums[VECTORS];
#pragma GCC unroll 8
        for (int index = 0; index < VECTORS; index++)
            sums[index] = bias;
        for (const Tap *tap = taps->taps; tap < taps->taps + taps->count; tap++) {
            const __m256i *run = (const __m256i *)(cells + block + tap->offset);
            __m512i weight = _mm512_set1_epi32(tap->weight);
#pragma GCC unroll 8
            for (int index = 0; index < VECTORS; index++) {
                __m512i values = _mm512_cvtepi32_epi64(_mm256_loadu_si256(run + index));
                sums[index] = _mm512_add_epi64(sums[index], _mm512_mul_epi32(weight, values));
            }
        }
#pragma GCC unroll 8
        for (int index = 0; index < VECTORS; index++) {
            _mm256_storeu_si256((__m256i *)(results + block) + index,
                                _mm512_cvtsepi64_epi32(_mm512_srav_epi64(sums[index], shift)));
        }
    }
}
#endif
