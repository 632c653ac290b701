/* How a frame divides into tiles, superblocks, cells and patches, and the order of those. */
#pragma once

#include "image/av1_encoding.h"

enum { CELL_SIDE = 1 << AV1_CELL_SIZE, SUPERBLOCK_SIDE = 1 << AV1_SUPERBLOCK_SIZE };
enum {
    CELLS_ABREAST = SUPERBLOCK_SIDE / CELL_SIDE,
    SUPERBLOCK_CELLS = CELLS_ABREAST * CELLS_ABREAST
};

/* A patch is 4x4 pixels. */
enum { PATCH_SIDE = 1 << AV1_LEAST_TRANSFORM, PATCH_AREA = PATCH_SIDE * PATCH_SIDE };
enum { CELL_PATCHES = 4, SUPERBLOCK_PATCHES = SUPERBLOCK_CELLS * CELL_PATCHES };

PORTABLE int32_t superblock_count(const Av1Encoding *encoding) {
    return encoding->across * encoding->down;
}

PORTABLE int32_t plane_shift(const Av1Encoding *encoding, int32_t plane) {
    return plane > 0 ? encoding->chroma_shift : 0;
}

/* In cells. */
typedef struct {
    int32_t x, y;
} Spot;

/* Blocks are coded in the order of the cells' interleaved coordinates. */
PORTABLE Spot spot_in_order(int32_t order) {
    const Spot spot = {(order & 1) | (order >> 1 & 2) | (order >> 2 & 4),
                       (order >> 1 & 1) | (order >> 2 & 2) | (order >> 3 & 4)};
    return spot;
}

PORTABLE int32_t order_of(int32_t x, int32_t y) {
    return (x & 1) | (y & 1) << 1 | (x & 2) << 1 | (y & 2) << 2 | (x & 4) << 2 | (y & 4) << 3;
}

PORTABLE Spot spot_in_superblock(int32_t x, int32_t y, int32_t order) {
    const Spot inner = spot_in_order(order),
               spot = {x * CELLS_ABREAST + inner.x, y * CELLS_ABREAST + inner.y};
    return spot;
}

PORTABLE int32_t cells_along(int32_t size) {
    return 1 << (size - AV1_CELL_SIZE);
}

/* The cell that starts the block of this size around another. */
PORTABLE int32_t first_cell(int32_t cell, int32_t size) {
    return cell >> 2 * (size - AV1_CELL_SIZE) << 2 * (size - AV1_CELL_SIZE);
}

PORTABLE int32_t superblock_index(const Av1Encoding *encoding, Spot spot) {
    return spot.y / CELLS_ABREAST * encoding->across + spot.x / CELLS_ABREAST;
}

/* In cells, and cut off at the picture's edges. */
typedef struct {
    int32_t index, left, top, right, bottom;
} Av1Tile;

PORTABLE Av1Tile tile_around(const Av1Encoding *encoding, Spot spot) {
    const int32_t width = encoding->tile_width * CELLS_ABREAST,
                  height = encoding->tile_height * CELLS_ABREAST;
    const int32_t column = spot.x / width, row = spot.y / height;
    const Av1Tile tile = {row * encoding->tiles_across + column, column * width, row * height,
                          lesser((column + 1) * width, encoding->columns),
                          lesser((row + 1) * height, encoding->rows)};
    return tile;
}
