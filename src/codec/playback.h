/* A file's frames in order. Those of an animation are composed on its canvas, as browsers do it. */
#pragma once

#include "codec/library.h"

typedef struct {
    int32_t left, top, width, height;
} Area;

/* What becomes of a frame's area before the next is drawn. */
typedef enum { DISPOSAL_KEEP, DISPOSAL_CLEAR, DISPOSAL_RESTORE } Disposal;

/* Starts with the first three members set, and the canvas's data. */
struct Playback {
    Encoded file;
    ImageHeader header; /* a player finds the frame's number here, and leaves its delay */
    Image canvas;       /* has room for the largest frame */
    int32_t played;

    /* For the player's own use. */
    size_t offset;
    void *decoder;
    GDestroyNotify free_decoder;

    /* Of the last frame. */
    Area area;
    Disposal disposal;
    uint8_t *beneath;
};

void playback_clear(Playback *playback);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Playback, playback_clear)

/* Leaves the next frame in `canvas`, and describes it in `header`. Only a document's page has
 * metadata of its own. */
bool playback_advance(Playback *playback, const Library *library, ProbeDepth depth,
                      Metadata *metadata, GError **error);
/* Library.decode for a frame that depends on those before it. */
bool play_to_page(FramePlayer *play, Encoded input, const ImageHeader *header, const Image *target,
                  GError **error);

/* For players. */

/* Disposes of the last frame. `area` then has the part of this one that lies in the canvas. */
bool playback_begin_frame(Playback *playback, Area area, Disposal disposal, GError **error);
/* `sprite` has the size of the area and the type of the canvas, but may lack its alpha. */
void playback_draw(const Playback *playback, const Image *sprite, bool blends);
/* Where a row of the area starts. */
uint8_t *playback_row(const Playback *playback, int32_t y);
