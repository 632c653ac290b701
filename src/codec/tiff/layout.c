#include "codec/tiff/layout.h"

#include "codec/codec.h"
#include "codec/metadata/credits.h"

enum {
    STRIP_BYTES = 256 * 1024,
    HELD_STRIPS = 4, /* ours, the predictor's, and the compressed one with room to spare */
    DEFLATE_BYTES = 2 * 1024 * 1024,
    DIRECTORY_BYTES = 1024,
    OVERHEAD_PER_STRIP = 64,
};

size_t tiff_packed_row_bytes(const Image *shape) {
    return (size_t)shape->width * (size_t)(shape->channels * bytes_of_type(shape->type));
}

int32_t tiff_strip_rows(const Image *shape) {
    return clamp32((int32_t)(STRIP_BYTES / tiff_packed_row_bytes(shape)), 1, shape->height);
}

size_t tiff_strip_bytes(const Image *shape) {
    return tiff_packed_row_bytes(shape) * (size_t)tiff_strip_rows(shape);
}

static size_t carried_bytes(const Metadata *metadata) {
    return encoded_part(metadata->profile).size + encoded_part(metadata->xmp).size +
           credits_bytes(metadata);
}

/* Noise does not compress, and deflate adds well under a hundredth to it. */
size_t tiff_largest_file(const Image *shape, const EncodeOptions *options) {
    size_t samples = tiff_packed_row_bytes(shape) * (size_t)shape->height;
    size_t strips = (size_t)divide_up(shape->height, tiff_strip_rows(shape));
    return samples + samples / 100 + strips * OVERHEAD_PER_STRIP + DIRECTORY_BYTES +
           carried_bytes(&options->metadata);
}

static size_t encoder_bytes(const Image *shape, const EncodeOptions *options) {
    return tiff_largest_file(shape, options) + HELD_STRIPS * tiff_strip_bytes(shape) +
           DEFLATE_BYTES + carried_bytes(&options->metadata);
}

const Codec tiff_codec = {
    .encoder_bytes = encoder_bytes, .muxer = &tiff_muxer, .holds_resolution = true};
