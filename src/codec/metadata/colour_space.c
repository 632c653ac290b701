#include "codec/metadata/colour_space.h"

#include <lcms2.h>
#include <math.h>

enum { CURVE_POINTS = 4096 };

bool colour_space_needs_profile(const ColourSpace *space, int32_t channels) {
    return space->gamma > 0 || space->to_light || space->is_narrow ||
           (channels >= 3 && !gamuts_match(&space->gamut, &SRGB_GAMUT));
}

static cmsToneCurve *new_formula(double gamma) {
    enum { SRGB_FORM = 4 };
    static const double srgb[] = {2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045};
    return gamma > 0 ? cmsBuildGamma(NULL, gamma)
                     : cmsBuildParametricToneCurve(NULL, SRGB_FORM, srgb);
}

static cmsToneCurve *new_curve(const ColourSpace *space) {
    cmsToneCurve *formula = new_formula(space->gamma);
    if (!formula || !(space->to_light || space->is_narrow))
        return formula;
    uint16_t table[CURVE_POINTS];
    for (int32_t point = 0; point < CURVE_POINTS; point++) {
        double signal = (double)point / (CURVE_POINTS - 1);
        if (space->is_narrow)
            signal = CLAMP((255 * signal - 16) / 219, 0, 1);
        const double light = space->to_light
                                 ? space->to_light(signal)
                                 : (double)cmsEvalToneCurveFloat(formula, (float)signal);
        table[point] = (uint16_t)lround(CLAMP(light, 0, 1) * UINT16_MAX);
    }
    cmsFreeToneCurve(formula);
    return cmsBuildTabulatedToneCurve16(NULL, CURVE_POINTS, table);
}

/* The time of making, in section 7.2.8 of ICC.1, would defeat caches. It becomes the year 2000. */
static GBytes *serialise(cmsHPROFILE profile) {
    enum { DATE_OFFSET = 24 };
    static const uint8_t DATE[12] = {2000 >> 8, 2000 & 0xff, 0, 1, 0, 1};
    cmsUInt32Number size = 0;
    if (!cmsSaveProfileToMem(profile, NULL, &size))
        return NULL;
    g_autofree uint8_t *bytes = g_malloc0(size);
    if (!cmsSaveProfileToMem(profile, bytes, &size))
        return NULL;
    memcpy(bytes + DATE_OFFSET, DATE, sizeof DATE);
    return g_bytes_new_take(g_steal_pointer(&bytes), size);
}

static cmsCIExyY lit(Chromaticity colour) {
    return (cmsCIExyY){colour.x, colour.y, 1};
}

GBytes *colour_space_profile(const ColourSpace *space, int32_t channels) {
    cmsToneCurve *curve = colour_space_needs_profile(space, channels) ? new_curve(space) : NULL;
    if (!curve)
        return NULL;
    const Gamut *gamut = &space->gamut;
    const cmsCIExyY white = lit(gamut->white);
    const cmsCIExyYTRIPLE corners = {lit(gamut->red), lit(gamut->green), lit(gamut->blue)};
    cmsToneCurve *curves[] = {curve, curve, curve};
    cmsHPROFILE profile = channels >= 3 ? cmsCreateRGBProfile(&white, &corners, curves)
                                        : cmsCreateGrayProfile(cmsD50_xyY(), curve);
    cmsFreeToneCurve(curve);
    if (!profile)
        return NULL;
    GBytes *bytes = serialise(profile);
    cmsCloseProfile(profile);
    return bytes;
}

GBytes *adobe_rgb_profile(void) {
    return colour_space_profile(&(ColourSpace){ADOBE_RGB_GAMUT, .gamma = 563.0 / 256}, 3);
}
