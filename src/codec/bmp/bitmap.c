#include "codec/bmp/bitmap.h"

enum { BI_RGB, BI_RLE8, BI_RLE4, BI_BITFIELDS };
enum { CORE_HEADER = 12, INFO_HEADER = 40, V4_HEADER = 108, V5_HEADER = 124 };
enum { END_OF_LINE, END_OF_BITMAP, DELTA };
enum { LIBRARY_BYTES = 1 << 20 };

uint32_t bitmap_number(Encoded bytes, size_t offset, size_t count) {
    uint32_t number = 0;
    if (offset + count <= bytes.size)
        memcpy(&number, bytes.data + offset, count);
    return GUINT32_FROM_LE(number);
}

static bool is_known_header(uint32_t bytes) {
    return bytes == CORE_HEADER || bytes == INFO_HEADER || bytes == 52 || bytes == 56 ||
           bytes == 64 || bytes == V4_HEADER || bytes == V5_HEADER;
}

static bool is_known_coding(const Bitmap *bitmap) {
    const uint32_t bits = bitmap->bits;
    if (bitmap->compression == BI_RGB)
        return bits == 1 || bits == 4 || bits == 8 || bits == 16 || bits == 24 || bits == 32;
    if (bitmap->format == FORMAT_ICO)
        return false;
    return (bitmap->compression == BI_RLE8 && bits == 8) ||
           (bitmap->compression == BI_RLE4 && bits == 4) ||
           (bitmap->compression == BI_BITFIELDS && (bits == 16 || bits == 32));
}

static bool set_size(Bitmap *bitmap, int64_t width, int64_t signed_height, GError **error) {
    /* An icon counts the rows of its mask too. */
    const int64_t height = ABS(signed_height) / (bitmap->format == FORMAT_ICO ? 2 : 1);
    if (width <= 0 || height == 0)
        return refuse_damaged(bitmap->format, "it has no pixels", error);
    if (width > IMAGE_MAX_SIDE || height > IMAGE_MAX_SIDE)
        return fail(error, ERROR_IMAGE_TOO_LARGE,
                    "the %s is %ux%u, over the limit of %d pixels a side; reduce or split it",
                    FORMATS[bitmap->format].title, (unsigned)width, (unsigned)height,
                    IMAGE_MAX_SIDE);
    bitmap->width = (int32_t)width;
    bitmap->height = (int32_t)height;
    return true;
}

static bool read_palette(Bitmap *bitmap, Encoded bytes, uint32_t header_bytes, GError **error) {
    const size_t entry_bytes = header_bytes == CORE_HEADER ? 3 : 4;
    const uint32_t most = bitmap->bits <= 8 ? 1U << bitmap->bits : 0;
    const uint32_t used = header_bytes == CORE_HEADER ? 0 : bitmap_number(bytes, 32, 4);
    if (most > 0 && used > most)
        return refuse_damaged(bitmap->format, "its palette is longer than its depth allows", error);
    bitmap->palette_end = header_bytes + entry_bytes * (most > 0 && used > 0 ? used : most);
    bitmap->is_grey = most > 0;
    for (size_t entry = header_bytes; entry < bitmap->palette_end; entry += entry_bytes) {
        const uint32_t colour = bitmap_number(bytes, entry, 3);
        bitmap->is_grey &= colour == (colour & 0xff) * 0x010101;
    }
    return true;
}

static Encoded find_profile(Encoded bytes) {
    const size_t start = bitmap_number(bytes, 112, 4), size = bitmap_number(bytes, 116, 4);
    return encoded_has(bytes, 56, "DEBM", 4) && start + size <= bytes.size
               ? (Encoded){bytes.data + start, size}
               : (Encoded){0};
}

bool bitmap_read(Format format, Encoded bytes, Bitmap *bitmap, GError **error) {
    const uint32_t header_bytes = bitmap_number(bytes, 0, 4);
    if (bytes.size < MAX(header_bytes, CORE_HEADER))
        return refuse_damaged(format, "its header is cut off", error);
    const bool is_core = header_bytes == CORE_HEADER;
    *bitmap = (Bitmap){
        .format = format,
        .bits = bitmap_number(bytes, is_core ? 10 : 14, 2),
        .compression = is_core ? BI_RGB : bitmap_number(bytes, 16, 4),
        .profile = header_bytes == V5_HEADER ? find_profile(bytes) : (Encoded){0},
    };
    if (!is_known_header(header_bytes) || (is_core && format == FORMAT_ICO) ||
        !is_known_coding(bitmap))
        return fail(error, ERROR_UNSUPPORTED_FORMAT,
                    "this kind of %s (a header of %u bytes, %u bits a pixel, compression %u) is "
                    "not supported; convert the image to PNG",
                    FORMATS[format].title, header_bytes, bitmap->bits, bitmap->compression);
    bitmap->has_alpha_mask = bitmap->compression == BI_BITFIELDS && bitmap->bits == 32 &&
                             header_bytes >= 56 && bitmap_number(bytes, 52, 4) != 0;
    if (!read_palette(bitmap, bytes, header_bytes, error))
        return false;
    /* An icon leaves these fields unused. */
    if (!is_core && format == FORMAT_BMP)
        bitmap->resolution = resolution_from((int32_t)bitmap_number(bytes, 24, 4),
                                             (int32_t)bitmap_number(bytes, 28, 4), UNIT_METRE);
    return is_core ? set_size(bitmap, bitmap_number(bytes, 4, 2), bitmap_number(bytes, 6, 2), error)
                   : set_size(bitmap, (int32_t)bitmap_number(bytes, 4, 4),
                              (int32_t)bitmap_number(bytes, 8, 4), error);
}

/* Whether the runs reach their end. The pixels that they leave out are transparent, as in browsers.
 */
static bool follow_runs(const Bitmap *bitmap, Encoded runs, bool *has_gaps) {
    int64_t x = 0, y = 0;
    for (size_t at = 0; y < bitmap->height && at + 2 <= runs.size; at += 2) {
        const uint32_t count = runs.data[at], code = runs.data[at + 1];
        if (count > 0) {
            x += count;
        } else if (code == END_OF_LINE) {
            *has_gaps |= x < bitmap->width;
            x = 0;
            y++;
        } else if (code == END_OF_BITMAP) {
            *has_gaps |= x < bitmap->width || y + 1 < bitmap->height;
            return true;
        } else if (code == DELTA) {
            *has_gaps = true;
            at += 2;
            x += bitmap_number(runs, at, 1);
            y += bitmap_number(runs, at + 1, 1);
        } else {
            at += align_up((size_t)code * bitmap->bits, 16) / 8;
            x += at + 2 <= runs.size ? code : 0;
        }
    }
    return y + (x >= bitmap->width) >= bitmap->height;
}

size_t bitmap_plane_bytes(const Bitmap *bitmap, uint32_t bits) {
    return align_up((size_t)bitmap->width * bits, 32) / 8 * (size_t)bitmap->height;
}

bool bitmap_describe(const Bitmap *bitmap, Encoded pixels, ImageHeader *header, GError **error) {
    const bool is_icon = bitmap->format == FORMAT_ICO;
    const size_t mask_bytes = is_icon && bitmap->bits < 32 ? bitmap_plane_bytes(bitmap, 1) : 0;
    bool has_alpha = is_icon || bitmap->has_alpha_mask;
    if (bitmap->compression == BI_RLE4 || bitmap->compression == BI_RLE8
            ? !follow_runs(bitmap, pixels, &has_alpha)
            : pixels.size < bitmap_plane_bytes(bitmap, bitmap->bits) + mask_bytes)
        return refuse_damaged(bitmap->format, "its picture data is cut off", error);
    *header = (ImageHeader){
        .format = bitmap->format,
        .width = bitmap->width,
        .height = bitmap->height,
        .channels = (bitmap->is_grey ? 1 : 3) + has_alpha,
        .type = SAMPLE_U8,
        .orientation = 1,
        .bits = (int32_t)bitmap->bits,
        .has_palette = bitmap->bits <= 8 && !bitmap->is_grey,
        .frames = 1,
        .has_profile = bitmap->profile.size > 0,
        .decoder_bytes = LIBRARY_BYTES + bitmap_plane_bytes(bitmap, 32),
        .resolution = bitmap->resolution,
    };
    return true;
}
