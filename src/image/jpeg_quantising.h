/* The arithmetic from a block's samples to its quantised coefficients that both JPEG encoders use.
 *
 * Each pass of libjpeg's accurate integer DCT rounds only at its end, so it equals a product with
 * an integer matrix, in whatever order that is summed. */
#pragma once

#include "base/numbers.h"

#include <math.h>

/* Scaled by 2^13. */
PORTABLE int32_t dct_weight(int frequency, int sample) {
    const int32_t weights[8][4] = {
        {8192, 8192, 8192, 8192},     {11363, 9633, 6437, 2260},   {10703, 4433, -4433, -10703},
        {9633, -2259, -11362, -6436}, {8192, -8192, -8192, 8192},  {6437, -11362, 2261, 9633},
        {4433, -10704, 10704, -4433}, {2260, -6436, 9633, -11363},
    };
    return sample < 4 ? weights[frequency][sample]
                      : weights[frequency][7 - sample] * (frequency % 2 ? -1 : 1);
}

/* Adding this to a float rounds it to an integer, which then stands in the low bits. */
#define ROUNDER 12582912.0f

/* The transform's results are eight times too large. The reciprocal is a little too large as well:
 * by enough that halves round away from zero, and too little to move any other result. */
PORTABLE float encoding_reciprocal(uint32_t quantiser) {
    return (float)((1 + 1.0 / (1 << 20)) / (8.0 * quantiser));
}

/* The product need not be fused with the sum: the result is the same. */
PORTABLE int32_t round_quotient(float coefficient, float reciprocal) {
    return (int32_t)(coefficient * reciprocal + ROUNDER - ROUNDER);
}

enum { DEAD_ZONE_UNIT = 1 << 16, DEAD_ZONE_FULL_CONTRAST = 192 };

/* An AC coefficient becomes zero if it is below this share of its quantiser, in DEAD_ZONE_UNIT.
 * Plain rounding has half a unit, and no growth. */
typedef struct {
    uint32_t least;
    uint32_t growth; /* for each step of contrast, up to DEAD_ZONE_FULL_CONTRAST */
} DeadZone;

/* Each of a block's four quarters has the sum of the distances between its neighbouring samples.
 * The calmest counts most, since texture hides errors but an edge in a flat area does not. */
PORTABLE uint32_t block_contrast(const uint32_t *quarters) {
    uint32_t calmest = quarters[0], sum = quarters[0];
    for (int quarter = 1; quarter < 4; quarter++) {
        calmest = quarters[quarter] < calmest ? quarters[quarter] : calmest;
        sum += quarters[quarter];
    }
    return (4 * calmest + sum) / 8;
}

PORTABLE float dead_zone_at(DeadZone zone, uint32_t contrast) {
    const uint32_t steps = (uint32_t)clamp32((int32_t)contrast, 0, DEAD_ZONE_FULL_CONTRAST);
    return (float)(zone.least + zone.growth * steps) / (float)DEAD_ZONE_UNIT;
}

PORTABLE bool clears_dead_zone(float coefficient, float reciprocal, float dead_zone) {
    return fabsf(coefficient * reciprocal) >= dead_zone;
}
