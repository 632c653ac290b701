/* The first pass of a progression. It keeps a segment's quantised coefficients for the scans, and
 * counts all their symbols but those of runs, which depend on other blocks. */
#pragma once

#include "kernels/jpeg_encode/band.h"
#include "kernels/jpeg_encode/source.h"

enum { ALL_BAND_SYMBOLS = ENCODING_MAX_SCANS * BAND_SYMBOLS };

typedef struct {
    SourceMemory source;
    uint32_t counts[ALL_BAND_SYMBOLS]; /* by scan; the first has luma's and then chroma's DC */
} LevelsMemory;

/* `index` is the block's place in its component's scans. */
PORTABLE Levels levels_of(const Step *step, uint32_t component, uint32_t index) {
    const JpegEncoding *encoding = &step->jpeg_encoding;
    if (component > 0)
        index += encoding->sizes[SCAN_OF_LUMA].blocks +
                 (component - 1) * encoding->sizes[SCAN_OF_CHROMA].blocks;
    Levels levels = {scratch_of(step).levels + index, level_blocks(encoding)};
    assume_global(levels.first);
    return levels;
}

/* A scan of one component goes row by row, and has no dummy blocks. */
PORTABLE uint32_t index_in_component(const Step *step, EncodingMcu shape, const Block *block) {
    if (block->component > 0 || shape.luma_blocks == 1)
        return block->mcu;
    const uint32_t mcu_row = encoding_mcu_row(&step->jpeg_encoding, block->mcu);
    const uint32_t mcu_column = block->mcu - mcu_row * step->jpeg_encoding.mcus_across;
    return (mcu_row * shape.down + block->part / 2) * (uint32_t)divide_up(step->source.width, 8) +
           mcu_column * 2 + block->part % 2;
}

PORTABLE void keep_dc(const Step *step, uint32_t segment, const Block *block, int32_t difference,
                      LevelsMemory *memory) {
    const float reciprocal = memory->source.quantiser.reciprocals[block->table][0];
    const int32_t previous = (int16_t)quantise_dc(block->previous_sum, reciprocal);
    const int32_t own = previous + difference, first = (own >> 1) - (previous >> 1);
    scratch_of(step).dc_values[segment * ENCODING_SEGMENT_BLOCKS + block->order] =
        (int16_t)(2 * first + (own & 1));
    shared_add(
        &memory->counts[block->table * ENCODING_DC_SYMBOLS + significant_bits(digits_of(first))],
        1);
}

PORTABLE void count_bands(const Step *step, uint32_t component, uint32_t index, Coefficients list,
                          LevelsMemory *memory) {
    uint8_t *endings = scratch_of(step).endings + index;
    ROLLED for (ScanPart part = first_scan(step); part.scan + 1 < step->jpeg_encoding.scan_count;) {
        next_scan(step, &part);
        const EncodingScan scan = tables_of(step)->scans[part.scan];
        if (scan.kind == SCAN_OF_ALL || scan.component != component)
            continue;
        const SymbolSink sink = {memory->counts + part.scan * BAND_SYMBOLS, NULL, NULL};
        endings[part.first_tile * ENCODING_TILE_BLOCKS] =
            ending_of(walk_band(&memory->source.columns, list, scan, sink));
    }
}

/* The image's count for one of LevelsMemory.counts. */
PORTABLE uint32_t *total_count(const Step *step, uint32_t index) {
    const uint32_t scan = index / BAND_SYMBOLS;
    Fitted *fitted = &scratch_of(step).fitted[scan];
    if (scan == 0)
        return &fitted->counts[index / ENCODING_DC_SYMBOLS]
                              [ENCODING_AC_SYMBOLS + index % ENCODING_DC_SYMBOLS];
    const bool is_chroma = tables_of(step)->scans[scan].kind == SCAN_OF_CHROMA;
    return &fitted->counts[is_chroma][band_symbol(index % BAND_SYMBOLS)];
}

SPECIALISED void keep_levels(const Step *step, EncodingMcu shape, uint32_t segment,
                             LevelsMemory *memory) {
    Block blocks[PER_THREAD(SEGMENT_THREADS)];
    EACH_THREAD (thread, SEGMENT_THREADS) {
        for (uint32_t index = thread; index < ALL_BAND_SYMBOLS; index += SEGMENT_THREADS)
            memory->counts[index] = 0;
    }
    load_blocks(step, shape, segment, &memory->source, false, NULL, blocks);
    EACH_THREAD (thread, SEGMENT_THREADS) {
        const Block *block = &blocks[OWN(thread)];
        if (!block->exists)
            continue;
        const uint32_t index = index_in_component(step, shape, block);
        const Coefficients list =
            transform_block(block, &memory->source.quantiser, &memory->source.columns,
                            column_top(thread), levels_of(step, block->component, index));
        keep_dc(step, segment, block, list.dc_difference, memory);
        if (!block->is_dummy)
            count_bands(step, block->component, index, list, memory);
    }
    EACH_THREAD (thread, SEGMENT_THREADS) {
        ROLLED for (uint32_t index = thread; index < ALL_BAND_SYMBOLS; index += SEGMENT_THREADS) {
            if (memory->counts[index] > 0)
                shared_add(total_count(step, index), memory->counts[index]);
        }
    }
}
