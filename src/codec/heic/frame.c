/* Old versions of libheif do not open a grid's tile by itself, so each frame gets a file of its
 * own, with nothing but the units that were checked. */
#include "codec/heic/frame.h"

typedef struct heif_context HeicContext;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HeicContext, heif_context_free)
typedef struct heif_image_handle HeicHandle;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HeicHandle, heif_image_handle_release)

enum { VERSION_1_19 = 1 << 24 | 19 << 16 };
enum { MATRIX_IDENTITY = 0, MATRIX_BT_601 = 6, FULL_RANGE = 0x80 };

#define PUT_TEXT(file, text) g_byte_array_append(file, (const uint8_t *)(text), sizeof(text) - 1)

static void put_number(GByteArray *file, size_t number, guint bytes) {
    const uint32_t big_endian = GUINT32_TO_BE((uint32_t)number);
    g_byte_array_append(file, (const uint8_t *)&big_endian + sizeof big_endian - bytes, bytes);
}

static void put_unit(GByteArray *file, Encoded unit, guint length_bytes) {
    put_number(file, unit.size, length_bytes);
    g_byte_array_append(file, unit.data, (guint)unit.size);
}

/* Returns where it starts. */
static guint open_box(GByteArray *file, const char *name) {
    put_number(file, 0, 4);
    return g_byte_array_append(file, (const uint8_t *)name, 4)->len - 8;
}

static void close_box(GByteArray *file, guint start) {
    const uint32_t size = GUINT32_TO_BE(file->len - start);
    memcpy(file->data + start, &size, sizeof size);
}

/* ISO 14496-15, 8.3.3.1. Decoders take the profile and level from the sets. */
static void put_configuration(GByteArray *file, const Video *video) {
    const guint start = open_box(file, "hvcC");
    PUT_TEXT(file, "\1\1\x60\0\0\0\0\0\0\0\0\0\0\xf0\0\xfc\xfd");
    put_number(file, 0xf8f8 + 0x101 * (size_t)(video->format.depth - 8), 2);
    PUT_TEXT(file, "\0\0\x0f\3");
    const Encoded sets[] = {video->hevc.sets.vps, video->hevc.sets.sps, video->hevc.sets.pps};
    for (size_t index = 0; index < G_N_ELEMENTS(sets); index++) {
        put_number(file, (HEVC_NAL_VPS + index) << 16 | 1, 3);
        put_unit(file, sets[index], 2);
    }
    close_box(file, start);
}

/* The one with which libheif leaves the samples alone. Old versions turn every picture into RGB,
 * where the identity makes green of luma, and repeats chroma in blue and red. New ones keep YCbCr,
 * but convert it to BT.601. Version 1.19 does neither. */
static size_t harmless_matrix(void) {
    return heif_get_version_number() < VERSION_1_19 ? MATRIX_IDENTITY : MATRIX_BT_601;
}

static void put_properties(GByteArray *file, const Video *video) {
    const guint tables = open_box(file, "iprp"), all = open_box(file, "ipco");
    put_configuration(file, video);
    PUT_TEXT(file, "\0\0\0\x14"
                   "ispe\0\0\0\0");
    put_number(file, (size_t)video->tile_width, 4);
    put_number(file, (size_t)video->tile_height, 4);
    PUT_TEXT(file, "\0\0\0\x13"
                   "colrnclx\0\1\0\x0d");
    put_number(file, harmless_matrix() << 8 | FULL_RANGE, 3);
    close_box(file, all);
    PUT_TEXT(file, "\0\0\0\x16"
                   "ipma\0\0\0\0\0\0\0\1\0\1\3\x81\2\3");
    close_box(file, tables);
}

static GByteArray *wrap(const Video *video, Encoded slice) {
    GByteArray *file = g_byte_array_new();
    PUT_TEXT(file, "\0\0\0\x18"
                   "ftypheic\0\0\0\0mif1heic");
    const guint meta = open_box(file, "meta");
    PUT_TEXT(file, "\0\0\0\0");
    PUT_TEXT(file, "\0\0\0\x21"
                   "hdlr\0\0\0\0\0\0\0\0pict\0\0\0\0\0\0\0\0\0\0\0\0\0");
    PUT_TEXT(file, "\0\0\0\x0e"
                   "pitm\0\0\0\0\0\1");
    PUT_TEXT(file, "\0\0\0\x23"
                   "iinf\0\0\0\0\0\1\0\0\0\x15"
                   "infe\2\0\0\0\0\1\0\0hvc1\0");
    put_properties(file, video);
    PUT_TEXT(file, "\0\0\0\x1e"
                   "iloc\0\0\0\0\x44\0\0\1\0\1\0\0\0\1");
    put_number(file, file->len + 16, 4); /* past these two numbers and the next box's header */
    put_number(file, 4 + slice.size, 4);
    close_box(file, meta);
    const guint data = open_box(file, "mdat");
    put_unit(file, slice, 4);
    close_box(file, data);
    return file;
}

typedef struct {
    enum heif_channel names[3];
    int32_t chroma_spacing; /* from one sample to the next that is not a copy */
} Layout;

static Layout layout_of(const HeicPicture *picture) {
    return heif_image_get_colorspace(picture) == heif_colorspace_RGB
               ? (Layout){{heif_channel_G, heif_channel_B, heif_channel_R}, 2}
               : (Layout){{heif_channel_Y, heif_channel_Cb, heif_channel_Cr}, 1};
}

static bool fills_tile(const HeicPicture *picture, const Video *video) {
    const Layout layout = layout_of(picture);
    for (int32_t plane = 0; plane < 3; plane++) {
        const enum heif_channel name = layout.names[plane];
        const int32_t divisor = plane == 0 ? 1 : 2 / layout.chroma_spacing;
        if (!heif_image_has_channel(picture, name) ||
            heif_image_get_width(picture, name) != video->tile_width / divisor ||
            heif_image_get_height(picture, name) != video->tile_height / divisor ||
            heif_image_get_bits_per_pixel_range(picture, name) != video->format.depth)
            return false;
    }
    return true;
}

struct heif_error heic_decode_frame(const Video *video, Encoded slice, HeicPicture **picture) {
    g_autoptr(GByteArray) file = wrap(video, slice);
    g_autoptr(HeicContext) context = heif_context_alloc();
    g_autoptr(HeicHandle) handle = NULL;
    struct heif_error result =
        heif_context_read_from_memory_without_copy(context, file->data, file->len, NULL);
    if (result.code == heif_error_Ok)
        result = heif_context_get_primary_image_handle(context, &handle);
    if (result.code == heif_error_Ok)
        result = heif_decode_image(handle, picture, heif_colorspace_undefined,
                                   heif_chroma_undefined, NULL);
    if (result.code == heif_error_Ok && !fills_tile(*picture, video))
        return (struct heif_error){heif_error_Invalid_input, heif_suberror_Unspecified,
                                   "its picture is not what it declares"};
    result.message = g_intern_string(result.message); /* it belongs to the context */
    return result;
}

static const uint8_t *plane_row(const HeicPicture *picture, enum heif_channel name, int32_t y) {
    int row_bytes = 0;
    const uint8_t *plane = heif_image_get_plane_readonly(picture, name, &row_bytes);
    return plane + (size_t)y * (size_t)row_bytes;
}

HeicRow heic_picture_row(const HeicPicture *picture, int32_t y) {
    const Layout layout = layout_of(picture);
    const int32_t chroma_y = y / 2 * layout.chroma_spacing;
    return (HeicRow){plane_row(picture, layout.names[0], y),
                     {plane_row(picture, layout.names[1], chroma_y),
                      plane_row(picture, layout.names[2], chroma_y)},
                     layout.chroma_spacing};
}
