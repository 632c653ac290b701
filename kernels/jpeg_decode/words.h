/* The word operations that only the decoder uses. */
#pragma once

#include "kernels/words.h"

#include <string.h>

/* Ones below the lowest set bit; all ones for zero. */
PORTABLE uint32_t below_lowest(uint32_t word) {
    return ~word & (word - 1);
}

PORTABLE int32_t byte_of(uint32_t word, int32_t index) {
    return (int32_t)pick_bytes(word, 0, 0x4440 + (uint32_t)index);
}

PORTABLE uint32_t dot_bytes(uint32_t one, uint32_t other, uint32_t sum) {
#ifdef __CUDA_ARCH__
    return __dp4a(one, other, sum);
#else
    for (int shift = 0; shift < 32; shift += 8)
        sum += (one >> shift & 0xff) * (other >> shift & 0xff);
    return sum;
#endif
}

/* `sum` plus one byte of `word` times a weight of 16 bits, signed or not. */
SPECIALISED int32_t add_weighted_byte(int32_t sum, uint32_t word, int32_t index, int32_t weight) {
#ifdef __CUDA_ARCH__
    const uint32_t weights = (uint32_t)(uint16_t)weight << index % 2 * 16;
    if (weight >= 0)
        return (int32_t)(index < 2 ? __dp2a_lo(weights, word, (uint32_t)sum)
                                   : __dp2a_hi(weights, word, (uint32_t)sum));
    if (index < 2)
        asm("dp2a.lo.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(word));
    else
        asm("dp2a.hi.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(word));
    return sum;
#else
    return sum + byte_of(word, index) * weight;
#endif
}

/* Shifts `rest` up by two bytes, and fills them with the values clamped to 0..255. */
PORTABLE uint32_t push_clamped(int32_t low, int32_t high, uint32_t rest) {
#if defined __CUDA_ARCH__ && __CUDA_ARCH__ >= 720
    asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %0;" : "+r"(rest) : "r"(high), "r"(low));
    return rest;
#else
    return rest << 16 | (uint32_t)(clamp32(high, 0, 255) << 8 | clamp32(low, 0, 255));
#endif
}

/* Spares a pointer that was itself loaded the slower, generic instructions. */
PORTABLE void assume_global(const void *pointer __attribute__((unused))) {
#ifdef __CUDA_ARCH__
    __builtin_assume(__isGlobal(pointer));
#endif
}

/* From device memory that the running pass does not write. */
PORTABLE uint32_t load_word(const uint32_t *word) {
#ifdef __CUDA_ARCH__
    return __ldg(word);
#else
    return *word;
#endif
}

/* Up to eight samples. */
typedef TwoWords SampleRow;

SPECIALISED SampleRow clamp_row(const int32_t *values, int32_t count) {
    SampleRow row = {{0, 0}};
    UNROLLED
    for (int32_t x = (count - 1) & ~1; x >= 0; x -= 2)
        row.words[x / 4] = push_clamped(values[x], count > 1 ? values[x + 1] : 0, row.words[x / 4]);
    return row;
}

/* `target` is aligned to `count`. */
SPECIALISED void store_row(uint8_t *target, SampleRow row, int32_t count) {
    assume_global(target);
    if (count == 8)
        *(SampleRow *)target = row;
    else if (count == 4)
        *(uint32_t *)target = row.words[0];
    else if (count == 2)
        *(uint16_t *)target = (uint16_t)row.words[0];
    else
        *target = (uint8_t)row.words[0];
}
