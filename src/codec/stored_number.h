/* The numbers that files of measurements hold. All but unsigned ones of up to 16 bits are decoded
 * as floats of the same value. */
#pragma once

#include "base/numbers.h"

#include <float.h>
#include <math.h>
#include <string.h>

typedef enum { STORED_UNSIGNED, STORED_SIGNED, STORED_FLOAT } StoredKind;

typedef struct {
    StoredKind kind;
    int32_t bytes; /* 1, 2, 4 or 8; at least 2 for a float */
    bool is_swapped;
} StoredNumber;

static inline int32_t stored_precision(StoredNumber number) {
    const int32_t half_digits = 11;
    if (number.kind != STORED_FLOAT)
        return 8 * number.bytes;
    return number.bytes == 2 ? half_digits : number.bytes == 4 ? FLT_MANT_DIG : DBL_MANT_DIG;
}

static inline uint64_t stored_bits(const uint8_t *address, StoredNumber number) {
    union {
        uint16_t two;
        uint32_t four;
        uint64_t eight;
    } word;
    switch (number.bytes) {
    case 1:
        return *address;
    case 2:
        memcpy(&word, address, sizeof word.two);
        return number.is_swapped ? __builtin_bswap16(word.two) : word.two;
    case 4:
        memcpy(&word, address, sizeof word.four);
        return number.is_swapped ? __builtin_bswap32(word.four) : word.four;
    default:
        memcpy(&word, address, sizeof word.eight);
        return number.is_swapped ? __builtin_bswap64(word.eight) : word.eight;
    }
}

/* IEEE 754's binary16. */
static inline float half_to_float(uint32_t bits) {
    const uint32_t exponent = bits >> 10 & 31, fraction = bits & 1023;
    const float finite =
        exponent == 0 ? (float)fraction : (float)(fraction + 1024) * (float)(1u << (exponent - 1));
    const float magnitude = exponent < 31 ? finite * 0x1p-24f : fraction ? NAN : INFINITY;
    return bits >> 15 ? -magnitude : magnitude;
}

static inline float stored_float(const uint8_t *address, StoredNumber number) {
    const uint64_t bits = stored_bits(address, number);
    const int32_t spare = 64 - 8 * number.bytes;
    if (number.kind == STORED_UNSIGNED)
        return (float)bits;
    if (number.kind == STORED_SIGNED)
        return (float)((int64_t)(bits << spare) >> spare);
    if (number.bytes == 2)
        return half_to_float((uint32_t)bits);
    float single;
    double twice;
    memcpy(&single, &(uint32_t){(uint32_t)bits}, sizeof single);
    memcpy(&twice, &bits, sizeof twice);
    return number.bytes == 4 ? single : (float)twice;
}
