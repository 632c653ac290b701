/* Transforms of one line. The inverse ones are exact (section 7.13.2), and the forward ones are
 * orthonormal, in floats. All their indices and factors are constants once they are unrolled. */
#pragma once

#include "image/av1_syntax.h"
#include "kernels/words.h"

/* 4096 times the cosine of so many 128ths of a half turn. */
SPECIALISED int32_t cosine(int32_t angle) {
    const int16_t QUARTER[65] = {4096, 4095, 4091, 4085, 4076, 4065, 4052, 4036, 4017, 3996, 3973,
                                 3948, 3920, 3889, 3857, 3822, 3784, 3745, 3703, 3659, 3612, 3564,
                                 3513, 3461, 3406, 3349, 3290, 3229, 3166, 3102, 3035, 2967, 2896,
                                 2824, 2751, 2675, 2598, 2520, 2440, 2359, 2276, 2191, 2106, 2019,
                                 1931, 1842, 1751, 1660, 1567, 1474, 1380, 1285, 1189, 1092, 995,
                                 897,  799,  700,  601,  501,  401,  301,  201,  101,  0};
    const int32_t turned = angle & 255, half = turned > 128 ? 256 - turned : turned;
    return half > 64 ? -QUARTER[128 - half] : QUARTER[half];
}

/* The basis of the ADST of four points. */
SPECIALISED int32_t ninth_sine(int32_t ninths) {
    const int32_t half = ninths % 9, folded = half > 4 ? 9 - half : half;
    const int32_t sine = folded == 1   ? 1321
                         : folded == 2 ? 2482
                         : folded == 3 ? 3344
                         : folded == 4 ? 3803
                                       : 0;
    return ninths % 18 > 9 ? -sine : sine;
}

SPECIALISED int32_t rounded_shift(int32_t value, int32_t bits) {
    return (value + (1 << bits >> 1)) >> bits;
}

/* Inverse */

SPECIALISED void rotate(int32_t *line, int32_t one, int32_t other, int32_t angle, bool swaps) {
    const int32_t x = line[one] * cosine(angle) - line[other] * cosine(angle - 64);
    const int32_t y = line[one] * cosine(angle - 64) + line[other] * cosine(angle);
    line[one] = rounded_shift(swaps ? y : x, 12);
    line[other] = rounded_shift(swaps ? x : y, 12);
}

SPECIALISED void butterfly(int32_t *line, int32_t one, int32_t other, bool swaps) {
    const int32_t x = line[swaps ? other : one], y = line[swaps ? one : other];
    line[swaps ? other : one] = x + y;
    line[swaps ? one : other] = x - y;
}

SPECIALISED int32_t reversed(int32_t index, int32_t bits) {
    return ((index & 1) << 4 | (index & 2) << 2 | (index & 4) | (index & 8) >> 2 |
            (index & 16) >> 4) >>
           (5 - bits);
}

/* The odd half of each size has its own steps, which then meet the even half. */
SPECIALISED void odd_half_of_32(int32_t *line) {
    EACH_INDEX (i, 8)
        rotate(line, 16 + i, 31 - i, 6 + 8 * reversed(7 - i, 3), false);
    EACH_INDEX (i, 8)
        butterfly(line, 16 + 2 * i, 17 + 2 * i, i & 1);
    EACH_INDEX (i, 4)
        rotate(line, 30 - i / 2 * 4 - i % 2, 17 + i / 2 * 4 + i % 2, 56 + i % 2 * 64 - i / 2 * 32,
               true);
    EACH_INDEX (i, 8)
        butterfly(line, 16 + i / 2 * 4 + i % 2, 19 + i / 2 * 4 - i % 2, i & 2);
    EACH_INDEX (i, 4)
        rotate(line, 29 - i, 18 + i, 48 + i / 2 * 64, true);
    EACH_INDEX (i, 8)
        butterfly(line, 16 + i / 4 * 8 + i % 4, 23 + i / 4 * 8 - i % 4, i & 4);
    EACH_INDEX (i, 4)
        rotate(line, 27 - i, 20 + i, 32, true);
}

SPECIALISED void odd_half_of_16(int32_t *line) {
    EACH_INDEX (i, 4)
        rotate(line, 8 + i, 15 - i, 12 + 16 * reversed(3 - i, 2), false);
    EACH_INDEX (i, 4)
        butterfly(line, 8 + 2 * i, 9 + 2 * i, i & 1);
    EACH_INDEX (i, 2)
        rotate(line, 14 - i, 9 + i, 48 + 64 * i, true);
    EACH_INDEX (i, 4)
        butterfly(line, 8 + i / 2 * 4 + i % 2, 11 + i / 2 * 4 - i % 2, i & 2);
    EACH_INDEX (i, 2)
        rotate(line, 13 - i, 10 + i, 32, true);
}

SPECIALISED void odd_half_of_8(int32_t *line) {
    EACH_INDEX (i, 2)
        rotate(line, 4 + i, 7 - i, 56 - 32 * i, false);
    EACH_INDEX (i, 2)
        butterfly(line, 4 + 2 * i, 5 + 2 * i, i);
    rotate(line, 6, 5, 32, true);
}

SPECIALISED void inverse_dct(const int32_t *input, int32_t size, int32_t *line) {
    EACH_INDEX (i, 1 << size)
        line[i] = input[reversed(i, size)];
    EACH_INDEX (i, 2)
        rotate(line, 2 * i, 2 * i + 1, 32 + 16 * i, i == 0);
    EACH_INDEX (i, 2)
        butterfly(line, i, 3 - i, false);
    if (size >= 3) {
        odd_half_of_8(line);
        EACH_INDEX (i, 4)
            butterfly(line, i, 7 - i, false);
    }
    if (size >= 4) {
        odd_half_of_16(line);
        EACH_INDEX (i, 8)
            butterfly(line, i, 15 - i, false);
    }
    if (size >= 5) {
        odd_half_of_32(line);
        EACH_INDEX (i, 16)
            butterfly(line, i, 31 - i, false);
    }
}

/* Between each point and the one `distance` after it. */
SPECIALISED void butterflies(int32_t *line, int32_t side, int32_t distance) {
    EACH_INDEX (i, side) {
        if ((i & distance) == 0)
            butterfly(line, i, i + distance, false);
    }
}

SPECIALISED void inverse_adst(const int32_t *input, int32_t size, int32_t *output) {
    const int32_t side = 1 << size;
    if (size == 2) {
        EACH_INDEX (point, 4) {
            int32_t sum = 0;
            EACH_INDEX (i, 4)
                sum += input[i] * ninth_sine((point + 1) * (2 * i + 1));
            output[point] = rounded_shift(sum, 12);
        }
        return;
    }
    int32_t line[16];
    EACH_INDEX (i, side)
        line[i] = input[i & 1 ? i - 1 : side - 1 - i];
    EACH_INDEX (i, side / 2)
        rotate(line, 2 * i, 2 * i + 1, 64 - (32 + 128 * i) / side, true);
    if (size == 4) {
        butterflies(line, side, 8);
        EACH_INDEX (i, 2) {
            rotate(line, 8 + 2 * i, 9 + 2 * i, 56 - 32 * i, true);
            rotate(line, 13 + 2 * i, 12 + 2 * i, 8 + 32 * i, true);
        }
    }
    butterflies(line, side, 4);
    EACH_INDEX (i, side / 4)
        rotate(line, 4 + i / 2 * 8 + i % 2 * 3, 5 + i / 2 * 8 + i % 2, 48 - i % 2 * 32, true);
    butterflies(line, side, 2);
    EACH_INDEX (i, side / 4)
        rotate(line, 2 + 4 * i, 3 + 4 * i, 32, true);
    EACH_INDEX (i, side)
        output[i] = (i & 1 ? -1 : 1) * line[reversed(i ^ i >> 1, size)];
}

SPECIALISED void inverse_line(const int32_t *input, int32_t size, bool is_adst, int32_t *output) {
    if (size < AV1_MAX_SIZE && is_adst)
        inverse_adst(input, size, output);
    else
        inverse_dct(input, size, output);
}

/* Forward */

SPECIALISED float basis_scale(int32_t size) {
    return (size % 2 ? 2.0f : 1.41421356f) / (float)(4096 << (size + 1) / 2);
}

/* Folding the line in half leaves the odd frequencies in the differences, and the rest in the sums.
 */
SPECIALISED void fold_dct(float *line, int32_t size, int32_t folds, float *output) {
    const int32_t half = 1 << size >> folds >> 1;
    float differences[AV1_MAX_SIDE / 2];
    EACH_INDEX (i, half) {
        differences[i] = line[i] - line[2 * half - 1 - i];
        line[i] += line[2 * half - 1 - i];
    }
    EACH_INDEX (odd, half) {
        float sum = 0;
        EACH_INDEX (i, half)
            sum = fmaf(differences[i],
                       (float)cosine((2 * i + 1) * (2 * odd + 1) * 32 / half) * basis_scale(size),
                       sum);
        output[(2 * odd + 1) << folds] = sum;
    }
}

SPECIALISED float adst_basis(int32_t size, int32_t frequency, int32_t point) {
    return (float)(size == 2 ? ninth_sine((point + 1) * (2 * frequency + 1))
                             : cosine(((2 * point + 1) * (2 * frequency + 1) << 5 >> size) - 64)) *
           basis_scale(size);
}

/* Uses up `line`. */
SPECIALISED void forward_line(float *line, int32_t size, bool is_adst, float *output) {
    if (size < AV1_MAX_SIZE && is_adst) {
        EACH_INDEX (frequency, 1 << size) {
            float sum = 0;
            EACH_INDEX (i, 1 << size)
                sum = fmaf(line[i], adst_basis(size, frequency, i), sum);
            output[frequency] = sum;
        }
        return;
    }
    fold_dct(line, size, 0, output);
    fold_dct(line, size, 1, output);
    if (size > 2)
        fold_dct(line, size, 2, output);
    if (size > 3)
        fold_dct(line, size, 3, output);
    if (size > 4)
        fold_dct(line, size, 4, output);
    output[0] = line[0] * ((float)cosine(32) * basis_scale(size));
}
