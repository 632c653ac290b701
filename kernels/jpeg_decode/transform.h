/* The inverse DCT in libjpeg's accurate integer arithmetic, to 8, 4, 2 or 1 samples a side: columns
 * and then rows, with 13-bit constants, and two fraction bits in between. Sums are unsigned so that
 * those of a block that is out of range may wrap. */
#pragma once

#include "kernels/jpeg_decode/coefficients.h"

enum { CONSTANT_BITS = 13, FRACTION_BITS = 2 };

/* Loeffler, Ligtenberg and Moschytz's factorisation. */
PORTABLE void transform_to_8(const uint32_t *in, uint32_t bias, uint32_t *out) {
    uint32_t sum = ((in[0] + in[4]) << CONSTANT_BITS) + bias;
    uint32_t difference = ((in[0] - in[4]) << CONSTANT_BITS) + bias;
    uint32_t outer = in[2] * 10703 + in[6] * 4433, inner = in[2] * 4433 - in[6] * 10704;
    uint32_t even[4] = {sum + outer, difference + inner, difference - inner, sum - outer};

    uint32_t sum_73 = in[7] + in[3], sum_51 = in[5] + in[1];
    uint32_t turned_73 = sum_51 * 9633 - sum_73 * 6436, turned_51 = sum_73 * 9633 + sum_51 * 6437;
    uint32_t odd[4] = {
        turned_51 + in[1] * 4926 - in[7] * 7373,
        turned_73 + in[3] * 4177 - in[5] * 20995,
        turned_51 - in[5] * 4176 - in[3] * 20995,
        turned_73 - in[7] * 4927 - in[1] * 7373,
    };
    UNROLLED
    for (int32_t index = 0; index < 4; index++) {
        out[index] = even[index] + odd[index];
        out[7 - index] = even[index] - odd[index];
    }
}

PORTABLE void transform_to_4(const uint32_t *in, uint32_t bias, uint32_t *out) {
    uint32_t level = (in[0] << (CONSTANT_BITS + 1)) + bias, bow = in[2] * 15137 - in[6] * 6270;
    uint32_t outer = in[1] * 20995 + in[3] * 7373 - in[5] * 4926 - in[7] * 4176;
    uint32_t inner = in[1] * 8697 - in[3] * 17799 + in[5] * 11893 - in[7] * 1730;
    out[0] = level + bow + outer;
    out[1] = level - bow + inner;
    out[2] = level - bow - inner;
    out[3] = level + bow - outer;
}

PORTABLE void transform_to_2(const uint32_t *in, uint32_t bias, uint32_t *out) {
    uint32_t level = (in[0] << (CONSTANT_BITS + 2)) + bias;
    uint32_t slope = in[1] * 29692 - in[3] * 10426 + in[5] * 6967 - in[7] * 5906;
    out[0] = level + slope;
    out[1] = level - slope;
}

/* By which a line of that size comes out scaled. */
PORTABLE int32_t transform_bits(int32_t size) {
    return CONSTANT_BITS + (size == 4) + 2 * (size == 2);
}

SPECIALISED void transform_line(const uint32_t *in, int32_t size, uint32_t bias, uint32_t *out) {
    if (size == 8)
        transform_to_8(in, bias, out);
    else if (size == 4)
        transform_to_4(in, bias, out);
    else if (size == 2)
        transform_to_2(in, bias, out);
    else
        out[0] = (in[0] << CONSTANT_BITS) + bias;
}

SPECIALISED void transform_columns(const int16_t *coefficients, int32_t size,
                                   uint32_t between[8][8]) {
    const int32_t shift = transform_bits(size) - FRACTION_BITS;
    UNROLLED
    for (int32_t x = 0; x < 8; x++) {
        uint32_t in[8], out[8];
        UNROLLED
        for (int32_t y = 0; y < 8; y++)
            in[y] = (uint32_t)coefficients[coefficient_offset(y, x)];
        transform_line(in, size, 1u << (shift - 1), out);
        UNROLLED
        for (int32_t y = 0; y < size; y++)
            between[y][x] = (uint32_t)((int32_t)out[y] >> shift);
    }
}

/* Returns whether all samples lay within 512 of mid-grey. Beyond that, libjpeg's C code wraps where
 * its SIMD code clamps. */
SPECIALISED bool transform_block(const int16_t *coefficients, int32_t size, SampleRow *samples) {
    const int32_t shift = transform_bits(size) + FRACTION_BITS + 3, reach = 512;
    uint32_t between[8][8], all_bits = 0;
    transform_columns(coefficients, size, between);
    UNROLLED
    for (int32_t y = 0; y < size; y++) {
        uint32_t out[8];
        int32_t values[8];
        transform_line(between[y], size, (uint32_t)(2 * reach + 1) << (shift - 1), out);
        UNROLLED
        for (int32_t x = 0; x < size; x++) {
            all_bits |= out[x];
            values[x] = ((int32_t)out[x] >> shift) - reach + 128;
        }
        samples[y] = clamp_row(values, size);
    }
    return all_bits >> shift < 2 * (uint32_t)reach;
}
