/* Logic on words whose 32 bits belong to 32 different pixels. CPU tests compile it too. */
#pragma once

#include "kernels/words.h"

enum { WORD_BITS = 32 };

PORTABLE uint32_t choose_bits(uint32_t mask, uint32_t where_set, uint32_t where_clear) {
    return (mask & where_set) | (~mask & where_clear);
}

/* The lowest `count` bits, or all, or none. */
PORTABLE uint32_t bits_below(int count) {
#ifdef __CUDA_ARCH__
    return __funnelshift_lc(UINT32_MAX, 0, max(count, 0));
#else
    return (uint32_t)((UINT64_C(1) << clamp32(count, 0, WORD_BITS)) - 1);
#endif
}

/* The bits whose number has no `distance` in it, which is a power of two: 0x55555555 for 1. */
PORTABLE uint32_t lower_bits(int distance) {
    return UINT32_MAX / ((1u << distance) + 1);
}

/* Bit j of word i changes places with bit i of word j. */
SPECIALISED void transpose_bits(uint32_t words[WORD_BITS]) {
    UNROLLED
    for (int distance = WORD_BITS / 2; distance > 0; distance /= 2) {
        UNROLLED
        for (int index = 0; index < WORD_BITS; index++) {
            if (index & distance)
                continue;
            const uint32_t low = words[index], high = words[index + distance];
            if (distance >= 8) {
                words[index] = pick_bytes(low, high, distance == 8 ? 0x6240 : 0x5410);
                words[index + distance] = pick_bytes(low, high, distance == 8 ? 0x7351 : 0x7632);
            } else {
                words[index] = choose_bits(lower_bits(distance), low, high << distance);
                words[index + distance] = choose_bits(lower_bits(distance), low >> distance, high);
            }
        }
    }
}

/* The bits that are set in most of an odd number of words, which are overwritten.
 *
 * A chain of full adders turns 2n + 1 votes into n carries and a sum. The carries have the same
 * majority, except that an even number of them can tie, and then the sum decides. */
SPECIALISED uint32_t majority(uint32_t *votes, int count) {
    UNROLLED
    for (int left = count; left > 1; left = left / 2 | 1) {
        uint32_t sum = votes[0];
        UNROLLED
        for (int pair = 0; pair < count / 2; pair++) { /* a bound that lets it unroll */
            if (pair >= left / 2)
                continue;
            const uint32_t first = votes[2 * pair + 1], second = votes[2 * pair + 2];
            votes[pair] = (first & second) | (sum & (first | second));
            sum ^= first ^ second;
        }
        votes[left / 2] = sum;
    }
    return votes[0];
}
