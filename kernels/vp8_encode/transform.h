/* The transforms of a 4x4 block. The inverses are those of RFC 6386, sections 14.3 and 14.4. The
 * forward ones need only be close, and give quarters of a coefficient. */
#pragma once

#include "kernels/vp8_encode/scratch.h"

/* In raster order. */
typedef struct __attribute__((aligned(16))) {
    int32_t at[VP8_COEFFICIENTS];
} Coefficients;

PORTABLE uint32_t four_weights(int32_t first, int32_t second, int32_t third, int32_t fourth) {
    return (uint32_t)(first & 255) | (uint32_t)(second & 255) << 8 | (uint32_t)(third & 255) << 16 |
           (uint32_t)(fourth & 255) << 24;
}

SPECIALISED int32_t weigh_difference(uint32_t source, uint32_t prediction, int32_t first,
                                     int32_t second, int32_t third, int32_t fourth) {
    return weigh_four(four_weights(-first, -second, -third, -fourth), prediction,
                      weigh_four(four_weights(first, second, third, fourth), source, 0));
}

/* 85, 111 and 46 are the DCT's cosines to 0.05%, and fit the dot product of bytes. */
SPECIALISED Coefficients forward_dct(const Pixels *source, const Pixels *prediction) {
    int32_t rows[BLOCK_SIDE][BLOCK_SIDE];
    UNROLLED
    for (int row = 0; row < BLOCK_SIDE; row++) {
        const uint32_t have = source->words[row], guess = prediction->words[row];
        rows[row][0] = weigh_difference(have, guess, 85, 85, 85, 85);
        rows[row][1] = weigh_difference(have, guess, 111, 46, -46, -111);
        rows[row][2] = weigh_difference(have, guess, 85, -85, -85, 85);
        rows[row][3] = weigh_difference(have, guess, 46, -111, 111, -46);
    }
    Coefficients result;
    UNROLLED
    for (int column = 0; column < BLOCK_SIDE; column++) {
        const int32_t outer = rows[0][column] + rows[3][column], half = 1 << 15;
        const int32_t inner = rows[1][column] + rows[2][column];
        const int32_t wide = rows[0][column] - rows[3][column];
        const int32_t narrow = rows[1][column] - rows[2][column];
        result.at[column] = ((outer + inner) * 1542 + half) >> 16;
        result.at[4 + column] = (wide * 2015 + narrow * 835 + half) >> 16;
        result.at[8 + column] = ((outer - inner) * 1542 + half) >> 16;
        result.at[12 + column] = (wide * 835 - narrow * 2015 + half) >> 16;
    }
    return result;
}

/* Its own inverse, but for a factor of 16. */
SPECIALISED void walsh_hadamard(Coefficients *values) {
    UNROLLED
    for (int line = 0; line < 2 * BLOCK_SIDE; line++) {
        const int stride = line < BLOCK_SIDE ? BLOCK_SIDE : 1;
        int32_t *at = values->at + (line < BLOCK_SIDE ? line : (line - BLOCK_SIDE) * BLOCK_SIDE);
        const int32_t outer = at[0] + at[3 * stride], inner = at[stride] + at[2 * stride];
        const int32_t wide = at[0] - at[3 * stride], narrow = at[stride] - at[2 * stride];
        at[0] = outer + inner;
        at[stride] = wide + narrow;
        at[2 * stride] = outer - inner;
        at[3 * stride] = wide - narrow;
    }
}

SPECIALISED Coefficients forward_y2(Coefficients values) {
    walsh_hadamard(&values);
    UNROLLED
    for (int index = 0; index < VP8_COEFFICIENTS; index++)
        values.at[index] >>= 1;
    return values;
}

SPECIALISED Coefficients inverse_y2(Coefficients values) {
    walsh_hadamard(&values);
    UNROLLED
    for (int index = 0; index < VP8_COEFFICIENTS; index++)
        values.at[index] = (values.at[index] + 3) >> 3;
    return values;
}

/* One of a line's four outputs. When all are wanted, the compiler shares what they have in common.
 */
SPECIALISED int32_t inverse_dct_output(const int32_t *line, int stride, uint32_t output) {
    const int32_t cosine = 65536 + 20091, sine = 35468;
    const bool is_outer = output == 0 || output == 3;
    const int32_t second_sign = output < 2 ? 1 : -1, fourth_sign = output % 2 ? -1 : 1;
    return line[0] + (is_outer ? 1 : -1) * line[2 * stride] +
           second_sign * (line[stride] * (is_outer ? cosine : sine) >> 16) +
           fourth_sign * (line[3 * stride] * (is_outer ? sine : cosine) >> 16);
}

SPECIALISED int32_t inverse_dct_sample(const Coefficients *values, uint32_t x, uint32_t y) {
    int32_t row[BLOCK_SIDE];
    UNROLLED
    for (int column = 0; column < BLOCK_SIDE; column++)
        row[column] = inverse_dct_output(values->at + column, BLOCK_SIDE, y);
    return (inverse_dct_output(row, 1, x) + 4) >> 3;
}

SPECIALISED uint32_t pack_clamped(const int32_t *samples) {
    return push_clamped(samples[0], samples[1], push_clamped(samples[2], samples[3], 0));
}

SPECIALISED Pixels add_inverse_dct(const Coefficients *values, const Pixels *prediction) {
    Pixels pixels;
    UNROLLED
    for (uint32_t y = 0; y < BLOCK_SIDE; y++) {
        int32_t samples[BLOCK_SIDE];
        UNROLLED
        for (uint32_t x = 0; x < BLOCK_SIDE; x++)
            samples[x] = add_weighted_byte(inverse_dct_sample(values, x, y), prediction->words[y],
                                           (int32_t)x, 1);
        pixels.words[y] = pack_clamped(samples);
    }
    return pixels;
}
