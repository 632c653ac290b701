/* Divides each square of 32 pixels into blocks. It predicts from the source's own pixels, so that
 * all squares are independent. */
#pragma once

#include "kernels/av1_encode/rank.h"
#include "kernels/av1_encode/trial.h"

/* Each block of the size tries its most promising mode, in luma alone. */
SPECIALISED void score_blocks(Searcher *room, int32_t first, int32_t size) {
    const Group group = {first, size, REGION_CELLS >> 2 * (size - AV1_CELL_SIZE), false};
    load_blocks(room, group, false);
    rank_modes(room, group, size > AV1_CELL_SIZE);
    propose_luma(room, group, 1, 1);
    try_batch(room, batch_from(room, group, 0, group.spots));
    EACH_TASK (spot, group.spots)
        room->scores.of_block[size - AV1_CELL_SIZE][spot] =
            room->trials[spot].bits + room->prices.block_bits[size - AV1_LEAST_TRANSFORM];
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
        cell_at(&room->scratch, spot.x, spot.y)->size =
            (uint16_t)best_size(&room->scores, encoding, corner, cell);
    }
}
