/* From the kept coefficients to the bits of one segment of a progression. */
#pragma once

#include "kernels/jpeg_encode/levels.h"

typedef struct {
    Columns columns;
    EncodingCodes codes;
    CodedBlock coded[SEGMENT_THREADS]; /* those that have bits, and then an empty one */
} ScanMemory;

/* Lists the coefficients that are not zero to this scan, as far as its band reaches. */
PORTABLE Coefficients list_levels(Levels levels, EncodingScan scan, Columns *columns,
                                  uint32_t top) {
    const FourWords zeros = {{0}};
    FourWords vectors[LEVEL_VECTORS];
    UNROLLED for (uint32_t vector = 0; vector < LEVEL_VECTORS; vector++) {
        vectors[vector] = 8 * vector <= scan.last ? levels.first[vector * levels.stride] : zeros;
    }
    const uint32_t dropped = (1u << scan.low_bit) - 1;
    Coefficients list = {0, top + ROW_BYTES, top + ROW_BYTES};
    UNROLLED for (int vector = 0; vector < LEVEL_VECTORS; vector++) {
        const uint32_t *words = vectors[vector].words;
        if ((words[0] | words[1] | words[2] | words[3]) == 0)
            continue;
        UNROLLED for (int index = vector == 0; index < 8; index++) {
            const uint32_t value = (uint32_t)entry_value(words[index / 2] >> index % 2 * 16);
            if (value + dropped > 2 * dropped) {
                *column_word(columns, list.end) =
                    float_bits(entry_base(8 * vector + index)) + value;
                list.end += ROW_BYTES;
            }
        }
    }
    return list;
}

PORTABLE void code_band(const Step *step, ScanPart part, EncodingScan scan, uint32_t block,
                        const EncodingCodes *codes, BitWriter *writer) {
    const uint32_t run =
        scratch_of(step).run_lengths[part.first_tile * ENCODING_TILE_BLOCKS + block];
    const Coefficients list =
        list_levels(levels_of(step, scan.component, block), scan, writer->columns, writer->place);
    const SymbolSink sink = {NULL, writer, codes->of[scan.kind == SCAN_OF_CHROMA]};
    const BandEnd end = walk_band(writer->columns, list, scan, sink);
    if (run > 0) {
        put_code(writer, sink.codes[run_symbol(run)], 0);
        put_bits(writer, run, highest_bit(run));
    }
    put_corrections(writer, end.corrections);
}

/* A DC scan has so few bits that a thread takes several blocks, from `first` on. */
PORTABLE void code_dc_values(const Step *step, EncodingScan scan, uint32_t first,
                             const EncodingCodes *codes, BitWriter *writer) {
    const EncodingMcu shape = encoding_mcu(step->jpeg_encoding.sampling);
    const int16_t *values = scratch_of(step).dc_values;
    const uint32_t end =
        least(first + ENCODING_DC_THREAD_BLOCKS, step->jpeg_encoding.sizes[SCAN_OF_ALL].blocks);
    ROLLED for (uint32_t block = first, in_mcu = first % shape.blocks; block < end; block++) {
        const int32_t value = values[block], digits = digits_of(value >> 1);
        const uint32_t *dc_codes = codes->of[in_mcu >= shape.luma_blocks] + ENCODING_AC_SYMBOLS;
        if (scan.refines)
            put_bits(writer, (uint32_t)value, 1);
        else
            put_code(writer, dc_codes[significant_bits(digits)], digits);
        in_mcu = in_mcu + 1 < shape.blocks ? in_mcu + 1 : 0;
    }
}

PORTABLE void code_scan_segment(const Step *step, uint32_t segment, ScanMemory *memory) {
    /* One running sum counts both the bits and, in multiples of this, the threads that have any. */
    const uint32_t one_coded = 1 << 24;
    const ScanPart part = find_part(step, CUT_SEGMENTS, segment);
    const EncodingScan scan = tables_of(step)->scans[part.scan];
    CodedBlock coded[PER_THREAD(SEGMENT_THREADS)];
    uint32_t sums[PER_THREAD(SEGMENT_THREADS)];
    EACH_THREAD (thread, SEGMENT_THREADS) {
        load_table(&memory->codes, &scan_huffman(step, part.scan)->codes, sizeof memory->codes,
                   thread);
        memory->coded[thread].bits = 0;
    }
    EACH_THREAD (thread, SEGMENT_THREADS) {
        const uint32_t index = part.index * SEGMENT_THREADS + thread;
        BitWriter writer = {&memory->columns, column_top(thread), 0, 0};
        if (scan.kind == SCAN_OF_ALL)
            code_dc_values(step, scan, index * ENCODING_DC_THREAD_BLOCKS, &memory->codes, &writer);
        else if (index < part.size->blocks)
            code_band(step, part, scan, index, &memory->codes, &writer);
        coded[OWN(thread)] = finish_block(&writer, column_top(thread));
        sums[OWN(thread)] = coded[OWN(thread)].bits ? one_coded + coded[OWN(thread)].bits : 0;
    }
    const uint32_t total = SUM_EARLIER_THREADS(sums, SEGMENT_THREADS);
    EACH_THREAD (thread, SEGMENT_THREADS) {
        if (coded[OWN(thread)].bits > 0)
            memory->coded[sums[OWN(thread)] / one_coded] = coded[OWN(thread)];
        if (thread == 0)
            scratch_of(step).bits[segment] = total % one_coded;
    }
    EACH_THREAD (thread, SEGMENT_THREADS) {
        if (coded[OWN(thread)].bits > 0)
            pack_block(&memory->columns, memory->coded, sums[OWN(thread)] / one_coded,
                       sums[OWN(thread)] % one_coded, segment_slot(step, segment),
                       step->jpeg_encoding.slot_words);
    }
}
