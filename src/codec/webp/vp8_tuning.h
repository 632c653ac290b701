/* What the GPU's VP8 encoder aims for at each quality: its quantisers, and its prices for bits and
 * errors. */
#pragma once

#include "image/vp8_encoding.h"

/* `quality` is from 1 to 100, on libwebp's scale. */
void vp8_tune(Vp8Tables *tables, int32_t quality);
