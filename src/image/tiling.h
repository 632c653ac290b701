/* Units that are tiles. They run across, then down, then through the planes. */
#pragma once

#include "image/image.h"

typedef struct {
    int32_t width, height; /* of a whole tile */
    int32_t planes;        /* 1 if a unit takes all channels */
} Tiling;

typedef struct {
    int32_t plane, x, y, width, height;
} Tile;

PORTABLE Tile tile_at(const Image *image, Tiling tiling, uint32_t unit) {
    const uint32_t across = (uint32_t)divide_up(image->width, tiling.width);
    const uint32_t down = (uint32_t)divide_up(image->height, tiling.height);
    const int32_t x = (int32_t)(unit % across) * tiling.width;
    const int32_t y = (int32_t)(unit / across % down) * tiling.height;
    const Tile tile = {(int32_t)(unit / across / down), x, y,
                       lesser(tiling.width, image->width - x),
                       lesser(tiling.height, image->height - y)};
    return tile;
}
