/* The exact arithmetic of the two convolution primitives. Each plane is filtered alone; source and
 * target have the same shape and do not overlap. */
#pragma once

#include "image/border.h"

#include <math.h>

enum { KERNEL_MAX_SIDE = 127, SEPARABLE_MAX_TAPS = 1801, SHARPEN_AMOUNT_BITS = 16 };

/* sum(x, y) = bias + the sum of weight[row][column] * sample(x + column - anchor_x,
 *                                                           y + row - anchor_y) */
typedef struct {
    int64_t bias;   /* includes the half that makes the shift round */
    int32_t offset; /* of the first weight in the step's table, an array of int32_t, row by row */
    int32_t width, height;
    int32_t anchor_x, anchor_y;
    int32_t digits; /* 1 to 4: no weight's magnitude passes weight_limit(digits) */
    int32_t shift;  /* 0 to 62; at most 31 unless `wide` */
    bool wide;      /* whether the sum may leave int32_t; it always fits int64_t */
} Weights;

/* The largest weight that `digits` signed bytes hold as base-256 digits. */
PORTABLE int32_t weight_limit(int32_t digits) {
    return 0x7f7f7f7f >> (8 * (4 - digits));
}

/* How a sum becomes a sample, before it is clipped to the target's range. */
typedef enum {
    FINISH_LINEAR,    /* sum >> shift */
    FINISH_ABSOLUTE,  /* 2D only: |sum|, with no bias or shift */
    FINISH_MAGNITUDE, /* 2D only: finish_magnitude of the sums under a square kernel of one digit
                         and under its transpose, with no bias or shift */
    FINISH_MEAN,      /* separable only: finish_mean; all weights are 1, and no pass shifts */
    FINISH_SHARPEN,   /* separable only: finish_sharpen of sum >> shift */
} Finish;

typedef struct {
    Weights weights;
    Border border;
    Finish finish;
} Convolve;

/* middle = sum under `horizontal` >> its shift; then `vertical` runs over the middle values. Both
 * are stored as one row of taps (height 1, anchor_y 0). The first bias keeps every middle value
 * non-negative, so under BORDER_CONSTANT rows outside the image hold separable_middle_fill. */
typedef struct {
    Weights horizontal;
    Weights vertical;
    int32_t middle_bytes; /* 2 to 4: middle values are below 256^this and below 2^31 */
    Border border;
    Finish finish;
    uint64_t reciprocal; /* FINISH_MEAN: 2^64 / the window's area, rounded up */
    int32_t amount;      /* FINISH_SHARPEN: with SHARPEN_AMOUNT_BITS fraction bits */
    int32_t threshold;   /* FINISH_SHARPEN: in the source's levels, with 8 fraction bits */
} Separable;

PORTABLE int32_t separable_middle_fill(const Separable *separable) {
    return (int32_t)(separable->horizontal.bias >> separable->horizontal.shift);
}

/* Exactly sum / area: the reciprocal's error stays under 1 / area for any sum below 2^44. */
PORTABLE int32_t finish_mean(int64_t sum, uint64_t reciprocal) {
#ifdef __CUDA_ARCH__
    return (int32_t)__umul64hi((uint64_t)sum, reciprocal);
#else
    return (int32_t)(__extension__(unsigned __int128) sum * reciprocal >> 64);
#endif
}

/* `blurred` has 8 fraction bits. */
PORTABLE int32_t finish_sharpen(int32_t sample, int32_t blurred, int32_t amount,
                                int32_t threshold) {
    const int fraction_bits = SHARPEN_AMOUNT_BITS + 8;
    int32_t difference = sample * 256 - blurred;
    int64_t boost = (int64_t)difference * amount + ((int64_t)1 << (fraction_bits - 1));
    bool reaches = difference >= threshold || -difference >= threshold;
    return sample + (reaches ? (int32_t)(boost >> fraction_bits) : 0);
}

/* The length of (across, down), rounded. The root of an integer is never near a half, and IEEE 754
 * fixes the result of sqrt, so this is exact everywhere. */
PORTABLE int32_t finish_magnitude(int32_t across, int32_t down) {
    return (int32_t)(sqrt((double)((int64_t)across * across + (int64_t)down * down)) + 0.5);
}
