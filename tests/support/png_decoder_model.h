/* The GPU's PNG decoder on the CPU: the kernels' own functions, called one unit after another. */
#pragma once

#include "image/step.h"

size_t png_decoder_model_scratch_bytes(const Step *step);
/* For a step whose images and scratch have memory. The source has room up to a whole word. */
void png_decoder_model_run(const Step *step);
