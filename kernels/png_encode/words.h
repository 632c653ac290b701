/* The word operations that only the PNG encoder uses. */
#pragma once

#include "kernels/words.h"

typedef uint32_t __attribute__((may_alias)) AnyWord;

/* `word` is not 0. */
PORTABLE uint32_t highest_bit(uint32_t word) {
#ifdef __CUDA_ARCH__
    return 31 - __clz(word);
#else
    return 31 - (uint32_t)__builtin_clz(word);
#endif
}

PORTABLE uint32_t lowest_bit(uint32_t word) {
    return highest_bit(word & (0 - word));
}

/* The low `count` bits, from 1 to 32, in the opposite order. */
PORTABLE uint32_t reverse_bits(uint32_t word, uint32_t count) {
#ifdef __CUDA_ARCH__
    return __brev(word) >> (32 - count);
#else
    uint32_t reversed = 0;
    for (uint32_t bit = 0; bit < count; bit++)
        reversed = reversed << 1 | (word >> bit & 1);
    return reversed;
#endif
}

/* Four bytes at any position in an aligned array. May read the four after them. */
PORTABLE uint32_t word_at(const uint8_t *bytes, uint32_t position) {
    const AnyWord *words = (const AnyWord *)bytes + position / 4;
    return funnel_right(words[1], words[0], 8 * position);
}

/* The result of each of these is the same in whatever order threads call it. */

PORTABLE void shared_add(uint32_t *word, uint32_t value) {
#ifdef __CUDA_ARCH__
    atomicAdd(word, value);
#else
    *word += value;
#endif
}

PORTABLE void shared_or(uint32_t *word, uint32_t value) {
#ifdef __CUDA_ARCH__
    atomicOr(word, value);
#else
    *word |= value;
#endif
}

PORTABLE void shared_max(uint32_t *word, uint32_t value) {
#ifdef __CUDA_ARCH__
    atomicMax(word, value);
#else
    *word = *word > value ? *word : value;
#endif
}
