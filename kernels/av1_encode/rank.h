/* Picks the modes that are worth a trial. */
#pragma once

#include "kernels/av1_encode/predict.h"

PORTABLE Coding ranked_coding(const Block *block, int32_t slot) {
    const int32_t turn = slot - AV1_LUMA_MODES - AV1_MAX_DELTA;
    const bool is_turned = slot >= AV1_LUMA_MODES;
    const Coding coding = {(uint8_t)(is_turned ? block->direction : slot),
                           (int8_t)(is_turned ? turn + (turn >= 0) : 0), 0, 0, 0};
    return coding;
}

PORTABLE int32_t delta_price(const Av1Prices *prices, Coding coding) {
    return av1_is_directional(coding.mode)
               ? prices->angle_deltas[coding.mode - AV1_VERTICAL][coding.delta + AV1_MAX_DELTA]
               : 0;
}

PORTABLE int32_t luma_price(const Av1Prices *prices, const Block *block, Coding coding) {
    return prices->luma_modes[block->above_context][block->left_context][coding.mode] +
           delta_price(prices, coding);
}

/* Of the Hadamard coefficients of what a mode leaves in a square of 4x4. */
SPECIALISED int32_t sum_of_magnitudes(Searcher *room, int32_t block, int32_t size, Coding coding,
                                      int32_t left, int32_t top) {
    int32_t square[QUAD * QUAD], sum = 0;
    EACH_INDEX(row, QUAD)
    subtract_quad(room, block, size, coding.mode, coding.delta, left, top + row,
                  square + QUAD * row);
    EACH_INDEX(stage, 4) butterflies(square, QUAD * QUAD, 1 << stage);
    EACH_INDEX(index, QUAD * QUAD) sum += magnitude(square[index]);
    return sum;
}

/* In 256ths of a bit. */
enum { RANKING_SHIFT = 4 };

SPECIALISED void rank_slots(Searcher *room, Group group, int32_t first, int32_t count) {
    const int32_t size = group.size, in_row = size - 2,
                  in_all = 2 * in_row + (int32_t)highest_bit((uint32_t)group.spots);
    EACH_TASK(task, count << in_all) {
        const int32_t slot = first + (task >> in_all), square = task & ((1 << 2 * in_row) - 1);
        const int32_t index = task >> 2 * in_row & (group.spots - 1);
        const Block *block = &room->blocks[index];
        const Coding coding = ranked_coding(block, slot);
        const int32_t sum =
            sum_of_magnitudes(room, index, size, coding, QUAD * square & ((1 << size) - 1),
                              QUAD * (square >> in_row));
        const int32_t error =
            (int32_t)((float)sum * sqrtf(block->error_weight) * room->prices.ranking_weight);
        shared_add(&room->rankings[index][slot],
                   (uint32_t)(error + (square == 0 ? luma_price(&room->prices, block, coding)
                                                         << RANKING_SHIFT
                                                   : 0)));
    }
}

/* Lists the trials of luma: for each of the best `modes`, and each of `types` transforms, one of
 * every block. With one type, it is that which suits the mode. */
SPECIALISED void propose_luma(Searcher *room, Group group, int32_t modes, int32_t types,
                              bool turns) {
    const int32_t slots = turns ? RANKED_MODES : (int32_t)AV1_LUMA_MODES;
    EACH_TASK(task, group.spots * RANKED_MODES)
    room->rankings[task / RANKED_MODES][task % RANKED_MODES] = 0;
    ROLLED
    for (int32_t first = 0; first < slots; first += AV1_LUMA_MODES) {
        rank_slots(room, group, first, lesser(slots - first, AV1_LUMA_MODES));
        EACH_TASK(index, turns && first == 0 ? group.spots : 0) {
            int32_t best = AV1_VERTICAL;
            for (int32_t mode = AV1_HORIZONTAL; mode <= AV1_D67; mode++)
                best = room->rankings[index][mode] < room->rankings[index][best] ? mode : best;
            room->blocks[index].direction = (uint8_t)best;
        }
    }
    EACH_TASK(task, group.spots * slots) {
        const int32_t index = task & (group.spots - 1),
                      slot = task >> highest_bit((uint32_t)group.spots);
        const uint32_t *rankings = room->rankings[index];
        int32_t rank = 0;
        for (int32_t other = 0; other < slots; other++)
            rank += rankings[other] < rankings[slot] + (other < slot);
        Coding coding = ranked_coding(&room->blocks[index], slot);
        for (int32_t type = 0; rank < modes && type < types; type++) {
            coding.transform = (uint8_t)(av1_implied_transform(coding.mode, group.size) ^
                                         (types == 2 ? 3 * type : type));
            const float bits =
                (float)luma_price(&room->prices, &room->blocks[index], coding) / AV1_PRICE_OF_A_BIT;
            const Trial trial = {coding, (uint8_t)index, bits};
            room->trials[(rank * types + type) * group.spots + index] = trial;
        }
    }
}

/* Chroma from luma (section 7.11.5), for a group of one spot whose luma is reconstructed. Leaves
 * sums from which each plane's alpha follows by least squares. */
SPECIALISED void prepare_luma(Searcher *room, Group group) {
    const int32_t size = transform_size(room, group), shift = group.size - size,
                  area = 1 << 2 * size;
    const Spot spot = room->blocks->spot;
    EACH_TASK(index, 4)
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
            EACH_INDEX(block, 2)
            sums[block] += luma * (room->sources[block * area + at] - room->blocks[block].dc);
            sums[2] += luma * luma;
        }
        EACH_INDEX(index, 3) shared_add(&room->sums[index], (uint32_t)sums[index]);
    }
}

PORTABLE int32_t fitted_alpha(const Searcher *room, int32_t block) {
    const float alpha = 64 * (float)(int32_t)room->sums[block] / ((float)room->sums[2] + 1);
    return (int32_t)rintf(fminf(fmaxf(alpha, -AV1_MAX_ALPHA), AV1_MAX_ALPHA));
}

enum { CHROMA_CHOICES = 4 };

/* Both planes have the same mode, and the first pays for it. */
SPECIALISED void propose_chroma(Searcher *room, Group group, Coding luma) {
    prepare_luma(room, group);
    EACH_TASK(task, 2 * CHROMA_CHOICES) {
        const int32_t block = task % 2, choice = task / 2;
        const bool has_alpha = fitted_alpha(room, 0) != 0 || fitted_alpha(room, 1) != 0;
        const bool is_listed = luma.mode == AV1_DC || luma.mode == AV1_SMOOTH;
        const int32_t mode = choice == 0   ? AV1_DC
                             : choice == 1 ? AV1_SMOOTH
                             : choice == 2 ? (is_listed ? AV1_SMOOTH_VERTICAL : (Av1Mode)luma.mode)
                             : has_alpha   ? AV1_FROM_LUMA
                                           : AV1_SMOOTH_HORIZONTAL;
        const int32_t delta = mode == AV1_FROM_LUMA ? fitted_alpha(room, block)
                              : mode == luma.mode   ? luma.delta
                                                    : 0;
        const Coding coding = {(uint8_t)mode, (int8_t)delta,
                               (uint8_t)av1_implied_transform(mode, transform_size(room, group)), 0,
                               0};
        const int32_t price =
            room->prices.chroma_modes[luma.mode][mode] + delta_price(&room->prices, coding);
        const float alpha_bits =
            mode == AV1_FROM_LUMA
                ? room->prices.alpha_bits * (delta ? 1 + 0.1f * (float)magnitude(delta) : 0.3f)
                : 0;
        const Trial trial = {coding, (uint8_t)block,
                             (block == 0 ? (float)price / AV1_PRICE_OF_A_BIT : 0) + alpha_bits};
        room->trials[task] = trial;
    }
}
