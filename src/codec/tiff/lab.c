#include "codec/tiff/lab.h"

#include <lcms2.h>

struct LabConverter {
    cmsHTRANSFORM transform;
    uint32_t bits;
    bool is_signed;
};

LabConverter *lab_converter_new(uint32_t bits, bool is_signed) {
    /* White is D50, as in Photoshop, and becomes sRGB's. */
    cmsHPROFILE lab = cmsCreateLab4Profile(NULL), srgb = cmsCreate_sRGBProfile();
    /* A table of samples would be wrong by many levels near the edge of sRGB. */
    cmsHTRANSFORM transform = cmsCreateTransform(lab, TYPE_Lab_DBL, srgb, TYPE_RGB_16,
                                                 INTENT_RELATIVE_COLORIMETRIC, cmsFLAGS_NOOPTIMIZE);
    cmsCloseProfile(lab);
    cmsCloseProfile(srgb);
    return transform ? g_memdup2(&(LabConverter){transform, bits, is_signed}, sizeof(LabConverter))
                     : NULL;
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
    uint16_t rgb[3];
    cmsDoTransform(converter->transform, &lab, rgb, 1);
    for (int32_t channel = 0; channel < 3; channel++)
        values[channel] = (rgb[channel] * full + UINT16_MAX / 2) / UINT16_MAX;
}
