#include "pipeline/quality.h"

enum { POINT_COUNT = 10 };

typedef struct {
    Format format;
    int32_t least_effort;
    int32_t qualities[POINT_COUNT];
} Scale;

/* A column's qualities give photographs the same SSIM and the same Butteraugli distance, on
 * average, with libjpeg-turbo, libwebp's method 4 and libaom, all at 4:2:0. libaom spends a higher
 * effort partly on a better picture. It stops short of 100, where it turns lossless. For
 * libjxl the two measures disagree, and its rows lie halfway between them. */
/* clang-format off */
static const Scale SCALES[] = {
    {FORMAT_JPEG, 1, {1, 10, 30, 50, 70, 80, 85, 90, 95, 100}},
    {FORMAT_WEBP, 1, {1,  4, 27, 45, 66, 77, 83, 88, 94, 100}},
    {FORMAT_AVIF, 1, {1, 20, 42, 50, 59, 66, 73, 82, 91,  98}},
    {FORMAT_AVIF, 2, {1, 19, 40, 48, 57, 64, 70, 80, 90,  98}},
    {FORMAT_AVIF, 3, {1, 16, 34, 43, 52, 59, 66, 76, 88,  98}},
    {FORMAT_JXL,  1, {1,  7, 33, 50, 67, 77, 82, 87, 92,  96}},
    {FORMAT_JXL,  2, {1,  9, 33, 49, 66, 75, 80, 85, 90,  95}},
};
/* clang-format on */

static const Scale *scale_of(Format format, int32_t effort) {
    const Scale *scale = SCALES + G_N_ELEMENTS(SCALES) - 1;
    while (scale > SCALES && (scale->format != format || scale->least_effort > effort))
        scale--;
    return scale;
}

int32_t quality_like_jpeg(Format format, int32_t effort, int32_t jpeg_quality) {
    const int32_t *from = SCALES[0].qualities, *to = scale_of(format, effort)->qualities;
    int32_t point = 0;
    while (point + 2 < POINT_COUNT && from[point + 1] < jpeg_quality)
        point++;
    const int32_t span = from[point + 1] - from[point], rise = to[point + 1] - to[point];
    return to[point] + ((jpeg_quality - from[point]) * rise + span / 2) / span;
}
