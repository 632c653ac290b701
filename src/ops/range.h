/* The least and the greatest samples of floats. */
#pragma once

#include "ops/canvas.h"

/* With 1 for white. Without finite samples, `low` is above `high`. */
typedef struct {
    double low, high;
    uint64_t count; /* of the finite samples */
} Range;

/* Fills a range for each plane, over all frames. Returns false if it has had to ask a question. */
bool canvas_find_ranges(Canvas *canvas, View planes, Range *ranges);
