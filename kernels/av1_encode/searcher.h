/* What a unit of either search keeps in shared memory, and how it loads its blocks. */
#pragma once

#include "kernels/av1_encode/edges.h"
#include "kernels/av1_encode/sizes.h"

enum { AV1_SEARCH_THREADS = 64, MAX_AREA = AV1_MAX_SIDE * AV1_MAX_SIDE };
/* The cells of the largest block. */
enum { MAX_BATCH = 16 };

#define EACH_TASK(task, count)                                                                     \
    EACH_THREAD (task##_thread, AV1_SEARCH_THREADS)                                                \
    ROLLED for (int32_t task = (int32_t)task##_thread; (task) < (count);                           \
                (task) += AV1_SEARCH_THREADS)

/* Blocks of one size that are searched together: of luma, or of each plane of chroma in turn. */
typedef struct {
    int32_t first; /* the order of the first one's cell in its superblock */
    int32_t size;  /* in luma */
    int32_t spots; /* how many there are in a plane */
    bool is_chroma;
} Group;

typedef struct {
    Spot spot;
    uint8_t plane, dc;
    uint8_t above_context, left_context;
    float error_weight, ranking_weight;
} Block;

typedef struct {
    Coding coding;
    uint8_t block;
    float bits; /* of its modes; once it has been tried, with its levels and its error */
} Trial;

/* A stretch of a trial's levels, in the order of their scan. */
typedef struct {
    float gain; /* in bits, over leaving them out; it is negative where they are worth coding */
    float best_gain;
    int32_t best_end;
} Stretch;

typedef union {
    float coefficient; /* in steps, once the columns are transformed */
    int32_t integer;
} Word;

typedef struct {
    Av1Prices prices;
    Av1Scratch scratch;
    Av1Tile tile;
    Spot superblock;
    uint16_t steps[2];
    uint32_t seen_above, seen_luma; /* of the progress of the units that it waits for */

    Block blocks[MAX_BATCH];
    __attribute__((aligned(4))) uint8_t sources[2 * MAX_AREA];
    uint8_t edges[MAX_BATCH * (4 * CELL_SIDE + 1)];
    int16_t luma[MAX_AREA]; /* at chroma's size, in eighths, and less its mean */
    uint32_t sums[4];

    Trial trials[MAX_BATCH];
    uint32_t energies[MAX_BATCH], last_diagonals[MAX_BATCH];
    Stretch stretches[AV1_SEARCH_THREADS];
    union {
        uint32_t rankings[MAX_BATCH][AV1_LUMA_MODES];
        /* Rows have one more word, so that their starts lie in different banks. */
        Word words[MAX_AREA + MAX_AREA / CELL_SIDE];
    };
    /* The likely size of each level, with two more rows and columns of zeros. */
    __attribute__((aligned(4))) uint8_t guesses[MAX_BATCH * (CELL_SIDE + 2) * (CELL_SIDE + 2)];
    RegionScores scores; /* for the partition */
} Searcher;

PORTABLE int32_t transform_size(const Searcher *room, Group group) {
    return group.size - (group.is_chroma ? room->scratch.encoding.chroma_shift : 0);
}

PORTABLE int32_t block_count(Group group) {
    return group.spots << group.is_chroma;
}

/* The corner. */
PORTABLE uint8_t *edge_of(Searcher *room, int32_t block, int32_t size) {
    return room->edges + block * ((4 << size) + 1) + (2 << size);
}

SPECIALISED bool start_searcher(const Step *step, Searcher *room) {
    if (!av1_open_frame(step, AV1_COLOUR, &room->scratch))
        return false;
    EACH_THREAD (thread, AV1_SEARCH_THREADS)
        copy_share(&room->prices, &room->scratch.picture->tables.prices, sizeof room->prices,
                   thread, AV1_SEARCH_THREADS);
    return true;
}

SPECIALISED void enter_superblock(Searcher *room, int32_t x, int32_t y) {
    EACH_THREAD (thread, 1) {
        if (thread > 0)
            continue;
        const Av1Scratch *scratch = &room->scratch;
        const uint32_t quantiser = scratch->superblocks[y * scratch->encoding.across + x].quantiser;
        room->superblock.x = x, room->superblock.y = y;
        room->tile = tile_around(&scratch->encoding, spot_in_superblock(x, y, 0));
        memcpy(room->steps, scratch->picture->tables.quantisers[quantiser].steps,
               sizeof room->steps);
    }
}

PORTABLE Spot spot_of_block(const Searcher *room, Group group, int32_t block) {
    return spot_in_superblock(
        room->superblock.x, room->superblock.y,
        group.first + ((block & (group.spots - 1)) << 2 * (group.size - AV1_CELL_SIZE)));
}

PORTABLE int32_t plane_of_block(Group group, int32_t block) {
    return group.is_chroma + (block >= group.spots);
}

PORTABLE void describe_block(Searcher *room, Group group, int32_t index, bool knows_neighbours) {
    const Av1Scratch *scratch = &room->scratch;
    const Spot spot = spot_of_block(room, group, index);
    const int32_t size = transform_size(room, group), cells = cells_along(group.size);
    const int32_t has_above = spot.y > room->tile.top, has_left = spot.x > room->tile.left;
    Block *block = &room->blocks[index];
    block->spot = spot;
    block->plane = (uint8_t)plane_of_block(group, index);
    const int32_t above =
        knows_neighbours && has_above ? cell_at(scratch, spot.x, spot.y - 1)->planes[0].mode : 0;
    const int32_t left =
        knows_neighbours && has_left ? cell_at(scratch, spot.x - 1, spot.y)->planes[0].mode : 0;
    int32_t importance = 0, visible = 0;
    for (int32_t cell = 0; cell < cells * cells; cell++) {
        const int32_t own = cell_at(scratch, spot.x + (cell & (cells - 1)),
                                    spot.y + (cell >> (group.size - AV1_CELL_SIZE)))
                                ->importance;
        importance += own;
        visible += own > 0;
    }
    block->dc = (uint8_t)mean_of_edge(edge_of(room, index, size), size, has_above, has_left);
    block->above_context = (uint8_t)av1_mode_context(above);
    block->left_context = (uint8_t)av1_mode_context(left);
    block->error_weight = (float)(importance / (visible > 0 ? visible : 1)) *
                          room->prices.error_weights[group.is_chroma];
    block->ranking_weight = sqrtf(block->error_weight) * room->prices.ranking_weight;
}

/* A block that starts beyond the picture has no edges. One that only ends there is never chosen. */
SPECIALISED void load_blocks(Searcher *room, Group group, bool knows_neighbours) {
    const int32_t size = transform_size(room, group), bits = size - group.size + AV1_CELL_SIZE;
    const int32_t words = block_count(group) << 2 * size >> 2, places = (4 << size) + 1;
    EACH_THREAD (thread, AV1_SEARCH_THREADS) {
        for (int32_t word = (int32_t)thread; word < words; word += AV1_SEARCH_THREADS) {
            const int32_t block = 4 * word >> 2 * size, mask = (1 << size) - 1;
            const Spot spot = spot_of_block(room, group, block);
            ((AnyWord *)room->sources)[word] = *(const AnyWord *)sample_in(
                &room->scratch, plane_of_block(group, block), (spot.x << bits) + (4 * word & mask),
                (spot.y << bits) + (4 * word >> size & mask));
        }
        for (int32_t at = (int32_t)thread; at < block_count(group) * places;
             at += AV1_SEARCH_THREADS) {
            const int32_t block = at / places;
            const Spot spot = spot_of_block(room, group, block);
            const Reach reach = reach_of_block(&room->tile, spot, cells_along(group.size), bits);
            room->edges[at] = spot.x < room->tile.right && spot.y < room->tile.bottom
                                  ? edge_sample(&room->scratch, plane_of_block(group, block), reach,
                                                at - block * places - (2 << size))
                                  : 0;
        }
    }
    EACH_TASK (block, block_count(group))
        describe_block(room, group, block, knows_neighbours);
}
