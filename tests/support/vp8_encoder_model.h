/* The GPU's VP8 encoder, run on the CPU. */
#pragma once

#include "image/step.h"

size_t vp8_encoder_model_scratch_bytes(const Step *step);
void vp8_encoder_model_run(const Step *step);
/* After that, a sample of Y, Cb or Cr as the encoder expects it before the loop filter. */
uint8_t vp8_encoder_model_sample(const Step *step, uint32_t plane, uint32_t x, uint32_t y);
