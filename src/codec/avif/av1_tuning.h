/* What a quality means to the GPU's AV1 encoder. */
#pragma once

#include "image/av1_encoding.h"

/* What the frame's header says of it. */
typedef struct {
    int32_t base_quantiser;
    int32_t chroma_offset; /* from luma's quantiser */
    int32_t deblocking[AV1_PLANE_KINDS];
    struct {
        int32_t primary, secondary;
    } cdef[AV1_PLANE_KINDS];
    int32_t cdef_damping;
} Av1Settings;

Av1Settings av1_settings(int32_t quality);
void av1_tune(Av1Tables *tables, int32_t quality);
