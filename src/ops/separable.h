/* Builds the filters that run as a horizontal pass and a vertical one. */
#pragma once

#include "ops/canvas.h"

/* The error allowed before the final rounding, in levels. */
#define FILTER_TOLERANCE 0.49

typedef struct {
    const double *weights;
    int32_t count;
    int32_t anchor;
} RealTaps;

/* Fills `weights`, which add up to 1. */
RealTaps gaussian_taps(double sigma, int32_t radius, double *weights);

typedef struct {
    RealTaps horizontal; /* their magnitudes add up to 1 */
    RealTaps vertical;
    double bias; /* in levels */
    Border border;
    int32_t max_sample;
    int32_t result_bits; /* how many fraction bits the result keeps */
    double tolerance;    /* in levels */
} RealSeparable;

/* Fills `filter`, with FINISH_LINEAR, and returns its worst error in levels. Returns infinity and
 * leaves `filter` alone if the weights amplify too much for two passes. */
double separable_filter(const RealSeparable *real, PreparedStep *filter);

/* The exact mean of a square. */
PreparedStep separable_mean(int32_t radius, int32_t max_sample, Border border);
