/* Reads the header of a deflate block (RFC 1951, 3.2.3 to 3.2.7). */
#pragma once

#include "kernels/png_decode/inflater.h"

enum { STORED_BLOCK, FIXED_BLOCK, DYNAMIC_BLOCK };
enum { LONGEST_HEADER_BITS = HEADER_FIXED_BITS + BLOCK_SYMBOLS * HEADER_CODE_BITS + 32 };

/* A header takes about as long as this many rounds of walking. */
enum { ROUNDS_PER_HEADER = 2 };

/* Numbers, unlike codes, start with their lowest bit. */
PORTABLE uint32_t number_at(const Inflater *inflater, uint32_t position) {
    return reverse_bits(window_at(inflater->words, position), 32);
}

PORTABLE uint8_t fixed_code_length(uint32_t symbol) {
    return symbol < 144 ? 8 : symbol < 256 ? 9 : symbol < 280 ? 7 : symbol < LITERAL_CODES ? 8 : 5;
}

/* For one thread. Lengths are zero until they are read. Returns the position after the last, or 0.
 */
PORTABLE uint32_t read_code_lengths(Inflater *inflater, uint32_t position, uint32_t literals,
                                    uint32_t distances) {
    uint8_t *lengths = inflater->progress.code_lengths;
    uint32_t length = 0, symbol = 0;
    BitReader reader = reader_at(inflater->words, position);
    while (symbol < literals + distances) {
        const uint32_t after_window = bits_after_window(&reader), window = reader.window;
        const CodeEntry entry = inflater->codes.lookup[code_entry_index(window, true)];
        const uint32_t code = entry / ENTRY_VALUE;
        reader_skip(&reader, entry, after_window);
        if (code < REPEAT_LAST) {
            length = code;
            lengths[symbol < literals ? symbol : symbol - literals + LITERAL_CODES] =
                (uint8_t)length;
            symbol++;
            continue;
        }
        const uint32_t end =
            symbol + entry_number(entry, window) - code + (code == MANY_ZEROS ? 11 : 3);
        if (end > literals + distances || (code == REPEAT_LAST && symbol == 0))
            return 0;
        length = code == REPEAT_LAST ? length : 0;
        for (; length > 0 && symbol < end; symbol++)
            lengths[symbol < literals ? symbol : symbol - literals + LITERAL_CODES] =
                (uint8_t)length;
        symbol = end;
    }
    return lengths[END_OF_BLOCK] > 0 ? reader.position : 0;
}

/* The rest are for all threads. Positions count from the first of the loaded words. */

PORTABLE uint32_t read_dynamic_header(Inflater *inflater, uint32_t position) {
    const uint32_t counts = number_at(inflater, position), lengths_start = position + 14;
    const uint32_t literals = FIRST_LENGTH_SYMBOL + counts % 32, distances = 1 + counts / 32 % 32;
    const uint32_t header_symbols = 4 + counts / 1024 % 16;
    EACH_THREAD (thread, INFLATER_THREADS) {
        if (thread < DISTANCE_CODES)
            inflater->header_lengths[thread < HEADER_SYMBOLS ? header_symbol_at(thread) : thread] =
                (uint8_t)(thread < header_symbols
                              ? number_at(inflater, lengths_start + 3 * thread) % 8
                              : 0);
    }
    if (literals > LITERAL_SYMBOLS || distances > DISTANCE_SYMBOLS ||
        !build_code(CODE_OF_HEADER, inflater->header_lengths, &inflater->census, &inflater->codes))
        return 0;
    EACH_THREAD (thread, INFLATER_THREADS) {
        if (thread == 0)
            inflater->header_end = read_code_lengths(inflater, lengths_start + 3 * header_symbols,
                                                     literals, distances);
    }
    return inflater->header_end;
}

PORTABLE bool build_block_codes(Inflater *inflater) {
    const uint8_t *lengths = inflater->progress.code_lengths;
    return build_code(CODE_OF_LITERALS, lengths, &inflater->census, &inflater->codes) &&
           build_code(CODE_OF_DISTANCES, lengths + LITERAL_CODES, &inflater->census,
                      &inflater->codes);
}

/* Leaves a coded block's lengths in the progress. */
PORTABLE void read_block_header(const Inflation *inflation, Inflater *inflater) {
    PngProgress *progress = &inflater->progress;
    const uint32_t start = progress->position % 32;
    EACH_THREAD (thread, INFLATER_THREADS)
        load_bits(inflation, LONGEST_HEADER_BITS, thread, inflater);
    const uint32_t flags = number_at(inflater, start), type = flags / 2 % 4;
    EACH_THREAD (thread, INFLATER_THREADS) {
        for (uint32_t symbol = thread; symbol < sizeof progress->code_lengths;
             symbol += INFLATER_THREADS)
            progress->code_lengths[symbol] = type == FIXED_BLOCK ? fixed_code_length(symbol) : 0;
    }
    const uint32_t next_byte = (start + 3 + 7) & ~7u, stored = number_at(inflater, next_byte);
    uint32_t end = type == FIXED_BLOCK ? start + 3 : 0;
    if (type == STORED_BLOCK && stored >> 16 == (~stored & 0xffff))
        end = next_byte + 32;
    if (type == DYNAMIC_BLOCK)
        end = read_dynamic_header(inflater, start + 3);
    EACH_THREAD (thread, INFLATER_THREADS) {
        if (thread > 0)
            continue;
        progress->verdict = end > 0 ? PNG_REGULAR : PNG_BAD_HEADER;
        progress->place = type == STORED_BLOCK ? IN_STORED_BLOCK : IN_CODED_BLOCK;
        progress->is_last_block = flags % 2;
        progress->stored_bytes = stored & 0xffff;
        progress->block_start = progress->position += end - start;
        progress->rounds += ROUNDS_PER_HEADER;
    }
}
