/* Turns real weights into the integers that the back ends sum. */
#pragma once

#include "image/convolution.h"

/* bias + the sum of weights[i] * sample[i], for any samples from 0 to max_sample. */
typedef struct {
    const double *weights; /* no magnitude passes QUANTISE_MAX_WEIGHT */
    int32_t count;
    double bias;
    int32_t max_sample;
} RealSum;

enum { QUANTISE_MAX_WEIGHT = 1000000000 };

/* Fills `table` with the weights of fewest digits that keep the sum within `tolerance` before it is
 * rounded, and inside int32_t if that costs no digit. Sets the bias, digits, shift and `wide` of
 * `weights`. Returns the worst error, which passes `tolerance` only if four digits are too few. */
double quantise(const RealSum *sum, double tolerance, int32_t *table, Weights *weights);
