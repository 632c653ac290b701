/* The constant tables of RFC 6386. */
#pragma once

#include "image/vp8_syntax.h"

enum { VP8_QUANTISERS = 128 };

extern const Vp8Probabilities VP8_UPDATE_PROBABILITIES, VP8_DEFAULT_PROBABILITIES;
extern const Vp8ModeProbabilities VP8_MODE_PROBABILITIES;
extern const uint16_t VP8_DC_STEPS[VP8_QUANTISERS], VP8_AC_STEPS[VP8_QUANTISERS];
