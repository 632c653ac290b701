#include "codec/gif/frames.h"

enum { SCREEN_WIDTH = 6, SCREEN_HEIGHT = 8 };
enum { FRAME_LEFT = 0, FRAME_TOP = 2, FRAME_WIDTH = 4, FRAME_HEIGHT = 6, FRAME_FLAGS = 8 };
enum { FRAME_BYTES = 9 };
enum { CONTROL_FLAGS = 1, CONTROL_DELAY = 2, CONTROL_INDEX = 4 };
enum { PADDING = 0, APPLICATION = 0xff };

/* 0 beyond the end of the file. */
static uint8_t peek(const GifFrames *frames, size_t ahead) {
    size_t offset = frames->offset + ahead;
    return offset < frames->input.size ? frames->input.data[offset] : 0;
}

static int32_t peek_word(const GifFrames *frames, size_t ahead) {
    return peek(frames, ahead) | peek(frames, ahead + 1) << 8;
}

static uint8_t take(GifFrames *frames) {
    uint8_t byte = peek(frames, 0);
    frames->offset++;
    return byte;
}

/* From `start` up to the walk's place, as far as the file goes. */
static Encoded passed_since(const GifFrames *frames, size_t start) {
    const size_t end = MIN(frames->offset, frames->input.size);
    return (Encoded){frames->input.data + MIN(start, end), end - MIN(start, end)};
}

static Encoded take_palette(GifFrames *frames, uint8_t flags) {
    const size_t start = frames->offset;
    frames->offset += flags & GIF_HAS_PALETTE ? (size_t)3 << ((flags & 7) + 1) : 0;
    return passed_since(frames, start);
}

static Encoded take_blocks(GifFrames *frames) {
    const size_t start = frames->offset;
    for (uint8_t size = take(frames); size > 0 && frames->blocks++ < GIF_MAX_BLOCKS;
         size = take(frames))
        frames->offset += size;
    return passed_since(frames, start);
}

static void read_control(const GifFrames *frames, GifFrame *frame) {
    /* Browsers take 4, which some writers use, for 3. */
    static const Disposal DISPOSALS[8] = {
        [2] = DISPOSAL_CLEAR, [3] = DISPOSAL_RESTORE, [4] = DISPOSAL_RESTORE};
    const uint8_t flags = peek(frames, CONTROL_FLAGS);
    frame->transparent_index = flags & 1 ? peek(frames, CONTROL_INDEX) : -1;
    frame->disposal = DISPOSALS[flags >> 2 & 7];
    frame->ticks = peek_word(frames, CONTROL_DELAY);
}

static void read_repeats(GifFrames *frames) {
    const size_t length = sizeof GIF_NETSCAPE - 1;
    if (!encoded_has(frames->input, frames->offset, GIF_NETSCAPE, length))
        return;
    const int32_t repeats = peek_word(frames, length);
    frames->plays = repeats ? repeats + 1 : 0;
}

static void read_extension(GifFrames *frames, GifFrame *frame) {
    const uint8_t label = take(frames);
    if (label == GIF_CONTROL && peek(frames, 0) >= CONTROL_INDEX)
        read_control(frames, frame);
    else if (label == APPLICATION)
        read_repeats(frames);
    take_blocks(frames);
}

static bool read_frame(GifFrames *frames, GifFrame *frame) {
    if (frames->input.size - frames->offset < FRAME_BYTES)
        return false;
    frame->area = (Area){peek_word(frames, FRAME_LEFT), peek_word(frames, FRAME_TOP),
                         peek_word(frames, FRAME_WIDTH), peek_word(frames, FRAME_HEIGHT)};
    const uint8_t flags = peek(frames, FRAME_FLAGS);
    frames->offset += FRAME_BYTES;
    frame->is_interlaced = flags & GIF_INTERLACED;
    frame->palette = flags & GIF_HAS_PALETTE ? take_palette(frames, flags) : frames->palette;
    frame->root_bits = take(frames);
    frame->blocks = take_blocks(frames);
    return true;
}

GifFrames gif_frames_start(Encoded input) {
    GifFrames frames = {.input = input, .plays = 1};
    frames.screen_width = peek_word(&frames, SCREEN_WIDTH);
    frames.screen_height = peek_word(&frames, SCREEN_HEIGHT);
    const uint8_t flags = peek(&frames, GIF_SCREEN_FLAGS);
    frames.offset = GIF_SCREEN_BYTES;
    frames.palette = take_palette(&frames, flags);
    return frames;
}

bool gif_frames_next(GifFrames *frames, GifFrame *frame) {
    *frame = (GifFrame){.transparent_index = -1};
    while (frames->offset < frames->input.size && frames->blocks++ < GIF_MAX_BLOCKS) {
        const uint8_t kind = take(frames);
        if (kind == GIF_EXTENSION)
            read_extension(frames, frame);
        else if (kind != PADDING)
            return kind == GIF_FRAME && read_frame(frames, frame);
    }
    return false;
}
