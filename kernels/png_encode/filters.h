/* Row filters. A row takes the one whose residuals have the least sum of magnitudes, as in libpng.
 */
#pragma once

#include "kernels/png_encode/scratch.h"
#include "kernels/png_filters.h"

enum { ROW_THREADS = 256 };

typedef struct {
    int32_t here, left, above, corner;
} Neighbours;

/* For byte `part` of a pixel in the file, where samples are big-endian. */
PORTABLE Neighbours neighbours_of(const Image *image, int32_t x, int32_t y, int32_t part) {
    const int32_t size = bytes_of_type(image->type), wide = size - 1;
    const uint8_t *here = image_row(image, part >> wide, y) + (x * size + (~part & wide));
    Neighbours bytes = {*here, x > 0 ? *(here - size) : 0, y > 0 ? *(here - image->row_bytes) : 0,
                        x > 0 && y > 0 ? *(here - image->row_bytes - size) : 0};
    return bytes;
}

PORTABLE int32_t prediction(Neighbours bytes, uint32_t filter) {
    switch (filter) {
    case FILTER_SUB:
        return bytes.left;
    case FILTER_UP:
        return bytes.above;
    case FILTER_AVERAGE:
        return (bytes.left + bytes.above) >> 1;
    case FILTER_PAETH:
        return predict_paeth(bytes.left, bytes.above, bytes.corner);
    default:
        return 0;
    }
}

/* Adds one thread's pixels to its own `scores`. */
SPECIALISED void score_row(const Step *step, int32_t y, uint32_t thread, uint32_t *scores) {
    const Image image = step->source;
    for (int32_t x = (int32_t)thread; x < image.width; x += ROW_THREADS) {
        for (int32_t part = 0; part < image.channels * bytes_of_type(image.type); part++) {
            const Neighbours bytes = neighbours_of(&image, x, y, part);
            UNROLLED
            for (uint32_t filter = 0; filter < ROW_FILTERS; filter++)
                scores[filter] +=
                    (uint32_t)magnitude((int8_t)(bytes.here - prediction(bytes, filter)));
        }
    }
}

/* `scores` are those of the whole row. */
PORTABLE void filter_row(const Step *step, int32_t y, uint32_t thread, const uint32_t *scores) {
    uint32_t filter = FILTER_NONE;
    for (uint32_t other = FILTER_SUB; other < ROW_FILTERS; other++)
        filter = scores[other] < scores[filter] ? other : filter;
    const Image image = step->source;
    const int32_t parts = image.channels * bytes_of_type(image.type);
    uint8_t *row = png_scratch(step).filtered + (size_t)y * step->png_encoding.row_bytes;
    if (thread == 0)
        row[0] = (uint8_t)filter;
    for (int32_t x = (int32_t)thread; x < image.width; x += ROW_THREADS) {
        for (int32_t part = 0; part < parts; part++) {
            const Neighbours bytes = neighbours_of(&image, x, y, part);
            row[1 + x * parts + part] = (uint8_t)(bytes.here - prediction(bytes, filter));
        }
    }
}
