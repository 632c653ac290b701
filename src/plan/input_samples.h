/* An input of floats has no black and white unless its samples happen to run from 0 to 1. These
 * checks keep any others from being clipped in silence, and data from being taken for alpha. */
#pragma once

#include "format/format_id.h"
#include "ops/canvas.h"
#include "pipeline/pipeline.h"

/* Those that would round such an input to integers, with 1 for white. */
int32_t count_clipping_results(const Pipeline *pipeline, Format input);

/* For a canvas that has just been started. It may ask a question. */
bool check_input_samples(const Pipeline *pipeline, Format input, Canvas *canvas, GError **error);
