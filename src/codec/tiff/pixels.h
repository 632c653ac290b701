/* Turns a TIFF's samples into pixels. */
#pragma once

#include "codec/tiff/page.h"

/* `row` is one row of a block, in the first of its used planes, which are `block_bytes` apart.
 * `pixels` receives `count` of them, with the channels and depth of `target`. */
void tiff_pixels_convert(const TiffPage *page, const uint8_t *row, int32_t count,
                         const Image *target, uint8_t *pixels);
