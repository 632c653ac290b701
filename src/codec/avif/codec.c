/* AVIF's part in the daemon, which has no libavif. */
#include "codec/codec.h"

#include "codec/avif/container.h"
#include "codec/avif/lower_encode.h"
#include "codec/metadata/metadata.h"

/* Above the peaks of libaom on noise, which is its worst case. */
enum { FIXED_BYTES = 16 * 1024 * 1024, PADDING = 256, BYTES_PER_PIXEL = 24, BYTES_PER_SAMPLE = 16 };

static size_t encoder_bytes(const Image *shape, const EncodeOptions *options) {
    const bool has_full_chroma =
        shape->channels >= 3 && (options->lossless || options->subsampling == SUBSAMPLING_444);
    size_t pixels = ((size_t)shape->width + PADDING) * ((size_t)shape->height + PADDING);
    size_t planes = has_full_chroma ? 3 : 2;
    size_t colour = FIXED_BYTES + pixels * (BYTES_PER_PIXEL + planes * BYTES_PER_SAMPLE);
    /* Alpha has an encoder of its own, and both live to the end. */
    size_t alpha = FIXED_BYTES + pixels * (BYTES_PER_PIXEL + 2 * BYTES_PER_SAMPLE);
    return colour + (image_has_alpha(shape) ? alpha : 0) + 4 * metadata_bytes(&options->metadata);
}

const Codec avif_codec = {.encoder_bytes = encoder_bytes,
                          .lower_encode = avif_format_lower_encode,
                          .stream_is_bare = true,
                          .complete = avif_format_complete};
