/* The chunks that name a PNG's colour space, other than its profile. */
#pragma once

#include "codec/metadata/colour_space.h"

typedef struct {
    ColourSpace space;     /* sRGB if the file names none */
    bool outranks_profile; /* otherwise it counts only where iCCP is absent or unusable */
} PngColour;

/* Ranks them as section 4.3 of PNG's third edition does: cICP, iCCP, sRGB, then cHRM and gAMA. */
PngColour png_read_colour(Encoded file);
