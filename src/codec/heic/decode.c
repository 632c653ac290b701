#include "codec/heic/frame.h"
#include "codec/heic/tiles.h"
#include "codec/heic/video.h"
#include "codec/heif/boxes.h"
#include "codec/metadata/exif.h"
#include "image/map.h"

enum {
    FIXED_BYTES = 8 * 1024 * 1024,
    PADDING = 128,                    /* pictures are coded in whole blocks */
    DECODER_COPIES = 2,               /* libde265's, and its filters' spare */
    HELD_COPIES = DECODER_COPIES + 2, /* with libheif's, and that one as RGB */
    FILE_COPIES = 4,
    THREAD_BYTES = 6 * 1024 * 1024, /* a tile's stack, that of libde265's worker, and its tables */
};

/* The pipeline turns pictures faster, but old versions frame alpha even when told not to. */
static bool library_frames(const HeicReader *reader) {
    return reader->properties.unusual_framing ||
           heif_image_handle_has_alpha_channel(reader->handle);
}

/* Within what libheif decodes. */
static FramingWindow window_of(const HeicReader *reader) {
    if (library_frames(reader))
        return (FramingWindow){0, 0, heif_image_handle_get_width(reader->handle),
                               heif_image_handle_get_height(reader->handle)};
    return framing_window(reader->properties.aperture,
                          heif_image_handle_get_ispe_width(reader->handle),
                          heif_image_handle_get_ispe_height(reader->handle));
}

/* libheif would leave a gap black. */
static bool tiles_cover(const HeicProperties *properties, int32_t width, int32_t height) {
    if (properties->tiles == 0 || properties->tile_width == 0 || properties->tile_height == 0)
        return true;
    uint32_t columns = (uint32_t)(width - 1) / properties->tile_width + 1;
    uint32_t rows = (uint32_t)(height - 1) / properties->tile_height + 1;
    return columns * rows <= properties->tiles;
}

/* The longest that is decoded in one piece, or put together. */
static int32_t held_side(int32_t side, uint32_t tile_side) {
    return MAX(side, (int32_t)MIN(tile_side, IMAGE_MAX_SIDE)) + PADDING;
}

/* libde265 holds only a grid's tiles, so the room for its copies can go to threads. Those would
 * race to give the picture an alpha plane, and framing needs the room itself. Tiles that
 * are decoded apart leave the room of all copies. */
static size_t count_helpers(const HeicReader *reader, const ImageHeader *header,
                            const Image *copy) {
    const HeicProperties *properties = &reader->properties;
    if (properties->tiles < 2 || properties->tile_width == 0 || library_frames(reader))
        return 0;
    const Image tile = image_planar(held_side(0, properties->tile_width),
                                    held_side(0, properties->tile_height), 3, copy->type);
    g_autoptr(Video) video = heic_read_video(reader->input, header);
    const size_t threads = (video ? HELD_COPIES : DECODER_COPIES) * image_bytes(copy) /
                           (THREAD_BYTES + HELD_COPIES * image_bytes(&tile));
    return CLAMP(threads, 1, properties->tiles) - 1;
}

static GBytes *copy_block(const struct heif_image_handle *handle, heif_item_id block) {
    size_t size = heif_image_handle_get_metadata_size(handle, block);
    g_autofree uint8_t *bytes = g_try_malloc(size);
    if (!bytes || heif_image_handle_get_metadata(handle, block, bytes).code != heif_error_Ok)
        return NULL;
    return g_bytes_new_take(g_steal_pointer(&bytes), size);
}

static GBytes *copy_exif(const struct heif_image_handle *handle) {
    heif_item_id block;
    if (heif_image_handle_get_list_of_metadata_block_IDs(handle, "Exif", &block, 1) < 1)
        return NULL;
    g_autoptr(GBytes) item = copy_block(handle, block);
    return item ? boxes_copy_exif((Encoded){g_bytes_get_data(item, NULL), g_bytes_get_size(item)})
                : NULL;
}

static bool read_header(Encoded input, ImageHeader *header, GError **error) {
    g_auto(HeicReader) reader = {0};
    if (!heic_reader_open(&reader, input, error))
        return false;
    const HeicProperties *properties = &reader.properties;
    int32_t width = heif_image_handle_get_ispe_width(reader.handle);
    int32_t height = heif_image_handle_get_ispe_height(reader.handle);
    if (width > IMAGE_MAX_SIDE || height > IMAGE_MAX_SIDE)
        return fail(error, ERROR_IMAGE_TOO_LARGE,
                    "the HEIC is %dx%d, over the limit of %d pixels a side; reduce or split it",
                    width, height, IMAGE_MAX_SIDE);
    FramingWindow window = window_of(&reader);
    if (MIN(width, height) < 1 || MIN(window.width, window.height) < 1 ||
        MAX(window.width, window.height) > MAX(width, height))
        return refuse_damaged(FORMAT_HEIC, "its size is missing or impossible", error);
    if (!tiles_cover(properties, width, height))
        return refuse_damaged(FORMAT_HEIC, "its tiles do not cover the picture", error);
    int32_t colours = properties->grey ? 1 : 3;
    int32_t alphas = heif_image_handle_has_alpha_channel(reader.handle) ? 1 : 0;
    SampleType type =
        heif_image_handle_get_luma_bits_per_pixel(reader.handle) > 8 ? SAMPLE_U16 : SAMPLE_U8;
    Image copy = image_planar(held_side(width, properties->tile_width),
                              held_side(height, properties->tile_height), 3 + alphas, type);
    g_autoptr(GBytes) exif = copy_exif(reader.handle);
    *header = (ImageHeader){
        .format = FORMAT_HEIC,
        .width = window.width,
        .height = window.height,
        .channels = colours + alphas,
        .type = type,
        .orientation = library_frames(&reader)
                           ? 1
                           : framing_orientation(properties->quarter_turns, properties->mirror),
        .frames = 1,
        .has_profile =
            properties->profile.size > 0 || cicp_needs_profile(properties->cicp, colours),
        .is_hdr = cicp_is_hdr(properties->cicp) || boxes_have_gain_map(input),
        .decoder_bytes = FIXED_BYTES + FILE_COPIES * input.size + HELD_COPIES * image_bytes(&copy),
        .resolution = exif_facts(encoded_part(exif)).resolution,
    };
    header->helper_threads = count_helpers(&reader, header, &copy);
    return true;
}

static GBytes *copy_xmp(const struct heif_image_handle *handle) {
    heif_item_id blocks[16];
    int count = heif_image_handle_get_list_of_metadata_block_IDs(handle, "mime", blocks,
                                                                 G_N_ELEMENTS(blocks));
    for (int index = 0; index < count; index++) {
        const char *type = heif_image_handle_get_metadata_content_type(handle, blocks[index]);
        if (g_strcmp0(type, "application/rdf+xml") == 0)
            return copy_block(handle, blocks[index]);
    }
    return NULL;
}

static void read_metadata(Encoded input, const ImageHeader *header, Metadata *metadata) {
    g_auto(HeicReader) reader = {0};
    if (!heic_reader_open(&reader, input, NULL))
        return;
    metadata->profile =
        cicp_profile(reader.properties.cicp, reader.properties.profile, header->channels);
    metadata->exif = copy_exif(reader.handle);
    metadata->xmp = copy_xmp(reader.handle);
}

static void spread_bytes(const uint8_t *from, int32_t count, uint8_t *to, int32_t step) {
    for (int32_t index = 0; index < count; index++)
        to[index * step] = from[index];
}

/* Stretches the samples to the target's full scale. False if the plane does not fill it. */
static bool copy_plane(const HeicPicture *picture, enum heif_channel name, FramingWindow window,
                       const Image *target, int32_t channel) {
    int row_bytes = 0;
    const uint8_t *plane = heif_image_get_plane_readonly(picture, name, &row_bytes);
    if (!plane || heif_image_get_width(picture, name) < window.x + target->width ||
        heif_image_get_height(picture, name) < window.y + target->height)
        return false;
    int bits = heif_image_get_bits_per_pixel_range(picture, name);
    if (bits < 1 || bits > 16)
        return false;
    uint32_t top = (1u << bits) - 1;
    g_autofree uint16_t *stretched = g_new(uint16_t, top + 1);
    for (uint32_t level = 0; level <= top; level++)
        stretched[level] = (uint16_t)((level * (uint32_t)image_max_sample(target) + top / 2) / top);
    for (int32_t y = 0; y < target->height; y++) {
        const uint8_t *from = plane + (size_t)(window.y + y) * (size_t)row_bytes;
        uint8_t *to = image_row(target, 0, y);
        if (bits == 8 && target->type == SAMPLE_U8) {
            spread_bytes(from + window.x, target->width, to + channel, target->channels);
            continue;
        }
        for (int32_t x = 0; x < target->width; x++) {
            uint32_t level = heic_sample(from, window.x + x, bits > 8);
            heic_set_sample(to, x * target->channels + channel, target->type == SAMPLE_U16,
                            stretched[MIN(level, top)]);
        }
    }
    return true;
}

static void unpremultiply(const Image *image) {
    bool wide = image->type == SAMPLE_U16;
    uint32_t top = (uint32_t)image_max_sample(image);
    int32_t colours = image->channels - 1;
    for (int32_t y = 0; y < image->height; y++) {
        uint8_t *row = image_row(image, 0, y);
        for (int32_t pixel = 0; pixel < image->width * image->channels; pixel += image->channels) {
            uint32_t alpha = heic_sample(row, pixel + colours, wide);
            for (int32_t index = pixel; alpha > 0 && index < pixel + colours; index++)
                heic_set_sample(row, index, wide,
                                map_unpremultiply(heic_sample(row, index, wide), alpha, top));
        }
    }
}

static bool decode(Encoded input, const ImageHeader *header, int32_t reduction G_GNUC_UNUSED,
                   const Image *target, GError **error) {
    g_auto(HeicReader) reader = {0};
    if (!heic_reader_open(&reader, input, error))
        return false;
    g_autoptr(Video) video = heic_read_video(input, header);
    if (video)
        return heic_decode_tiles(&reader, video, header->helper_threads, target, error);
    /* With none, tiles are decoded by the caller, which otherwise only waits. */
    heif_context_set_max_decoding_threads(
        reader.context, header->helper_threads ? (int)header->helper_threads + 1 : 0);
    struct heif_decoding_options *options = heif_decoding_options_alloc();
    options->ignore_transformations = !library_frames(&reader);
    g_autoptr(HeicPicture) picture = NULL;
    /* Grey too, since only this conversion widens video's range and works on every grid. */
    struct heif_error result =
        heif_decode_image(reader.handle, &picture, heif_colorspace_RGB, heif_chroma_444, options);
    heif_decoding_options_free(options);
    if (!heic_reader_check(&reader, result, error))
        return false;

    static const enum heif_channel colours[] = {heif_channel_R, heif_channel_G, heif_channel_B};
    for (int32_t channel = 0; channel < target->channels; channel++) {
        bool is_alpha = image_has_alpha(target) && channel == target->channels - 1;
        enum heif_channel name = is_alpha ? heif_channel_Alpha : colours[channel % 3];
        if (!copy_plane(picture, name, window_of(&reader), target, channel))
            return refuse_damaged(FORMAT_HEIC, "its picture is smaller than it declares", error);
    }
    if (image_has_alpha(target) && heif_image_handle_is_premultiplied_alpha(reader.handle))
        unpremultiply(target);
    return true;
}

const Library heic_library = {
    .read_header = read_header,
    .read_metadata = read_metadata,
    .decode = decode,
};
