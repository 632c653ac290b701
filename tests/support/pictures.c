#include "tests/support/pictures.h"

#include <glib.h>
#include <string.h>

static uint32_t byte_at(Picture picture, uint32_t x, uint32_t y, uint32_t style, uint32_t noise) {
    switch (picture) {
    case PICTURE_FLAT:
        return style;
    case PICTURE_GRAIN:
        return (x + 2 * y) / 8 + noise % (2u << (x / 64 + y / 16) % 6);
    case PICTURE_TILES:
        return (x % (style + 5) * 977 + y % 7) * (x % (style + 5) + 131) >> 3;
    case PICTURE_SPECKS:
        return noise < 2 ? style : 255;
    case PICTURE_BANDS:
        return y / 40 % 2 ? noise : x;
    case PICTURE_TEXT:
        return y % 14 < 9 && (x / 12 * 7 + y / 3 * (x / 36 + style)) % 5 < 2 ? 0 : 255;
    default:
        return noise;
    }
}

Image picture_draw(Image pixels, Picture picture, uint32_t seed) {
    pixels.data = g_malloc(image_bytes(&pixels));
    uint32_t noise = seed;
    const uint32_t style = noise % 256;
    for (int32_t y = 0; y < pixels.height; y++) {
        uint8_t *row = image_row(&pixels, 0, y);
        for (uint32_t x = 0; x < pixels.row_bytes; x++) {
            noise = noise * 1664525 + 1013904223;
            row[x] = (uint8_t)byte_at(picture, x, (uint32_t)y, style, noise >> 24);
        }
    }
    return pixels;
}

void picture_split(const Image *pixels, const Image *planes) {
    const size_t size = (size_t)bytes_of_type(pixels->type);
    for (int32_t y = 0; y < pixels->height; y++) {
        const uint8_t *sample = image_row(pixels, 0, y);
        for (size_t x = 0; x < (size_t)pixels->width; x++) {
            for (int32_t plane = 0; plane < pixels->channels; plane++, sample += size)
                memcpy(image_row(planes, plane, y) + x * size, sample, size);
        }
    }
}
