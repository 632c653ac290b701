#include "codec/tiff/lab.h"

#include <lcms2.h>

struct LabConverter {
    cmsHTRANSFORM transform;
    uint32_t bits;
    bool is_signed;
    cmsCIEXYZ white;
    cmsCIEXYZ adapted[3]; /* what each of X, Y and Z becomes under D50 */
};

LabConverter *lab_converter_new(uint32_t bits, bool is_signed, const float white[2]) {
    LabConverter converter = {.bits = bits, .is_signed = is_signed};
    cmsxyY2XYZ(&converter.white, &(cmsCIExyY){white[0], white[1], 1});
    for (int32_t axis = 0; axis < 3; axis++)
        cmsAdaptToIlluminant(&converter.adapted[axis], &converter.white, cmsD50_XYZ(),
                             &(cmsCIEXYZ){axis == 0, axis == 1, axis == 2});
    cmsHPROFILE xyz = cmsCreateXYZProfile(), srgb = cmsCreate_sRGBProfile();
    /* A table of samples would be wrong by many levels near the edge of sRGB. */
    converter.transform = cmsCreateTransform(xyz, TYPE_XYZ_DBL, srgb, TYPE_RGB_16,
                                             INTENT_RELATIVE_COLORIMETRIC, cmsFLAGS_NOOPTIMIZE);
    cmsCloseProfile(xyz);
    cmsCloseProfile(srgb);
    return converter.transform ? g_memdup2(&converter, sizeof converter) : NULL;
}

void lab_converter_free(LabConverter *converter) {
    if (converter)
        cmsDeleteTransform(converter->transform);
    g_free(converter);
}

void lab_convert(const LabConverter *converter, uint32_t values[3]) {
    const uint32_t full = (1U << converter->bits) - 1, unit = 1U << (converter->bits - 8);
    const uint32_t sign = converter->is_signed ? 128 * unit : 0;
    const cmsCIELab lab = {100.0 * values[0] / (converter->is_signed ? full : UINT8_MAX * unit),
                           (double)(values[1] ^ sign) / unit - 128,
                           (double)(values[2] ^ sign) / unit - 128};
    cmsCIEXYZ own;
    cmsLab2XYZ(&converter->white, &own, &lab);
    const cmsCIEXYZ *to = converter->adapted;
    const cmsCIEXYZ xyz = {own.X * to[0].X + own.Y * to[1].X + own.Z * to[2].X,
                           own.X * to[0].Y + own.Y * to[1].Y + own.Z * to[2].Y,
                           own.X * to[0].Z + own.Y * to[1].Z + own.Z * to[2].Z};
    uint16_t rgb[3];
    cmsDoTransform(converter->transform, &xyz, rgb, 1);
    for (int32_t channel = 0; channel < 3; channel++)
        values[channel] = (rgb[channel] * full + UINT16_MAX / 2) / UINT16_MAX;
}
