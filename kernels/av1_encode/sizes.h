/* Divides a region, which is a square of 32 pixels, into the blocks that score least together. */
#pragma once

#include "kernels/av1_encode/scratch.h"

enum { REGION_CELLS = 1 << 2 * (AV1_MAX_SIZE - AV1_CELL_SIZE) };
enum { SUPERBLOCK_REGIONS = SUPERBLOCK_CELLS / REGION_CELLS };

/* Of each block that it could have, by size and then in their order. */
typedef struct {
    float of_block[AV1_MAX_SIZE - AV1_CELL_SIZE + 1][REGION_CELLS];
} RegionScores;

/* Of the block of this size that holds the cell. One that passes the picture's edge must be split.
 */
PORTABLE float whole_score(const RegionScores *scores, Spot room_left, int32_t cell, int32_t size) {
    const int32_t shift = 2 * (size - AV1_CELL_SIZE), cells = cells_along(size);
    const Spot spot = spot_in_order(first_cell(cell, size));
    if (spot.x + cells <= room_left.x && spot.y + cells <= room_left.y)
        return scores->of_block[size - AV1_CELL_SIZE][cell >> shift];
    return size == AV1_CELL_SIZE ? 0 : INFINITY;
}

/* For a cell of the region that starts at `corner`. */
PORTABLE int32_t best_size(const RegionScores *scores, const Av1Encoding *encoding, Spot corner,
                           int32_t cell) {
    const Spot room_left = {encoding->columns - corner.x, encoding->rows - corner.y};
    float halves = 0;
    int32_t size = AV1_CELL_SIZE;
    for (int32_t start = 0; start < REGION_CELLS; start += 4) {
        const float whole = whole_score(scores, room_left, start, AV1_CELL_SIZE + 1);
        float split = 0;
        for (int32_t part = start; part < start + 4; part++)
            split += whole_score(scores, room_left, part, AV1_CELL_SIZE);
        halves += fminf(whole, split);
        size += whole <= split && cell / 4 == start / 4;
    }
    return whole_score(scores, room_left, 0, AV1_MAX_SIZE) <= halves ? (int32_t)AV1_MAX_SIZE : size;
}
