/* Tone curves, as the segments that a map step follows. */
#pragma once

#include "image/map.h"

#include <glib.h>

typedef enum { CURVE_NONE, CURVE_POWER, CURVE_SRGB_TO_LINEAR, CURVE_LINEAR_TO_SRGB } CurveShape;

typedef struct {
    CurveShape shape;
    double exponent; /* of CURVE_POWER, from 0.1 to 10 */
    bool inverted;   /* the rounded result is subtracted from 255; only for 8 bits */
} Curve;

/* From 0..1 to 0..1, without `inverted`. */
double curve_at(Curve curve, double x);

/* Appends a multiple of 16 bytes: enough segments to stay within a third of a level, for samples
 * up to `top`. CURVE_SRGB_TO_LINEAR is only for 16 bits. */
MapCurve curve_write(Curve curve, uint32_t top, GByteArray *table);
/* Appends the value at each 8-bit level, as floats. */
void curve_write_intake(Curve curve, GByteArray *table);
