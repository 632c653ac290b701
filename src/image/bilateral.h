/* The exact arithmetic of the bilateral primitive, which filters all planes together. Source and
 * target have the same shape and do not overlap. With alpha they have 16 bits.
 *
 * A neighbour's distance is the sum over the planes of its absolute differences from the centre.
 * Its term in a plane is its sample less a base, which is 0 at 8 bits and the centre's sample at
 * 16, where floats have little precision to spare. Floats round, so the order is fixed:
 *
 *   for each column of the square, from the left
 *       part = 0
 *       for each row, from the top
 *           part = fmaf(bilateral_product(likeness(distance), nearness[row]), term, part)
 *       sum = fmaf(nearness[column], part, sum)
 *
 * The total of the weights is the same sum with terms of 1. */
#pragma once

#include "image/border.h"
#include "image/exponential.h"

enum { BILATERAL_MAX_RADIUS = 32 };

/* A nearness is 0, or from this to 1, so that no product is too small for a normal float. */
#define BILATERAL_LEAST_NEARNESS 0x1p-24f

/* The step's table is `nearness`: a float for each position along a side of the square. */
typedef struct {
    int32_t radius;
    Border border;
    float falloff;  /* likeness is 2 to the power of -falloff * distance^2 */
    float farthest; /* stands in for all greater distances; its likeness is at least 2^-40 */
} Bilateral;

/* A product that is never fused with the addition after it. */
PORTABLE float bilateral_product(float one, float other) {
#ifdef __CUDA_ARCH__
    return __fmul_rn(one, other);
#else
    return one * other;
#endif
}

/* For a distance up to `farthest`. */
PORTABLE float bilateral_likeness(float distance, float falloff) {
    return power_of_two(bilateral_product(bilateral_product(distance, distance), -falloff));
}

/* A mean of samples, and so needs no clipping. */
PORTABLE int32_t bilateral_finish(float base, float sum, float total) {
    return (int32_t)fmaf(sum, 1 / total, base + 0.5f);
}
