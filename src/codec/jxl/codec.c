/* JPEG XL's part in the daemon, which has no libjxl. */
#include "codec/codec.h"

#include "codec/jxl/effort.h"
#include "codec/metadata/metadata.h"

/* Above the peaks of libjxl on noise, which is its worst case. */
enum { FIXED_BYTES = 64 << 20, PADDING = 64 };
enum { BYTES_PER_PIXEL = 88, COMPARING_BYTES_PER_PIXEL = 320 };
enum { BYTES_PER_SAMPLE = 16, BYTES_PER_LOSSLESS_SAMPLE = 40 };

static size_t encoder_bytes(const Image *shape, const EncodeOptions *options) {
    const size_t pixels = ((size_t)shape->width + PADDING) * ((size_t)shape->height + PADDING);
    const bool compares = jxl_format_effort(options) >= JXL_FORMAT_FIRST_COMPARING_EFFORT;
    const size_t per_sample = options->lossless ? BYTES_PER_LOSSLESS_SAMPLE : BYTES_PER_SAMPLE;
    const size_t per_pixel = BYTES_PER_PIXEL + (size_t)shape->channels * per_sample +
                             (compares ? COMPARING_BYTES_PER_PIXEL : 0);
    return FIXED_BYTES + pixels * per_pixel + 4 * metadata_bytes(&options->metadata);
}

const Codec jxl_codec = {.encoder_bytes = encoder_bytes};
