/* Operations on 32-bit words that are one instruction on a GPU, and plain C elsewhere. */
#pragma once

#include "base/numbers.h"

#include <math.h>
#include <string.h>

#ifdef __CUDA_ARCH__
#define UNROLLED _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#else
#define UNROLLED
#define ROLLED
#endif

typedef struct __attribute__((aligned(8), may_alias)) {
    uint32_t words[2];
} TwoWords;

typedef struct __attribute__((aligned(16), may_alias)) {
    uint32_t words[4];
} FourWords;

typedef struct __attribute__((aligned(16), may_alias)) {
    float values[4];
} FourFloats;

/* For a constant divisor, and a product of the two below 2^16. The compiler's own way is longer. */
PORTABLE uint32_t small_quotient(uint32_t value, uint32_t divisor) {
    return value * (0xffff / divisor + 1) >> 16;
}

PORTABLE uint32_t lesser(uint32_t one, uint32_t other) {
    return one < other ? one : other;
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

/* Each of the four low nibbles of `selector` picks one of the eight bytes. */
PORTABLE uint32_t pick_bytes(uint32_t low, uint32_t high, uint32_t selector) {
#ifdef __CUDA_ARCH__
    return __byte_perm(low, high, selector);
#else
    uint64_t bytes = (uint64_t)high << 32 | low;
    uint32_t picked = 0;
    for (int index = 0; index < 4; index++)
        picked |= (uint32_t)(bytes >> 8 * (selector >> 4 * index & 7) & 255) << 8 * index;
    return picked;
#endif
}

/* The high word of the two, shifted left by `count` modulo 32. */
PORTABLE uint32_t funnel_left(uint32_t high, uint32_t low, uint32_t count) {
#ifdef __CUDA_ARCH__
    return __funnelshift_l(low, high, count);
#else
    return (uint32_t)(((uint64_t)high << 32 | low) << count % 32 >> 32);
#endif
}

/* The low word of the two, shifted right by `count` modulo 32. */
PORTABLE uint32_t funnel_right(uint32_t high, uint32_t low, uint32_t count) {
#ifdef __CUDA_ARCH__
    return __funnelshift_r(low, high, count);
#else
    return (uint32_t)(((uint64_t)high << 32 | low) >> count % 32);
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

PORTABLE uint32_t count_ones(uint32_t value) {
#ifdef __CUDA_ARCH__
    return __popc(value);
#else
    return (uint32_t)__builtin_popcount(value);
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
