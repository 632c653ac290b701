/* What the encoder learns from a picture, and does to it, before libavif sees it. */
#pragma once

#include "image/image.h"

#include <avif/avif.h>

/* Whether so much of it is exactly flat that AV1's tools for screen content pay. */
bool avif_planes_suit_palettes(const avifImage *image);
/* Gives fully transparent pixels the colour of the visible ones nearby. That is cheap to code, and
 * subsampled chroma then leaves no fringe. The image is interleaved, and has alpha. */
void avif_planes_fill_hidden(const Image *image);
