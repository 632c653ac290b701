/* Spells each block as symbols (section 5.11). A superblock first counts its symbols, takes room
 * for them, and then writes them. */
#pragma once

#include "kernels/av1_encode/scratch.h"

#include <stddef.h>

typedef struct {
    const Av1Scratch *scratch;
    Symbol *symbols; /* NULL while it counts */
    uint32_t count;
    Av1Tile tile;
    Spot spot;
    Cell cell;
} Speller;

/* Values that no distribution of a partition has. They say that a block which passes the picture's
 * lower or right edge is split, which has the chance of several partitions together. */
enum { SPLIT_AT_BOTTOM = 14, SPLIT_AT_RIGHT = 15 };

PORTABLE void put_symbol(Speller *speller, size_t context, int32_t value) {
    if (speller->symbols)
        speller->symbols[speller->count] = (Symbol)(context << VALUE_BITS | (size_t)value);
    speller->count++;
}

/* `index` counts through all the dimensions of a member of Av1Cdfs. */
#define PUT(speller, member, Cdf, index, value)                                                    \
    put_symbol(speller,                                                                            \
               (offsetof(Av1Cdfs, member) + (size_t)(index) * sizeof(Cdf)) / sizeof(Av1Cdf4),      \
               value)

PORTABLE void put_bits(Speller *speller, int32_t value, int32_t count) {
    ROLLED
    while (count-- > 0)
        put_symbol(speller, NO_CONTEXT, value >> count & 1);
}

/* NULL outside the tile. */
PORTABLE const Cell *neighbour(const Speller *speller, bool is_above, int32_t along) {
    const Spot spot = speller->spot;
    if (is_above ? spot.y == speller->tile.top : spot.x == speller->tile.left)
        return NULL;
    return cell_at(speller->scratch, spot.x + (is_above ? along : -1),
                   spot.y + (is_above ? -1 : along));
}

PORTABLE bool is_skipped(const Speller *speller, const Cell *cell) {
    return cell && cell->planes[0].end == 0 &&
           (speller->scratch->encoding.planes == 1 ||
            cell->planes[1].end + cell->planes[2].end == 0);
}

/* Of all the squares that start with the block. */
PORTABLE void spell_partitions(Speller *speller, const Cell *above, const Cell *left) {
    const Spot spot = speller->spot;
    ROLLED
    for (int32_t size = AV1_SUPERBLOCK_SIZE; size >= speller->cell.size; size--) {
        const int32_t cells = cells_along(size);
        const bool has_rows = spot.y + cells / 2 < speller->tile.bottom,
                   has_columns = spot.x + cells / 2 < speller->tile.right;
        if (((spot.x | spot.y) & (cells - 1)) != 0 || (!has_rows && !has_columns))
            continue;
        const int32_t context = (above && above->size < size) + 2 * (left && left->size < size);
        const int32_t partition =
            size == speller->cell.size ? AV1_PARTITION_NONE : AV1_PARTITION_SPLIT;
        PUT(speller, modes.partition, Av1Cdf16, 4 * (size - AV1_CELL_SIZE) + context,
            !has_rows      ? (int32_t)SPLIT_AT_BOTTOM
            : !has_columns ? (int32_t)SPLIT_AT_RIGHT
                           : partition);
    }
}

PORTABLE int32_t quantiser_at(const Av1Scratch *scratch, int32_t x, int32_t y) {
    const Spot spot = {x, y};
    return scratch->picture->tables
        .quantisers[scratch->superblocks[superblock_index(&scratch->encoding, spot)].quantiser]
        .index;
}

/* As its difference from that of the superblock before. */
PORTABLE void spell_quantiser(Speller *speller) {
    const Av1Scratch *scratch = speller->scratch;
    const Spot spot = speller->spot;
    const int32_t before = spot.x > speller->tile.left ? quantiser_at(scratch, spot.x - 1, spot.y)
                           : spot.y > speller->tile.top
                               ? quantiser_at(scratch, speller->tile.right - 1, spot.y - 1)
                               : scratch->picture->tables.base_quantiser;
    const int32_t delta =
                      (quantiser_at(scratch, spot.x, spot.y) - before) / (1 << AV1_QUANTISER_SHIFT),
                  size = magnitude(delta);
    PUT(speller, modes.delta_q, Av1Cdf4, 0, lesser(size, 3));
    if (size >= 3) {
        const int32_t bits = (int32_t)highest_bit((uint32_t)size - 1);
        put_bits(speller, bits - 1, 3);
        put_bits(speller, size - 1, bits);
    }
    put_bits(speller, delta < 0, size != 0);
}

/* The search leaves every direction at its own angle. */
PORTABLE void spell_delta(Speller *speller, Coding coding) {
    if (av1_is_directional(coding.mode))
        PUT(speller, modes.angle_delta, Av1Cdf8, coding.mode - AV1_VERTICAL, AV1_MAX_DELTA);
}

PORTABLE void spell_chroma_mode(Speller *speller) {
    const Coding blue = speller->cell.planes[1], red = speller->cell.planes[2];
    PUT(speller, modes.chroma_mode, Av1Cdf16, speller->cell.planes[0].mode, blue.mode);
    spell_delta(speller, blue);
    if (blue.mode != AV1_FROM_LUMA)
        return;
    const int32_t first = (blue.cfl_alpha != 0) + (blue.cfl_alpha > 0),
                  second = (red.cfl_alpha != 0) + (red.cfl_alpha > 0);
    PUT(speller, modes.cfl_signs, Av1Cdf8, 0, 3 * first + second - 1);
    if (first)
        PUT(speller, modes.cfl_alpha, Av1Cdf16, 3 * (first - 1) + second,
            magnitude(blue.cfl_alpha) - 1);
    if (second)
        PUT(speller, modes.cfl_alpha, Av1Cdf16, 3 * (second - 1) + first,
            magnitude(red.cfl_alpha) - 1);
}

/* Levels */

typedef struct {
    const int16_t *levels;
    const uint16_t *scan;
    int32_t size, end;
    int32_t set; /* of contexts, by the size and the kind of plane */
} Levels;

PORTABLE int32_t level_size(const Levels *block, int32_t row, int32_t column) {
    return (row | column) >> block->size ? 0
                                         : magnitude(block->levels[(row << block->size) + column]);
}

PORTABLE int32_t level_in_scan(const Levels *block, int32_t at) {
    return block->levels[(block->scan[at] >> 8 << block->size) + (block->scan[at] & 255)];
}

PORTABLE void spell_end(Speller *speller, const Levels *block) {
    const int32_t kind = av1_end_class(block->end);
    PUT(speller, levels.end_class, Av1Cdf16, block->set, kind);
    if (kind < 2)
        return;
    PUT(speller, levels.end_extra, Av1Cdf4, 9 * block->set + kind - 2,
        (block->end - 1) >> (kind - 2) & 1);
    put_bits(speller, block->end - 1, kind - 2);
}

PORTABLE void spell_size(Speller *speller, const Levels *block, int32_t at) {
    const int32_t row = block->scan[at] >> 8, column = block->scan[at] & 255;
    const int32_t level = level_size(block, row, column), base = lesser(level, AV1_BASE_LEVELS);
    int32_t near = 0, wide = 0;
    /* The digits are the offsets of five neighbours below and to the right, the nearest first. */
    EACH_INDEX (index, speller->symbols ? 5 : 0) {
        const int32_t other = level_size(block, row + (0x20110 >> 4 * index & 3),
                                         column + (0x02101 >> 4 * index & 3));
        near += lesser(other, 3);
        wide += index < 3 ? lesser(other, AV1_GOLOMB_LEVEL) : 0;
    }
    if (at == block->end - 1)
        PUT(speller, levels.last_level, Av1Cdf4, 4 * block->set + av1_last_context(at, block->size),
            base - 1);
    else
        PUT(speller, levels.level, Av1Cdf4,
            AV1_LEVEL_CONTEXTS * block->set + av1_level_context(row, column, near), base);
    ROLLED
    for (int32_t reached = AV1_BASE_LEVELS; reached <= level && reached < AV1_GOLOMB_LEVEL;
         reached += 3)
        PUT(speller, levels.range, Av1Cdf4,
            AV1_RANGE_CONTEXTS * block->set + av1_range_context(row, column, wide),
            lesser(level - reached, 3));
}

/* What the cells above and to the left have in a plane. */
typedef struct {
    int32_t coded_sides, dc_signs;
} Surroundings;

PORTABLE Surroundings surroundings_of(const Speller *speller, int32_t plane) {
    Surroundings around = {0, 0};
    ROLLED
    for (int32_t is_above = 0; is_above < 2; is_above++) {
        int32_t ends = 0;
        for (int32_t along = 0; along < cells_along(speller->cell.size); along++) {
            const Cell *cell = neighbour(speller, is_above, along);
            ends += cell ? cell->planes[plane].end : 0;
            around.dc_signs += cell ? cell->planes[plane].dc_sign : 0;
        }
        around.coded_sides += ends > 0;
    }
    return around;
}

PORTABLE void spell_opening(Speller *speller, const Levels *block, int32_t plane,
                            int32_t coded_sides) {
    const Coding luma = speller->cell.planes[0];
    PUT(speller, levels.is_empty, Av1Cdf4,
        4 * (block->size - AV1_LEAST_TRANSFORM) + (plane > 0 ? 1 + coded_sides : 0),
        block->end == 0);
    if (block->end == 0)
        return;
    /* The digits are the types' places in the reduced set. */
    if (plane == 0 && block->size < AV1_MAX_SIZE)
        PUT(speller, modes.transform_type, Av1Cdf8,
            (block->size - AV1_CELL_SIZE) * AV1_LUMA_MODES + luma.mode,
            0x2431 >> 4 * luma.transform & 15);
    spell_end(speller, block);
}

/* With what a large level has beyond its size. */
PORTABLE void spell_sign(Speller *speller, const Levels *block, int32_t at, int32_t dc_context) {
    const int32_t level = level_in_scan(block, at);
    const int32_t rest = magnitude(level) - AV1_GOLOMB_LEVEL + 1;
    if (level != 0 && at == 0)
        PUT(speller, levels.dc_sign, Av1Cdf4, dc_context, level < 0);
    else if (level != 0)
        put_symbol(speller, NO_CONTEXT, level < 0);
    if (rest > 0)
        put_bits(speller, rest, 2 * (int32_t)highest_bit((uint32_t)rest) + 1);
}

/* A plane has two parts: the sizes of its levels from the last, and their signs from the first.
 * Each part is shared among as many threads as the block has cells. */
enum { BLOCK_PARTS = 2 * AV1_PLANES, AV1_SPELLING_THREADS = BLOCK_PARTS * SUPERBLOCK_CELLS };

PORTABLE void spell_levels(Speller *speller, int32_t part, int32_t share) {
    const int32_t plane = part / 2, is_chroma = plane > 0, has_signs = part % 2;
    const int32_t size = speller->cell.size - plane_shift(&speller->scratch->encoding, plane);
    const Levels block = {
        levels_at(speller->scratch, plane, speller->spot), scan_of(speller->scratch, size), size,
        cell_at(speller->scratch, speller->spot.x, speller->spot.y)->planes[plane].end,
        AV1_PLANE_KINDS * (size - AV1_LEAST_TRANSFORM) + is_chroma};
    const Surroundings none = {0, 0}, around = share == 0 ? surroundings_of(speller, plane) : none;
    if (share == 0 && !has_signs)
        spell_opening(speller, &block, plane, around.coded_sides);
    const int32_t length = (block.end >> 2 * (speller->cell.size - AV1_CELL_SIZE)) + 1;
    ROLLED
    for (int32_t at = share * length; at < lesser((share + 1) * length, block.end); at++) {
        if (has_signs)
            spell_sign(speller, &block, at, 3 * is_chroma + av1_sign_context(around.dc_signs));
        else
            spell_size(speller, &block, block.end - 1 - at);
    }
}

/* Lossless frames */

/* What a patch's neighbours take from it. */
typedef struct {
    int32_t sum, dc_sign;
} PatchSummary;

/* Nothing, if it lies outside the tile. */
PORTABLE PatchSummary summarise_patch(const Speller *speller, int32_t x, int32_t y) {
    PatchSummary summary = {0, 0};
    if (x < 2 * speller->tile.left || y < 2 * speller->tile.top)
        return summary;
    const int16_t *levels = patch_levels(speller->scratch, x, y);
    EACH_INDEX (index, PATCH_AREA)
        summary.sum += magnitude(levels[index]);
    summary.dc_sign = (levels[0] > 0) - (levels[0] < 0);
    return summary;
}

/* A block's patches are counted row by row. */
PORTABLE void spell_patch(Speller *speller, int32_t index) {
    const int32_t shift = speller->cell.size - AV1_LEAST_TRANSFORM;
    const int32_t x = 2 * speller->spot.x + (index & ((1 << shift) - 1)),
                  y = 2 * speller->spot.y + (index >> shift);
    Levels block = {patch_levels(speller->scratch, x, y),
                    scan_of(speller->scratch, AV1_LEAST_TRANSFORM), AV1_LEAST_TRANSFORM, PATCH_AREA,
                    0};
    while (block.end > 0 && level_in_scan(&block, block.end - 1) == 0)
        block.end--;
    const PatchSummary above = summarise_patch(speller, x, y - 1),
                       left = summarise_patch(speller, x - 1, y);
    PUT(speller, modes.is_patch_empty, Av1Cdf4, av1_patch_context(above.sum, left.sum),
        block.end == 0);
    if (block.end == 0)
        return;
    spell_end(speller, &block);
    ROLLED
    for (int32_t at = block.end; at-- > 0;)
        spell_size(speller, &block, at);
    ROLLED
    for (int32_t at = 0; at < block.end; at++)
        spell_sign(speller, &block, at, av1_sign_context(above.dc_sign + left.dc_sign));
}

/* Blocks */

PORTABLE void spell_modes(Speller *speller, bool skips) {
    const Cell *above = neighbour(speller, true, 0), *left = neighbour(speller, false, 0);
    spell_partitions(speller, above, left);
    PUT(speller, modes.skip, Av1Cdf4, is_skipped(speller, above) + is_skipped(speller, left),
        skips);
    if ((speller->spot.x | speller->spot.y) % CELLS_ABREAST == 0 &&
        !av1_is_lossless(&speller->scratch->encoding))
        spell_quantiser(speller);
    PUT(speller, modes.luma_mode, Av1Cdf16,
        5 * av1_mode_context(above ? above->planes[0].mode : 0) +
            av1_mode_context(left ? left->planes[0].mode : 0),
        speller->cell.planes[0].mode);
    spell_delta(speller, speller->cell.planes[0]);
    if (speller->scratch->encoding.planes > 1)
        spell_chroma_mode(speller);
}

/* Of the superblock at `x` and `y`, in the order of its threads. Returns the count of its symbols.
 */
SPECIALISED uint32_t spell_share(const Av1Scratch *scratch, int32_t x, int32_t y, int32_t thread,
                                 Symbol *symbols) {
    const Spot own = spot_in_superblock(x, y, thread / BLOCK_PARTS);
    if (own.x >= scratch->encoding.columns || own.y >= scratch->encoding.rows)
        return 0;
    const Cell *cell = cell_at(scratch, own.x, own.y);
    const int32_t shift = 2 * (cell->size - AV1_CELL_SIZE),
                  first = first_cell(thread / BLOCK_PARTS, cell->size);
    const int32_t task = thread - first * BLOCK_PARTS, part = task >> shift;
    Speller speller = {
        scratch, symbols, 0, tile_around(&scratch->encoding, own), spot_in_superblock(x, y, first),
        *cell};
    const bool skips = is_skipped(&speller, cell);
    if (task == 0)
        spell_modes(&speller, skips);
    if (skips)
        return speller.count;
    if (av1_is_lossless(&scratch->encoding)) {
        if (part < CELL_PATCHES)
            spell_patch(&speller, task);
    } else if (part / 2 < scratch->encoding.planes) {
        spell_levels(&speller, part, task - (part << shift));
    }
    return speller.count;
}

typedef struct {
    Av1Scratch scratch;
    uint32_t first_symbol;
} SpellingRoom;

SPECIALISED void spell_superblock(const Step *step, uint32_t unit, SpellingRoom *room) {
    const Av1Scratch *scratch = &room->scratch;
    const int32_t count = superblock_count(&step->av1_encoding), index = (int32_t)unit % count;
    if (!av1_open_frame(step, (int32_t)unit / count, &room->scratch))
        return;
    const int32_t x = index % scratch->encoding.across, y = index / scratch->encoding.across;
    uint32_t counts[PER_THREAD(AV1_SPELLING_THREADS)];
    EACH_THREAD (thread, AV1_SPELLING_THREADS)
        counts[OWN(thread)] = spell_share(scratch, x, y, (int32_t)thread, NULL);
    const uint32_t total = SUM_EARLIER_THREADS(counts, AV1_SPELLING_THREADS);
    EACH_THREAD (thread, 1) {
        if (thread > 0)
            continue;
        const Av1Tile tile = tile_around(&scratch->encoding, spot_in_superblock(x, y, 0));
        Superblock *superblock = &scratch->superblocks[index];
        superblock->first_symbol = room->first_symbol =
            atomic_count(&scratch->picture->symbols, total);
        superblock->symbols = total;
        shared_add(&scratch->picture->tile_symbols[scratch->first_tile + tile.index], total);
    }
    if (room->first_symbol + total > symbol_capacity(step))
        return;
    EACH_THREAD (thread, AV1_SPELLING_THREADS)
        spell_share(scratch, x, y, (int32_t)thread,
                    scratch->symbols + room->first_symbol + counts[OWN(thread)]);
}
