/* The exact arithmetic of the map primitive, which changes each pixel alone.
 *
 * Samples are worked at 16 bits if the source or the target has 16, else at 8; `top` below is that
 * depth's largest sample. A grey source is read as three equal colours and a missing alpha as
 * `top`. The stages run in the order of the fields. A grey target takes the first colour, and a
 * target without alpha drops it. */
#pragma once

#include "base/numbers.h"

typedef struct {
    bool unpremultiply;
    bool clear_hidden; /* colour becomes 0 where alpha is 0 */
    bool to_luma;      /* all three colours become map_luma */
    bool flatten;      /* colour is laid over `background`, and alpha becomes `top` */
    bool premultiply;
    uint8_t background[3];
} Map;

PORTABLE uint32_t map_widen(uint32_t sample) {
    return sample * 257;
}

PORTABLE uint32_t map_narrow(uint32_t sample) {
    return (sample + 128) / 257;
}

PORTABLE uint32_t map_unpremultiply(uint32_t colour, uint32_t alpha, uint32_t top) {
    if (alpha == 0)
        return 0;
    return colour >= alpha ? top : (colour * top + alpha / 2) / alpha;
}

/* ITU-R BT.601, in the fixed point that Pillow uses. */
PORTABLE uint32_t map_luma(uint32_t red, uint32_t green, uint32_t blue) {
    return (red * 19595 + green * 38470 + blue * 7471 + 32768) >> 16;
}

/* `background` is at the working depth. */
PORTABLE uint32_t map_flatten(uint32_t colour, uint32_t alpha, uint32_t background, uint32_t top) {
    return (colour * alpha + background * (top - alpha) + top / 2) / top;
}

PORTABLE uint32_t map_premultiply(uint32_t colour, uint32_t alpha, uint32_t top) {
    return map_flatten(colour, alpha, 0, top);
}
