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

/* `window` starts at the block, whose position this moves past the DC symbol. */
PORTABLE uint16_t read_dc_difference(const Decoder *decoder, int32_t in_mcu, uint32_t window,
                                     uint32_t *position) {
    const int32_t pair = (int32_t)(decoder->pair_cycle >> 2 * in_mcu & 3);
    const Symbol symbol = find_symbol(&decoder->pair_tables[pair].dc,
                                      &decoder->tables.code_pairs[pair].dc, JPEG_CODES_DC, window);
    *position += symbol_bits(symbol);
    return (uint16_t)symbol_number(symbol, window);
}

/* Adds an MCU's differences to `sums`. If it `replaces` them, each becomes the sum through it. */
SPECIALISED uint64_t add_mcu(const Decoder *decoder, uint16_t *differences, uint64_t sums,
                             bool replaces) {
    for (int32_t block = 0; block < decoder->mcu_blocks; block++) {
        const int32_t component = component_of_block(decoder, block);
        sums = add_dc_sums(sums, (uint64_t)differences[block] << DC_FIELD_BITS * component);
        if (replaces)
            differences[block] = dc_sum_of(sums, component);
    }
    return sums;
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

/* The two parts of the sum of a component's DC differences through a block. */
typedef struct {
    uint32_t in_stretch;
    uint64_t before_stretch;
} DcSum;

PORTABLE DcSum load_dc_sum(const Decoder *decoder, int32_t mcu, int32_t in_mcu) {
    DcSum sum = {decoder->dc_sums[mcu * decoder->mcu_blocks + in_mcu],
                 decoder->stretch_sums[(uint32_t)mcu / STRETCH_MCUS]};
    return sum;
}

/* The sums run on through restarts, so what came before the interval is taken off again. */
PORTABLE int32_t dequantised_dc(const Decoder *decoder, BlockPlace place, DcSum through) {
    const Component *component = &decoder->components[place.component];
    uint32_t sum = through.in_stretch + dc_sum_of(through.before_stretch, place.component);
    if (place.mcu >= decoder->interval_mcus) {
        DcSum before = load_dc_sum(decoder, place.mcu - place.mcu % decoder->interval_mcus - 1,
                                   component->first_in_mcu + component_blocks(component) - 1);
        sum -= before.in_stretch + dc_sum_of(before.before_stretch, place.component);
    }
    return (int16_t)sum * decoder->tables.quantisers[place.component][0];
}

/* A strip's coefficients. Each block has a bank of shared memory to itself, so that it does not
 * matter which of them the threads touch at once. */
typedef struct __attribute__((aligned(16))) {
    int16_t pairs[BLOCK_END / 2][STRIP_BLOCKS][2];
} StripCoefficients;

/* From a block's first coefficient. */
PORTABLE int32_t coefficient_offset(int32_t row, int32_t column) {
    return (row * 4 + column / 2) * STRIP_BLOCKS * 2 + column % 2;
}

typedef struct {
    SymbolTable ac;
    Destinations destinations;
} StripTables;

PORTABLE int32_t zigzag_index(int32_t row, int32_t column) {
    int32_t diagonal = row + column, along = diagonal % 2 ? row : column;
    return diagonal < 8 ? diagonal * (diagonal + 1) / 2 + along
                        : 63 - (14 - diagonal) * (15 - diagonal) / 2 - (7 - along);
}

/* Beyond the block's end an EOB's zero goes where DC will, and any other value is out of range. */
PORTABLE void make_destinations(const Decoder *decoder, int32_t component, int32_t natural) {
    const int32_t row = natural / 8, column = natural % 8;
    const uint32_t bytes = (uint32_t)coefficient_offset(row, column) * sizeof(int16_t);
    const Destination inside = bytes << 16 | decoder->tables.quantisers[component][natural];
    const Destination beyond = UINT16_MAX;
    decoder->destinations[component].at[zigzag_index(row, column)] = inside;
    decoder->destinations[component].at[BLOCK_END + natural] = beyond;
}

/* Makes a share of every table. */
PORTABLE void make_tables(const Decoder *decoder, uint32_t share) {
    const uint32_t table = share / LOOKUP_ENTRIES;
    make_table_entry(&decoder->tables.code_pairs[table / 2], table % 2 == 0, share % LOOKUP_ENTRIES,
                     &decoder->pair_tables[table / 2]);
    if (share < (uint32_t)decoder->component_count * BLOCK_END)
        make_destinations(decoder, (int32_t)share / BLOCK_END, (int32_t)share % BLOCK_END);
}

PORTABLE uint32_t table_shares(const Decoder *decoder) {
    return 2 * (uint32_t)decoder->pair_count * LOOKUP_ENTRIES;
}

/* Adds the AC coefficients to a cleared block, and returns the sum of their squares. The bits are
 * in device memory, where scattered loads are dear, so each word is loaded once. */
PORTABLE float read_ac(const StripTables *tables, const JpegCodeList *codes, const uint32_t *words,
                       uint32_t position, int16_t *coefficients) {
    uint32_t high = load_word(words + position / 32), low = load_word(words + position / 32 + 1);
    float energy = 0;
    for (uint32_t zigzag = 0; zigzag < BLOCK_END - 1;) {
        const uint32_t window = funnel_left(high, low, position), end_of_word = position | 31;
        const Symbol symbol = find_symbol(&tables->ac, codes, JPEG_CODES_AC, window);
        zigzag += symbol_advance(symbol);
        position += symbol_bits(symbol);
        if (position > end_of_word) {
            high = low;
            low = load_word(words + position / 32 + 1);
        }
        const Destination destination = tables->destinations.at[zigzag];
        const int32_t value = symbol_number(symbol, window) * (int32_t)(destination & 0xffff);
        *(int16_t *)((uint8_t *)coefficients + (destination >> 16)) = (int16_t)value;
        energy += (float)value * (float)value;
    }
    return energy;
}

/* What the earlier passes found. */
typedef struct {
    BlockPlace place;
    uint32_t position;
    DcSum dc_sum;
} Block;

PORTABLE Block find_block(const Decoder *decoder, BlockPlace place) {
    Block block = {place, decoder->block_positions[place.mcu * decoder->mcu_blocks + place.in_mcu],
                   load_dc_sum(decoder, place.mcu, place.in_mcu)};
    return block;
}

/* Into cleared `coefficients`. Returns whether they are in range. */
PORTABLE bool read_block(const Decoder *decoder, const StripTables *tables, const Block *block,
                         int16_t *coefficients) {
    const Component *component = &decoder->components[block->place.component];
    float energy = 0;
    if (component->block_size > 1)
        energy = read_ac(tables, &decoder->tables.code_pairs[component->code_pair].ac,
                         decoder->words, block->position, coefficients);
    const int32_t dc = dequantised_dc(decoder, block->place, block->dc_sum);
    *coefficients = (int16_t)dc;
    return energy + (float)dc * (float)dc <= LARGEST_ENERGY;
}
