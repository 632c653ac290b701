/* The second pass: each macroblock's modes, levels and reconstruction. */
#pragma once

#include "kernels/vp8_encode/split.h"
#include "kernels/vp8_encode/whole.h"
#include "kernels/wavefront.h"

PORTABLE uint32_t search_units(const Vp8Encoding *encoding) {
    return wavefront_units(encoding->across, encoding->down);
}

/* For one thread. */
SPECIALISED void settle_luma(Searcher *searcher, bool is_split) {
    Choices *choices = &searcher->choices;
    const uint32_t luma = (1 << VP8_LUMA_BLOCKS) - 1, y2 = 1 << VP8_Y2_BLOCK;
    if (is_split) {
        choices->luma_mode = VP8_SPLIT;
        choices->ends[VP8_Y2_BLOCK] = 0;
        choices->nonzero = (choices->nonzero & ~(luma | y2)) | searcher->split_nonzero |
                           (searcher->nonzero_left & 1 << Y2_FOR_RIGHT) |
                           (searcher->nonzero_above & 1 << Y2_FOR_BELOW);
        searcher->mode_credit -= searcher->split_mode_cost;
    } else {
        reconstruct_y2(searcher);
        choices->nonzero |= choices->nonzero & y2 ? 1 << Y2_FOR_BELOW : 0;
    }
    searcher->mode_credit -= searcher->prices.luma_modes[choices->luma_mode];
}

SPECIALISED void store_block(Searcher *searcher, Macroblock *macroblock, uint32_t block) {
    Choices *choices = &searcher->choices;
    const bool is_split = block < VP8_LUMA_BLOCKS && choices->luma_mode == VP8_SPLIT;
    macroblock->levels[block] =
        *(is_split ? &searcher->split_levels[block] : &searcher->levels[block]);
    choices->contexts[block] = (uint8_t)block_context(searcher, choices->nonzero, block);
    if (block < VP8_LUMA_BLOCKS)
        choices->block_modes[block] =
            is_split ? searcher->modes[1 + block / 4][1 + block % 4] : choices->luma_mode;
    if (is_split) {
        choices->ends[block] = searcher->split_ends[block];
        Pixels pixels;
        UNROLLED
        for (int32_t row = 0; row < BLOCK_SIDE; row++)
            pixels.words[row] =
                *(const AnyWord *)(luma_origin(searcher, block) + row * SURROUND_STRIDE);
        macroblock->pixels[block] = pixels;
    } else if (block < PIXEL_BLOCKS) {
        macroblock->pixels[block] = reconstruct_part(searcher, block);
    }
}

SPECIALISED void search_macroblock(Searcher *searcher, const Step *step, uint32_t x, uint32_t y,
                                   const Pixels *mode_taps) {
    Macroblock *macroblock = macroblock_at(step, x, y);
    const Vp8Tables *tables = &vp8_scratch(step).frame->tables;
    EACH_THREAD (thread, SEARCH_THREADS)
        load_macroblock(searcher, step, x, y, thread);
    choose_whole_modes(searcher, y > 0, x > 0);
    quantise_whole(searcher);
    const bool is_split = search_split(searcher, tables, mode_taps);
    block_barrier();
    EACH_THREAD (thread, SEARCH_THREADS) {
        if (thread == 0)
            settle_luma(searcher, is_split);
    }
    EACH_THREAD (thread, SEARCH_THREADS) {
        if (thread < VP8_BLOCKS)
            store_block(searcher, macroblock, thread);
    }
    EACH_THREAD (thread, SEARCH_THREADS)
        copy_share(&macroblock->choices, &searcher->choices, sizeof(Choices), thread,
                   SEARCH_THREADS);
}

/* Returns whether the row is finished. */
SPECIALISED bool search_row(Searcher *searcher, const Step *step, uint32_t y, TurnClock *turn,
                            const Pixels *mode_taps) {
    const uint32_t across = step->vp8_encoding.across;
    MacroblockRow *row = &vp8_scratch(step).rows[y];
    const uint32_t first = row->searched;
    if (first == across)
        return true;
    block_barrier();
    EACH_THREAD (thread, SEARCH_THREADS) {
        if (thread == 0) {
            searcher->mode_credit = row->mode_credit;
            searcher->searched_above = 0;
        }
    }
    ROLLED
    for (uint32_t x = first; x < across; x++) {
        if (y > 0 && !wavefront_wait(&row[-1].searched, least(x + 2, across),
                                     &searcher->searched_above, turn, SEARCH_THREADS))
            return false;
        search_macroblock(searcher, step, x, y, mode_taps);
        EACH_THREAD (thread, SEARCH_THREADS) {
            if (thread == 0) {
                row->mode_credit = searcher->mode_credit;
                wavefront_publish(&row->searched, x + 1);
            }
        }
        if (turn_is_over(turn))
            return false;
    }
    return true;
}

/* Returns whether the unit needs another turn. */
SPECIALISED bool search_rows(const Step *step, uint32_t unit, TurnClock turn, Searcher *searcher) {
    const Vp8Encoding *encoding = &step->vp8_encoding;
    Pixels mode_taps[PER_THREAD(SEARCH_THREADS)];
    EACH_THREAD (thread, SEARCH_THREADS) {
        copy_share(&searcher->prices, &vp8_scratch(step).frame->tables.prices, sizeof(Vp8Prices),
                   thread, SEARCH_THREADS);
        mode_taps[OWN(thread)] = taps_of_mode(thread % BLOCK_THREADS);
    }
    ROLLED
    for (uint32_t y = unit; y < encoding->down; y += search_units(encoding)) {
        if (!search_row(searcher, step, y, &turn, mode_taps))
            return true;
    }
    return false;
}
