/* PRIMITIVE_YUV: a 4:2:0 picture to planes of RGB. The source is its luma. The operand is its
 * chroma, with Cb and Cr interleaved as video decoders write them. */
#pragma once

#include "image/image.h"

/* A weight has 14 fractional bits. Each product drops 8 of them before the sum, as in libwebp. */
enum { YUV_PRODUCT_SHIFT = 8, YUV_SUM_SHIFT = 6 };

typedef struct {
    uint32_t luma, red_by_cr, green_by_cb, green_by_cr, blue_by_cb;
    int32_t offsets[3]; /* in the products' scale, with the rounding */
} YuvMatrix;

typedef struct {
    YuvMatrix matrix;
    int32_t depth;     /* deeper samples than 8 lie in the high bits of 16 */
    int32_t left, top; /* of the target within the source */
    bool interpolates; /* chroma, between the four nearest samples; otherwise it is repeated */
} Yuv;

typedef struct {
    int32_t channels[3];
} Rgb;

PORTABLE int32_t yuv_product(uint32_t sample, uint32_t weight) {
    return (int32_t)(sample * weight >> YUV_PRODUCT_SHIFT);
}

PORTABLE Rgb yuv_to_rgb(const YuvMatrix *matrix, uint32_t luma, uint32_t cb, uint32_t cr,
                        int32_t max_sample) {
    const int32_t grey = yuv_product(luma, matrix->luma);
    Rgb rgb = {{grey + yuv_product(cr, matrix->red_by_cr),
                grey - yuv_product(cb, matrix->green_by_cb) - yuv_product(cr, matrix->green_by_cr),
                grey + yuv_product(cb, matrix->blue_by_cb)}};
    for (int channel = 0; channel < 3; channel++)
        rgb.channels[channel] = clamp32(
            (rgb.channels[channel] + matrix->offsets[channel]) >> YUV_SUM_SHIFT, 0, max_sample);
    return rgb;
}

/* Along one axis, the chroma sample that is second nearest to a pixel. */
PORTABLE int32_t yuv_neighbour(int32_t pixel, int32_t chroma_length) {
    return clamp32(pixel / 2 + (pixel % 2 ? 1 : -1), 0, chroma_length - 1);
}

PORTABLE uint32_t yuv_sample(const Image *image, int32_t depth, int32_t index, int32_t y) {
    const uint8_t *row = image_row(image, 0, y);
    return depth == 8 ? row[index] : (uint32_t)((const uint16_t *)row)[index] >> (16 - depth);
}

/* `part` is 0 for Cb and 1 for Cr. */
PORTABLE uint32_t yuv_chroma(const Yuv *yuv, const Image *chroma, int32_t part, int32_t x,
                             int32_t y) {
    const int32_t own = x / 2 * 2 + part;
    const uint32_t nearest = yuv_sample(chroma, yuv->depth, own, y / 2);
    if (!yuv->interpolates)
        return nearest;
    const int32_t other = yuv_neighbour(x, chroma->width) * 2 + part;
    const int32_t other_y = yuv_neighbour(y, chroma->height);
    return (9 * nearest + 3 * yuv_sample(chroma, yuv->depth, other, y / 2) +
            3 * yuv_sample(chroma, yuv->depth, own, other_y) +
            yuv_sample(chroma, yuv->depth, other, other_y) + 8) /
           16;
}

/* At a position in the target. */
PORTABLE Rgb yuv_pixel(const Yuv *yuv, const Image *luma, const Image *chroma, int32_t x,
                       int32_t y) {
    x += yuv->left;
    y += yuv->top;
    return yuv_to_rgb(&yuv->matrix, yuv_sample(luma, yuv->depth, x, y),
                      yuv_chroma(yuv, chroma, 0, x, y), yuv_chroma(yuv, chroma, 1, x, y),
                      image_max_sample(luma));
}
