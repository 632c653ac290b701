/* Walks the frames of a GIF without decoding them (GIF89a, sections 17 to 26). It passes over the
 * padding that some writers leave between blocks. */
#pragma once

#include "codec/playback.h"

enum { GIF_SCREEN_BYTES = 13, GIF_SCREEN_FLAGS = 10 };
enum { GIF_EXTENSION = '!', GIF_FRAME = ',', GIF_TRAILER = ';', GIF_CONTROL = 0xf9 };
enum { GIF_HAS_PALETTE = 0x80, GIF_INTERLACED = 0x40 };
/* The extension that counts the plays after the first, up to that count. */
#define GIF_NETSCAPE "\x0bNETSCAPE2.0\3\1"
enum { GIF_TICKS_PER_SECOND = 100 };

typedef struct {
    Area area;
    int32_t transparent_index; /* -1 if there is none */
    int32_t ticks;
    Disposal disposal;
    bool is_interlaced;
    Encoded palette; /* its own or the screen's, at three bytes a colour; may be empty */
    int32_t root_bits;
    Encoded blocks; /* of its picture data, with the empty one if the file has that */
} GifFrame;

typedef struct {
    Encoded input;
    size_t offset;
    int32_t screen_width, screen_height;
    Encoded palette;
    int32_t plays; /* as far as the file has been walked */
    size_t blocks; /* likewise */
} GifFrames;

/* The header is read on an HTTP thread, which tiny blocks would hold for long. */
enum { GIF_MAX_BLOCKS = 1 << 22 };

GifFrames gif_frames_start(Encoded input);
/* False when no more begin, or past GIF_MAX_BLOCKS. The last one's picture may be cut off. */
bool gif_frames_next(GifFrames *frames, GifFrame *frame);
