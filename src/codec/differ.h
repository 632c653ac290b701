/* Turns an animation's whole frames into patches that hold only what changes. Each patch comes a
 * frame late, since how it is disposed of may depend on the next. */
#pragma once

#include "codec/muxer.h"

typedef struct {
    FrameRules rules;
    bool is_lossy;     /* so colours beneath transparency bleed, and are left as they are */
    uint8_t tolerance; /* a colour that has moved no further has not changed */
    /* Inside a patch, a cell with no change is transparent. Its width is 1, or a multiple of 4. */
    int32_t cell_width, cell_height;
} DifferOptions;

typedef struct {
    Image pixels; /* interleaved RGB or RGBA */
    Placement placement;
} Patch;

/* Starts zeroed, but for `options`. Its images are RGBA, with 0 for what is transparent. */
typedef struct {
    DifferOptions options;
    uint8_t *memory;
    Image shown, waiting, next;
    Delay waiting_delay, next_delay;
    bool has_alpha;
    int32_t frames, patches;
} Differ;

DifferOptions differ_options(const EncodeOptions *encoding, FrameRules rules, bool has_new_shades);

enum { DIFFER_CANVASES = 3 }; /* that a differ takes */

/* The room for a patch of such frames. */
Image differ_canvas(int32_t width, int32_t height);
void differ_clear(Differ *differ);

/* `frame` is interleaved RGB or RGBA of 8 bits, and all have one shape. Unless it is the first, the
 * caller must then take a patch. It takes one more after the last. */
bool differ_add(Differ *differ, const Image *frame, Delay delay);
/* `room` is for a differ_canvas. */
Patch differ_take_patch(Differ *differ, uint8_t *room);
