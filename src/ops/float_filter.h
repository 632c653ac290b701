/* Linear filters in floats, on any planes of a canvas's graph. */
#pragma once

#include "ops/argument.h"
#include "ops/separable.h"

/* One step, or two for a row times a column, which run as one if they are short. */
typedef struct {
    PreparedStep first; /* has no table if there is only one */
    PreparedStep last;
} FloatFilter;

void float_filter_clear(FloatFilter *filter);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FloatFilter, float_filter_clear)

/* `shape` has the kernel's size, its anchor and its borders. `weights` go row by row. */
FloatFilter float_filter_new(const double *weights, FloatConvolve shape);
FloatFilter float_filter_separable(RealTaps across, RealTaps down, Borders borders);
FloatFilter float_filter_gaussian(double sigma, int32_t radius, Borders borders);
FloatFilter float_filter_mean(int32_t radius, Borders borders);
FloatFilter float_filter_laplacian(Borders borders);

View float_filter_run(Canvas *canvas, const FloatFilter *filter, View source);
View float_filter_meet(Canvas *canvas, const FloatFilter *filter, View source, Meeting meeting,
                       View operand);

typedef struct {
    View mean, variance;
} Moments;

/* Under a separable filter whose weights add up to 1. */
Moments float_filter_moments(Canvas *canvas, const FloatFilter *filter, View source);

/* For a step on all the canvas's planes, and for one on its colour alone. */
static inline Borders borders_of_all(const Canvas *canvas, const Value *border) {
    return (Borders){(Border)border->keyword, canvas_has_alpha(canvas)};
}

static inline Borders borders_of_colour(const Value *border) {
    return (Borders){(Border)border->keyword, false};
}

/* Where scipy.ndimage ends a Gaussian. */
static inline int32_t scipy_radius(double sigma) {
    return (int32_t)(4 * sigma + 0.5);
}
