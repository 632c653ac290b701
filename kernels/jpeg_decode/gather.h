/* The coefficients of a strip of blocks, gathered from every scan at the positions that the walkers
 * recorded. The walkers have checked every code, but not where its run ends. */
#pragma once

#include "kernels/jpeg_decode/progression.h"

typedef struct {
    BlockPlace place;
    uint64_t nonzero; /* by zigzag index */
    int16_t *coefficients;
    bool overran; /* a run went past the end of its band */
} Gathering;

PORTABLE int16_t *coefficient_at(const StripTables *tables, const Gathering *block,
                                 uint32_t zigzag) {
    return (int16_t *)((uint8_t *)block->coefficients + (tables->destinations.at[zigzag] >> 16));
}

/* The block's place in the scan's own order. */
PORTABLE uint32_t block_in_scan(const Decoder *decoder, const ScanPlan *scan, BlockPlace place) {
    const Component *component = &decoder->components[place.component];
    if (count_ones(scan->script.components) == 1)
        return (uint32_t)(place.row * component->blocks_across + place.column);
    int32_t block = place.mcu * scan->mcu_blocks + place.in_mcu - component->first_in_mcu;
    for (int32_t earlier = 0; earlier < place.component; earlier++)
        block += scan->component_blocks[earlier];
    return (uint32_t)block;
}

PORTABLE void read_band(const ScanPlan *scan, const JpegScriptCodes *codes,
                        const StripTables *tables, uint32_t position, Gathering *block) {
    const uint32_t *words = scan->data.words;
    const uint32_t last = position & IN_EOB_RUN ? 0 : scan->script.last;
    const int32_t step = 1 << scan->script.low_bit;
    assume_global(words);
    for (uint32_t zigzag = scan->script.first > 0 ? scan->script.first - 1u : 0; zigzag < last;) {
        const uint32_t window = window_at(words, position);
        const Symbol symbol = find_symbol(&tables->ac, &codes->list, codes->use, window);
        zigzag += symbol_advance(symbol);
        position += symbol_bits(symbol);
        block->overran |= zigzag > last && symbol_advance(symbol) < BLOCK_END;
        if (zigzag <= last && symbol_size(symbol) > 0) {
            *coefficient_at(tables, block, zigzag) =
                (int16_t)(symbol_number(symbol, window) * step);
            block->nonzero |= UINT64_C(1) << zigzag;
        }
    }
}

/* Goes by coefficients and not by symbols, which keeps the threads of a warp in step. */
PORTABLE void refine_band(const ScanPlan *scan, const JpegScriptCodes *codes,
                          const StripTables *tables, uint32_t position, Gathering *block) {
    const uint32_t *words = scan->data.words;
    const uint64_t history = block->nonzero & band_mask(&scan->script);
    const int32_t step = 1 << scan->script.low_bit;
    /* After an EOB only the non-zero coefficients matter. */
    const uint32_t last_nonzero = highest_bit_64(history | 1);
    bool has_ended = position & IN_EOB_RUN;
    uint32_t zeros = has_ended ? BLOCK_END : 0; /* up to the symbol's own */
    uint32_t last = has_ended ? last_nonzero : scan->script.last;
    int32_t fresh = 0;
    position &= ~IN_EOB_RUN;
    assume_global(words);
    ROLLED
    for (uint32_t zigzag = scan->script.first; zigzag <= last; zigzag++) {
        uint32_t window = window_at(words, position);
        if (zeros == 0) {
            const Symbol symbol = find_symbol(&tables->ac, &codes->list, codes->use, window);
            fresh = symbol_size(symbol) == 0                   ? 0
                    : window >> (32 - symbol_bits(symbol)) & 1 ? step
                                                               : -step;
            zeros = symbol_advance(symbol);
            has_ended = zeros == BLOCK_END;
            last = has_ended ? last_nonzero : last;
            position += symbol_bits(symbol);
            window <<= symbol_bits(symbol);
        }
        int16_t *coefficient = coefficient_at(tables, block, zigzag);
        const int32_t value = *coefficient;
        position += value != 0;
        zeros -= value == 0;
        const int32_t correction = window >> 31 == 0 ? 0 : value > 0 ? step : -step;
        const int32_t refined = value != 0 ? value + correction : zeros == 0 ? fresh : 0;
        *coefficient = (int16_t)refined;
        block->nonzero |= (uint64_t)(refined != 0) << zigzag;
    }
    block->overran |= zeros > 0 && !has_ended;
}

/* Returns whether the block is in range. */
PORTABLE bool dequantise(const StripTables *tables, const Gathering *block) {
    const uint32_t last = highest_bit_64(block->nonzero | 1);
    float energy = 0;
    for (uint32_t zigzag = 0; zigzag <= last; zigzag++) {
        int16_t *coefficient = coefficient_at(tables, block, zigzag);
        const int32_t value = *coefficient * (int32_t)(tables->destinations.at[zigzag] & 0xffff);
        *coefficient = (int16_t)value;
        energy += (float)value * (float)value;
    }
    return energy <= LARGEST_ENERGY && !block->overran;
}

/* Into cleared `coefficients`. Threads past the component's last block repeat it. `in_range` is
 * PER_THREAD. */
PORTABLE void gather_blocks(const Progression *progression, int32_t index, uint32_t first_block,
                            StripTables *tables, StripCoefficients *coefficients, bool *in_range) {
    const Decoder *decoder = &progression->decoder;
    const Component *component = &decoder->components[index];
    const uint32_t last_block = (uint32_t)(component->blocks_across * component->blocks_down) - 1;
    Gathering blocks[PER_THREAD(STRIP_BLOCKS)];
    EACH_THREAD (thread, STRIP_BLOCKS) {
        const Gathering block = {
            locate_block(decoder, index, least(first_block + thread, last_block)), 0,
            coefficients->pairs[0][thread], false};
        blocks[OWN(thread)] = block;
        copy_share(&tables->destinations, &decoder->destinations[index],
                   sizeof tables->destinations, thread, STRIP_BLOCKS);
    }
    for (const ScanPlan *scan = progression->scans;
         scan < progression->scans + progression->scan_count; scan++) {
        const bool has_dc = scan->script.first == 0, has_ac = scan->script.last > 0;
        if (!scan->component_blocks[index])
            continue;
        const uint32_t codes = scan->script.ac_codes[index];
        uint32_t positions[PER_THREAD(STRIP_BLOCKS)];
        EACH_THREAD (thread, STRIP_BLOCKS) {
            const Gathering *block = &blocks[OWN(thread)];
            const uint32_t number = block_in_scan(decoder, scan, block->place);
            positions[OWN(thread)] = has_ac ? scan->positions[number] : 0;
            if (has_dc)
                *block->coefficients = (int16_t)(*block->coefficients | scan->dc[number]);
            if (has_ac)
                copy_share(&tables->ac, &progression->tables[codes], sizeof tables->ac, thread,
                           STRIP_BLOCKS);
        }
        EACH_THREAD (thread, STRIP_BLOCKS) {
            if (has_ac && scan->script.refines)
                refine_band(scan, &progression->codes[codes], tables, positions[OWN(thread)],
                            &blocks[OWN(thread)]);
            else if (has_ac)
                read_band(scan, &progression->codes[codes], tables, positions[OWN(thread)],
                          &blocks[OWN(thread)]);
        }
    }
    EACH_THREAD (thread, STRIP_BLOCKS)
        in_range[OWN(thread)] = dequantise(tables, &blocks[OWN(thread)]);
}
