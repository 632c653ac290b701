#include "codec/heic/video.h"

#include "codec/heic/items.h"
#include "codec/heic/properties.h"
#include "codec/heif/boxes.h"
#include "codec/video/hevc.h"
#include "codec/video/nal_reader.h"

/* Ample for the most items that a file may have. */
enum { MAX_META_BYTES = 1 << 20 };
/* ISO 14496-15, 8.3.3.1: the byte that ends in the size of a unit's length. */
enum { HVCC_LENGTH_SIZE = 21, LENGTH_BYTES = 4 };
enum { NAL_DELIMITER = 35, NAL_SUFFIX_SEI = 40 };
/* What libheif demands of a grid's tiles, after ISO 23000-22, 7.3.11.4.2. */
enum { MIN_TILE_SIDE = 64 };

/* A tile may serve in several places, but a small file must not become a long stream. */
enum { MAX_REPEATED_BYTES = 16 << 20 };

/* Delimiters, filler and supplemental information do not change the picture. */
static bool is_ignored(Encoded unit) {
    return nal_type(unit) >= NAL_DELIMITER && nal_type(unit) <= NAL_SUFFIX_SEI;
}

/* Empty if it is cut off. */
static Encoded take_unit(Encoded *unread, size_t length_bytes) {
    const uint64_t bytes = boxes_take_number(unread, length_bytes);
    const Encoded unit = {unread->data, bytes <= unread->size ? bytes : 0};
    boxes_skip(unread, bytes);
    return unit;
}

/* There must be one of each. */
static bool find_sets(Encoded configuration, HevcSets *sets) {
    boxes_skip(&configuration, HVCC_LENGTH_SIZE);
    if ((boxes_take_number(&configuration, 1) & 3) != LENGTH_BYTES - 1)
        return false;
    for (uint64_t arrays = boxes_take_number(&configuration, 1); arrays > 0; arrays--) {
        boxes_skip(&configuration, 1);
        for (uint64_t units = boxes_take_number(&configuration, 2); units > 0; units--) {
            const Encoded unit = take_unit(&configuration, 2);
            Encoded *set = nal_type(unit) == HEVC_NAL_VPS   ? &sets->vps
                           : nal_type(unit) == HEVC_NAL_SPS ? &sets->sps
                           : nal_type(unit) == HEVC_NAL_PPS ? &sets->pps
                                                            : NULL;
            if (set && set->size == 0)
                *set = unit;
            else if (!is_ignored(unit))
                return false;
        }
    }
    return true;
}

/* A frame must be one slice. Between slices, libde265 filters chroma unlike other decoders. */
static bool add_frame(Video *video, const HevcStream *stream, Encoded data) {
    const guint before = video->frames->len;
    while (data.size > 0) {
        const Encoded unit = take_unit(&data, LENGTH_BYTES);
        if (is_ignored(unit))
            continue;
        if (video->frames->len > before || !hevc_check_slice(stream, unit))
            return false;
        g_array_append_val(video->frames, unit);
    }
    return video->frames->len > before;
}

/* ISO 23008-12, 6.6.2.3.2. Each tile must show. */
static bool grid_fits(Encoded layout, uint32_t tiles, const Video *video) {
    const bool is_known = boxes_take_number(&layout, 1) == 0;
    const size_t side_bytes = boxes_take_number(&layout, 1) & 1 ? 4 : 2;
    const uint64_t rows = boxes_take_number(&layout, 1) + 1;
    const uint64_t columns = boxes_take_number(&layout, 1) + 1;
    const uint64_t width = boxes_take_number(&layout, side_bytes);
    const uint64_t height = boxes_take_number(&layout, side_bytes);
    return is_known && rows * columns == tiles && width == (uint64_t)video->width &&
           height == (uint64_t)video->height &&
           columns == (uint64_t)divide_up(video->width, video->tile_width) &&
           rows == (uint64_t)divide_up(video->height, video->tile_height) &&
           MIN(video->tile_width, video->tile_height) >= MIN_TILE_SIDE;
}

static bool is_plain_tile(const HeicItem *tile, const HeicItem *first) {
    return tile && heic_item_is(tile, "hvc1") && tile->is_whole &&
           tile->associations.size == first->associations.size &&
           encoded_has(tile->associations, 0, (const char *)first->associations.data,
                       first->associations.size);
}

static bool add_tiles(Video *video, const HevcStream *stream, GHashTable *items,
                      const HeicItem *grid, size_t file_bytes) {
    if (!grid->is_whole || !grid_fits(grid->data, grid->source_count, video))
        return false;
    size_t bytes = 0;
    const HeicItem *first = heic_source(items, grid, 0);
    for (uint32_t index = 0; index < grid->source_count; index++) {
        const HeicItem *tile = heic_source(items, grid, index);
        if (!is_plain_tile(tile, first) ||
            (bytes += tile->data.size) > file_bytes + MAX_REPEATED_BYTES ||
            !add_frame(video, stream, tile->data))
            return false;
    }
    return true;
}

static bool add_frames(Video *video, const HevcStream *stream, GHashTable *items,
                       const HeicItem *primary, size_t file_bytes) {
    if (heic_item_is(primary, "grid"))
        return add_tiles(video, stream, items, primary, file_bytes);
    return is_plain_tile(primary, primary) && primary->source_count == 0 &&
           video->width == video->tile_width && video->height == video->tile_height &&
           add_frame(video, stream, primary->data);
}

/* The header comes from the sandbox, and sizes every buffer. */
static bool fit_to_header(Video *video, const HeicProperties *properties, const HevcStream *stream,
                          const ImageHeader *header) {
    if (properties->width - 1 >= IMAGE_MAX_SIDE || properties->height - 1 >= IMAGE_MAX_SIDE)
        return false;
    video->width = (int32_t)properties->width;
    video->height = (int32_t)properties->height;
    const FramingWindow window = framing_window(properties->aperture, video->width, video->height);
    video->yuv.left = window.x;
    video->yuv.top = window.y;
    return window.width == header->width && window.height == header->height &&
           header->type == video_sample_type(video) &&
           (properties->tiles == 0 || (properties->tile_width == (uint32_t)video->tile_width &&
                                       properties->tile_height == (uint32_t)video->tile_height)) &&
           yuv_matrix(properties->has_coding ? properties->coding : stream->coding,
                      stream->format.depth, &video->yuv.matrix);
}

Video *heic_read_video(Encoded file, const ImageHeader *header) {
    const Encoded meta = boxes_meta(file);
    if (header->channels != 3 || meta.size > MAX_META_BYTES)
        return NULL;
    g_autoptr(GHashTable) items = heic_list_items(file);
    const HeicItem *primary = heic_primary(items, meta);
    const HeicProperties properties = heic_properties(meta, items, primary);
    HevcSets sets = {0};
    HevcStream stream;
    if (!primary || properties.unusual_framing || properties.has_framed_source ||
        !find_sets(properties.configuration, &sets) || !hevc_read_sets(&sets, &stream))
        return NULL;
    g_autoptr(Video) video = hevc_new_video(&stream);
    const bool is_regular = fit_to_header(video, &properties, &stream, header) &&
                            add_frames(video, &stream, items, primary, file.size);
    return is_regular ? g_steal_pointer(&video) : NULL;
}
