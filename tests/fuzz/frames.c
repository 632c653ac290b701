/* A libFuzzer target for files of several frames: their players, the differ, and the muxers, whose
 * stills may come from the sandbox. */
#include "codec/codec.h"
#include "codec/differ.h"
#include "tests/support/libraries.h"

enum { MAX_PIXELS = 1 << 12, MAX_FRAMES = 8, MAX_DECODER_BYTES = 64 << 20 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void differ_frame(Differ *differ, const Image *frame) {
    const Image canvas = differ_canvas(frame->width, frame->height);
    g_autofree uint8_t *room = g_malloc(image_bytes(&canvas));
    if (differ_add(differ, frame, (Delay){0}) && differ->frames > 1) {
        const Area area = differ_take_patch(differ, room).placement.area;
        g_assert(area.left + area.width <= frame->width && area.top + area.height <= frame->height);
    }
}

static void play(const Library *library, Encoded file) {
    ImageHeader all;
    if (!library_probe(library, file, ALL_FRAMES, READ_HEADER_ALONE, &all, NULL, NULL) ||
        (int64_t)all.width * all.height > MAX_PIXELS || all.largest_frame_pixels > MAX_PIXELS ||
        all.decoder_bytes > MAX_DECODER_BYTES)
        return;
    all.allows_partial = file.size % 2;
    Image first = header_shape(&all, 1);
    g_autofree uint8_t *pixels = first.data =
        g_malloc(MAX(all.largest_frame_bytes, image_bytes(&first)));
    if (!header_is_of_all_frames(&all)) {
        library->decode(file, &all, 1, &first, NULL);
        return;
    }
    const Muxer *muxer = codec_for(all.format)->muxer;
    const EncodeOptions encoding = {all.format, .quality = 50,
                                    .has_palette = FORMATS[all.format].is_indexed};
    Differ differ = {.options = differ_options(&encoding, muxer->rules, all.allows_partial)};
    g_auto(Playback) playback = {file, all, .canvas = first};
    while (playback.played < MIN(all.frames, MAX_FRAMES) &&
           playback_advance(&playback, library, READ_HEADER_ALONE, NULL, NULL)) {
        if (muxer->is_animated && first.type == SAMPLE_U8 && first.channels >= 3)
            differ_frame(&differ, &first);
    }
    differ_clear(&differ);
}

static void mux(const Muxer *muxer, Encoded still) {
    const Placement placement = {{0, 0, 1, 1}, .delay = {(uint32_t)still.size, 7}};
    Muxing muxing = {.plays = 0};
    while (muxing.frames < 2 && muxer->add(&muxing, still, &placement, NULL))
        muxing.frames++;
    if (muxing.frames == 2 && muxer->finish)
        muxer->finish(&muxing, NULL);
    muxing_clear(&muxing);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const Encoded file = {data, size};
    const Format format = format_by_content(file);
    if (format == FORMAT_NONE || !FORMATS[format].has_frames || !codec_for(format)->muxer)
        return 0;
    play(SANDBOXED_LIBRARIES[format] ? SANDBOXED_LIBRARIES[format] : &codec_for(format)->library,
         file);
    /* Only the daemon's own encoder makes the stills of an array. */
    if (format != FORMAT_NPY)
        mux(codec_for(format)->muxer, file);
    return 0;
}
