/* Gives each pixel an index. Where a picture is so smooth that its errors would show as bands, the
 * nearest colour is mixed in Bayer's pattern with one from the pixel's other side. Unlike error
 * diffusion, that needs no order, stands still in an animation, and compresses well. */
#pragma once

#include "image/step.h"
#include "kernels/palette/nearest.h"

enum { DITHER_TILE_WIDTH = 64, DITHER_TILE_HEIGHT = 16 };
enum { BAYER_LEVELS = 16 };
/* Neighbours that differ by this many times a pixel's squared error, together, hide it. */
enum { ROUGH = 2 };

PORTABLE uint32_t dither_tiles_across(const Image *image) {
    return (uint32_t)divide_up(image->width, DITHER_TILE_WIDTH);
}

PORTABLE uint32_t dither_units(const Image *image) {
    return dither_tiles_across(image) * (uint32_t)divide_up(image->height, DITHER_TILE_HEIGHT);
}

PORTABLE int32_t bayer_level(int32_t x, int32_t y) {
    const int32_t mixed = x ^ y;
    return (mixed & 1) << 3 | (y & 1) << 2 | (mixed & 2) | (y & 2) >> 1;
}

/* `colours` is in ascending order, and has this one. */
PORTABLE uint32_t exact_index(const uint32_t *colours, uint32_t count, uint32_t colour) {
    uint32_t index = 0;
    for (uint32_t step = PALETTE_MAX_COLOURS / 2; step > 0; step /= 2)
        index += index + step < count && colours[index + step] <= colour ? step : 0;
    return index;
}

/* The squared distances to the four neighbours, together. */
PORTABLE int32_t roughness_at(const Image *image, const Indexing *indexing, uint32_t colour,
                              int32_t x, int32_t y) {
    int32_t sum = 0;
    for (int32_t side = 0; side < 4; side++) {
        const int32_t step = side % 2 * 2 - 1;
        const uint32_t neighbour =
            colour_at(image, indexing, clamp32(x + (side < 2 ? step : 0), 0, image->width - 1),
                      clamp32(y + (side < 2 ? 0 : step), 0, image->height - 1));
        sum += neighbour == 0 ? 0 : colour_distance(colour, colour_premultiply(neighbour));
    }
    return sum;
}

PORTABLE uint32_t dithered_index(const Image *image, const Indexing *indexing,
                                 const Nearest *nearest, uint32_t count, int32_t x, int32_t y) {
    const uint32_t colour = colour_premultiply(colour_at(image, indexing, x, y));
    if (colour == 0)
        return 0;
    const bool is_opaque = colour_is_opaque(colour);
    const uint32_t first = nearest_find(nearest, count, colour, is_opaque, false, 0);
    const Colour error = colour_difference(colour, nearest->colours[first]);
    /* The second colour is the farther one, so it never has more than half of the pattern. */
    const int32_t level = bayer_level(x, y);
    if (level >= BAYER_LEVELS / 2 || count == 1 ||
        roughness_at(image, indexing, colour, x, y) >= ROUGH * colour_product(error, error))
        return first;
    Colour beyond = colour_unpack(colour);
    UNROLLED
    for (uint32_t channel = 0; channel < COLOUR_CHANNELS; channel++)
        beyond.channels[channel] += 2 * error.channels[channel];
    const uint32_t second =
        nearest_find(nearest, count, colour_pack(beyond), is_opaque, true, first);
    const Colour step = colour_difference(nearest->colours[second], nearest->colours[first]);
    const bool is_due =
        BAYER_LEVELS * colour_product(error, step) > (level + 1) * colour_product(step, step);
    return is_due && (!is_opaque || colour_is_opaque(nearest->colours[second])) ? second : first;
}

PORTABLE void dither_unit(const Step *step, uint32_t unit, Nearest *nearest) {
    const Image image = step->source, target = step->target;
    const Indexing indexing = step->indexing;
    const Palette *palette = (const Palette *)step->operand.data;
    const uint32_t count = palette->count;
    const bool is_exact = palette->is_exact;
    if (indexing.only_exact && !is_exact)
        return;
    EACH_THREAD (thread, PALETTE_THREADS) {
        if (is_exact)
            nearest->colours[thread] = palette->colours[thread];
        else
            nearest_set(nearest, thread, colour_premultiply(palette->colours[thread]),
                        thread < count, false);
    }
    const int32_t left = (int32_t)(unit % dither_tiles_across(&image)) * DITHER_TILE_WIDTH;
    const int32_t top = (int32_t)(unit / dither_tiles_across(&image)) * DITHER_TILE_HEIGHT;
    const int32_t bottom = clamp32(top + DITHER_TILE_HEIGHT, 0, image.height);
    EACH_THREAD (thread, PALETTE_THREADS) {
        const int32_t x = left + (int32_t)thread % DITHER_TILE_WIDTH;
        for (int32_t y = top + (int32_t)thread / DITHER_TILE_WIDTH; x < image.width && y < bottom;
             y += PALETTE_THREADS / DITHER_TILE_WIDTH)
            image_row(&target, 0, y)[x] =
                (uint8_t)(is_exact ? exact_index(nearest->colours, count,
                                                 colour_at(&image, &indexing, x, y))
                                   : dithered_index(&image, &indexing, nearest, count, x, y));
    }
}
