#include "codec/bmp/bmp.h"

#include "codec/bmp/bitmap.h"
#include "codec/bmp/pixbuf.h"

static bool read_bitmap(Encoded input, Bitmap *bitmap, GError **error) {
    return bitmap_read(FORMAT_BMP, encoded_after(input, MIN(BMP_FILE_HEADER_BYTES, input.size)),
                       bitmap, error);
}

static bool read_header(Encoded input, ImageHeader *header, GError **error) {
    Bitmap bitmap;
    if (!read_bitmap(input, &bitmap, error))
        return false;
    const size_t start = bitmap_number(input, BMP_PIXELS_OFFSET, 4);
    /* The library would take the gap for one of 4 GiB. */
    if (bitmap.bits <= 8 && start < BMP_FILE_HEADER_BYTES + bitmap.palette_end)
        return refuse_damaged(FORMAT_BMP, "its pixels start inside its palette", error);
    const size_t first = MAX(start, BMP_FILE_HEADER_BYTES + bitmap.palette_end);
    return bitmap_describe(&bitmap, encoded_after(input, MIN(first, input.size)), header, error);
}

static void read_metadata(Encoded input, const ImageHeader *header G_GNUC_UNUSED,
                          Metadata *metadata) {
    Bitmap bitmap;
    if (read_bitmap(input, &bitmap, NULL))
        metadata->profile = encoded_copy(bitmap.profile);
}

static bool decode(Encoded input, const ImageHeader *header G_GNUC_UNUSED,
                   int32_t reduction G_GNUC_UNUSED, const Image *target, GError **error) {
    return pixbuf_decode(FORMAT_BMP, (Encoded){0}, input, target, error);
}

const Library bmp_library = {
    .read_header = read_header,
    .read_metadata = read_metadata,
    .decode = decode,
};
