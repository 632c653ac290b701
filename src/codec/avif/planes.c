#include "codec/avif/planes.h"

#include <glib.h>
#include <string.h>

/* Over two fifths of a screenshot's pixels repeat their neighbours, even once it is resized. A
 * photograph seldom has a fifth, and palettes then only cost time. */
enum { PIXELS_PER_FLAT_PIXEL = 3 };

enum { BLOCK_SIDE = 8, MID_GREY = 128 };

bool avif_planes_suit_palettes(const avifImage *image) {
    const size_t pitch = image->yuvRowBytes[AVIF_CHAN_Y];
    size_t visible = 0, flat = 0;
    for (size_t y = 1; y < image->height; y++) {
        const uint8_t *row = image->yuvPlanes[AVIF_CHAN_Y] + y * pitch, *above = row - pitch;
        for (size_t x = 1; x < image->width; x++) {
            if (image->alphaPlane && image->alphaPlane[y * image->alphaRowBytes + x] == 0)
                continue;
            visible++;
            flat += row[x] == row[x - 1] && row[x] == above[x] && row[x] == above[x - 1];
        }
    }
    return flat * PIXELS_PER_FLAT_PIXEL > visible;
}

/* Leaves `colour` as it is if nothing is visible in the block or beside it. */
static void find_visible_colour(const Image *image, int32_t left, int32_t top, uint8_t *colour) {
    const int32_t colours = image->channels - 1;
    uint32_t sums[IMAGE_MAX_CHANNELS] = {0}, weight = 0;
    for (int32_t y = MAX(top - 1, 0); y < MIN(top + BLOCK_SIDE + 1, image->height); y++) {
        for (int32_t x = MAX(left - 1, 0); x < MIN(left + BLOCK_SIDE + 1, image->width); x++) {
            const uint8_t *pixel = image_row(image, 0, y) + x * image->channels;
            for (int32_t channel = 0; channel < colours; channel++)
                sums[channel] += (uint32_t)(pixel[channel] * pixel[colours]);
            weight += pixel[colours];
        }
    }
    for (int32_t channel = 0; weight > 0 && channel < colours; channel++)
        colour[channel] = (uint8_t)((sums[channel] + weight / 2) / weight);
}

void avif_planes_fill_hidden(const Image *image) {
    const int32_t colours = image->channels - 1;
    for (int32_t top = 0; top < image->height; top += BLOCK_SIDE) {
        uint8_t colour[IMAGE_MAX_CHANNELS] = {MID_GREY, MID_GREY, MID_GREY};
        for (int32_t left = 0; left < image->width; left += BLOCK_SIDE) {
            find_visible_colour(image, left, top, colour);
            for (int32_t y = top; y < MIN(top + BLOCK_SIDE, image->height); y++) {
                for (int32_t x = left; x < MIN(left + BLOCK_SIDE, image->width); x++) {
                    uint8_t *pixel = image_row(image, 0, y) + x * image->channels;
                    if (pixel[colours] == 0)
                        memcpy(pixel, colour, (size_t)colours);
                }
            }
        }
    }
}
