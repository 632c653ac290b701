/* From a block's samples to the list of its non-zero coefficients, all in one thread's registers.
 */
#pragma once

#include "kernels/jpeg_encode/block.h"

/* Each thread has a column of words in shared memory, and so a bank to itself. The list starts in
 * the second row, and a spare row follows it. Places in here are offsets in bytes, which a GPU
 * steps through faster than pointers or indices. */
enum { ROW_BYTES = ENCODING_SEGMENT_BLOCKS * sizeof(uint32_t), COLUMN_ROWS = 65 };

typedef struct {
    uint32_t words[COLUMN_ROWS][ENCODING_SEGMENT_BLOCKS];
} Columns;

PORTABLE uint32_t column_top(uint32_t thread) {
    return thread * (uint32_t)sizeof(uint32_t);
}

PORTABLE uint32_t *column_word(Columns *columns, uint32_t place) {
    return (uint32_t *)((uint8_t *)columns + place);
}

enum { POSITION_STEP = 1 << 16 };

/* A non-zero AC coefficient is listed as the bits of the float `entry_base(position) + value`. */
PORTABLE float entry_base(int position) {
    return ROUNDER + (float)(position * POSITION_STEP);
}

PORTABLE int32_t entry_value(uint32_t entry) {
    return (int16_t)entry;
}

PORTABLE uint32_t entry_position(uint32_t entry) {
    return (entry - float_bits(entry_base(0)) + POSITION_STEP / 2) / POSITION_STEP;
}

typedef struct {
    int32_t dc_difference;
    uint32_t first, end; /* places of the entries, which are in zigzag order */
} Coefficients;

/* One frequency of a row, with two fraction bits. The samples are not centred on zero. */
PORTABLE int32_t transform_row(const uint32_t *words, int frequency) {
    if (frequency % 4 == 0) {
        const uint32_t weights = frequency == 0 ? 0x04040404 : 0x04fcfc04;
        return weigh_four(weights, words[1], weigh_four(weights, words[0], 0));
    }
    int32_t sum = 1 << 10;
    UNROLLED for (int pair = 0; pair < 4; pair++) {
        sum = weigh_two(dct_weight(frequency, 2 * pair), dct_weight(frequency, 2 * pair + 1),
                        words[pair / 2], pair % 2, sum);
    }
    return sum >> 11;
}

PORTABLE void transform_column(int32_t *values) {
    int32_t sums[4], differences[4];
    UNROLLED for (int index = 0; index < 4; index++) {
        sums[index] = values[index] + values[7 - index];
        differences[index] = values[index] - values[7 - index];
    }
    const int32_t outer = sums[0] + sums[3] + 2, inner = sums[1] + sums[2];
    values[0] = (outer + inner) >> 2;
    values[4] = (outer - inner) >> 2;
    UNROLLED for (int frequency = 1; frequency < 8; frequency++) {
        int32_t sum = 1 << 14;
        UNROLLED for (int index = 0; index < (frequency % 2 ? 4 : 2); index++) {
            sum += dct_weight(frequency, index) *
                   (frequency % 2 ? differences[index] : sums[index] - sums[3 - index]);
        }
        if (frequency != 4)
            values[frequency] = sum >> 15;
    }
}

/* The DC coefficient is the plain sum of the samples. */
PORTABLE int32_t quantise_dc(int32_t sum, float reciprocal) {
    return (int32_t)float_bits(fmaf((float)(sum - 64 * 128), reciprocal, ROUNDER));
}

PORTABLE float block_dead_zone(const Block *block, DeadZone zone) {
    if (zone.growth == 0)
        return dead_zone_at(zone, 0);
    uint32_t quarters[4] = {0};
    UNROLLED for (int index = 0; index < 16; index++) {
        const uint32_t four = block->row_pairs[index / 4].words[index % 4];
        const int row = index / 2, above = row % 4 ? index - 2 : index;
        uint32_t *quarter = &quarters[row / 4 * 2 + index % 2];
        *quarter += byte_distances(four, pick_bytes(four, 0, 0x3321));
        if (above != index)
            *quarter += byte_distances(four, block->row_pairs[above / 4].words[above % 4]);
    }
    return dead_zone_at(zone, block_contrast(quarters));
}

/* Where a block's quantised coefficients are kept: in zigzag order, eight of 16 bits a vector. */
typedef struct {
    FourWords *first;
    size_t stride; /* 0 for nowhere */
} Levels;

/* `top` is the place of the thread's column. */
SPECIALISED Coefficients transform_block(const Block *block, const EncodingQuantiser *quantiser,
                                         Columns *columns, uint32_t top, Levels levels) {
    const uint8_t zigzag[64] = {0,  1,  8,  16, 9,  2,  3,  10, 17, 24, 32, 25, 18, 11, 4,  5,
                                12, 19, 26, 33, 40, 48, 41, 34, 27, 20, 13, 6,  7,  14, 21, 28,
                                35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23, 30, 37, 44, 51,
                                58, 59, 52, 45, 38, 31, 39, 46, 53, 60, 61, 54, 47, 55, 62, 63};
    Coefficients result = {0, top + ROW_BYTES, top + ROW_BYTES};
    if (block->is_dummy)
        return result;
    const float dead_zone = block_dead_zone(block, quantiser->dead_zones[block->table]);
    int32_t values[8][8]; /* by column */
    UNROLLED for (int column = 0; column < 8; column++) {
        UNROLLED for (int row = 0; row < 8; row++) {
            values[column][row] =
                transform_row(block->row_pairs[row / 2].words + row % 2 * 2, column);
        }
        transform_column(values[column]);
    }
    /* The compiler would not move these loads ahead of the stores by itself. */
    const FourFloats *groups = (const FourFloats *)quantiser->reciprocals[block->table];
    FourFloats reciprocals = groups[0], next = groups[1];
    result.dc_difference = quantise_dc(values[0][0], reciprocals.values[0]) -
                           quantise_dc(block->previous_sum, reciprocals.values[0]);
    FourWords eight = {{0}};
    UNROLLED for (int position = 1; position < 64; position++) {
        if (position % 4 == 0) {
            reciprocals = next;
            next = groups[(position / 4 + 1) % 16];
        }
        const float value = (float)values[zigzag[position] % 8][zigzag[position] / 8];
        const float reciprocal = reciprocals.values[position % 4];
        const uint32_t entry = float_bits(fmaf(value, reciprocal, entry_base(position)));
        const bool is_kept = clears_dead_zone(value, reciprocal, dead_zone);
        if (is_kept) {
            *column_word(columns, result.end) = entry;
            result.end += ROW_BYTES;
        }
        const uint32_t level = is_kept ? entry : 0;
        uint32_t *pair = &eight.words[position % 8 / 2];
        *pair = position % 2 ? pick_bytes(*pair, level, 0x5410) : level;
        if (position % 8 == 7 && levels.stride > 0)
            levels.first[(size_t)position / 8 * levels.stride] = eight;
    }
    return result;
}
