/* Chooses each block's modes and levels from its neighbours' reconstruction, and reconstructs it as
 * a decoder will. */
#pragma once

#include "kernels/av1_encode/partition.h"
#include "kernels/wavefront.h"

#define M8 (room->prices.X_M8)
#define M16 (room->prices.X_M16)
#define M32 (room->prices.X_M32)
#define TY (room->prices.X_TY)
#define TURN (room->prices.X_TURN)

/* Stores the levels, and leaves in their words what a decoder makes of them (section 7.12.3). */
SPECIALISED void dequantise(Searcher *room, Batch batch) {
    const int32_t size = batch.size;
    EACH_TASK(task, batch.count << 2 * size) {
        Trial *trial = &room->trials[batch.first + (task >> 2 * size)];
        const Block *block = &room->blocks[trial->block];
        const int32_t at = task & ((1 << 2 * size) - 1), place = scan_of(&room->scratch, size)[at];
        const int32_t row = place >> 8, column = place & 255, end = trial->coding.end;
        Word *word = row_of(room, size, (task >> 2 * size << size) + row) + column;
        const int32_t chosen = at < end ? word->integer : 0, sign = chosen & 1 ? -1 : 1;
        const int32_t level = chosen / 2 + (at == end - 1 && chosen < 2);
        word->integer =
            clamp32(sign * (level * step_at(room, batch, row, column) >> (size == AV1_MAX_SIZE)),
                    INT16_MIN, INT16_MAX);
        levels_at(&room->scratch, block->plane, block->spot)[(row << size) + column] =
            (int16_t)(sign * level);
        if (at == 0)
            trial->coding.dc_sign = (int8_t)(level > 0 ? sign : 0);
    }
}

/* Section 7.13.3. */
SPECIALISED void untransform_line(Searcher *room, Batch batch, int32_t line, bool is_column) {
    const int32_t size = batch.size, index = line >> size,
                  shift = is_column ? 4 : lesser(size - 2, 2);
    const int32_t type = room->trials[batch.first + index].coding.transform,
                  pitch = is_column ? (1 << size) + 1 : 1;
    Word *words = is_column ? row_of(room, size, index << size) + (line & ((1 << size) - 1))
                            : row_of(room, size, line);
    int32_t input[AV1_MAX_SIDE], output[AV1_MAX_SIDE];
    EACH_INDEX(at, 1 << size) input[at] = words[at * pitch].integer;
    inverse_line(input, size, type & (is_column ? AV1_ADST_DOWN : AV1_ADST_ACROSS), output);
    EACH_INDEX(at, 1 << size)
    words[at * pitch].integer = clamp32(rounded_shift(output[at], shift), INT16_MIN, INT16_MAX);
}

SPECIALISED void reconstruct(Searcher *room, Group group, Batch batch) {
    const int32_t size = batch.size, side = 1 << size, bits = size - group.size + AV1_CELL_SIZE;
    const bool has_levels = room->trials[batch.first].coding.end +
                                room->trials[batch.first + batch.count - 1].coding.end >
                            0;
    if (has_levels)
        dequantise(room, batch);
    ROLLED
    for (int32_t is_column = 0; has_levels && is_column < 2; is_column++) {
        EACH_TASK(line, batch.count << size)
        WITH_SIZE(untransform_line, room, batch, line, is_column);
    }
    EACH_TASK(task, batch.count << 2 * size >> 2) {
        const int32_t line = QUAD * task >> size, x = QUAD * task & (side - 1),
                      y = line & (side - 1);
        const Trial *trial = &room->trials[batch.first + (line >> size)];
        const Block *block = &room->blocks[trial->block];
        int32_t quad[QUAD];
        predict_quad(room, trial->block, size, trial->coding.mode, trial->coding.delta, x, y, quad);
        EACH_INDEX(column, QUAD)
        quad[column] += has_levels ? row_of(room, size, line)[x + column].integer : 0;
        *(AnyWord *)sample_in(&room->scratch, block->plane, (block->spot.x << bits) + x,
                              (block->spot.y << bits) + y) =
            push_clamped(quad[0], quad[1], push_clamped(quad[2], quad[3], 0));
        if (x % (1 << bits) == 0 && y % (1 << bits) == 0)
            cell_at(&room->scratch, block->spot.x + (x >> bits), block->spot.y + (y >> bits))
                ->planes[block->plane] = trial->coding;
    }
}

/* Moves the best choice's trials to the front. */
SPECIALISED void keep_best(Searcher *room, int32_t blocks, int32_t trials) {
    EACH_TASK(task, 1) {
        int32_t best = 0;
        float least_bits = INFINITY;
        for (int32_t first = 0; first < trials; first += blocks) {
            const float bits =
                room->trials[first].bits + (blocks > 1 ? room->trials[first + 1].bits : 0);
            if (bits < least_bits)
                least_bits = bits, best = first;
        }
        for (int32_t block = 0; block < blocks; block++)
            room->trials[block] = room->trials[best + block];
    }
}

/* Only the words of a batch are kept, so the best choice is tried once more, unless it is empty. */
SPECIALISED void code_group(Searcher *room, Group group) {
    const int32_t blocks = block_count(group), types = group.size < AV1_MAX_SIZE ? TY : 1;
    const int32_t modes = group.size == AV1_CELL_SIZE ? M8 : group.size == AV1_MAX_SIZE ? M32 : M16;
    const Coding luma = room->trials->coding;
    load_blocks(room, group, !group.is_chroma);
    if (group.is_chroma)
        propose_chroma(room, group, luma);
    else
        propose_luma(room, group, modes, types, TURN);
    ROLLED
    for (int32_t is_final = 0; is_final < 2; is_final++) {
        const int32_t trials = blocks * (is_final          ? 1
                                         : group.is_chroma ? (int32_t)CHROMA_CHOICES
                                                           : modes * types);
        ROLLED
        for (Batch batch = batch_from(room, group, 0, trials); batch.first < trials;
             batch.first += batch.count) {
            if (!is_final || room->trials[batch.first].coding.end +
                                     room->trials[batch.first + batch.count - 1].coding.end >
                                 0)
                try_batch(room, batch);
            if (is_final)
                reconstruct(room, group, batch);
        }
        if (!is_final)
            keep_best(room, blocks, trials);
    }
}

/* Units */

PORTABLE int32_t units_in_tile(const Av1Encoding *encoding) {
    return (int32_t)wavefront_units((uint32_t)encoding->tile_width,
                                    (uint32_t)encoding->tile_height);
}

PORTABLE uint32_t av1_search_units(const Av1Encoding *encoding) {
    return (uint32_t)(tile_count(encoding) * units_in_tile(encoding));
}

/* Of a tile's row of superblocks, whose progress counts cells in their order. Returns whether it is
 * finished. */
SPECIALISED bool search_superblock_row(Searcher *room, int32_t tile_column, int32_t y,
                                       TurnClock *turn) {
    const Av1Encoding *encoding = &room->scratch.encoding;
    const int32_t left = tile_column * encoding->tile_width, kinds = lesser(encoding->planes, 2);
    const int32_t end = lesser(encoding->tile_width, encoding->across - left) * SUPERBLOCK_CELLS;
    uint32_t *progress = room->scratch.progress + (y * encoding->tiles_across + tile_column);
    const int32_t start = (int32_t)*progress;
    block_barrier();
    EACH_TASK(task, 1)
    room->seen_above = 0;
    ROLLED
    for (int32_t done = start; done < end;) {
        const int32_t x = done / SUPERBLOCK_CELLS, order = done % SUPERBLOCK_CELLS;
        if (done == start || order == 0) {
            const uint32_t needed = (uint32_t)lesser((x + 2) * SUPERBLOCK_CELLS, end);
            if (y % encoding->tile_height > 0 &&
                !wavefront_wait(progress - encoding->tiles_across, needed, &room->seen_above, turn,
                                AV1_SEARCH_THREADS))
                return false;
            enter_superblock(room, left + x, y);
        }
        const Spot spot = spot_in_superblock(left + x, y, order);
        if (spot.x >= encoding->columns || spot.y >= encoding->rows) {
            done++;
        } else {
            const int32_t size = cell_at(&room->scratch, spot.x, spot.y)->size;
            ROLLED
            for (int32_t kind = 0; kind < kinds; kind++) {
                const Group group = {order, size, 1, kind > 0};
                code_group(room, group);
            }
            done += cells_along(size) * cells_along(size);
        }
        const bool is_over = turn_is_over(turn);
        EACH_TASK(task, is_over || done % SUPERBLOCK_CELLS == 0)
        wavefront_publish(progress, (uint32_t)done);
        if (is_over)
            return false;
    }
    return true;
}

/* Returns whether the unit needs another turn. */
SPECIALISED bool search_superblock_rows(const Step *step, uint32_t unit, TurnClock turn,
                                        Searcher *room) {
    const Av1Encoding *encoding = &step->av1_encoding;
    const int32_t units = units_in_tile(encoding), tile = (int32_t)unit / units;
    const int32_t top = tile / encoding->tiles_across * encoding->tile_height;
    const int32_t bottom = lesser(top + encoding->tile_height, encoding->down);
    if (!start_searcher(step, room))
        return false;
    ROLLED
    for (int32_t y = top + (int32_t)unit % units; y < bottom; y += units) {
        if (!search_superblock_row(room, tile % encoding->tiles_across, y, &turn))
            return true;
    }
    return false;
}
