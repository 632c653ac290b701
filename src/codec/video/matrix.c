#include "codec/video/matrix.h"

#include <math.h>

/* ITU-T H.273, table 4: the shares of red and blue in luma. Unspecified is taken for BT.601. */
static const struct {
    double red, blue;
} SHARES[] = {
    [1] = {0.2126, 0.0722}, [MATRIX_UNSPECIFIED] = {0.299, 0.114},
    [4] = {0.30, 0.11},     [5] = {0.299, 0.114},
    [6] = {0.299, 0.114},   [7] = {0.212, 0.087},
    [9] = {0.2627, 0.0593},
};

static uint32_t to_weight(double factor) {
    return (uint32_t)lround(factor * (1 << (YUV_PRODUCT_SHIFT + YUV_SUM_SHIFT)));
}

bool yuv_matrix(YuvCoding coding, int32_t depth, YuvMatrix *matrix) {
    if ((size_t)coding.matrix >= sizeof SHARES / sizeof *SHARES || SHARES[coding.matrix].red == 0)
        return false;
    const double red = SHARES[coding.matrix].red, blue = SHARES[coding.matrix].blue;
    const double green = 1 - red - blue, top = depth > 8 ? UINT16_MAX : UINT8_MAX;
    const uint32_t unit = 1u << (depth - 8), levels = 256 * unit - 1;
    const double chroma = 2 * top / (coding.full_range ? levels : 224 * unit);
    *matrix = (YuvMatrix){.luma = to_weight(top / (coding.full_range ? levels : 219 * unit)),
                          .red_by_cr = to_weight(chroma * (1 - red)),
                          .green_by_cb = to_weight(chroma * (1 - blue) * blue / green),
                          .green_by_cr = to_weight(chroma * (1 - red) * red / green),
                          .blue_by_cb = to_weight(chroma * (1 - blue))};
    const uint32_t black = coding.full_range ? 0 : 16 * unit, neutral = 128 * unit;
    const int32_t base = (1 << (YUV_SUM_SHIFT - 1)) - yuv_product(black, matrix->luma);
    matrix->offsets[0] = base - yuv_product(neutral, matrix->red_by_cr);
    matrix->offsets[1] = base + yuv_product(neutral, matrix->green_by_cb) +
                         yuv_product(neutral, matrix->green_by_cr);
    matrix->offsets[2] = base - yuv_product(neutral, matrix->blue_by_cb);
    return true;
}
