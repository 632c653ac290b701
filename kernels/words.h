/* Single instructions of the GPU, with their meaning in plain C, for code that CPU tests compile.
 */
#pragma once

#include "base/numbers.h"

/* A SPECIALISED function takes constants that shape its loops, and keeps its arrays in registers
 * only if it is inlined and those loops are UNROLLED. */
#ifdef __CUDA_ARCH__
#define SPECIALISED PORTABLE __attribute__((always_inline))
#define UNROLLED _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#else
#define SPECIALISED PORTABLE
#define UNROLLED
#define ROLLED
#endif

typedef struct __attribute__((aligned(8), may_alias)) {
    uint32_t words[2];
} TwoWords;

typedef struct __attribute__((aligned(16), may_alias)) {
    uint32_t words[4];
} FourWords;

PORTABLE uint32_t least(uint32_t one, uint32_t other) {
    return one < other ? one : other;
}

PORTABLE uint32_t count_ones(uint32_t word) {
#ifdef __CUDA_ARCH__
    return __popc(word);
#else
    return (uint32_t)__builtin_popcount(word);
#endif
}

/* Each of the four nibbles of `selector` picks one of the eight bytes. */
PORTABLE uint32_t pick_bytes(uint32_t low, uint32_t high, uint32_t selector) {
#ifdef __CUDA_ARCH__
    return __byte_perm(low, high, selector);
#else
    uint64_t both = (uint64_t)high << 32 | low;
    uint32_t picked = 0;
    for (int index = 0; index < 4; index++)
        picked |= (uint32_t)(both >> 8 * (selector >> 4 * index & 7) & 0xff) << 8 * index;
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
