/* Joins still files of one format, each a frame or page, into a file that holds them all. So every
 * encoder of stills serves for frames, on either back end. */
#pragma once

#include "codec/file_buffer.h"
#include "codec/playback.h"

/* How an animation's frame is shown. */
typedef struct {
    Area area; /* of the still, in the canvas */
    Delay delay;
    bool blends; /* it goes over the canvas, and is opaque wherever it is not transparent */
    bool clears; /* its area is transparent again before the next frame */
} Placement;

/* Starts zeroed, but for `plays`. */
typedef struct {
    FileBuffer file;
    int32_t plays;
    int32_t frames; /* so far; the caller counts them */

    /* For the muxer's own use. */
    size_t link; /* a place in the file that it comes back to */
    uint32_t chunks;
    double seconds;
    uint64_t ticks;
    GByteArray *tail; /* what ends the file; or NULL */
} Muxing;

/* What a format's frames can do to the canvas. */
typedef struct {
    bool has_even_corners;
    /* Every frame goes over the canvas, so only `clears` makes a pixel transparent again. Its alpha
     * is all or nothing. */
    bool always_blends;
    bool has_one_layout; /* all frames have the same channels */
} FrameRules;

typedef struct {
    bool is_animated; /* otherwise it takes whole pages, and no placements */
    FrameRules rules;
    /* The first still fills the canvas, and has the file's metadata. A still may come from the
     * sandbox, so it is not trusted. */
    bool (*add)(Muxing *muxing, Encoded still, const Placement *placement, GError **error);
    bool (*finish)(Muxing *muxing, GError **error); /* may be NULL */
} Muxer;

void muxing_clear(Muxing *muxing);
bool muxing_append(Muxing *muxing, Encoded bytes, GError **error);
/* The delay in whole ticks, rounded so that the animation keeps its length. */
uint32_t muxing_count_ticks(Muxing *muxing, Delay delay, uint32_t ticks_per_second, uint32_t most);

/* These set the error, and return false. */
bool refuse_still(Format format, GError **error);
bool refuse_past_4_gib(Format format, GError **error);
