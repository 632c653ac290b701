#include "codec/gif/frames.h"
#include "codec/gif/gif.h"
#include "codec/gif/lzw.h"

enum { GROUP = 16 };
typedef uint8_t Group __attribute__((vector_size(GROUP)));
typedef uint64_t Halves __attribute__((vector_size(GROUP)));

/* For each index, RGBA in the order of memory. A transparent one is 0. */
typedef struct {
    uint32_t entries[PALETTE_MAX_COLOURS];
    int32_t transparent_index;
} Colours;

typedef struct {
    int32_t first_row, step;
} RowPass;

static bool refuse(GError **error) {
    return refuse_damaged(FORMAT_GIF, "its picture data is cut off or garbled", error);
}

/* An index beyond the palette is black, and a file without any palette is grey. */
static void load_palette(const GifFrame *frame, Colours *colours) {
    for (size_t index = 0; index < PALETTE_MAX_COLOURS; index++) {
        const uint8_t level = frame->palette.size ? 0 : (uint8_t)index;
        uint8_t entry[] = {level, level, level, UINT8_MAX};
        if (3 * index + 3 <= frame->palette.size)
            memcpy(entry, frame->palette.data + 3 * index, 3);
        memcpy(&colours->entries[index], entry, sizeof entry);
    }
    colours->transparent_index = frame->transparent_index;
    if (frame->transparent_index >= 0)
        colours->entries[frame->transparent_index] = 0;
}

/* Without a branch, since transparent pixels are often scattered at random. */
static inline void paint_some(const Colours *colours, const uint8_t *indices, size_t count,
                              uint8_t *row, size_t channels) {
    uint32_t unseen;
    for (size_t x = 0; x < count; x++) {
        const uint32_t colour = colours->entries[indices[x]];
        uint8_t *const targets[] = {(uint8_t *)&unseen, row + x * channels};
        memcpy(targets[colour != 0], &colour, channels);
    }
}

/* A word for each pixel but the last, which the next one may overwrite in part. */
static inline void paint_group(const Colours *colours, const uint8_t *indices, uint8_t *row,
                               size_t channels) {
#pragma GCC unroll 16
    for (size_t x = 0; x < GROUP; x++)
        memcpy(row + x * channels, &colours->entries[indices[x]],
               x == GROUP - 1 ? channels : sizeof(uint32_t));
}

static inline void paint_row(const Colours *colours, const uint8_t *indices, size_t count,
                             uint8_t *row, size_t channels) {
    for (; count >= GROUP; count -= GROUP, indices += GROUP, row += GROUP * channels) {
        Group group;
        memcpy(&group, indices, sizeof group);
        const Halves hidden = (Halves)(group == (uint8_t)colours->transparent_index);
        if (colours->transparent_index < 0 || !(hidden[0] | hidden[1]))
            paint_group(colours, indices, row, channels);
        else if (~(hidden[0] & hidden[1]))
            paint_some(colours, indices, GROUP, row, channels);
    }
    paint_some(colours, indices, count, row, channels);
}

static void paint(const Playback *playback, const GifFrame *frame, const LzwPicture *picture) {
    static const RowPass PLAIN[] = {{0, 1}, {0}};
    static const RowPass INTERLACED[] = {{0, 8}, {4, 8}, {2, 4}, {1, 2}, {0}};
    Colours colours;
    load_palette(frame, &colours);
    size_t offset = 0;
    for (const RowPass *pass = frame->is_interlaced ? INTERLACED : PLAIN; pass->step; pass++) {
        for (int32_t y = pass->first_row; y < frame->area.height && offset < picture->count;
             y += pass->step, offset += (size_t)frame->area.width) {
            const size_t count = MIN((size_t)playback->area.width, picture->count - offset);
            if (y < playback->area.height && image_has_alpha(&playback->canvas))
                paint_row(&colours, picture->indices + offset, count, playback_row(playback, y), 4);
            else if (y < playback->area.height)
                paint_row(&colours, picture->indices + offset, count, playback_row(playback, y), 3);
        }
    }
}

/* The smallest spacers have a transparent frame with no data at all. */
static bool is_spacer(const GifFrame *frame) {
    return frame->transparent_index >= 0 && frame->blocks.size == 1 && frame->blocks.data[0] == 0;
}

static bool next_frame(Playback *playback, GifFrame *frame) {
    GifFrames frames = gif_frames_start(playback->file);
    frames.offset = MAX(frames.offset, playback->offset);
    const bool begins = gif_frames_next(&frames, frame);
    playback->offset = frames.offset;
    return begins;
}

bool gif_format_play(Playback *playback, GError **error) {
    GifFrame frame;
    if (!next_frame(playback, &frame))
        return refuse(error);
    playback->header.delay = (Delay){(uint32_t)frame.ticks, GIF_TICKS_PER_SECOND};
    const size_t pixels = (size_t)frame.area.width * (size_t)frame.area.height;
    const bool is_cut_off = playback->offset > playback->file.size;
    const size_t needed =
        (is_cut_off && playback->header.allows_partial) || is_spacer(&frame) ? 0 : pixels;
    /* Asked before the canvas is touched, which for a large one takes seconds. */
    if (needed > frame.blocks.size * LZW_MAX_PIXELS_PER_BYTE)
        return refuse(error);
    LzwPicture picture = {0};
    const bool played = playback_begin_frame(playback, frame.area, frame.disposal, error) &&
                        lzw_decode(frame.blocks, frame.root_bits, pixels, &picture, error) &&
                        (picture.count >= needed || refuse(error));
    if (played)
        paint(playback, &frame, &picture);
    g_free(picture.memory);
    return played;
}
