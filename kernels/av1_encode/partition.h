/* Divides each square of 32 pixels into blocks. It predicts from the source's own pixels, so that
 * all squares are independent. */
#pragma once

#include "kernels/av1_encode/rank.h"
#include "kernels/av1_encode/trial.h"

enum {
    REGION_CELLS = MAX_AREA / (CELL_SIDE * CELL_SIDE),
    SUPERBLOCK_REGIONS = SUPERBLOCK_CELLS / REGION_CELLS
};

#define PM (room->prices.X_PM)
#define PT (room->prices.X_PT)
#define PTURN (room->prices.X_PTURN)
#define PC (room->prices.X_PC)

/* Adds the best score of each spot to its own. */
SPECIALISED void score_group(Searcher *room, Group group) {
    const int32_t types = group.size < AV1_MAX_SIZE ? PT : 1;
    const int32_t blocks = block_count(group),
                  trials = group.is_chroma ? blocks : blocks * PM * types;
    load_blocks(room, group, false);
    if (group.is_chroma) {
        EACH_TASK(block, blocks) {
            const Trial trial = {{AV1_DC, 0, 0, 0, 0}, (uint8_t)block, 0};
            room->trials[block] = trial;
        }
    } else {
        propose_luma(room, group, PM, types, PTURN);
    }
    ROLLED
    for (Batch batch = batch_from(room, group, 0, trials); batch.first < trials;
         batch.first += batch.count)
        try_batch(room, batch);
    EACH_TASK(spot, group.spots) {
        float bits = room->trials[spot].bits,
              *score = &room->scores[group.size - AV1_LEAST_TRANSFORM][spot];
        for (int32_t other = spot + group.spots; other < trials; other += group.spots)
            bits = group.is_chroma ? bits + room->trials[other].bits
                                   : fminf(bits, room->trials[other].bits);
        *score =
            bits +
            (group.is_chroma ? *score : room->prices.block_bits[group.size - AV1_LEAST_TRANSFORM]);
    }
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
    const int32_t kinds = lesser(encoding->planes, 1 + PC);
    ROLLED
    for (int32_t turn = 0; turn < kinds * (AV1_MAX_SIZE - AV1_CELL_SIZE + 1); turn++) {
        const int32_t larger = turn >> (kinds - 1);
        const Group group = {first, AV1_CELL_SIZE + larger, REGION_CELLS >> 2 * larger,
                             (turn & (kinds - 1)) > 0};
        score_group(room, group);
    }
    EACH_TASK(cell, REGION_CELLS) {
        const Spot spot = spot_in_superblock(x, y, first + cell);
        cell_at(&room->scratch, spot.x, spot.y)->size = (uint16_t)best_size(room, first, cell);
    }
}
