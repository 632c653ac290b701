/* What one warp knows of the macroblock that it is searching, and of its neighbours. */
#pragma once

#include "kernels/vp8_encode/predict.h"
#include "kernels/vp8_encode/quantise.h"

enum { SEARCH_THREADS = MACROBLOCK_THREADS, BLOCKS_AT_ONCE = 2 };

/* Luma, and the two planes of chroma, which share a mode. */
enum { LUMA, CHROMA, MODE_KINDS };

typedef struct {
    Pixels prediction;
    Coefficients values;
} Residual;

typedef struct {
    Vp8Prices prices;
    Pixels source[PIXEL_BLOCKS];
    Levels levels[VP8_BLOCKS], split_levels[VP8_LUMA_BLOCKS];
    Choices choices;
    Surround planes[PLANE_COUNT];
    uint16_t importances[VP8_BLOCKS];
    uint8_t means[PLANE_COUNT];
    uint32_t segment;
    uint32_t nonzero_above, nonzero_left;
    /* Of the luma blocks, after a row and a column for the neighbours. */
    uint8_t modes[5][5];
    uint32_t mode_credit, searched_above;

    /* For each way to predict a whole plane. */
    uint32_t estimates[MODE_KINDS][VP8_WHOLE_MODES], likely_nonzero[VP8_WHOLE_MODES];
    Coefficients luma_dcs[VP8_WHOLE_MODES];
    uint32_t whole_score;

    Taps taps[BLOCKS_AT_ONCE];
    Residual kept[BLOCKS_AT_ONCE];
    uint32_t winners[BLOCKS_AT_ONCE]; /* a score, and then a mode */
    uint32_t split_score, split_mode_cost, split_nonzero;
    uint8_t split_ends[VP8_LUMA_BLOCKS];
} Searcher;

/* How many of the blocks above and to the left have levels. `own` is as Choices.nonzero. */
PORTABLE uint32_t block_context(const Searcher *searcher, uint32_t own, uint32_t block) {
    if (block == VP8_Y2_BLOCK)
        return (searcher->nonzero_above >> Y2_FOR_BELOW & 1) +
               (searcher->nonzero_left >> Y2_FOR_RIGHT & 1);
    const uint32_t side = block < VP8_LUMA_BLOCKS ? 4 : 2;
    const uint32_t above = block & (side - 1) * side
                               ? own >> (block - side)
                               : searcher->nonzero_above >> (block + (side - 1) * side);
    const uint32_t left =
        block & (side - 1) ? own >> (block - 1) : searcher->nonzero_left >> (block + side - 1);
    return (above & 1) + (left & 1);
}

/* Another thread block may have written it during this launch. */
PORTABLE uint32_t fresh_word(const void *word) {
    return *(const volatile AnyWord *)word;
}

PORTABLE uint8_t fresh_byte(const void *byte) {
    return *(const volatile uint8_t *)byte;
}

PORTABLE const uint8_t *reconstructed(const Macroblock *macroblock, uint32_t plane, uint32_t x,
                                      uint32_t y) {
    const uint32_t block = plane == 0 ? y / 4 * 4 + x / 4 : 12 + 4 * plane + y / 4 * 2 + x / 4;
    return (const uint8_t *)&macroblock->pixels[block] + y % 4 * BLOCK_SIDE + x % 4;
}

/* Each thread brings one sample of each side. Outside the picture they are the constants of section
 * 12.2. */
PORTABLE void load_borders(Searcher *searcher, const Step *step, uint32_t x, uint32_t y,
                           uint32_t thread) {
    const uint32_t across = step->vp8_encoding.across;
    const Macroblock *own = macroblock_at(step, x, y);
    const uint32_t plane = thread < VP8_MACROBLOCK_SIDE ? 0 : thread / 8 - 1;
    const uint32_t last = plane == 0 ? 15 : 7, at = thread & last;
    const uint8_t above = y > 0 ? fresh_byte(reconstructed(own - across, plane, at, last)) : 127;
    const uint8_t left = x > 0 ? fresh_byte(reconstructed(own - 1, plane, last, at)) : 129;
    const uint8_t corner = y == 0 ? 127
                           : x == 0
                               ? 129
                               : fresh_byte(reconstructed(own - across - 1, plane, last, last));
    const bool is_last = x + 1 == across;
    const uint8_t beyond =
        y > 0 ? fresh_byte(reconstructed(own - across + !is_last, 0, is_last ? 15 : thread % 4, 15))
              : 127;
    const uint8_t mode_above =
        y > 0 ? fresh_byte(&(own - across)->choices.block_modes[12 + thread % 4]) : 0;
    const uint8_t mode_left =
        x > 0 ? fresh_byte(&own[-1].choices.block_modes[thread % 4 * 4 + 3]) : 0;
    const uint32_t nonzero_above = y > 0 ? fresh_word(&(own - across)->choices.nonzero) : 0;
    const uint32_t nonzero_left = x > 0 ? fresh_word(&own[-1].choices.nonzero) : 0;

    Surround *surround = &searcher->planes[plane];
    *sample_at(surround, (int32_t)at, -1) = above;
    *sample_at(surround, -1, (int32_t)at) = left;
    if (at == 0)
        *sample_at(surround, -1, -1) = corner;
    /* Every block of the last column takes the same four from above right. */
    if (plane == 0)
        *sample_at(surround, VP8_MACROBLOCK_SIDE + (int32_t)at % 4,
                   (int32_t)at / 4 * BLOCK_SIDE - 1) = beyond;
    if (thread < 4) {
        searcher->modes[0][1 + thread] = mode_above;
        searcher->modes[1 + thread][0] = mode_left;
    }
    if (thread == 0) {
        searcher->nonzero_above = nonzero_above;
        searcher->nonzero_left = nonzero_left;
    }
}

/* Decoders interpolate chroma, which blurs it, so it is first sharpened by about as much. Returns
 * one row of a block. */
SPECIALISED uint32_t load_chroma(const Step *step, uint32_t plane, uint32_t x, uint32_t y) {
    const int32_t thirty_seconds = 5;
    const uint32_t width = step->vp8_encoding.across * CHROMA_SIDE,
                   height = step->vp8_encoding.down * CHROMA_SIDE;
    const AnyWord *row = (const AnyWord *)(chroma_row(step, plane, y) + x);
    const uint32_t own = *row;
    const uint32_t neighbours[] = {
        pick_bytes(own, row[-(x > 0)], x > 0 ? 0x2107 : 0x2100),
        pick_bytes(own, row[x + BLOCK_SIDE < width], x + BLOCK_SIDE < width ? 0x4321 : 0x3321),
        *(const AnyWord *)(chroma_row(step, plane, y - (y > 0)) + x),
        *(const AnyWord *)(chroma_row(step, plane, y + (y + 1 < height)) + x)};
    int32_t samples[BLOCK_SIDE];
    UNROLLED
    for (int32_t column = 0; column < BLOCK_SIDE; column++) {
        const int32_t sample = pick_byte(own, column);
        int32_t contrast = 0;
        UNROLLED
        for (int side = 0; side < 4; side++) {
            const int32_t other = pick_byte(neighbours[side], column);
            contrast += other == NO_CHROMA ? 0 : sample - other;
        }
        samples[column] = sample + ((contrast * thirty_seconds + 16) >> 5);
    }
    return pack_clamped(samples);
}

/* A transparent macroblock's chroma still shows, where decoders interpolate it into a visible
 * neighbour. So it continues the nearest one. Returns NO_CHROMA if there is none. */
PORTABLE uint32_t extend_chroma(const Step *step, uint32_t plane, uint32_t x, uint32_t y) {
    uint32_t nearest =
        2 * VP8_MACROBLOCK_SIDE << 8 | NO_CHROMA; /* a distance, and then the sample */
    ROLLED
    for (uint32_t side = 0; side < 9; side++) {
        const uint32_t left = x - x % CHROMA_SIDE, top = y - y % CHROMA_SIDE;
        const uint32_t column = side % 3 == 0 ? x : side % 3 == 1 ? left - 1 : left + CHROMA_SIDE;
        const uint32_t row = side / 3 == 0 ? y : side / 3 == 1 ? top - 1 : top + CHROMA_SIDE;
        if (column >= step->vp8_encoding.across * CHROMA_SIDE ||
            row >= step->vp8_encoding.down * CHROMA_SIDE)
            continue;
        const uint32_t sample = chroma_row(step, plane, row)[column];
        const int32_t distance =
            __builtin_abs((int32_t)(column - x)) + __builtin_abs((int32_t)(row - y));
        if (sample != NO_CHROMA)
            nearest = least(nearest, (uint32_t)distance << 8 | sample);
    }
    return nearest & 255;
}

SPECIALISED void load_macroblock(Searcher *searcher, const Step *step, uint32_t x, uint32_t y,
                                 uint32_t thread) {
    const Macroblock *own = macroblock_at(step, x, y);
    const Pixels source = own->pixels[thread % VP8_LUMA_BLOCKS];
    const uint32_t block = VP8_LUMA_BLOCKS + thread / BLOCK_SIDE;
    const BlockPlace place = place_of(block);
    const uint32_t left = x * CHROMA_SIDE + (uint32_t)place.x;
    const uint32_t row = y * CHROMA_SIDE + (uint32_t)place.y + thread % BLOCK_SIDE;
    uint32_t chroma = load_chroma(step, place.plane - 1, left, row);
    uint16_t importance = own->importances[least(thread, VP8_BLOCKS - 1)];
    if (own->importances[VP8_Y2_BLOCK] == 0) {
        ROLLED
        for (uint32_t column = BLOCK_SIDE; column-- > 0;)
            chroma = chroma << 8 | extend_chroma(step, place.plane - 1, left + column, row);
        if (chroma != NO_CHROMA && whole_plane_of(thread) == VP8_PLANE_CHROMA)
            importance = vp8_scratch(step).frame->tables.importances[0];
    }
    const uint32_t segment = own->segment;
    load_borders(searcher, step, x, y, thread);
    searcher->source[block].words[thread % BLOCK_SIDE] = chroma;
    if (thread < VP8_LUMA_BLOCKS)
        searcher->source[thread] = source;
    if (thread < VP8_BLOCKS)
        searcher->importances[thread] = importance;
    if (thread < VP8_WHOLE_MODES)
        searcher->estimates[LUMA][thread] = searcher->estimates[CHROMA][thread] =
            searcher->likely_nonzero[thread] = 0;
    if (thread == 0) {
        searcher->segment = segment;
        searcher->mode_credit += step->vp8_encoding.mode_allowance;
        searcher->choices.nonzero = searcher->whole_score = 0;
        searcher->split_nonzero = searcher->split_mode_cost = 0;
        searcher->split_score = searcher->prices.luma_modes[VP8_SPLIT];
    }
}
