/* The header of a deflate block with codes of its own: their lengths, in runs, under a third code.
 */
#pragma once

#include "kernels/png_encode/huffman.h"

typedef struct {
    uint32_t counts[HEADER_SYMBOLS];
    uint32_t run_count, total_bits;
    uint16_t order[HEADER_SYMBOLS], nodes[HEADER_SYMBOLS], codes[HEADER_SYMBOLS];
    uint8_t bits[HEADER_SYMBOLS];
    uint8_t symbols[BLOCK_SYMBOLS], extras[BLOCK_SYMBOLS];
} BlockHeader;

/* Returns how many of the lengths the new run covers. */
PORTABLE uint32_t add_run(BlockHeader *header, const uint8_t *lengths, uint32_t start) {
    const uint32_t length = lengths[start];
    const uint32_t most = length == 0 ? 138 : start > 0 && lengths[start - 1] == length ? 6 : 1;
    uint32_t run = 1;
    while (run < least(most, BLOCK_SYMBOLS - start) && lengths[start + run] == length)
        run++;
    uint32_t symbol = length, extra = 0;
    if (run < 3) {
        run = 1;
    } else if (run < 11) {
        symbol = length == 0 ? FEW_ZEROS : REPEAT_LAST;
        extra = run - 3;
    } else {
        symbol = MANY_ZEROS;
        extra = run - 11;
    }
    header->symbols[header->run_count] = (uint8_t)symbol;
    header->extras[header->run_count++] = (uint8_t)extra;
    header->counts[symbol]++;
    return run;
}

/* For one thread. No two complete codes of these sizes have the same length throughout, so at least
 * two of the header's symbols occur. */
PORTABLE void plan_header(BlockHeader *header, const uint8_t *lengths) {
    header->run_count = 0;
    for (uint32_t symbol = 0; symbol < HEADER_SYMBOLS; symbol++)
        header->counts[symbol] = 0;
    for (uint32_t start = 0; start < BLOCK_SYMBOLS;)
        start += add_run(header, lengths, start);

    const Alphabet alphabet = {HEADER_SYMBOLS, HEADER_CODE_BITS, header->counts, header->order,
                               header->nodes,  header->bits,     header->codes};
    for (uint32_t symbol = 0; symbol < HEADER_SYMBOLS; symbol++)
        rank_symbol(&alphabet, symbol);
    fit_codes(&alphabet);
    header->total_bits = HEADER_FIXED_BITS;
    for (uint32_t symbol = 0; symbol < HEADER_SYMBOLS; symbol++)
        header->total_bits +=
            header->counts[symbol] * (header->bits[symbol] + run_extra_bits(symbol));
}

PORTABLE void pack_header(BitPacker *packer, const BlockHeader *header) {
    pack_bits(packer, 2 << 1, 3); /* not the last block; dynamic codes */
    pack_bits(packer, LITERAL_SYMBOLS - FIRST_LENGTH_SYMBOL, 5);
    pack_bits(packer, DISTANCE_SYMBOLS - 1, 5);
    pack_bits(packer, HEADER_SYMBOLS - 4, 4);
    for (uint32_t index = 0; index < HEADER_SYMBOLS; index++)
        pack_bits(packer, header->bits[header_symbol_at(index)], 3);
    for (uint32_t run = 0; run < header->run_count; run++) {
        const uint32_t symbol = header->symbols[run], bits = header->bits[symbol];
        pack_bits(packer, header->codes[symbol] | (uint32_t)header->extras[run] << bits,
                  bits + run_extra_bits(symbol));
    }
}
