/* libwebp decodes each picture. Its own player of animations would hold two more canvases. */
#include "codec/playback.h"
#include "codec/webp/container.h"
#include "codec/webp/webp.h"

#include <webp/decode.h>

static bool decode_picture(const WebpFrame *frame, const Image *target, GError **error) {
    WebPDecoderConfig config;
    if (!WebPInitDecoderConfig(&config))
        return fail(error, ERROR_NOT_IMPLEMENTED,
                    "the installed libwebp does not fit this build; rebuild prismd");
    config.output.colorspace = image_has_alpha(target) ? MODE_RGBA : MODE_RGB;
    config.output.is_external_memory = true;
    config.output.u.RGBA = (WebPRGBABuffer){
        .rgba = target->data, .stride = (int)target->row_bytes, .size = image_bytes(target)};
    switch (WebPDecode(frame->picture.data, frame->picture.size, &config)) {
    case VP8_STATUS_OK:
        return true;
    case VP8_STATUS_OUT_OF_MEMORY:
        return refuse_for_memory(FORMAT_WEBP, error);
    default:
        return refuse_damaged(FORMAT_WEBP, "its picture data is invalid or incomplete", error);
    }
}

static bool draw_frame(const Playback *playback, const WebpFrame *frame, GError **error) {
    Image sprite =
        image_interleaved(frame->width, frame->height, playback->canvas.channels, SAMPLE_U8);
    g_autofree uint8_t *pixels = sprite.data = g_try_malloc0(image_bytes(&sprite));
    if (!pixels)
        return refuse_for_memory(FORMAT_WEBP, error);
    if (!decode_picture(frame, &sprite, error))
        return false;
    playback_draw(playback, &sprite, frame->blends && frame->has_alpha);
    return true;
}

static bool play(Playback *playback, GError **error) {
    if (!playback->decoder) {
        playback->decoder = g_new0(WebpContainer, 1);
        playback->free_decoder = g_free;
        if (!webp_container_open(playback->file, playback->decoder, error))
            return false;
    }
    WebpFrame frame;
    if (!webp_container_next_frame(playback->decoder, &frame, error))
        return false;
    playback->header.delay = (Delay){(uint32_t)frame.milliseconds, 1000};
    return playback_begin_frame(playback, (Area){frame.left, frame.top, frame.width, frame.height},
                                frame.disposes ? DISPOSAL_CLEAR : DISPOSAL_KEEP, error) &&
           draw_frame(playback, &frame, error);
}

static bool decode(Encoded input, const ImageHeader *header, int32_t reduction G_GNUC_UNUSED,
                   const Image *target, GError **error) {
    WebpContainer container;
    if (!webp_container_open(input, &container, error))
        return false;
    if (container.animated)
        return play_to_page(play, input, header, target, error);
    WebpFrame frame;
    return webp_container_next_frame(&container, &frame, error) &&
           decode_picture(&frame, target, error);
}

const Library webp_library = {
    .read_header = webp_format_read_header,
    .read_page = read_page_like_the_first,
    .read_metadata = webp_format_read_metadata,
    .decode = decode,
    .encode = webp_format_encode,
    .play = play,
};
