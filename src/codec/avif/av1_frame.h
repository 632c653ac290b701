/* The headers that go before the GPU's tiles. Sections are those of
 * the AV1 specification. */
#pragma once

#include "codec/avif/av1_tiles.h"
#include "codec/avif/av1_tuning.h"
#include "codec/library.h"

/* The code points of ITU-T H.273, for a picture in full range. */
typedef struct {
    uint8_t primaries, transfer, matrix;
} Av1Colour;

/* Appends a sequence header and one frame of what the encoder wrote. */
void av1_append_frame(GByteArray *file, const Av1Settings *settings, Av1Colour colour,
                      Encoded stream, int32_t frame);
