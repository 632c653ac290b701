/* CRC-32 in pieces that can be computed apart, and the modulus of Adler-32. */
#pragma once

#include "kernels/words.h"

enum { ADLER_MODULUS = 65521 };

/* Polynomials are reflected: the top bit is the constant term. */
PORTABLE uint32_t crc_times_x(uint32_t value) {
    return value >> 1 ^ (value & 1 ? 0xedb88320u : 0);
}

PORTABLE uint32_t crc_multiply(uint32_t one, uint32_t other) {
    uint32_t product = 0;
    UNROLLED
    for (int bit = 31; bit >= 0; bit--) {
        product ^= one >> bit & 1 ? other : 0;
        other = crc_times_x(other);
    }
    return product;
}

/* As if that many zeros followed, below 2^28. Unrolled, the powers are constants. */
PORTABLE uint32_t crc_pass_bytes(uint32_t crc, uint32_t bytes) {
    uint32_t power = 0x80000000u >> 8;
    UNROLLED
    for (int bit = 0; bit < 28; bit++) {
        if (bytes >> bit & 1)
            crc = crc_multiply(crc, power);
        power = crc_multiply(power, power);
    }
    return crc;
}

/* The CRC of `total` bytes is the complement of the exclusive or of its pieces. */
PORTABLE uint32_t crc_piece(const uint8_t *bytes, uint32_t start, uint32_t end, uint32_t total) {
    if (start >= end)
        return 0;
    uint32_t crc = start == 0 ? UINT32_MAX : 0;
    for (uint32_t index = start; index < end; index++) {
        crc ^= bytes[index];
        UNROLLED
        for (int bit = 0; bit < 8; bit++)
            crc = crc_times_x(crc);
    }
    return crc_pass_bytes(crc, total - end);
}
