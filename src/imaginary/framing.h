/* The sizes that imaginary and its library, bimg, give. Pages are laid out by them, so their
 * oddities are kept. */
#pragma once

#include "imaginary/url.h"
#include "ops/operation.h"

/* What becomes of the scaled image. */
typedef enum {
    FRAME_WHOLE,
    FRAME_CROP,  /* gravity chooses a part */
    FRAME_EMBED, /* it is centred between margins */
    FRAME_AREA,  /* top and left choose a part, which may lie outside it */
} FrameKind;

/* The image after each stage. Sides are at least 1, and may be far past any limit. */
typedef struct {
    Size zoomed, scaled, framed;
    FrameKind kind;
} Framing;

/* `image` has been turned and flipped. `was_on_its_side` says that its EXIF orientation transposes
 * it, and that the action has not been told to ignore that. */
Framing framing_of(const Action *action, Size image, bool was_on_its_side);

static inline bool size_equals(Size one, Size other) {
    return one.width == other.width && one.height == other.height;
}
