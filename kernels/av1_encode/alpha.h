/* Chooses the blocks of alpha's frame, and finds their levels. That frame is lossless: every patch
 * has a Walsh-Hadamard transform of its own, and is predicted from what the source has around it.
 * So all superblocks are independent, and a thread takes each patch. */
#pragma once

#include "kernels/av1_encode/predict.h"
#include "kernels/av1_encode/sizes.h"

/* Costs are rough, and in eighths of a bit. */
enum { BLOCK_COST = 40, CODED_PATCH_COST = 48, LEVEL_COST = 16, MODE_COST = 8 };

typedef struct {
    Av1Scratch scratch;
    uint8_t edges[SUPERBLOCK_PATCHES][4 * PATCH_SIDE + 1];
    uint32_t costs[SUPERBLOCK_CELLS][AV1_LUMA_MODES];
    RegionScores scores[SUPERBLOCK_REGIONS];
    uint8_t modes[AV1_MAX_SIZE - AV1_CELL_SIZE + 1][SUPERBLOCK_CELLS]; /* at blocks' first cells */
    uint8_t sizes[SUPERBLOCK_CELLS];
    uint32_t has_levels[SUPERBLOCK_CELLS]; /* at blocks' first cells */
} AlphaRoom;

/* Undoes section 7.13.2.10. */
SPECIALISED void walsh_hadamard(int32_t *line, int32_t pitch) {
    const int32_t sum = line[0] + line[pitch], difference = line[3 * pitch] - line[2 * pitch];
    const int32_t half = (sum - difference) >> 1;
    const int32_t second = half - line[2 * pitch], fourth = half - line[pitch];
    line[0] = sum - second;
    line[pitch] = second;
    line[2 * pitch] = difference + fourth;
    line[3 * pitch] = fourth;
}

typedef struct {
    int32_t left, top;
    uint32_t rows[PATCH_SIDE];
    uint8_t *edge; /* its corner */
    int32_t dc;
} Patch;

/* A block's patches are decoded row by row, which decides how far their edges reach. */
PORTABLE Reach reach_of_patch(Reach block, int32_t size, int32_t left, int32_t top) {
    const int32_t right = top == block.top ? block.right : block.left + (1 << size);
    const int32_t bottom = left == block.left ? block.bottom : top + PATCH_SIDE;
    const Reach reach = {left,
                         top,
                         right,
                         bottom,
                         block.has_above || top > block.top,
                         block.has_left || left > block.left};
    return reach;
}

/* The thread's own, as a part of a block of this size. */
SPECIALISED Patch load_patch(AlphaRoom *room, Spot superblock, int32_t thread, int32_t size) {
    const Av1Scratch *scratch = &room->scratch;
    const int32_t cell = thread / CELL_PATCHES;
    const Spot own = spot_in_superblock(superblock.x, superblock.y, cell),
               first = spot_in_superblock(superblock.x, superblock.y, first_cell(cell, size));
    const Av1Tile tile = tile_around(&scratch->encoding, own);
    const Reach reach =
        reach_of_patch(reach_of_block(&tile, first, cells_along(size), AV1_CELL_SIZE), size,
                       own.x * CELL_SIDE + thread % 2 * PATCH_SIDE,
                       own.y * CELL_SIDE + thread / 2 % 2 * PATCH_SIDE);
    Patch patch = {reach.left, reach.top, {0}, room->edges[thread] + 2 * PATCH_SIDE, 0};
    EACH_INDEX (row, PATCH_SIDE)
        patch.rows[row] = *(const AnyWord *)sample_in(scratch, 0, patch.left, patch.top + row);
    ROLLED
    for (int32_t place = -2 * PATCH_SIDE; place <= 2 * PATCH_SIDE; place++)
        patch.edge[place] = edge_sample(scratch, 0, reach, place);
    patch.dc = mean_of_edge(patch.edge, AV1_LEAST_TRANSFORM, reach.has_above, reach.has_left);
    return patch;
}

SPECIALISED void find_levels(const Av1Prices *prices, const Patch *patch, int32_t mode,
                             int32_t *levels) {
    EACH_INDEX (row, PATCH_SIDE) {
        int32_t *quad = levels + PATCH_SIDE * row;
        predict_from_edge(prices, patch->edge, patch->dc, AV1_LEAST_TRANSFORM, mode, 0, row, quad);
        EACH_INDEX (column, QUAD)
            quad[column] = pick_byte(patch->rows[row], column) - quad[column];
    }
    EACH_INDEX (column, PATCH_SIDE)
        walsh_hadamard(levels + column, PATCH_SIDE);
    EACH_INDEX (row, PATCH_SIDE)
        walsh_hadamard(levels + PATCH_SIDE * row, 1);
}

SPECIALISED uint32_t cost_of_levels(const int32_t *levels) {
    uint32_t cost = 0;
    EACH_INDEX (index, PATCH_AREA) {
        const uint32_t size = (uint32_t)magnitude(levels[index]);
        cost += size == 0 ? 0 : LEVEL_COST + 2 * octave_step(8 * size - 8);
    }
    return cost == 0 ? 0 : CODED_PATCH_COST + cost;
}

/* As if every block were one cell. */
SPECIALISED void add_costs(AlphaRoom *room, Spot superblock, int32_t thread) {
    const Patch patch = load_patch(room, superblock, thread, AV1_CELL_SIZE);
    ROLLED
    for (int32_t mode = 0; mode < AV1_LUMA_MODES; mode++) {
        int32_t levels[PATCH_AREA];
        find_levels(&room->scratch.picture->tables.prices, &patch, mode, levels);
        shared_add(&room->costs[thread / CELL_PATCHES][mode], cost_of_levels(levels));
    }
}

PORTABLE void choose_mode(AlphaRoom *room, int32_t first, int32_t size) {
    const int32_t shift = 2 * (size - AV1_CELL_SIZE);
    uint32_t best = UINT32_MAX;
    ROLLED
    for (int32_t mode = 0; mode < AV1_LUMA_MODES; mode++) {
        uint32_t cost = BLOCK_COST + (mode == AV1_DC ? 0 : (uint32_t)MODE_COST);
        for (int32_t cell = first; cell < first + (1 << shift); cell++)
            cost += room->costs[cell][mode];
        if (cost < best)
            best = cost, room->modes[size - AV1_CELL_SIZE][first] = (uint8_t)mode;
    }
    room->scores[first / REGION_CELLS]
        .of_block[size - AV1_CELL_SIZE][first % REGION_CELLS >> shift] = (float)best;
}

SPECIALISED void store_levels(AlphaRoom *room, Spot superblock, int32_t thread) {
    const int32_t size = room->sizes[thread / CELL_PATCHES],
                  first = first_cell(thread / CELL_PATCHES, size);
    const Patch patch = load_patch(room, superblock, thread, size);
    int32_t levels[PATCH_AREA], any = 0;
    find_levels(&room->scratch.picture->tables.prices, &patch,
                room->modes[size - AV1_CELL_SIZE][first], levels);
    int16_t *stored = patch_levels(&room->scratch, patch.left / PATCH_SIDE, patch.top / PATCH_SIDE);
    EACH_INDEX (index, PATCH_AREA) {
        stored[index] = (int16_t)levels[index];
        any |= levels[index];
    }
    if (any)
        shared_or(&room->has_levels[first], true);
}

PORTABLE bool has_cell(const AlphaRoom *room, Spot superblock, int32_t cell) {
    const Spot spot = spot_in_superblock(superblock.x, superblock.y, cell);
    return spot.x < room->scratch.encoding.columns && spot.y < room->scratch.encoding.rows;
}

SPECIALISED void search_alpha(const Step *step, uint32_t unit, AlphaRoom *room) {
    const Av1Scratch *scratch = &room->scratch;
    if (!av1_open_frame(step, AV1_ALPHA, &room->scratch))
        return;
    const Spot superblock = {(int32_t)unit % scratch->encoding.across,
                             (int32_t)unit / scratch->encoding.across};
    EACH_THREAD (cell, SUPERBLOCK_PATCHES) {
        if (cell >= SUPERBLOCK_CELLS)
            continue;
        memset(room->costs[cell], 0, sizeof room->costs[cell]);
        room->has_levels[cell] = false;
    }
    EACH_THREAD (thread, SUPERBLOCK_PATCHES) {
        if (has_cell(room, superblock, (int32_t)thread / CELL_PATCHES))
            add_costs(room, superblock, (int32_t)thread);
    }
    EACH_THREAD (thread, SUPERBLOCK_PATCHES) {
        const int32_t cell = (int32_t)thread % SUPERBLOCK_CELLS,
                      size = AV1_CELL_SIZE + (int32_t)thread / SUPERBLOCK_CELLS;
        if (size <= AV1_MAX_SIZE && first_cell(cell, size) == cell)
            choose_mode(room, cell, size);
    }
    EACH_THREAD (thread, SUPERBLOCK_CELLS) {
        const int32_t cell = (int32_t)thread, first = first_cell(cell, AV1_MAX_SIZE);
        if (cell < SUPERBLOCK_CELLS)
            room->sizes[cell] = (uint8_t)best_size(
                &room->scores[cell / REGION_CELLS], &scratch->encoding,
                spot_in_superblock(superblock.x, superblock.y, first), cell - first);
    }
    EACH_THREAD (thread, SUPERBLOCK_PATCHES) {
        if (has_cell(room, superblock, (int32_t)thread / CELL_PATCHES))
            store_levels(room, superblock, (int32_t)thread);
    }
    EACH_THREAD (cell, SUPERBLOCK_CELLS) {
        if (cell >= SUPERBLOCK_CELLS)
            continue;
        const Spot spot = spot_in_superblock(superblock.x, superblock.y, (int32_t)cell);
        const int32_t size = room->sizes[cell], first = first_cell((int32_t)cell, size);
        const Cell chosen = {{{room->modes[size - AV1_CELL_SIZE][first], 0, 0, 0,
                               (uint16_t)room->has_levels[first]}},
                             (uint16_t)size,
                             0};
        *cell_at(scratch, spot.x, spot.y) = chosen;
    }
}
