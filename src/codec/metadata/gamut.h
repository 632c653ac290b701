/* The primaries and the white of a colour space. */
#pragma once

#include <stdbool.h>

/* Of CIE 1931. */
typedef struct {
    double x, y;
} Chromaticity;

typedef struct {
    Chromaticity white, red, green, blue;
} Gamut;

extern const Gamut SRGB_GAMUT, ADOBE_RGB_GAMUT;

/* Within the rounding of the programs that write them. */
bool gamuts_match(const Gamut *one, const Gamut *other);
/* Whether the primaries enclose the white. */
bool gamut_is_possible(const Gamut *gamut);
