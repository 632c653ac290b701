/* ICC profiles for the colour spaces that files describe in other ways. */
#pragma once

#include "codec/library.h"
#include "codec/metadata/gamut.h"

typedef struct {
    Gamut gamut;
    double gamma; /* the power that gives linear light; 0 for sRGB's curve */
    /* If not NULL, this gives the light in place of `gamma`. Both sides run from 0 to 1. */
    double (*to_light)(double signal);
    bool is_narrow; /* black is 16 and white 235, on the scale of 8 bits */
} ColourSpace;

/* Whether the samples would be misread as sRGB. */
bool colour_space_needs_profile(const ColourSpace *space, int32_t channels);
/* NULL if none is needed. The same space always gives the same bytes. */
GBytes *colour_space_profile(const ColourSpace *space, int32_t channels);

GBytes *adobe_rgb_profile(void);
