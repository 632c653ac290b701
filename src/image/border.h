/* What a neighbourhood sees beyond the edge of an image, with SciPy's names. */
#pragma once

#include "base/numbers.h"

typedef enum {
    BORDER_NEAREST,  /* a a | a b c | c c */
    BORDER_REFLECT,  /* b a | a b c | c b */
    BORDER_MIRROR,   /* c b | a b c | b a */
    BORDER_WRAP,     /* b c | a b c | a b */
    BORDER_CONSTANT, /* 0 0 | a b c | 0 0 */
} Border;

/* The constant border is black, not transparent: alpha continues from the edge, so that an opaque
 * image stays opaque. */
PORTABLE Border border_for_alpha(Border border) {
    return border == BORDER_CONSTANT ? BORDER_NEAREST : border;
}

/* The index that stands in for `index`, however far outside it is, or -1 for the constant. */
PORTABLE int32_t border_index(Border border, int32_t index, int32_t size) {
    if (index >= 0 && index < size)
        return index;
    if (border == BORDER_CONSTANT)
        return -1;
    if (border == BORDER_NEAREST || size == 1)
        return index < 0 ? 0 : size - 1;
    int32_t period = border == BORDER_WRAP      ? size
                     : border == BORDER_REFLECT ? 2 * size
                                                : 2 * size - 2;
    int32_t phase = index % period;
    if (phase < 0)
        phase += period;
    return phase < size ? phase : period - phase - (border == BORDER_REFLECT);
}
