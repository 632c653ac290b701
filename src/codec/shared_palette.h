/* Lets the frames of an animation share one palette, though each has chosen its own. */
#pragma once

#include "image/palette.h"

/* What each of `own`'s visible colours is in `shared`. False unless `own` is exact, and all are
 * there. What is transparent becomes the first such entry of `shared`, if it has one. */
bool shared_palette_map(const Palette *shared, const Palette *own,
                        uint8_t indices[PALETTE_MAX_COLOURS]);
/* Gives the palette a transparent entry, if it lacks one and has room. Returns whether it has one.
 */
bool shared_palette_add_transparent(Palette *shared);
