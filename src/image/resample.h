/* Resizing, planar to planar, with the depth and channels unchanged.
 *
 * Rows are resized first, into samples of the image's own depth, and then columns. Along either
 * axis, with `bits` = resample_weight_bits(sample_bytes), output i is
 *
 *     sum = 2^(bits - 1) + the sum over t < taps of weights(i)[t] * input[firsts[i] + t]
 *     clamp(sum >> bits, 0, image_max_sample)
 *
 * At 8 bits the sum fits int32_t, and the result is Pillow's Image.resize to the bit. At 16 it
 * needs int64_t, and each pass is within a level of real arithmetic. Nearest, and an axis that does
 * not change, have one tap of 2^bits, which copies. */
#pragma once

#include "base/numbers.h"

typedef enum {
    RESAMPLE_LANCZOS3,
    RESAMPLE_BICUBIC,
    RESAMPLE_BILINEAR,
    RESAMPLE_BOX,
    RESAMPLE_NEAREST,
} ResampleFilter;

/* One axis of a step. `firsts` never decreases, and every tap lies inside the source: outputs that
 * need fewer taps have zeros among their weights. Every weight is below 1.99 in magnitude, which
 * the GPU's three signed digits need. */
typedef struct {
    int32_t taps;
    int32_t source_first; /* the inputs that any output reads */
    int32_t source_count;
    uint32_t firsts_at; /* places in the step's table, for the two functions below */
    uint32_t weights_at;
} ResampleAxis;

typedef struct {
    ResampleAxis horizontal;
    ResampleAxis vertical;
} Resample;

enum { RESAMPLE_BITS_FOR_BYTES = 22, RESAMPLE_BITS_FOR_WORDS = 30 };

PORTABLE int32_t resample_weight_bits(int32_t sample_bytes) {
    return sample_bytes == 1 ? RESAMPLE_BITS_FOR_BYTES : RESAMPLE_BITS_FOR_WORDS;
}

PORTABLE const int32_t *resample_firsts(const ResampleAxis *axis, const void *table) {
    return (const int32_t *)table + axis->firsts_at;
}

/* Those of the next output follow directly. */
PORTABLE const int32_t *resample_weights(const ResampleAxis *axis, const void *table,
                                         int32_t output) {
    return (const int32_t *)table + axis->weights_at + output * axis->taps;
}

/* Along one axis: the stretch from box_start to box_end of the source is scaled to `scaled_size`
 * samples, of which the target holds `window_size` from `window_start` on. Samples outside the box
 * still count as neighbours. The box may overhang the source's end by less than one output. */
typedef struct {
    int32_t source_size;
    float box_start; /* 0 <= box_start < box_end; single precision, as in Pillow */
    float box_end;
    int32_t scaled_size; /* may exceed IMAGE_MAX_SIDE; only the window is ever computed */
    int32_t window_start;
    int32_t window_size;
} ResampleScale;

typedef struct {
    ResampleFilter filter;
    int32_t sample_bytes;
    ResampleScale horizontal;
    ResampleScale vertical;
} ResampleRequest;

/* Fills in a step's parameters, and returns a reference to its table, a GBytes of under 6 MB.
 * Recent tables are cached, so equal requests share one. Any thread may call this. */
// NOLINTNEXTLINE(clang-diagnostic-reserved-identifier): kernels see no GLib
struct _GBytes *resample_prepare(const ResampleRequest *request, Resample *resample);
