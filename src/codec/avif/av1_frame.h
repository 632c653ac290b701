/* The layout of an AV1 frame, and the headers that go before the GPU's tiles. Sections are those of
 * the AV1 specification. */
#pragma once

#include "codec/avif/av1_tuning.h"
#include "codec/library.h"

/* The code points of ITU-T H.273, for a picture in full range. */
typedef struct {
    uint8_t primaries, transfer, matrix;
} Av1Colour;

/* Sets all that follows from the width and the height. */
void av1_divide_frame(Av1Encoding *encoding);
uint8_t av1_profile(const Av1Encoding *encoding);
/* As seq_level_idx. */
uint8_t av1_level(const Av1Encoding *encoding);
/* Appends a sequence header and one frame of what the encoder wrote. */
void av1_append_frame(GByteArray *file, const Av1Settings *settings, Av1Colour colour,
                      Encoded stream, int32_t frame);
