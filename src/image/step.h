/* One use of a primitive. A step is plain data: CUDA kernels read a copy of it as their
 * descriptor. */
#pragma once

#include "image/convolution.h"
#include "image/image.h"
#include "image/map.h"

typedef enum {
    PRIMITIVE_UPLOAD,     /* host to device, same shape; only where the two differ */
    PRIMITIVE_DOWNLOAD,   /* device to host, likewise */
    PRIMITIVE_INTERLEAVE, /* planes to whole pixels, or back, as the two images say */
    PRIMITIVE_MAP,
    PRIMITIVE_CONVOLVE,
    PRIMITIVE_SEPARABLE,
    PRIMITIVE_COUNT,
} Primitive;

typedef struct {
    Primitive primitive;
    Image source;
    Image target;
    uint8_t *scratch;  /* as much as the back end asked for; lasts through the step's passes */
    const void *table; /* weights and the like, in host memory; NULL if there are none */
    size_t table_bytes;
    union {
        Map map;
        Convolve convolve;
        Separable separable;
    };
} Step;
