/* Cairo draws a pixel as one premultiplied word. */
#pragma once

#include "image/image.h"

#include <string.h>

/* Turns such words into straight RGBA, in place. */
static inline void cairo_pixels_straighten(const Image *image) {
    for (int32_t y = 0; y < image->height; y++) {
        uint8_t *pixel = image_row(image, 0, y);
        for (int32_t x = 0; x < image->width; x++, pixel += 4) {
            uint32_t word;
            memcpy(&word, pixel, sizeof word);
            const uint32_t alpha = word >> 24;
            for (int32_t channel = 0; channel < 3 && alpha > 0; channel++) {
                const uint32_t value = MIN(word >> (16 - 8 * channel) & UINT8_MAX, alpha);
                pixel[channel] = (uint8_t)((value * UINT8_MAX + alpha / 2) / alpha);
            }
            pixel[3] = (uint8_t)alpha;
        }
    }
}
