#include "codec/png/png.h"

#include "base/interruption.h"
#include "codec/png/animation.h"
#include "codec/png/lower_encode.h"

enum { ZLIB_BYTES = 512 * 1024, HELD_ROWS = 4, MAX_PIXEL_BYTES = 8 };

void png_format_ignore_warning(png_structp library G_GNUC_UNUSED,
                               png_const_charp message G_GNUC_UNUSED) {}

void png_format_escape_if_interrupted(png_structp library) {
    if (interrupted(png_get_error_ptr(library)))
        png_longjmp(library, 1);
}

size_t png_format_streaming_bytes(int32_t width) {
    return ZLIB_BYTES + (size_t)width * MAX_PIXEL_BYTES * HELD_ROWS;
}

const Codec png_codec = {
    .library = {.read_header = png_format_read_header,
                .read_page = png_format_read_page,
                .read_metadata = png_format_read_metadata,
                .decode = png_format_decode,
                .encode = png_format_encode,
                .play = png_format_play},
    .read_palette = png_format_read_palette,
    .decodes_indices = true,
    .muxer = &png_muxer,
    .encoder_bytes = png_format_encoder_bytes,
    .lower_decode = png_format_lower_decode,
    .lower_encode = png_lower_encode,
    .holds_resolution = true,
    .gather_xmp = png_format_gather_xmp,
    .set_resolution = png_format_set_resolution,
};
