/* Row filters. A row takes the one whose residuals have the least sum of magnitudes, as in libpng.
 */
#pragma once

#include "kernels/png_encode/scratch.h"
#include "kernels/png_filters.h"

enum { ROW_THREADS = 128 };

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

/* `sum` plus the magnitudes of four differences, each taken as a signed byte. */
PORTABLE uint32_t add_residuals(uint32_t sum, uint32_t bytes, uint32_t predictions) {
    const uint32_t high = 0x80808080;
    const uint32_t lifted =
        ((bytes | high) - (predictions & ~high)) ^ ((bytes ^ predictions) & high);
    return sum + byte_distances(lifted, high);
}

/* Adds one thread's bytes to its own `scores`. Their order does not matter, so it takes the planes
 * a word at a time. */
SPECIALISED void score_row(const Step *step, int32_t y, uint32_t thread, uint32_t *scores) {
    const Image image = step->source;
    const uint32_t size = (uint32_t)bytes_of_type(image.type),
                   row_bytes = (uint32_t)image.width * size;
    const uint32_t words = (row_bytes + 3) / 4;
    for (uint32_t index = thread; index < words * (uint32_t)image.channels; index += ROW_THREADS) {
        const uint32_t word = index % words,
                       kept = UINT32_MAX >> 8 * (4 - least(row_bytes - 4 * word, 4));
        const uint32_t *row =
            (const uint32_t *)image_row(&image, (int32_t)(index / words), y) + word;
        const uint32_t *row_above = y > 0 ? row - image.row_bytes / 4 : row,
                       has_above = y > 0 ? kept : 0;
        const uint32_t here = load_word(row) & kept, above = load_word(row_above) & has_above;
        const uint32_t left = funnel_left(here, word > 0 ? load_word(row - 1) : 0, 8 * size) & kept;
        const uint32_t corner =
            funnel_left(above, word > 0 ? load_word(row_above - 1) : 0, 8 * size) & has_above;
        uint32_t paeth[4];
        UNROLLED
        for (int32_t byte = 0; byte < 4; byte++)
            paeth[byte] = (uint32_t)predict_paeth(pick_byte(left, byte), pick_byte(above, byte),
                                                  pick_byte(corner, byte));
        const uint32_t average = (left & above) + (((left ^ above) & 0xfefefefe) >> 1);
        const uint32_t predictions[ROW_FILTERS] = {0, left, above, average, pack_low_bytes(paeth)};
        UNROLLED
        for (uint32_t filter = 0; filter < ROW_FILTERS; filter++)
            scores[filter] = add_residuals(scores[filter], here, predictions[filter]);
    }
}

/* `scores` are those of the whole row. */
PORTABLE void filter_row(const Step *step, int32_t y, uint32_t thread, const uint32_t *scores) {
    uint32_t filter = FILTER_NONE;
    for (uint32_t other = FILTER_SUB; other < ROW_FILTERS; other++)
        filter = scores[other] < scores[filter] ? other : filter;
    const Image image = step->source;
    assume_global(image.data);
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
