/* Single instructions of the GPU, with their meaning in plain C, for code that CPU tests compile.
 */
#pragma once

#include "base/numbers.h"

#include <math.h>
#include <string.h>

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

PORTABLE uint32_t count_ones_64(uint64_t word) {
    return count_ones((uint32_t)word) + count_ones((uint32_t)(word >> 32));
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

/* Ones below the lowest set bit; all ones for zero. */
PORTABLE uint32_t below_lowest(uint32_t word) {
    return ~word & (word - 1);
}

PORTABLE int32_t pick_byte(uint32_t word, int32_t index) {
    return (int32_t)pick_bytes(word, 0, 0x4440 + (uint32_t)index);
}

/* The lowest byte of each of four words. */
PORTABLE uint32_t pack_low_bytes(const uint32_t *words) {
    return pick_bytes(pick_bytes(words[0], words[1], 0x40), pick_bytes(words[2], words[3], 0x40),
                      0x5410);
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

/* The sum of the absolute differences of four pairs of bytes. */
PORTABLE uint32_t byte_distances(uint32_t one, uint32_t other) {
#ifdef __CUDA_ARCH__
    return __vsadu4(one, other);
#else
    uint32_t sum = 0;
    for (int shift = 0; shift < 32; shift += 8)
        sum += (uint32_t)__builtin_abs((int)(one >> shift & 0xff) - (int)(other >> shift & 0xff));
    return sum;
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

PORTABLE float bits_to_float(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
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

/* `sum` plus one byte of `word` times a weight of 16 bits, signed or not. */
SPECIALISED int32_t add_weighted_byte(int32_t sum, uint32_t word, int32_t index, int32_t weight) {
    const int32_t first = index % 2 ? 0 : weight, second = index % 2 ? weight : 0;
    return weight < 0 ? weigh_two(first, second, word, index / 2, sum)
                      : (int32_t)weigh_two_unsigned((uint32_t)first, (uint32_t)second, word,
                                                    index / 2, (uint32_t)sum);
}

typedef uint32_t __attribute__((may_alias)) AnyWord;

/* `word` is not 0. */
PORTABLE uint32_t highest_bit(uint32_t word) {
#ifdef __CUDA_ARCH__
    return 31 - __clz(word);
#else
    return 31 - (uint32_t)__builtin_clz(word);
#endif
}

#define EACH_INDEX(index, count) UNROLLED for (int32_t index = 0; (index) < (count); (index)++)

/* A logarithm, in eighths of a doubling. */
PORTABLE uint32_t octave_step(uint32_t value) {
    const uint32_t doublings = highest_bit(value + 8) - 3;
    return 8 * doublings + ((value + 8) >> doublings & 7);
}

PORTABLE uint32_t highest_bit_64(uint64_t word) {
    return word >> 32 ? 32 + highest_bit((uint32_t)(word >> 32)) : highest_bit((uint32_t)word);
}

PORTABLE uint32_t lowest_bit(uint32_t word) {
    return highest_bit(word & (0 - word));
}

PORTABLE uint32_t count_bits_before(const uint32_t *bits, uint32_t place) {
    uint32_t count = count_ones(bits[place / 32] & ((1u << place % 32) - 1));
    for (uint32_t word = 0; word < place / 32; word++)
        count += count_ones(bits[word]);
    return count;
}

/* In an array of bits that has one at or before `place`. */
PORTABLE uint32_t last_bit_through(const uint32_t *bits, uint32_t place) {
    uint32_t word = place / 32, found = bits[word] & UINT32_MAX >> (31 - place % 32);
    while (found == 0)
        found = bits[--word];
    return 32 * word + highest_bit(found);
}

/* In one that has one after it. */
PORTABLE uint32_t first_bit_after(const uint32_t *bits, uint32_t place) {
    uint32_t word = place / 32, found = bits[word] & (UINT32_MAX - 1) << place % 32;
    while (found == 0)
        found = bits[++word];
    return 32 * word + lowest_bit(found);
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

/* These are atomic on the CPU too, where units run on several threads. */

PORTABLE uint32_t atomic_read(const uint32_t *word) {
#ifdef __CUDA_ARCH__
    return *(const volatile uint32_t *)word;
#else
    return __atomic_load_n(word, __ATOMIC_RELAXED);
#endif
}

PORTABLE void atomic_write(uint32_t *word, uint32_t value) {
#ifdef __CUDA_ARCH__
    *(volatile uint32_t *)word = value;
#else
    __atomic_store_n(word, value, __ATOMIC_RELAXED);
#endif
}

PORTABLE void atomic_raise(uint32_t *word, uint32_t value) {
#ifdef __CUDA_ARCH__
    atomicMax(word, value);
#else
    for (uint32_t seen = atomic_read(word); seen < value; seen = atomic_read(word))
        __sync_val_compare_and_swap(word, seen, value);
#endif
}

/* Stores the value if the word is 0, and returns what it was. */
PORTABLE uint32_t atomic_claim(uint32_t *word, uint32_t value) {
#ifdef __CUDA_ARCH__
    return atomicCAS(word, 0, value);
#else
    return __sync_val_compare_and_swap(word, 0, value);
#endif
}

/* Returns the count before. */
PORTABLE uint32_t atomic_count(uint32_t *word, uint32_t more) {
#ifdef __CUDA_ARCH__
    return atomicAdd(word, more);
#else
    return __atomic_fetch_add(word, more, __ATOMIC_RELAXED);
#endif
}

/* Atomic, on a word that threads or blocks share. The result of each is the same in whatever order
 * they call it. */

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

PORTABLE void shared_min(uint32_t *word, uint32_t value) {
#ifdef __CUDA_ARCH__
    atomicMin(word, value);
#else
    *word = least(*word, value);
#endif
}

PORTABLE void shared_xor(uint32_t *word, uint32_t value) {
#ifdef __CUDA_ARCH__
    atomicXor(word, value);
#else
    *word ^= value;
#endif
}
