/* The lowest terms of a small picture's cosine transform. */
#pragma once

#include "measure/subject.h"

enum { COSINES_MAX = 8 };

/* Row by row, with no padding. */
typedef struct {
    int32_t width, height;
    double samples[MINIATURE_SIDE * MINIATURE_SIDE];
} SmallPlane;

/* The means of the samples times cos(pi * i * (x + phase) / width) and the same down, at [j][i]. */
typedef struct {
    double terms[COSINES_MAX][COSINES_MAX];
} Cosines;

Cosines cosines_of(const SmallPlane *plane, double phase);
