/* Ends a canvas as a dense array. */
#pragma once

#include "ops/canvas.h"

typedef struct {
    SampleType dtype;
    bool interleaved;
    /* The rest is only for floats. */
    double mean[IMAGE_MAX_CHANNELS], deviation[IMAGE_MAX_CHANNELS];
} TensorForm;

/* The result is in host memory, and has the shape that tensor_shape gives. */
View canvas_host_tensor(Canvas *canvas, const TensorForm *form);
