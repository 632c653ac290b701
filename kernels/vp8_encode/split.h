/* Predicting each luma block on its own. A block needs its neighbours' reconstruction, so the
 * sixteen take ten diagonals. On each, a thread codes one block in one mode. */
#pragma once

#include "kernels/vp8_encode/searcher.h"

enum { DIAGONALS = 10, BLOCK_THREADS = SEARCH_THREADS / BLOCKS_AT_ONCE, MODE_BITS = 4 };

typedef struct {
    Residual residual;
    Quantised chosen;
    uint32_t mode_cost;
} Trial;

/* Or VP8_LUMA_BLOCKS, if the diagonal has none for this thread. */
PORTABLE uint32_t block_on_diagonal(uint32_t diagonal, uint32_t thread) {
    const uint32_t side = thread / BLOCK_THREADS, y = diagonal / 2 - side;
    return y < 4 ? 4 * y + diagonal % 2 + 2 * side : (uint32_t)VP8_LUMA_BLOCKS;
}

PORTABLE uint8_t *luma_origin(Searcher *searcher, uint32_t block) {
    return sample_at(searcher->planes, (int32_t)block % 4 * BLOCK_SIDE,
                     (int32_t)block / 4 * BLOCK_SIDE);
}

SPECIALISED Trial try_mode(const Searcher *searcher, const Vp8Tables *tables, uint32_t block,
                           uint32_t thread, const Pixels *mode_taps) {
    const uint32_t x = block % 4, y = block / 4;
    Trial trial;
    trial.mode_cost = tables->block_mode_costs[searcher->modes[y][x + 1]][searcher->modes[y + 1][x]]
                                              [thread % BLOCK_THREADS];
    trial.residual.prediction = predict_block(&searcher->taps[thread / BLOCK_THREADS], mode_taps);
    trial.residual.values = forward_dct(&searcher->source[block], &trial.residual.prediction);
    const BlockTerms terms = block_terms(&searcher->prices, searcher->segment, VP8_PLANE_LUMA,
                                         searcher->importances[block],
                                         block_context(searcher, searcher->split_nonzero, block));
    trial.chosen = quantise(&trial.residual.values, &terms);
    return trial;
}

SPECIALISED void keep_trial(Searcher *searcher, const Trial *trial, uint32_t block,
                            uint32_t thread) {
    const uint32_t mode = thread % BLOCK_THREADS;
    searcher->kept[thread / BLOCK_THREADS] = trial->residual;
    searcher->modes[1 + block / 4][1 + block % 4] = (uint8_t)mode;
    searcher->split_ends[block] = (uint8_t)trial->chosen.end;
    shared_or(&searcher->split_nonzero, (uint32_t)(trial->chosen.end > 0) << block);
    shared_add(&searcher->split_score, trial->chosen.score + trial->mode_cost);
    shared_add(&searcher->split_mode_cost, trial->mode_cost);
}

/* A thread takes one coefficient of a block, and then one sample. */
SPECIALISED void reconstruct_diagonal(Searcher *searcher, uint32_t diagonal) {
    EACH_THREAD (thread, SEARCH_THREADS) {
        const uint32_t block = block_on_diagonal(diagonal, thread), at = thread % BLOCK_THREADS;
        if (block == VP8_LUMA_BLOCKS)
            continue;
        const Vp8Quantiser *quantiser =
            &searcher->prices.quantisers[searcher->segment][VP8_PLANE_LUMA];
        int32_t *value = &searcher->kept[thread / BLOCK_THREADS].values.at[vp8_zigzag(at)];
        const int32_t level =
            at < searcher->split_ends[block] ? level_of(*value, quantiser, at > 0) : 0;
        searcher->split_levels[block].at[at] = (int16_t)level;
        *value = level * quantiser->steps[at > 0];
    }
    EACH_THREAD (thread, SEARCH_THREADS) {
        const uint32_t block = block_on_diagonal(diagonal, thread), at = thread % BLOCK_THREADS;
        if (block == VP8_LUMA_BLOCKS)
            continue;
        const Residual *kept = &searcher->kept[thread / BLOCK_THREADS];
        const int32_t sample = ((const uint8_t *)&kept->prediction)[at] +
                               inverse_dct_sample(&kept->values, at % 4, at / 4);
        luma_origin(searcher, block)[at / 4 * SURROUND_STRIDE + at % 4] =
            (uint8_t)clamp32(sample, 0, 255);
    }
}

PORTABLE bool split_is_ahead(const Searcher *searcher) {
    return searcher->split_score < searcher->whole_score &&
           searcher->prices.luma_modes[VP8_SPLIT] + searcher->split_mode_cost <=
               searcher->mode_credit;
}

/* Returns whether it beats the whole, and gives up once it cannot. `mode_taps` is for each thread.
 */
SPECIALISED bool search_split(Searcher *searcher, const Vp8Tables *tables,
                              const Pixels *mode_taps) {
    ROLLED
    for (uint32_t diagonal = 0; diagonal < DIAGONALS && split_is_ahead(searcher); diagonal++) {
        EACH_THREAD (thread, SEARCH_THREADS) {
            const uint32_t block = block_on_diagonal(diagonal, thread),
                           index = thread % BLOCK_THREADS;
            if (block < VP8_LUMA_BLOCKS)
                searcher->taps[thread / BLOCK_THREADS].words[index] =
                    tap_word(luma_origin(searcher, block), (int32_t)index);
            if (index == 0)
                searcher->winners[thread / BLOCK_THREADS] = UINT32_MAX;
        }
        Trial trials[PER_THREAD(SEARCH_THREADS)];
        EACH_THREAD (thread, SEARCH_THREADS) {
            const uint32_t block = block_on_diagonal(diagonal, thread),
                           mode = thread % BLOCK_THREADS;
            if (block == VP8_LUMA_BLOCKS || mode >= VP8_MODES)
                continue;
            Trial *trial = &trials[OWN(thread)];
            *trial = try_mode(searcher, tables, block, thread, &mode_taps[OWN(thread)]);
            shared_min(&searcher->winners[thread / BLOCK_THREADS],
                       (trial->chosen.score + trial->mode_cost) << MODE_BITS | mode);
        }
        EACH_THREAD (thread, SEARCH_THREADS) {
            const uint32_t block = block_on_diagonal(diagonal, thread),
                           mode = thread % BLOCK_THREADS;
            if (block < VP8_LUMA_BLOCKS &&
                searcher->winners[thread / BLOCK_THREADS] % (1 << MODE_BITS) == mode)
                keep_trial(searcher, &trials[OWN(thread)], block, thread);
        }
        reconstruct_diagonal(searcher, diagonal);
    }
    return split_is_ahead(searcher);
}
