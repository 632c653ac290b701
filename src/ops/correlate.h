/* Lowers any kernel of real weights, by the cheapest primitive that is accurate enough. */
#pragma once

#include "ops/canvas.h"
#include "ops/kernel.h"

typedef struct {
    const Kernel *kernel;
    double divisor; /* brings every weight within QUANTISE_MAX_WEIGHT */
    double bias;    /* on the scale of 0 to 255 */
    bool flip;
    bool keep_alpha; /* even if the kernel is one that averages */
    Border border;
} Correlation;

bool canvas_correlate(Canvas *canvas, const Correlation *correlation, GError **error);
