/* Picks the modes that are worth a trial. */
#pragma once

#include "kernels/av1_encode/predict.h"

PORTABLE int32_t luma_price(const Av1Prices *prices, const Block *block, int32_t mode) {
    return prices->luma_modes[block->above_context][block->left_context][mode];
}

/* Of the Hadamard coefficients of what a mode leaves in a square of 4x4. */
SPECIALISED int32_t sum_of_magnitudes(Searcher *room, int32_t block, int32_t size, int32_t mode,
                                      int32_t left, int32_t top) {
    int32_t square[QUAD * QUAD], sum = 0;
    EACH_INDEX (row, QUAD)
        subtract_quad(room, block, size, mode, 0, left, top + row, square + QUAD * row);
    EACH_INDEX (stage, 4)
        butterflies(square, QUAD * QUAD, 1 << stage);
    EACH_INDEX (index, QUAD * QUAD)
        sum += magnitude(square[index]);
    return sum;
}

/* In 256ths of a bit. */
enum { RANKING_SHIFT = 4 };

/* With `is_thinned`, a quarter of a block's squares stands for them all. They are spread evenly, so
 * it must have 16 pixels a side or more. */
SPECIALISED void rank_modes(Searcher *room, Group group, bool is_thinned) {
    const int32_t size = group.size, thinning = is_thinned ? 2 : 0, in_row = size - 2 - thinning;
    const int32_t in_block = in_row + size - 2,
                  in_all = in_block + (int32_t)highest_bit((uint32_t)group.spots);
    EACH_TASK (task, group.spots * AV1_LUMA_MODES) {
        const int32_t index = task / AV1_LUMA_MODES, mode = task % AV1_LUMA_MODES;
        room->rankings[index][mode] =
            (uint32_t)luma_price(&room->prices, &room->blocks[index], mode) << RANKING_SHIFT;
    }
    EACH_TASK (task, AV1_LUMA_MODES << in_all) {
        const int32_t mode = task >> in_all, square = task & ((1 << in_block) - 1);
        const int32_t index = task >> in_block & (group.spots - 1), row = square >> in_row;
        const int32_t column =
            ((square - (row << in_row)) << thinning) + (is_thinned ? (2 * row + row / 2) % 4 : 0);
        const int32_t sum = sum_of_magnitudes(room, index, size, mode, QUAD * column, QUAD * row)
                            << thinning;
        shared_add(&room->rankings[index][mode],
                   (uint32_t)(int32_t)((float)sum * room->blocks[index].ranking_weight));
    }
}

/* Lists the trials of luma, once its modes are ranked: for each of the best `modes`, and each of
 * `types` transforms, one of every block. With one type, it is that which suits the mode. */
SPECIALISED void propose_luma(Searcher *room, Group group, int32_t modes, int32_t types) {
    EACH_TASK (task, group.spots * AV1_LUMA_MODES) {
        const int32_t index = task / AV1_LUMA_MODES, mode = task % AV1_LUMA_MODES;
        const uint32_t *rankings = room->rankings[index];
        int32_t rank = 0;
        EACH_INDEX (other, AV1_LUMA_MODES)
            rank += rankings[other] < rankings[mode] + (other < mode);
        const float bits =
            (float)luma_price(&room->prices, &room->blocks[index], mode) / AV1_PRICE_OF_A_BIT;
        for (int32_t type = 0; rank < modes && type < types; type++) {
            const uint8_t transform = (uint8_t)(av1_implied_transform(mode, group.size) ^ type);
            const Trial trial = {{(uint8_t)mode, 0, transform, 0, 0}, (uint8_t)index, bits};
            room->trials[(rank * types + type) * group.spots + index] = trial;
        }
    }
}

/* Chroma from luma (section 7.11.5), for a group of one spot whose luma is reconstructed. Leaves
 * sums from which each plane's cfl_alpha follows by least squares. */
SPECIALISED void prepare_luma(Searcher *room, Group group) {
    const int32_t size = transform_size(room, group), shift = group.size - size,
                  area = 1 << 2 * size;
    const Spot spot = room->blocks->spot;
    EACH_TASK (index, 4)
        room->sums[index] = 0;
    EACH_THREAD (thread, AV1_SEARCH_THREADS) {
        int32_t sum = 0;
        for (int32_t at = (int32_t)thread; at < area; at += AV1_SEARCH_THREADS) {
            const int32_t x = spot.x * CELL_SIDE + ((at & ((1 << size) - 1)) << shift),
                          y = spot.y * CELL_SIDE + (at >> size << shift);
            const uint8_t *upper = sample_in(&room->scratch, 0, x, y),
                          *lower = sample_in(&room->scratch, 0, x, y + shift);
            sum += room->luma[at] =
                (int16_t)(2 * (upper[0] + upper[shift] + lower[0] + lower[shift]));
        }
        shared_add(&room->sums[3], (uint32_t)sum);
    }
    EACH_THREAD (thread, AV1_SEARCH_THREADS) {
        const int32_t mean = rounded_shift((int32_t)room->sums[3], 2 * size);
        int32_t sums[3] = {0, 0, 0};
        for (int32_t at = (int32_t)thread; at < area; at += AV1_SEARCH_THREADS) {
            const int32_t luma = room->luma[at] = (int16_t)(room->luma[at] - mean);
            EACH_INDEX (block, 2)
                sums[block] += luma * (room->sources[block * area + at] - room->blocks[block].dc);
            sums[2] += luma * luma;
        }
        EACH_INDEX (index, 3)
            shared_add(&room->sums[index], (uint32_t)sums[index]);
    }
}

PORTABLE int32_t fitted_cfl_alpha(const Searcher *room, int32_t block) {
    const float cfl_alpha = 64 * (float)(int32_t)room->sums[block] / ((float)room->sums[2] + 1);
    return (int32_t)rintf(fminf(fmaxf(cfl_alpha, -AV1_MAX_CFL_ALPHA), AV1_MAX_CFL_ALPHA));
}

/* Chroma follows luma's mode, unless that is among its choices anyway. */
PORTABLE int32_t chroma_choice(int32_t choice, int32_t luma_mode, bool follows_luma) {
    if (choice == 0)
        return follows_luma ? AV1_FROM_LUMA : AV1_SMOOTH_HORIZONTAL;
    if (choice < 3)
        return choice == 1 ? AV1_DC : AV1_SMOOTH;
    return luma_mode == AV1_DC || luma_mode == AV1_SMOOTH ? (int32_t)AV1_SMOOTH_VERTICAL
                                                          : luma_mode;
}

/* Both planes have the same mode, and the first pays for it. */
SPECIALISED void propose_chroma(Searcher *room, Group group, int32_t choices) {
    const int32_t luma_mode =
        cell_at(&room->scratch, room->blocks->spot.x, room->blocks->spot.y)->planes[0].mode;
    prepare_luma(room, group);
    EACH_TASK (task, 2 * choices) {
        const int32_t block = task % 2;
        const int32_t cfl_alphas[2] = {fitted_cfl_alpha(room, 0), fitted_cfl_alpha(room, 1)};
        const int32_t mode =
            chroma_choice(task / 2, luma_mode, cfl_alphas[0] != 0 || cfl_alphas[1] != 0);
        const int32_t cfl_alpha = mode != AV1_FROM_LUMA ? 0 : block ? cfl_alphas[1] : cfl_alphas[0];
        const float mode_bits =
            (float)room->prices.chroma_modes[luma_mode][mode] / AV1_PRICE_OF_A_BIT;
        const float cfl_bits =
            room->prices.cfl_bits * (cfl_alpha ? 1 + 0.1f * (float)magnitude(cfl_alpha) : 0.3f);
        const uint8_t transform = (uint8_t)av1_implied_transform(mode, transform_size(room, group));
        const Trial trial = {{(uint8_t)mode, (int8_t)cfl_alpha, transform, 0, 0},
                             (uint8_t)block,
                             (block == 0 ? mode_bits : 0) + (mode == AV1_FROM_LUMA ? cfl_bits : 0)};
        room->trials[task] = trial;
    }
}
