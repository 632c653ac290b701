/* The coefficients of one block, from the position that the walk recorded for it. */
#pragma once

#include "kernels/jpeg_decode/decoder.h"

/* The squares of a block's coefficients sum to those of its samples: 1024^2 at most, and some more
 * after rounding. Below this, nothing overflows the 16 bits of libjpeg-turbo's SIMD transforms. */
enum { LARGEST_ENERGY = 2040 * 2040 };

PORTABLE int32_t component_blocks(const Component *component) {
    return component->sampling.across * component->sampling.down;
}

PORTABLE int32_t component_of_block(const Decoder *decoder, int32_t in_mcu) {
    if (decoder->component_count == 1)
        return 0;
    return (in_mcu >= decoder->components[1].first_in_mcu) +
           (in_mcu >= decoder->components[2].first_in_mcu);
}

/* DC sums are added as one number, with room between the components for carries to be dropped. */
enum { DC_FIELD_BITS = 21 };

PORTABLE uint64_t add_dc_sums(uint64_t one, uint64_t other) {
    const uint64_t fields = 1 | 1ull << DC_FIELD_BITS | 1ull << 2 * DC_FIELD_BITS;
    return (one + other) & 0xffff * fields;
}

PORTABLE uint16_t dc_sum_of(uint64_t sums, int32_t component) {
    return (uint16_t)(sums >> DC_FIELD_BITS * component);
}

typedef struct {
    uint16_t through_block[JPEG_DECODING_MAX_MCU_BLOCKS];
    uint64_t sums;
} McuDifferences;

/* Also moves each block's position past its DC symbol. */
PORTABLE McuDifferences read_dc_differences(const Decoder *decoder, int32_t mcu) {
    McuDifferences differences = {{0}, 0};
    const int32_t count = decoder->mcu_blocks;
    uint32_t *positions = decoder->block_positions + mcu * count;
    uint32_t moved[JPEG_DECODING_MAX_MCU_BLOCKS], windows[JPEG_DECODING_MAX_MCU_BLOCKS];
    UNROLLED
    for (int32_t block = 0; block < JPEG_DECODING_MAX_MCU_BLOCKS; block++) {
        moved[block] = positions[block < count ? block : 0];
        windows[block] = window_at(decoder->words, moved[block]);
    }
    UNROLLED
    for (int32_t block = 0; block < JPEG_DECODING_MAX_MCU_BLOCKS; block++) {
        if (block >= count)
            break;
        int32_t component = component_of_block(decoder, block);
        uint32_t symbol = find_symbol(
            &decoder->symbol_tables[2 * decoder->components[component].code_pair], windows[block]);
        uint64_t difference = (uint16_t)symbol_number(symbol, windows[block]);
        differences.sums = add_dc_sums(differences.sums, difference << DC_FIELD_BITS * component);
        differences.through_block[block] = dc_sum_of(differences.sums, component);
        moved[block] += symbol_bits(symbol);
    }
    UNROLLED
    for (int32_t block = 0; block < JPEG_DECODING_MAX_MCU_BLOCKS; block++) {
        if (block < count)
            positions[block] = moved[block];
    }
    return differences;
}

PORTABLE void write_dc_sums(const Decoder *decoder, int32_t mcu, const McuDifferences *differences,
                            uint64_t sums_before) {
    const int32_t count = decoder->mcu_blocks;
    uint16_t *sums = decoder->dc_sums + mcu * count;
    UNROLLED
    for (int32_t block = 0; block < JPEG_DECODING_MAX_MCU_BLOCKS; block++) {
        if (block < count)
            sums[block] = (uint16_t)(differences->through_block[block] +
                                     dc_sum_of(sums_before, component_of_block(decoder, block)));
    }
}

typedef struct {
    int32_t component;
    int32_t column, row; /* in blocks */
    int32_t mcu, in_mcu;
} BlockPlace;

/* The blocks of a component are numbered row by row. */
PORTABLE BlockPlace locate_block(const Decoder *decoder, int32_t index, uint32_t number) {
    const Component *component = &decoder->components[index];
    int32_t row = (int32_t)(number / (uint32_t)component->blocks_across);
    int32_t column = (int32_t)number - row * component->blocks_across;
    int32_t wide = component->sampling.across - 1, tall = component->sampling.down - 1;
    BlockPlace place = {index, column, row, (row >> tall) * decoder->mcus_across + (column >> wide),
                        component->first_in_mcu + ((row & tall) << wide) + (column & wide)};
    return place;
}

PORTABLE uint32_t dc_sum_through(const Decoder *decoder, int32_t component, int32_t mcu,
                                 int32_t in_mcu) {
    return (uint32_t)decoder->dc_sums[mcu * decoder->mcu_blocks + in_mcu] +
           dc_sum_of(decoder->stretch_sums[(uint32_t)mcu / STRETCH_MCUS], component);
}

/* The sums run on through restarts, so what came before the interval is taken off again. */
PORTABLE int32_t dequantised_dc(const Decoder *decoder, BlockPlace place) {
    const Component *component = &decoder->components[place.component];
    uint32_t sum = dc_sum_through(decoder, place.component, place.mcu, place.in_mcu);
    if (place.mcu >= decoder->interval_mcus)
        sum -= dc_sum_through(decoder, place.component,
                              place.mcu - place.mcu % decoder->interval_mcus - 1,
                              component->first_in_mcu + component_blocks(component) - 1);
    return (int16_t)sum * decoder->tables.quantisers[place.component][0];
}

/* A strip's coefficients. The same row of all its blocks lies together, so that threads read their
 * rows from different banks. */
typedef struct {
    FourWords rows[8][STRIP_BLOCKS];
} StripCoefficients;

typedef int16_t __attribute__((may_alias)) Coefficient;

/* Where a coefficient goes, in bytes from its block's first, and what it is multiplied by. */
typedef struct __attribute__((aligned(4))) {
    uint16_t offset, quantiser;
} Destination;

typedef struct {
    SymbolTable ac;
    Destination destinations[BLOCK_END]; /* in zigzag order */
} StripTables;

PORTABLE void make_destination(const Decoder *decoder, int32_t component, int32_t natural,
                               StripTables *tables) {
    int32_t row = natural / 8, column = natural % 8, diagonal = row + column;
    int32_t along = diagonal % 2 ? row : column;
    int32_t zigzag = diagonal < 8 ? diagonal * (diagonal + 1) / 2 + along
                                  : 63 - (14 - diagonal) * (15 - diagonal) / 2 - (7 - along);
    Destination destination = {(uint16_t)(row * STRIP_BLOCKS * 16 + column * 2),
                               decoder->tables.quantisers[component][natural]};
    tables->destinations[zigzag] = destination;
}

/* Adds the AC coefficients to a cleared block, and returns the sum of their squares. */
PORTABLE int64_t read_ac(const StripTables *tables, const uint32_t *words, uint32_t position,
                         FourWords *first_row) {
    BitReader reader = reader_at(words, position);
    int64_t energy = 0;
    for (uint32_t last = 0; last < BLOCK_END - 1;) {
        uint32_t window = funnel(reader.high, reader.low, position);
        uint32_t symbol = find_symbol(&tables->ac, window);
        last += symbol_advance(symbol);
        if (last >= BLOCK_END)
            return symbol_size(symbol) > 0 ? LARGEST_ENERGY + 1 : energy;
        uint32_t moved = position + symbol_bits(symbol);
        if ((moved ^ position) & 32)
            reader_next_word(&reader);
        position = moved;
        Destination destination = tables->destinations[last];
        int32_t value = symbol_number(symbol, window) * destination.quantiser;
        *(Coefficient *)((uint8_t *)first_row + destination.offset) = (Coefficient)value;
        energy += (int64_t)value * value;
    }
    return energy;
}

/* Returns whether the coefficients are in range. */
PORTABLE bool read_block(const Decoder *decoder, const StripTables *tables, BlockPlace place,
                         FourWords *first_row) {
    uint32_t position = decoder->block_positions[place.mcu * decoder->mcu_blocks + place.in_mcu];
    int32_t dc = dequantised_dc(decoder, place);
    const FourWords zeros = {{0, 0, 0, 0}};
    UNROLLED
    for (int32_t row = 0; row < 8; row++)
        first_row[row * STRIP_BLOCKS] = zeros;
    bool needs_ac = decoder->components[place.component].block_size > 1;
    int64_t energy = needs_ac ? read_ac(tables, decoder->words, position, first_row) : 0;
    *(Coefficient *)first_row = (Coefficient)dc;
    return energy + (int64_t)dc * dc <= LARGEST_ENERGY;
}
