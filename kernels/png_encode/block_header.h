/* The header of a deflate block with codes of its own: their lengths, in runs, under a third code.
 * Each thread takes a few of the lengths. */
#pragma once

#include "kernels/png_encode/huffman.h"

enum { LENGTHS_PER_THREAD = 3, NO_RUN = HEADER_SYMBOLS };

typedef struct {
    uint32_t changes[BLOCK_SYMBOLS / 32 + 1]; /* a bit for each length that differs from the last */
    uint32_t counts[HEADER_SYMBOLS];
    uint16_t ranks[HEADER_SYMBOLS], nodes[HEADER_SYMBOLS], codes[HEADER_SYMBOLS];
    uint8_t bits[HEADER_SYMBOLS];
    CodeShape shape;
    uint8_t symbols[BLOCK_SYMBOLS], extras[BLOCK_SYMBOLS]; /* of the run that starts at each */
} BlockHeader;

PORTABLE Alphabet header_alphabet(BlockHeader *header) {
    const Alphabet alphabet = {HEADER_SYMBOLS, HEADER_CODE_BITS, header->counts, header->ranks,
                               header->nodes,  header->bits,     header->codes,  &header->shape};
    return alphabet;
}

/* These are in the order in which they run. The header's code is fitted after find_runs. No two
 * complete codes of these sizes have the same length throughout, so two of its symbols occur. */

PORTABLE void clear_header(BlockHeader *header, uint32_t thread) {
    if (thread < HEADER_SYMBOLS)
        header->counts[thread] = 0;
    if (thread <= BLOCK_SYMBOLS / 32)
        header->changes[thread] = thread == BLOCK_SYMBOLS / 32 ? 1u << BLOCK_SYMBOLS % 32 : 0;
}

PORTABLE uint32_t own_lengths_end(uint32_t thread) {
    return least((thread + 1) * LENGTHS_PER_THREAD, BLOCK_SYMBOLS);
}

PORTABLE void find_changes(BlockHeader *header, const uint8_t *lengths, uint32_t thread) {
    for (uint32_t at = thread * LENGTHS_PER_THREAD; at < own_lengths_end(thread); at++) {
        if (at == 0 || lengths[at] != lengths[at - 1])
            shared_or(&header->changes[at / 32], 1u << at % 32);
    }
}

/* Equal lengths are cut into the longest runs from the front. Any but zero is first sent as it is.
 */
PORTABLE void find_runs(BlockHeader *header, const uint8_t *lengths, uint32_t thread) {
    for (uint32_t at = thread * LENGTHS_PER_THREAD; at < own_lengths_end(thread); at++) {
        const uint32_t length = lengths[at], longest = length == 0 ? 138 : 6;
        const uint32_t first = last_bit_through(header->changes, at) + (length > 0);
        const uint32_t start = at < first ? at : at - (at - first) % longest;
        const uint32_t run =
            at < first ? 1 : least(first_bit_after(header->changes, at) - start, longest);
        const uint32_t repeat = run >= 11 ? MANY_ZEROS : length == 0 ? FEW_ZEROS : REPEAT_LAST;
        const uint32_t symbol = run < 3 ? length : at == start ? repeat : (uint32_t)NO_RUN;
        header->symbols[at] = (uint8_t)symbol;
        header->extras[at] = (uint8_t)(run < 3 ? 0 : run < 11 ? run - 3 : run - 11);
        if (symbol != NO_RUN)
            shared_add(&header->counts[symbol], 1);
    }
}

PORTABLE uint32_t measure_header(const BlockHeader *header, uint32_t thread) {
    uint32_t bits = thread == 0 ? HEADER_FIXED_BITS : 0;
    for (uint32_t at = thread * LENGTHS_PER_THREAD; at < own_lengths_end(thread); at++) {
        const uint32_t symbol = header->symbols[at];
        bits += symbol == NO_RUN ? 0 : header->bits[symbol] + run_extra_bits(symbol);
    }
    return bits;
}

PORTABLE void pack_header(BitPacker packer, const BlockHeader *header, uint32_t thread) {
    if (thread == 0) {
        pack_bits(&packer, 2 << 1, 3); /* not the last block; dynamic codes */
        pack_bits(&packer, LITERAL_SYMBOLS - FIRST_LENGTH_SYMBOL, 5);
        pack_bits(&packer, DISTANCE_SYMBOLS - 1, 5);
        pack_bits(&packer, HEADER_SYMBOLS - 4, 4);
        UNROLLED
        for (uint32_t index = 0; index < HEADER_SYMBOLS; index++)
            pack_bits(&packer, header->bits[header_symbol_at(index)], 3);
    }
    for (uint32_t at = thread * LENGTHS_PER_THREAD; at < own_lengths_end(thread); at++) {
        const uint32_t symbol = header->symbols[at];
        if (symbol != NO_RUN)
            pack_bits(&packer,
                      header->codes[symbol] | (uint32_t)header->extras[at] << header->bits[symbol],
                      header->bits[symbol] + run_extra_bits(symbol));
    }
    flush_bits(&packer);
}
