/* What a quality means to the GPU's AV1 encoder. */
#pragma once

#include "image/av1_encoding.h"

/* What the frame's header says of it. */
typedef struct {
    int32_t base_quantiser;
    int32_t deblocking, primary_cdef, secondary_cdef; /* the strengths of the decoder's filters */
} Av1Settings;

Av1Settings av1_settings(int32_t quality);
void av1_tune(Av1Tables *tables, int32_t quality);
