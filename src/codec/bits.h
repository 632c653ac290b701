/* Samples of less than a byte. */
#pragma once

#include "image/image.h"

/* Whether it is one plane of bytes, with nothing but black and white. */
bool image_is_bilevel(const Image *image);
/* Packs the low `bits` of each sample, from the highest bit down. `bits` divides 8. */
void pack_samples(const uint8_t *samples, int32_t count, int32_t bits, uint8_t *packed);
