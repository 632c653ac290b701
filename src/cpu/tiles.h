/* How the CPU's passes divide an image into units. */
#pragma once

#include "image/tiling.h"
#include "image/work.h"

/* The cycles that a unit aims to stay under: a quarter of a millisecond or so. */
enum { UNIT_WORK = 600 * 1000 };

/* `position_work` is the cycles for one position of one plane. */
static inline Pass tiled_pass(const Image *image, Tiling tiling, int32_t variant,
                              float position_work) {
    const float unit_overhead = 500, row_overhead = 40;
    int32_t across = divide_up(image->width, tiling.width);
    int32_t down = divide_up(image->height, tiling.height);
    float row_work = row_overhead + position_work * (float)image->width / (float)across;
    return (Pass){.variant = variant,
                  .units = (uint32_t)across * (uint32_t)down * (uint32_t)tiling.planes,
                  .unit_work = unit_overhead + row_work * (float)image->height / (float)down};
}

/* How many rows of `width` positions make a unit. */
static inline int32_t rows_for_unit(int32_t width, float position_work, int32_t most) {
    return clamp32((int32_t)(UNIT_WORK / (position_work * (float)width)), 1, most);
}
