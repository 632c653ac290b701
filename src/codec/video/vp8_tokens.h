/* How far VP8's tokens can run on past their data. */
#pragma once

#include "codec/video/vp8_tables.h"

/* Bytes of noise that the tokens of this many macroblocks do not use up, whatever their modes. */
size_t vp8_token_padding(const Vp8Probabilities *probabilities, int32_t macroblocks);
