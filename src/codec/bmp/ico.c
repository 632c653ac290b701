/* An icon or cursor holds one picture in several sizes, each a bitmap or a PNG. The best is read.
 */
#include "codec/bmp/bitmap.h"
#include "codec/bmp/bmp.h"
#include "codec/bmp/pixbuf.h"
#include "codec/png/png.h"

enum { KIND = 2, COUNT = 4, DIRECTORY = 6, KIND_ICON = 1 };
enum { ENTRY_BITS = 6, ENTRY_SIZE = 8, ENTRY_START = 12, ENTRY_BYTES = 16 };

/* By area, and then by depth. A side of 0 stands for 256, and a cursor has its hot spot where an
 * icon has its depth. */
static uint64_t rank(Encoded input, size_t entry) {
    const uint64_t width = (uint8_t)(input.data[entry] - 1) + 1U;
    const uint64_t height = (uint8_t)(input.data[entry + 1] - 1) + 1U;
    const uint64_t bits =
        input.data[KIND] == KIND_ICON ? bitmap_number(input, entry + ENTRY_BITS, 2) : 0;
    return width * height << 44 | MIN(bits, 64) << 32 | bitmap_number(input, entry + ENTRY_SIZE, 4);
}

static bool find_best(Encoded input, Encoded *picture, GError **error) {
    const size_t end = DIRECTORY + (size_t)bitmap_number(input, COUNT, 2) * ENTRY_BYTES;
    *picture = input;
    if (end == DIRECTORY || end > input.size)
        return refuse_damaged(FORMAT_ICO, "its list of pictures is empty or cut off", error);
    size_t best = DIRECTORY;
    for (size_t entry = DIRECTORY; entry < end; entry += ENTRY_BYTES)
        best = rank(input, entry) > rank(input, best) ? entry : best;
    /* Writers get the entry's size wrong, so the picture is left to find its own end. */
    *picture = encoded_after(input, MIN(bitmap_number(input, best + ENTRY_START, 4), input.size));
    return true;
}

static bool is_png(Encoded picture) {
    return format_by_content(picture) == FORMAT_PNG;
}

static bool read_header(Encoded input, ImageHeader *header, GError **error) {
    Encoded picture;
    if (!find_best(input, &picture, error))
        return false;
    if (is_png(picture)) {
        if (!png_format_read_header(picture, header, error))
            return false;
        header->format = FORMAT_ICO;
        header->frames = 1;
        return true;
    }
    Bitmap bitmap;
    return bitmap_read(FORMAT_ICO, picture, &bitmap, error) &&
           bitmap_describe(&bitmap, encoded_after(picture, MIN(bitmap.palette_end, picture.size)),
                           header, error);
}

static void read_metadata(Encoded input, const ImageHeader *header, Metadata *metadata) {
    Encoded picture;
    if (find_best(input, &picture, NULL) && is_png(picture))
        png_format_read_metadata(picture, header, metadata);
}

static void put_number(uint8_t *place, uint32_t number) {
    number = GUINT32_TO_LE(number);
    memcpy(place, &number, sizeof number);
}

/* As a BMP, since gdk-pixbuf's loader for icons ignores the palette of one bit. */
static bool decode_colours(const Bitmap *bitmap, Encoded picture, const Image *target,
                           GError **error) {
    enum { HEIGHT = 8, PATCHED_BYTES = HEIGHT + 4 };
    uint8_t start[BMP_FILE_HEADER_BYTES + PATCHED_BYTES] = {'B', 'M'};
    put_number(start + BMP_PIXELS_OFFSET, BMP_FILE_HEADER_BYTES + (uint32_t)bitmap->palette_end);
    memcpy(start + BMP_FILE_HEADER_BYTES, picture.data, HEIGHT);
    put_number(start + BMP_FILE_HEADER_BYTES + HEIGHT, (uint32_t)bitmap->height);
    picture.size = bitmap->palette_end + bitmap_plane_bytes(bitmap, bitmap->bits);
    return pixbuf_decode(FORMAT_ICO, (Encoded){start, sizeof start},
                         encoded_after(picture, PATCHED_BYTES), target, error);
}

static bool has_own_alpha(const Bitmap *bitmap, Encoded pixels) {
    for (size_t at = 3; bitmap->bits == 32 && at < bitmap_plane_bytes(bitmap, 32); at += 4) {
        if (pixels.data[at] != 0)
            return true;
    }
    return false;
}

/* As in Windows, the mask after the colours counts unless they have an alpha of their own. */
static void decode_alpha(const Bitmap *bitmap, Encoded pixels, const Image *target) {
    const bool is_own = has_own_alpha(bitmap, pixels);
    const Encoded mask = encoded_after(pixels, bitmap_plane_bytes(bitmap, bitmap->bits));
    const size_t width = (size_t)bitmap->width, height = (size_t)bitmap->height;
    const size_t mask_row_bytes = bitmap_plane_bytes(bitmap, 1) / height;
    for (size_t y = 0; y < height; y++) {
        uint8_t *alpha = image_row(target, 0, (int32_t)(height - 1 - y)) + target->channels - 1;
        for (size_t x = 0; x < width; x++, alpha += target->channels) {
            if (is_own)
                *alpha = pixels.data[4 * (y * width + x) + 3];
            else if (bitmap_number(mask, y * mask_row_bytes + x / 8, 1) & 0x80U >> x % 8)
                *alpha = 0;
        }
    }
}

static bool decode(Encoded input, const ImageHeader *header, int32_t reduction, const Image *target,
                   GError **error) {
    Encoded picture;
    if (!find_best(input, &picture, error))
        return false;
    if (is_png(picture))
        return png_format_decode(picture, header, reduction, target, error);
    Bitmap bitmap;
    if (!bitmap_read(FORMAT_ICO, picture, &bitmap, error) ||
        !decode_colours(&bitmap, picture, target, error))
        return false;
    decode_alpha(&bitmap, encoded_after(picture, bitmap.palette_end), target);
    return true;
}

const Library ico_library = {
    .read_header = read_header,
    .read_metadata = read_metadata,
    .decode = decode,
};
