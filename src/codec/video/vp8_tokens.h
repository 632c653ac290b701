/* The probabilities with which VP8 codes its coefficients (RFC 6386, section 13). */
#pragma once

#include "base/numbers.h"

enum { VP8_PLANES = 4, VP8_BANDS = 8, VP8_CONTEXTS = 3, VP8_NODES = 11 };

typedef struct {
    uint8_t of_zero[VP8_PLANES][VP8_BANDS][VP8_CONTEXTS][VP8_NODES];
} Vp8Probabilities;

extern const Vp8Probabilities VP8_UPDATE_PROBABILITIES, VP8_DEFAULT_PROBABILITIES;

/* Bytes of noise that the tokens of this many macroblocks do not use up, whatever their modes. */
size_t vp8_token_padding(const Vp8Probabilities *probabilities, int32_t macroblocks);
