/* The GPU's AV1 encoder, run on the CPU from the same logic. */
#pragma once

#include "image/step.h"

size_t av1_encoder_model_scratch_bytes(const Step *step);
void av1_encoder_model_run(const Step *step);
/* Of the reconstruction, before a decoder's filters. */
const uint8_t *av1_encoder_model_row(const Step *step, int32_t plane, int32_t y);
