/* Finds where each row differs from the image's top left pixel. The source is planes, and the
 * target an image_of_bytes with a RowBounds for each row. */
#pragma once

#include "base/numbers.h"

typedef struct {
    int32_t threshold; /* a pixel differs if any of its samples is further off than this */
} Bounds;

/* In a row that does not differ, `first` is the width and `end` is 0. */
typedef struct {
    uint16_t first, end;
} RowBounds;
