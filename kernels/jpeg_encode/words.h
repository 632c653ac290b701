/* The word operations that only the encoder uses. */
#pragma once

#include "kernels/words.h"

#include <math.h>
#include <string.h>

typedef struct __attribute__((aligned(16), may_alias)) {
    float values[4];
} FourFloats;

/* For a constant divisor, and a product of the two below 2^16. The compiler's own way is longer. */
PORTABLE uint32_t small_quotient(uint32_t value, uint32_t divisor) {
    return value * (0xffff / divisor + 1) >> 16;
}

/* `address` is in device memory that no thread of the launch writes. */
PORTABLE TwoWords load_two_words(const uint8_t *address) {
#ifdef __CUDA_ARCH__
    uint2 loaded = __ldg(reinterpret_cast<const uint2 *>(address));
    return {{loaded.x, loaded.y}};
#else
    return *(const TwoWords *)address;
#endif
}

/* How many bits are left without the leading copies of the sign. */
PORTABLE uint32_t significant_bits(int32_t value) {
#ifdef __CUDA_ARCH__
    uint32_t highest;
    asm("bfind.s32 %0, %1;" : "=r"(highest) : "r"(value));
    return highest + 1;
#else
    return 31 - (uint32_t)__builtin_clrsb(value);
#endif
}

PORTABLE uint32_t float_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

PORTABLE void count_one_more(uint32_t *counter) {
#ifdef __CUDA_ARCH__
    atomicAdd(counter, 1);
#else
    ++*counter;
#endif
}

/* `sum` plus the products of two signed 16-bit weights with the bytes of half 0 or 1 of a word. */
PORTABLE int32_t weigh_two(int32_t first, int32_t second, uint32_t bytes, int half, int32_t sum) {
#ifdef __CUDA_ARCH__
    uint32_t weights = uint32_t(second) << 16 | (uint32_t(first) & 0xffff);
    if (half)
        asm("dp2a.hi.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(bytes));
    else
        asm("dp2a.lo.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(bytes));
    return sum;
#else
    bytes >>= 16 * half;
    return sum + (int16_t)first * (int32_t)(bytes & 255) +
           (int16_t)second * (int32_t)(bytes >> 8 & 255);
#endif
}

/* Likewise for unsigned weights. */
PORTABLE uint32_t weigh_two_unsigned(uint32_t first, uint32_t second, uint32_t bytes, int half,
                                     uint32_t sum) {
#ifdef __CUDA_ARCH__
    uint32_t weights = second << 16 | first;
    return half ? __dp2a_hi(weights, bytes, sum) : __dp2a_lo(weights, bytes, sum);
#else
    bytes >>= 16 * half;
    return sum + first * (bytes & 255) + second * (bytes >> 8 & 255);
#endif
}

/* `sum` plus the products of four signed 8-bit weights with four bytes. */
PORTABLE int32_t weigh_four(uint32_t weights, uint32_t bytes, int32_t sum) {
#ifdef __CUDA_ARCH__
    asm("dp4a.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(bytes));
#else
    for (int shift = 0; shift < 32; shift += 8)
        sum += (int8_t)(weights >> shift) * (int32_t)(bytes >> shift & 255);
#endif
    return sum;
}
