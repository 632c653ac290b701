#include "tests/support/sample_animation.h"

static GBytes *encode_frame(Format format, int32_t number, int32_t side) {
    const Palette palette = {4, true, {0, 0xff0000ff, 0xff00ff00, 0xffff0000}};
    const bool is_indexed = FORMATS[format].is_indexed;
    Image frame = image_interleaved(side, side, is_indexed ? 1 : 4, SAMPLE_U8);
    g_autofree uint8_t *samples = frame.data = g_malloc(image_bytes(&frame));
    for (size_t byte = 0; byte < image_bytes(&frame); byte++)
        samples[byte] = (uint8_t)((byte * byte / 61 + (size_t)number) % (is_indexed ? 4 : 256));
    const EncodeOptions options = {format, .quality = 50, .effort = 1, .lossless = number % 2,
                                   .palette = is_indexed ? &palette : NULL};
    return codec_encode(&frame, &options, NULL);
}

GBytes *sample_animation(Format format, int32_t frames, int32_t side) {
    const Muxer *muxer = codec_for(format)->muxer;
    Muxing muxing = {.plays = 2};
    for (; muxing.frames < frames; muxing.frames++) {
        g_autoptr(GBytes) still = encode_frame(format, muxing.frames, side);
        const Placement placement = {
            {0, 0, side, side}, {1, 25}, muxing.frames % 2, muxing.frames % 3};
        if (!still || !muxer->add(&muxing, encoded_part(still), &placement, NULL))
            g_error("cannot add a frame");
    }
    if (muxer->finish && !muxer->finish(&muxing, NULL))
        g_error("cannot finish an animation");
    GBytes *file = file_buffer_steal(&muxing.file);
    muxing_clear(&muxing);
    return file;
}
