#include "codec/metadata/gamut.h"

#include <math.h>

const Gamut SRGB_GAMUT = {{0.3127, 0.329}, {0.64, 0.33}, {0.3, 0.6}, {0.15, 0.06}};
const Gamut ADOBE_RGB_GAMUT = {{0.3127, 0.329}, {0.64, 0.33}, {0.21, 0.71}, {0.15, 0.06}};

static bool is_near(Chromaticity one, Chromaticity other) {
    return fabs(one.x - other.x) <= 0.001 && fabs(one.y - other.y) <= 0.001;
}

bool gamuts_match(const Gamut *one, const Gamut *other) {
    return is_near(one->white, other->white) && is_near(one->red, other->red) &&
           is_near(one->green, other->green) && is_near(one->blue, other->blue);
}

/* Twice the triangle's area, with the sign of its direction. */
static double area(Chromaticity a, Chromaticity b, Chromaticity c) {
    return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

bool gamut_is_possible(const Gamut *gamut) {
    const Chromaticity corners[] = {gamut->red, gamut->green, gamut->blue};
    const double direction = copysign(1, area(gamut->red, gamut->green, gamut->blue));
    for (int index = 0; index < 3; index++) {
        if (fmax(corners[index].x, corners[index].y) > 1 ||
            direction * area(corners[index], corners[(index + 1) % 3], gamut->white) < 0.001)
            return false;
    }
    return true;
}
