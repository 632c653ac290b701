#include "codec/gif/gif.h"

#include "codec/gif/frames.h"
#include "codec/gif/lzw.h"

/* The header is read on an HTTP thread. This is a little more than 1920x1080. */
enum { MAX_INSPECTED_PIXELS = 1 << 21 };

static bool covers_canvas(const GifFrame *frame, const ImageHeader *header) {
    const Area *area = &frame->area;
    return area->left == 0 && area->top == 0 && area->width >= header->width &&
           area->height >= header->height;
}

/* Many writers name a transparent index in every frame, though only later ones use it. */
static bool is_opaque_after_all(const GifFrame *frame) {
    const size_t pixels = (size_t)frame->area.width * (size_t)frame->area.height;
    LzwPicture picture = {0};
    const bool is_opaque = MAX(pixels, frame->blocks.size / 2) <= MAX_INSPECTED_PIXELS &&
                           lzw_decode(frame->blocks, frame->root_bits, pixels, &picture, NULL) &&
                           picture.count == pixels &&
                           !memchr(picture.indices, frame->transparent_index, pixels);
    g_free(picture.memory);
    return is_opaque;
}

/* Counts the frames, and finds what it takes to show one of them, or all. */
static void survey(GifFrames *frames, GifFrame frame, int32_t page, bool starts_opaque,
                   ImageHeader *header) {
    bool was_opaque = false, needs_alpha = false, restores = false;
    do {
        const bool is_opaque = header->frames == 0 ? starts_opaque
                                                   : was_opaque || (frame.transparent_index < 0 &&
                                                                    covers_canvas(&frame, header));
        needs_alpha |= !is_opaque && (page == ALL_FRAMES || page == header->frames);
        if (page == ALL_FRAMES || header->frames <= page) {
            const size_t pixels = (size_t)frame.area.width * (size_t)frame.area.height;
            header->decoder_bytes =
                MAX(header->decoder_bytes, lzw_decoder_bytes(frame.blocks, pixels));
            restores |= frame.disposal == DISPOSAL_RESTORE;
        }
        if (frame.disposal != DISPOSAL_RESTORE)
            was_opaque = is_opaque && frame.disposal == DISPOSAL_KEEP;
        header->frames++;
    } while (gif_frames_next(frames, &frame));
    header->channels = needs_alpha ? 4 : 3;
    header->plays = frames->plays;
    const Image canvas = header_shape(header, 1);
    header->decoder_bytes += restores ? image_bytes(&canvas) : 0;
}

/* `header` has 0 channels, or else describes the first frame. */
static bool read_page(Encoded input, int32_t page, ImageHeader *header, GError **error) {
    const int32_t first_channels = header->channels;
    GifFrames frames = gif_frames_start(input);
    GifFrame first;
    if (!gif_frames_next(&frames, &first))
        return refuse_damaged(FORMAT_GIF, "it ends before its first frame", error);
    /* Browsers enlarge the screen to hold the first frame, and clip the others. */
    const int32_t width = MAX(frames.screen_width, first.area.left + first.area.width);
    const int32_t height = MAX(frames.screen_height, first.area.top + first.area.height);
    if (width > IMAGE_MAX_SIDE || height > IMAGE_MAX_SIDE)
        return fail(error, ERROR_IMAGE_TOO_LARGE,
                    "the GIF is %dx%d, over the limit of %d pixels a side; reduce or split it",
                    width, height, IMAGE_MAX_SIDE);
    if (width == 0 || height == 0)
        return refuse_damaged(FORMAT_GIF, "it has no pixels", error);
    *header = (ImageHeader){
        .format = FORMAT_GIF,
        .width = width,
        .height = height,
        .type = SAMPLE_U8,
        .orientation = 1,
        .bits = 8,
        .has_palette = true,
        .page = MAX(page, 0),
    };
    const bool starts_opaque =
        first_channels ? first_channels == 3
                       : covers_canvas(&first, header) &&
                             (first.transparent_index < 0 || is_opaque_after_all(&first));
    survey(&frames, first, page, starts_opaque, header);
    return frames.blocks <= GIF_MAX_BLOCKS ||
           fail(error, ERROR_IMAGE_TOO_LARGE,
                "the GIF is over the limit of %d blocks; save it again", GIF_MAX_BLOCKS);
}

static bool read_header(Encoded input, ImageHeader *header, GError **error) {
    header->channels = 0;
    return read_page(input, 0, header, error);
}

static bool decode(Encoded input, const ImageHeader *header, int32_t reduction G_GNUC_UNUSED,
                   const Image *target, GError **error) {
    return play_to_page(gif_format_play, input, header, target, error);
}

static bool read_palette(Encoded input, Palette *palette) {
    const Encoded colours = gif_frames_start(input).palette;
    *palette = (Palette){.count = (uint32_t)colours.size / 3};
    for (uint32_t index = 0; index < palette->count; index++) {
        const uint8_t *rgb = colours.data + 3 * (size_t)index;
        palette->colours[index] = 0xff000000 | (uint32_t)(rgb[2] << 16 | rgb[1] << 8 | rgb[0]);
    }
    return palette->count > 0;
}

const Codec gif_codec = {
    .library = {.read_header = read_header,
                .read_page = read_page,
                .decode = decode,
                .encode = gif_format_encode,
                .play = gif_format_play},
    .encoder_bytes = gif_format_encoder_bytes,
    .read_palette = read_palette,
    .muxer = &gif_muxer,
};
