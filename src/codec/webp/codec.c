/* WebP's part in the daemon. The header is read without libwebp, and so needs no sandbox. */
#include "codec/codec.h"

#include "codec/webp/webp.h"

const Codec webp_codec = {
    .library = {.read_header = webp_format_read_header,
                .read_page = read_page_like_the_first,
                .read_metadata = webp_format_read_metadata,
                .encode = webp_format_encode},
    .muxer = &webp_muxer,
    .read_video = webp_format_read_video,
    .lower_encode = webp_format_lower_encode,
    .encode_alpha = webp_format_encode_alpha,
    .complete = webp_format_complete,
    .can_interrupt = webp_format_can_interrupt,
    .encoder_bytes = webp_format_encoder_bytes,
};
