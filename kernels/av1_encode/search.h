/* Chooses each block's modes and levels from its neighbours' reconstruction, and reconstructs it as
 * a decoder will. */
#pragma once

#include "kernels/av1_encode/partition.h"
#include "kernels/wavefront.h"

/* Stores the levels, and leaves in their words what a decoder makes of them (section 7.12.3). */
SPECIALISED void dequantise(Searcher *room, Batch batch) {
    const int32_t size = batch.size;
    EACH_TASK (task, batch.count << 2 * size) {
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
SPECIALISED void untransform_line(Searcher *room, Batch batch, int32_t number, bool is_column) {
    const Line line = line_of(room, batch, number, is_column);
    const int32_t shift = is_column ? 4 : lesser(batch.size - 2, 2);
    int32_t input[AV1_MAX_SIDE], output[AV1_MAX_SIDE];
    EACH_INDEX (at, 1 << batch.size)
        input[at] = line.words[at * line.pitch].integer;
    inverse_line(input, batch.size, line.is_adst, output);
    EACH_INDEX (at, 1 << batch.size)
        line.words[at * line.pitch].integer =
            clamp32(rounded_shift(output[at], shift), INT16_MIN, INT16_MAX);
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
        EACH_TASK (line, batch.count << size)
            WITH_SIZE(untransform_line, room, batch, line, is_column);
    }
    EACH_TASK (task, batch.count << 2 * size >> 2) {
        const int32_t line = QUAD * task >> size, x = QUAD * task & (side - 1),
                      y = line & (side - 1);
        const Trial *trial = &room->trials[batch.first + (line >> size)];
        const Block *block = &room->blocks[trial->block];
        int32_t quad[QUAD];
        predict_quad(room, trial->block, size, trial->coding.mode, trial->coding.cfl_alpha, x, y,
                     quad);
        EACH_INDEX (column, QUAD)
            quad[column] += has_levels ? row_of(room, size, line)[x + column].integer : 0;
        *(AnyWord *)sample_in(&room->scratch, block->plane, (block->spot.x << bits) + x,
                              (block->spot.y << bits) + y) =
            push_clamped(quad[0], quad[1], push_clamped(quad[2], quad[3], 0));
        if (x % (1 << bits) == 0 && y % (1 << bits) == 0)
            cell_at(&room->scratch, block->spot.x + (x >> bits), block->spot.y + (y >> bits))
                ->planes[block->plane] = trial->coding;
    }
}

/* Moves the best choice's trials to the front. Returns whether their words, which only the last
 * batch still has, are there too. */
SPECIALISED bool keep_best(Searcher *room, int32_t blocks, Batch last) {
    int32_t best = 0;
    float least_bits = INFINITY;
    ROLLED
    for (int32_t first = 0; first < last.first + last.count; first += blocks) {
        const float bits =
            room->trials[first].bits + (blocks > 1 ? room->trials[first + 1].bits : 0);
        if (bits < least_bits)
            least_bits = bits, best = first;
    }
    const bool has_words = best >= last.first;
    if (best == 0)
        return has_words;
    block_barrier();
    const Word *words = row_of(room, last.size, (has_words ? best - last.first : 0) << last.size);
    EACH_TASK (at, has_words ? blocks * ((1 << last.size) + 1) << last.size : blocks) {
        if (has_words)
            room->words[at] = words[at];
        if (at < blocks)
            room->trials[at] = room->trials[best + at];
    }
    return has_words;
}

/* As many as keep the trials to one batch, but for the largest chroma of 4:4:4. */
PORTABLE int32_t modes_to_try(int32_t size, bool is_chroma) {
    return (size <= AV1_CELL_SIZE ? 2 : 1) * (is_chroma ? 2 : 1);
}

SPECIALISED void code_group(Searcher *room, Group group) {
    const int32_t blocks = block_count(group), size = transform_size(room, group);
    const int32_t types = size < AV1_MAX_SIZE && !group.is_chroma ? AV1_TRANSFORM_TYPES : 1;
    const int32_t modes = modes_to_try(size, group.is_chroma);
    load_blocks(room, group, !group.is_chroma);
    if (group.is_chroma) {
        propose_chroma(room, group, modes);
    } else {
        rank_modes(room, group, false);
        propose_luma(room, group, modes, types);
    }
    bool has_words = false;
    ROLLED
    for (int32_t is_final = 0; is_final < 2; is_final++) {
        const int32_t trials = blocks * (is_final ? 1 : modes * types);
        Batch batch = batch_from(room, group, 0, trials);
        ROLLED
        for (; batch.first < trials; batch.first += batch.count) {
            if (!has_words)
                try_batch(room, batch);
            if (is_final)
                reconstruct(room, group, batch);
        }
        batch.first -= batch.count;
        has_words = !is_final && keep_best(room, blocks, batch);
    }
}

/* Units. Each takes luma or chroma, in some of a tile's rows of superblocks. Luma needs nothing of
 * chroma, which follows it. */

PORTABLE int32_t plane_kinds(const Av1Encoding *encoding) {
    return lesser(encoding->planes, AV1_PLANE_KINDS);
}

PORTABLE int32_t rows_at_once(const Av1Encoding *encoding) {
    /* A row keeps less than two superblocks behind the one above. */
    return (int32_t)wavefront_units(2 * (uint32_t)encoding->tile_width,
                                    (uint32_t)encoding->tile_height);
}

PORTABLE uint32_t av1_search_units(const Av1Encoding *encoding) {
    return (uint32_t)(av1_tile_count(encoding) * rows_at_once(encoding) * plane_kinds(encoding));
}

/* A row of superblocks in a tile. Its progress counts cells in their order. */
typedef struct {
    uint32_t *progress;
    int32_t left, y;
    int32_t end;
    bool is_chroma;
} SuperblockRow;

/* For the region that has the cell `done`. Only a superblock's second region reads from the one
 * above right, and only from its third. Returns false if the turn ends first. */
SPECIALISED bool await_region(Searcher *room, SuperblockRow row, int32_t done, TurnClock *turn) {
    const Av1Encoding *encoding = &room->scratch.encoding;
    const int32_t order = done % SUPERBLOCK_CELLS;
    const int32_t above =
        done - order + SUPERBLOCK_CELLS + (order < REGION_CELLS ? 0 : 3 * REGION_CELLS);
    const int32_t luma = done - done % REGION_CELLS + REGION_CELLS;
    return (row.y % encoding->tile_height == 0 ||
            wavefront_wait(row.progress - AV1_PLANE_KINDS * encoding->tiles_across,
                           (uint32_t)lesser(above, row.end), &room->seen_above, turn,
                           AV1_SEARCH_THREADS)) &&
           (!row.is_chroma || wavefront_wait(row.progress - 1, (uint32_t)luma, &room->seen_luma,
                                             turn, AV1_SEARCH_THREADS));
}

/* Returns whether it is finished. */
SPECIALISED bool search_superblock_row(Searcher *room, SuperblockRow row, TurnClock *turn) {
    const Av1Encoding *encoding = &room->scratch.encoding;
    const int32_t start = (int32_t)*row.progress;
    block_barrier();
    EACH_TASK (task, 1)
        room->seen_above = room->seen_luma = 0;
    ROLLED
    for (int32_t done = start; done < row.end;) {
        const int32_t x = row.left + done / SUPERBLOCK_CELLS, order = done % SUPERBLOCK_CELLS;
        if ((done == start || order % REGION_CELLS == 0) && !await_region(room, row, done, turn))
            return false;
        if (done == start || order == 0)
            enter_superblock(room, x, row.y);
        const Spot spot = spot_in_superblock(x, row.y, order);
        const bool is_inside = spot.x < encoding->columns && spot.y < encoding->rows;
        const Group group = {order,
                             is_inside ? cell_at(&room->scratch, spot.x, spot.y)->size
                                       : (int32_t)AV1_CELL_SIZE,
                             1, row.is_chroma};
        if (is_inside)
            code_group(room, group);
        done += cells_along(group.size) * cells_along(group.size);
        const bool is_over = is_inside && turn_is_over(turn);
        if (is_over || done % REGION_CELLS == 0) {
            EACH_TASK (task, 1)
                wavefront_publish(row.progress, (uint32_t)done);
        }
        if (is_over)
            return false;
    }
    return true;
}

/* Returns whether the unit needs another turn. */
SPECIALISED bool search_superblock_rows(const Step *step, uint32_t unit, TurnClock turn,
                                        Searcher *room) {
    const Av1Encoding *encoding = &step->av1_encoding;
    const int32_t kind = (int32_t)unit % plane_kinds(encoding),
                  place = (int32_t)unit / plane_kinds(encoding);
    const int32_t rows = rows_at_once(encoding), tile = place / rows,
                  column = tile % encoding->tiles_across;
    const int32_t left = column * encoding->tile_width,
                  top = tile / encoding->tiles_across * encoding->tile_height;
    const int32_t across = lesser(encoding->tile_width, encoding->across - left);
    const int32_t bottom = lesser(top + encoding->tile_height, encoding->down);
    if (!start_searcher(step, room))
        return false;
    ROLLED
    for (int32_t y = top + place % rows; y < bottom; y += rows) {
        const SuperblockRow row = {
            room->scratch.progress +
                (AV1_PLANE_KINDS * (y * encoding->tiles_across + column) + kind),
            left, y, across * SUPERBLOCK_CELLS, kind > 0};
        if (!search_superblock_row(room, row, &turn))
            return true;
    }
    return false;
}
