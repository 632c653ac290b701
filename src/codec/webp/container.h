/* Finds the parts of a WebP file, and allocates nothing. libwebp's demuxer would allocate for every
 * chunk, and refuse a whole picture for a flaw in the metadata after it. */
#pragma once

#include "codec/library.h"

/* A chunk is its name, its length, and its data padded to an even length. The file is one chunk,
 * whose data is "WEBP" and further chunks. */
enum { NAME_BYTES = 4, CHUNK_DATA = 8 };
enum { VP8X_FLAGS = 0, VP8X_WIDTH = 4, VP8X_HEIGHT = 7, VP8X_BYTES = 10 };
enum { ANMF_LEFT = 0, ANMF_TOP = 3, ANMF_DURATION = 12, ANMF_FLAGS = 15, ANMF_BYTES = 16 };
enum { ANIM_PLAYS = 4, ANIM_BYTES = 6 };
enum { FRAME_DISPOSES = 1, FRAME_REPLACES = 2 };

typedef struct {
    int32_t width, height; /* of the canvas */
    bool animated;
    int32_t plays;
    bool declares_alpha;
    Encoded profile, exif, xmp; /* unchecked; empty if absent or cut off */
    Encoded unread;             /* the chunks from the next frame on; empty after the last */
} WebpContainer;

/* It lies within the canvas. A still has one, which fills it. */
typedef struct {
    Encoded picture; /* for WebPDecode */
    Encoded stream;  /* the data of its lossy or lossless chunk */
    int32_t left, top, width, height;
    int32_t milliseconds;
    bool has_alpha;
    bool lossless;
    bool blends;   /* goes over what is beneath it, instead of replacing it */
    bool disposes; /* its rectangle is cleared before the next frame */
} WebpFrame;

/* `input` has been recognised as WebP. On success there is a frame to read. */
bool webp_container_open(Encoded input, WebpContainer *container, GError **error);
bool webp_container_next_frame(WebpContainer *container, WebpFrame *frame, GError **error);

static inline bool webp_frame_fills(const WebpFrame *frame, const WebpContainer *container) {
    return frame->width == container->width && frame->height == container->height;
}
