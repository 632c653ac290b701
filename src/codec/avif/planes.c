#include "codec/avif/planes.h"

#include <glib.h>

/* Under a fifth of a photograph's pixels repeat both neighbours, and over two fifths of a
 * screenshot's do, even once it is resized. */
enum { PIXELS_PER_FLAT_PIXEL = 3 };

enum { BLOCK_SIDE = 8, MID_GREY = 128 };

typedef struct {
    uint8_t *samples;
    size_t row_bytes;
    uint32_t width, height;
    uint32_t shift_x, shift_y; /* from its positions to the picture's */
} Plane;

static Plane plane_of(const avifImage *image, int channel) {
    avifPixelFormatInfo info;
    avifGetPixelFormatInfo(image->yuvFormat, &info);
    const uint32_t shift_x = channel == AVIF_CHAN_Y ? 0 : (uint32_t)info.chromaShiftX;
    const uint32_t shift_y = channel == AVIF_CHAN_Y ? 0 : (uint32_t)info.chromaShiftY;
    return (Plane){image->yuvPlanes[channel],
                   image->yuvRowBytes[channel],
                   (image->width + shift_x) >> shift_x,
                   (image->height + shift_y) >> shift_y,
                   shift_x,
                   shift_y};
}

/* A sample of chroma shows in any of the pixels that it covers. */
static bool is_visible(const avifImage *image, const Plane *plane, uint32_t x, uint32_t y) {
    if (!image->alphaPlane)
        return true;
    const uint32_t left = x << plane->shift_x, right = MIN(left + plane->shift_x, image->width - 1);
    const uint32_t top = y << plane->shift_y, bottom = MIN(top + plane->shift_y, image->height - 1);
    const uint8_t *upper = image->alphaPlane + (size_t)top * image->alphaRowBytes;
    const uint8_t *lower = image->alphaPlane + (size_t)bottom * image->alphaRowBytes;
    return upper[left] || upper[right] || lower[left] || lower[right];
}

bool avif_planes_are_graphic(const avifImage *image) {
    const Plane luma = plane_of(image, AVIF_CHAN_Y);
    size_t visible = 0, flat = 0;
    for (uint32_t y = 1; y < luma.height; y++) {
        const uint8_t *row = luma.samples + y * luma.row_bytes, *above = row - luma.row_bytes;
        for (uint32_t x = 1; x < luma.width; x++) {
            if (!is_visible(image, &luma, x, y))
                continue;
            visible++;
            flat += row[x] == row[x - 1] && row[x] == above[x] && row[x] == above[x - 1];
        }
    }
    return flat * PIXELS_PER_FLAT_PIXEL > visible;
}

/* The hidden samples get the mean of the visible ones, or `fill` if there are none. Returns that.
 */
static uint8_t flatten_block(const avifImage *image, const Plane *plane, uint32_t left,
                             uint32_t top, uint8_t fill) {
    const uint32_t right = MIN(left + BLOCK_SIDE, plane->width);
    const uint32_t bottom = MIN(top + BLOCK_SIDE, plane->height);
    uint8_t *hidden[BLOCK_SIDE * BLOCK_SIDE];
    uint32_t hidden_count = 0, visible_count = 0, sum = 0;
    for (uint32_t y = top; y < bottom; y++) {
        uint8_t *row = plane->samples + y * plane->row_bytes;
        for (uint32_t x = left; x < right; x++) {
            if (is_visible(image, plane, x, y)) {
                visible_count++;
                sum += row[x];
            } else {
                hidden[hidden_count++] = &row[x];
            }
        }
    }
    if (visible_count > 0)
        fill = (uint8_t)((sum + visible_count / 2) / visible_count);
    for (uint32_t index = 0; index < hidden_count; index++)
        *hidden[index] = fill;
    return fill;
}

void avif_planes_flatten_hidden(const avifImage *image) {
    const int channels = image->yuvFormat == AVIF_PIXEL_FORMAT_YUV400 ? 1 : AVIF_PLANE_COUNT_YUV;
    for (int channel = 0; image->alphaPlane && channel < channels; channel++) {
        const Plane plane = plane_of(image, channel);
        for (uint32_t top = 0; top < plane.height; top += BLOCK_SIDE) {
            uint8_t fill = MID_GREY;
            for (uint32_t left = 0; left < plane.width; left += BLOCK_SIDE)
                fill = flatten_block(image, &plane, left, top, fill);
        }
    }
}
