#include "codec/avif/avif.h"

avifRGBImage avif_format_view(const avifImage *coded, const Image *pixels) {
    avifRGBImage view;
    avifRGBImageSetDefaults(&view, coded);
    view.depth = 8 * (uint32_t)bytes_of_type(pixels->type);
    view.format = image_has_alpha(pixels) ? AVIF_RGB_FORMAT_RGBA : AVIF_RGB_FORMAT_RGB;
    view.pixels = pixels->data;
    view.rowBytes = (uint32_t)pixels->row_bytes;
    return view;
}

const char *avif_format_reason(avifResult result, const avifDiagnostics *diagnostics) {
    return *diagnostics->error ? diagnostics->error : avifResultToString(result);
}

const Library avif_library = {
    .read_header = avif_format_read_header,
    .read_page = read_page_like_the_first,
    .read_metadata = avif_format_read_metadata,
    .decode = avif_format_decode,
    .encode = avif_format_encode,
    .play = avif_format_play,
};
