/* What a WebP file says about itself. */
#include "codec/metadata/exif.h"
#include "codec/webp/container.h"
#include "codec/webp/webp.h"

enum { PROFILE_SIGNATURE = 36 };
enum { FIXED_BYTES = 256 * 1024, BYTES_PER_COLUMN = 128 };

/* The lossless decoder holds the whole picture at 4 bytes a pixel, the small images that steer its
 * transforms, and for a lossy picture the plane of alpha. */
enum { LOSSLESS_PIXEL_BYTES = 6 };

/* It also holds a group of Huffman tables for each kind of block. Only decoding would tell how
 * many; the limit is that of libwebp's encoder. */
enum { GROUP_BYTES = 21 * 1024, MAX_GROUPS = 2600, MIN_BLOCK_SIDE = 4 };

static size_t frame_decoder_bytes(const WebpFrame *frame, bool animated) {
    size_t pixels = (size_t)frame->width * (size_t)frame->height;
    size_t bytes = FIXED_BYTES + (size_t)frame->width * BYTES_PER_COLUMN;
    if (frame->lossless || frame->has_alpha) {
        size_t blocks = (size_t)divide_up(frame->width, MIN_BLOCK_SIDE) *
                        (size_t)divide_up(frame->height, MIN_BLOCK_SIDE);
        bytes += pixels * LOSSLESS_PIXEL_BYTES + MIN(blocks, MAX_GROUPS) * GROUP_BYTES;
    }
    Image sprite = image_interleaved(frame->width, frame->height, IMAGE_MAX_CHANNELS, SAMPLE_U8);
    return bytes + (animated ? image_bytes(&sprite) : 0);
}

static Encoded sound_profile(Encoded profile) {
    return encoded_has(profile, PROFILE_SIGNATURE, "acsp", 4) ? profile : (Encoded){0};
}

bool webp_format_read_header(Encoded input, ImageHeader *header, GError **error) {
    WebpContainer container;
    if (!webp_container_open(input, &container, error))
        return false;
    const ExifFacts exif = exif_facts(exif_without_label(container.exif));
    *header = (ImageHeader){
        .format = FORMAT_WEBP,
        .width = container.width,
        .height = container.height,
        .channels = container.declares_alpha ? 4 : 3,
        .type = SAMPLE_U8,
        .orientation = exif.orientation,
        .resolution = exif.resolution,
        .has_profile = sound_profile(container.profile).size > 0,
        .is_lossless = true,
        .plays = container.plays,
    };
    for (; container.unread.size > 0; header->frames++) {
        WebpFrame frame;
        if (!webp_container_next_frame(&container, &frame, error))
            return false;
        /* Bare canvas is transparent, whatever the file declares. */
        bool bares_canvas =
            frame.disposes || (header->frames == 0 && !webp_frame_fills(&frame, &container));
        if (frame.has_alpha || bares_canvas)
            header->channels = 4;
        header->is_lossless &= frame.lossless;
        size_t bytes = frame_decoder_bytes(&frame, container.animated);
        header->decoder_bytes = MAX(header->decoder_bytes, bytes);
    }
    return true;
}

void webp_format_read_metadata(Encoded input, const ImageHeader *header G_GNUC_UNUSED,
                               Metadata *metadata) {
    WebpContainer container;
    if (!webp_container_open(input, &container, NULL))
        return;
    metadata->profile = encoded_copy(sound_profile(container.profile));
    metadata->exif = exif_copy(container.exif);
    metadata->xmp = encoded_copy(container.xmp);
}
