/* Predicting a macroblock's planes as wholes. The modes are ranked by their transformed residuals,
 * and only the best is quantised. */
#pragma once

#include "kernels/vp8_encode/searcher.h"

/* What a size of one step is taken to cost, in eighths of a bit. */
enum { ESTIMATED_EIGHTHS = 24 };

SPECIALISED Pixels predict_part(Searcher *searcher, uint32_t block, uint32_t mode) {
    const BlockPlace place = place_of(block);
    return predict_whole(&searcher->planes[place.plane], place, mode, searcher->means[place.plane]);
}

SPECIALISED void estimate_block(Searcher *searcher, const Coefficients *values, uint32_t block,
                                uint32_t mode) {
    const uint32_t plane = whole_plane_of(block);
    uint32_t sum = 0, largest = 0;
    UNROLLED
    for (uint32_t index = 0; index < VP8_COEFFICIENTS; index++) {
        const uint32_t size = index == 0 && plane == VP8_PLANE_AFTER_Y2
                                  ? 0
                                  : (uint32_t)__builtin_abs(values->at[index]);
        sum += size;
        largest = size > largest ? size : largest;
    }
    if (searcher->importances[block] == 0)
        return;
    const uint32_t step = searcher->prices.quantisers[searcher->segment][plane].steps[1];
    const uint32_t reciprocal =
        (uint32_t)searcher->prices.quantisers[searcher->segment][plane].reciprocals[1];
    shared_add(&searcher->estimates[plane == VP8_PLANE_CHROMA][mode],
               (uint32_t)((uint64_t)sum * reciprocal * ESTIMATED_EIGHTHS >> 15));
    shared_or(&searcher->likely_nonzero[mode], (uint32_t)(largest > 3 * step) << block);
}

/* The cheapest mode is always allowed. */
PORTABLE uint32_t best_whole_mode(const uint32_t *estimates, const uint16_t *costs,
                                  uint32_t credit) {
    uint32_t best = VP8_DC;
    for (uint32_t mode = 1; mode < VP8_WHOLE_MODES; mode++) {
        if (costs[mode] <= credit && estimates[mode] + costs[mode] < estimates[best] + costs[best])
            best = mode;
    }
    return best;
}

SPECIALISED void choose_whole_modes(Searcher *searcher, bool has_above, bool has_left) {
    EACH_THREAD (thread, SEARCH_THREADS) {
        if (thread < PLANE_COUNT)
            searcher->means[thread] =
                border_mean(&searcher->planes[thread], VP8_MACROBLOCK_SIDE >> (thread > 0),
                            has_above, has_left);
    }
    EACH_THREAD (thread, SEARCH_THREADS) {
        ROLLED
        for (uint32_t trial = thread; trial < PIXEL_BLOCKS * VP8_WHOLE_MODES;
             trial += SEARCH_THREADS) {
            const uint32_t block = trial / VP8_WHOLE_MODES, mode = trial % VP8_WHOLE_MODES;
            const Pixels prediction = predict_part(searcher, block, mode);
            const Coefficients values = forward_dct(&searcher->source[block], &prediction);
            if (block < VP8_LUMA_BLOCKS)
                searcher->luma_dcs[mode].at[block] =
                    searcher->importances[block] ? values.at[0] : 0;
            estimate_block(searcher, &values, block, mode);
        }
    }
    EACH_THREAD (thread, SEARCH_THREADS) {
        if (thread < VP8_WHOLE_MODES) {
            const Coefficients values = searcher->luma_dcs[thread] =
                forward_y2(searcher->luma_dcs[thread]);
            estimate_block(searcher, &values, VP8_Y2_BLOCK, thread);
        }
    }
    EACH_THREAD (thread, SEARCH_THREADS) {
        if (thread > 0)
            continue;
        const Vp8Prices *prices = &searcher->prices;
        const uint32_t chroma = best_whole_mode(searcher->estimates[CHROMA], prices->chroma_modes,
                                                searcher->mode_credit - prices->luma_modes[VP8_DC]);
        searcher->mode_credit -= prices->chroma_modes[chroma];
        const uint32_t luma =
            best_whole_mode(searcher->estimates[LUMA], prices->luma_modes, searcher->mode_credit);
        searcher->choices.chroma_mode = (uint8_t)chroma;
        searcher->choices.luma_mode = (uint8_t)luma;
        searcher->whole_score = prices->luma_modes[luma];
    }
}

PORTABLE uint32_t whole_mode_of(const Searcher *searcher, uint32_t block) {
    return whole_plane_of(block) == VP8_PLANE_CHROMA ? searcher->choices.chroma_mode
                                                     : searcher->choices.luma_mode;
}

/* All blocks at once, so each must guess its neighbours' levels. */
SPECIALISED void quantise_whole(Searcher *searcher) {
    EACH_THREAD (block, SEARCH_THREADS) {
        if (block >= VP8_BLOCKS)
            continue;
        const uint32_t plane = whole_plane_of(block), mode = whole_mode_of(searcher, block);
        Coefficients values;
        if (block == VP8_Y2_BLOCK) {
            values = searcher->luma_dcs[mode];
        } else {
            const Pixels prediction = predict_part(searcher, block, mode);
            values = forward_dct(&searcher->source[block], &prediction);
        }
        const BlockTerms terms =
            block_terms(&searcher->prices, searcher->segment, plane, searcher->importances[block],
                        block_context(searcher, searcher->likely_nonzero[mode], block));
        const Quantised chosen = quantise(&values, &terms);
        searcher->levels[block] = levels_of(&values, &terms, chosen.end);
        searcher->choices.ends[block] = (uint8_t)chosen.end;
        shared_or(&searcher->choices.nonzero, (uint32_t)(chosen.end > 0) << block);
        shared_add(&searcher->whole_score, plane == VP8_PLANE_CHROMA ? 0 : chosen.score);
    }
}

/* Leaves the DC coefficients of the luma's blocks in `luma_dcs`. */
SPECIALISED void reconstruct_y2(Searcher *searcher) {
    const Levels levels = searcher->levels[VP8_Y2_BLOCK];
    searcher->luma_dcs[0] = inverse_y2(
        dequantise(&levels, &searcher->prices.quantisers[searcher->segment][VP8_PLANE_Y2]));
}

SPECIALISED Pixels reconstruct_part(Searcher *searcher, uint32_t block) {
    const Levels levels = searcher->levels[block];
    Coefficients values =
        dequantise(&levels, &searcher->prices.quantisers[searcher->segment][whole_plane_of(block)]);
    if (block < VP8_LUMA_BLOCKS)
        values.at[0] = searcher->luma_dcs[0].at[block];
    const Pixels prediction = predict_part(searcher, block, whole_mode_of(searcher, block));
    return add_inverse_dct(&values, &prediction);
}
