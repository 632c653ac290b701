/* Divides each square of 32 pixels into blocks. It predicts from the source's own pixels, so that
 * all squares are independent. */
#pragma once

#include "kernels/av1_encode/rank.h"
#include "kernels/av1_encode/trial.h"

enum {
    REGION_CELLS = MAX_AREA / (CELL_SIDE * CELL_SIDE),
    SUPERBLOCK_REGIONS = SUPERBLOCK_CELLS / REGION_CELLS
};

/* Each block of the size tries its most promising mode, in luma alone. */
SPECIALISED void score_blocks(Searcher *room, int32_t first, int32_t size) {
    const Group group = {first, size, REGION_CELLS >> 2 * (size - AV1_CELL_SIZE), false};
    load_blocks(room, group, false);
    propose_luma(room, group, 1, 1);
    try_batch(room, batch_from(room, group, 0, group.spots));
    EACH_TASK (spot, group.spots)
        room->scores[size - AV1_LEAST_TRANSFORM][spot] =
            room->trials[spot].bits + room->prices.block_bits[size - AV1_LEAST_TRANSFORM];
}

/* Of the block of this size that holds the cell. One that passes the picture's edge must be split.
 */
PORTABLE float whole_score(const Searcher *room, int32_t first, int32_t cell, int32_t size) {
    const int32_t shift = 2 * (size - AV1_CELL_SIZE), cells = cells_along(size);
    const Spot spot = spot_in_superblock(room->superblock.x, room->superblock.y,
                                         first + (cell >> shift << shift));
    if (spot.x + cells <= room->tile.right && spot.y + cells <= room->tile.bottom)
        return room->scores[size - AV1_LEAST_TRANSFORM][cell >> shift];
    return size == AV1_CELL_SIZE ? 0 : INFINITY;
}

PORTABLE int32_t best_size(const Searcher *room, int32_t first, int32_t cell) {
    float halves = 0;
    int32_t size = AV1_CELL_SIZE;
    for (int32_t start = 0; start < REGION_CELLS; start += 4) {
        const float whole = whole_score(room, first, start, AV1_CELL_SIZE + 1);
        float split = 0;
        for (int32_t part = start; part < start + 4; part++)
            split += whole_score(room, first, part, AV1_CELL_SIZE);
        halves += fminf(whole, split);
        size += whole <= split && cell / 4 == start / 4;
    }
    return whole_score(room, first, 0, AV1_MAX_SIZE) <= halves ? (int32_t)AV1_MAX_SIZE : size;
}

SPECIALISED bool start_searcher(const Step *step, Searcher *room) {
    if (!av1_open_scratch(step, &room->scratch))
        return false;
    EACH_THREAD (thread, AV1_SEARCH_THREADS)
        copy_share(&room->prices, &room->scratch.frame->tables.prices, sizeof room->prices, thread,
                   AV1_SEARCH_THREADS);
    return true;
}

SPECIALISED void partition_region(const Step *step, uint32_t unit, Searcher *room) {
    const int32_t superblock = (int32_t)unit / SUPERBLOCK_REGIONS,
                  first = (int32_t)unit % SUPERBLOCK_REGIONS * REGION_CELLS;
    const Av1Encoding *encoding = &step->av1_encoding;
    const int32_t x = superblock % encoding->across, y = superblock / encoding->across;
    const Spot corner = spot_in_superblock(x, y, first);
    if (corner.x >= encoding->columns || corner.y >= encoding->rows || !start_searcher(step, room))
        return;
    enter_superblock(room, x, y);
    ROLLED
    for (int32_t size = AV1_CELL_SIZE; size <= AV1_MAX_SIZE; size++)
        score_blocks(room, first, size);
    EACH_TASK (cell, REGION_CELLS) {
        const Spot spot = spot_in_superblock(x, y, first + cell);
        cell_at(&room->scratch, spot.x, spot.y)->size = (uint16_t)best_size(room, first, cell);
    }
}
