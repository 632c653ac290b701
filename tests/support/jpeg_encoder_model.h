/* The GPU's JPEG encoder on the CPU: the kernels' own per-thread functions, called in loops. */
#pragma once

#include "codec/codec.h"

/* For a step whose images and scratch have memory. */
size_t jpeg_encoder_model_scratch_bytes(const Step *step);
void jpeg_encoder_model_run(const Step *step);
/* Only the passes that go from a progression's endings to the lengths of its runs. */
void jpeg_encoder_model_find_runs(const Step *step);

/* Lowers and runs the step, in memory of the exact sizes that starts as garbage. `pixels` is
 * interleaved. Returns the stream, which the caller frees with g_free(stream.data). */
Image model_encode(const Image *pixels, const EncodeOptions *options, size_t capacity);
