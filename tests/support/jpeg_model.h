/* The GPU's JPEG decoder on the CPU: the kernels' own functions, called one thread after another.
 */
#pragma once

#include "image/step.h"

size_t jpeg_model_scratch_bytes(const Step *step);
/* For a step whose images and scratch have memory. The source has room up to a whole piece. */
void jpeg_model_run(const Step *step);
