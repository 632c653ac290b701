/* Each sample becomes the middle one, in order of value, of the square around it in its plane. */
#pragma once

#include "image/border.h"

enum { MEDIAN_MAX_RADIUS = 50 };

typedef struct {
    int32_t radius;
    Border border;
} Median;

/* How many of a window's samples come before its median. */
PORTABLE int32_t median_rank(int32_t radius) {
    return 2 * radius * (radius + 1);
}
