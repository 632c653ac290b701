/* The extreme primitive: each sample becomes the smallest or the largest in the square around it.
 * Each plane is filtered alone; source and target have the same shape and do not overlap. */
#pragma once

#include "image/border.h"

enum { EXTREME_MAX_RADIUS = 500 };

typedef struct {
    int32_t radius; /* from 1; the square's side is twice this, plus one */
    Border border;
    bool largest;
} Extreme;

/* Along an axis of `size` samples a larger radius than this sees nothing new, under any border. */
PORTABLE int32_t extreme_radius_along(const Extreme *extreme, int32_t size) {
    return extreme->radius < size ? extreme->radius : size;
}
