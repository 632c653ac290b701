/* The Huffman codes of a deflate block, and the tokens that they spell. */
#pragma once

#include "kernels/deflate.h"
#include "kernels/png_decode/scratch.h"

enum { INFLATER_THREADS = 256, LITERAL_LOOKUP_BITS = 11, DISTANCE_LOOKUP_BITS = 8 };

/* An entry has the length of its code in the low four bits, and above them its symbol. For a
 * literal or a length it has instead the number of extra bits, and above that the byte, or 253 more
 * than the shortest length. */
enum { ENTRY_SYMBOL = 1 << 4, ENTRY_VALUE = 1 << 7, NO_EXTRA_BITS = 7 };
enum { FIRST_LENGTH_VALUE = 256, SHORTEST_MATCH = 3 };

/* Finds a code of any length, where a lookup finds only the short ones. */
typedef struct {
    uint16_t limits[MAX_CODE_BITS + 1];  /* of the codes up to each length, padded to 15 bits */
    uint16_t offsets[MAX_CODE_BITS + 1]; /* from a code to its place among the entries */
} CodeRanges;

typedef struct {
    uint16_t literal_lookup[1 << LITERAL_LOOKUP_BITS], distance_lookup[1 << DISTANCE_LOOKUP_BITS];
    uint16_t literal_entries[LITERAL_CODES], distance_entries[DISTANCE_CODES];
    CodeRanges literal_ranges, distance_ranges;
} BlockCodes;

/* Only while a code is built. */
typedef struct {
    uint32_t members[MAX_CODE_BITS + 1][LITERAL_CODES / 32]; /* a bit for each symbol of a length */
    uint32_t counts[MAX_CODE_BITS + 1];
    uint16_t starts[MAX_CODE_BITS + 1];
    bool is_valid;
} CodeCensus;

/* The header's own code takes the place of the distances'. */
typedef enum { CODE_OF_LITERALS, CODE_OF_DISTANCES, CODE_OF_HEADER } CodeKind;

/* 3.2.5. A symbol that spells no bytes has NO_EXTRA_BITS. */
PORTABLE uint32_t literal_entry(uint32_t symbol) {
    if (symbol < END_OF_BLOCK)
        return symbol * ENTRY_VALUE;
    if (symbol == END_OF_BLOCK || symbol >= LITERAL_SYMBOLS)
        return symbol * ENTRY_VALUE + NO_EXTRA_BITS * ENTRY_SYMBOL;
    const uint32_t rank = symbol - FIRST_LENGTH_SYMBOL;
    const bool is_longest = symbol == LITERAL_SYMBOLS - 1;
    const uint32_t extra_bits = rank < 8 || is_longest ? 0 : rank / 4 - 1;
    const uint32_t shortest = is_longest ? 255 : rank < 8 ? rank : (4 + rank % 4) << extra_bits;
    return (FIRST_LENGTH_VALUE + shortest) * ENTRY_VALUE + extra_bits * ENTRY_SYMBOL;
}

/* Among the lengths from `shortest` to `longest`; 0 if it is none of them. */
SPECIALISED uint32_t search_entry(const CodeRanges *ranges, const uint16_t *entries,
                                  uint32_t window, uint32_t shortest, uint32_t longest) {
    const uint32_t padded = reverse_bits(window, MAX_CODE_BITS);
    uint32_t length = shortest;
    UNROLLED
    for (uint32_t tried = shortest; tried <= longest; tried++)
        length += padded >= ranges->limits[tried];
    return length > longest ? 0
                            : entries[(uint16_t)(ranges->offsets[length] +
                                                 (padded >> (MAX_CODE_BITS - length)))];
}

/* 3.2.2. Only the distances may leave codes unused, and only if they have at most one, of one bit.
 */
PORTABLE void find_ranges(CodeKind kind, CodeCensus *census, CodeRanges *ranges) {
    uint32_t code = 0, place = 0;
    for (uint32_t length = 1; length <= MAX_CODE_BITS; length++) {
        code *= 2;
        census->starts[length] = (uint16_t)place;
        ranges->offsets[length] = (uint16_t)(place - code);
        code += census->counts[length];
        place += census->counts[length];
        ranges->limits[length] = (uint16_t)(code << (MAX_CODE_BITS - length));
    }
    census->is_valid = code == 1 << MAX_CODE_BITS ||
                       (kind == CODE_OF_DISTANCES && place < 2 && place == census->counts[1]);
}

PORTABLE uint32_t place_in_code(const CodeCensus *census, uint32_t symbol, uint32_t length) {
    const uint32_t *members = census->members[length];
    uint32_t place =
        census->starts[length] + count_ones(members[symbol / 32] & ((1u << symbol % 32) - 1));
    for (uint32_t word = 0; word < symbol / 32; word++)
        place += count_ones(members[word]);
    return place;
}

/* For all threads. Returns whether the lengths make a code. */
SPECIALISED bool build_code(CodeKind kind, const uint8_t *lengths, CodeCensus *census,
                            BlockCodes *codes) {
    const bool is_large = kind == CODE_OF_LITERALS;
    const uint32_t symbols = is_large ? LITERAL_CODES : DISTANCE_CODES;
    const uint32_t lookup_bits = is_large ? LITERAL_LOOKUP_BITS : DISTANCE_LOOKUP_BITS;
    uint16_t *lookup = is_large ? codes->literal_lookup : codes->distance_lookup;
    uint16_t *entries = is_large ? codes->literal_entries : codes->distance_entries;
    CodeRanges *ranges = is_large ? &codes->literal_ranges : &codes->distance_ranges;
    EACH_THREAD (thread, INFLATER_THREADS) {
        if (thread < sizeof *census / sizeof(uint32_t))
            ((AnyWord *)census)[thread] = 0;
    }
    EACH_THREAD (thread, INFLATER_THREADS) {
        for (uint32_t symbol = thread; symbol < symbols; symbol += INFLATER_THREADS) {
            shared_or(&census->members[lengths[symbol]][symbol / 32], 1u << symbol % 32);
            shared_add(&census->counts[lengths[symbol]], 1);
        }
    }
    EACH_THREAD (thread, INFLATER_THREADS) {
        if (thread == 0)
            find_ranges(kind, census, ranges);
    }
    const bool is_valid = census->is_valid;
    EACH_THREAD (thread, INFLATER_THREADS) {
        for (uint32_t symbol = thread; is_valid && symbol < symbols; symbol += INFLATER_THREADS) {
            const uint32_t length = lengths[symbol];
            if (length > 0)
                entries[place_in_code(census, symbol, length)] =
                    (uint16_t)((is_large ? literal_entry(symbol) : symbol * ENTRY_SYMBOL) + length);
        }
    }
    EACH_THREAD (thread, INFLATER_THREADS) {
        for (uint32_t window = thread; is_valid && window >> lookup_bits == 0;
             window += INFLATER_THREADS)
            lookup[window] = (uint16_t)search_entry(ranges, entries, window, 1, lookup_bits);
    }
    return is_valid;
}

/* Of words whose first bit is the lowest. */
PORTABLE uint32_t bits_at(const uint32_t *words, uint32_t position) {
    return funnel_right(words[position / 32 + 1], words[position / 32], position);
}

PORTABLE uint32_t low_bits(uint32_t word, uint32_t count) {
    return word & ((1u << count) - 1);
}

/* A literal, a match, or with no bytes the end of the block or a bad code. */
typedef struct {
    uint32_t bits, bytes;
    uint32_t value; /* the byte, the distance, or END_OF_BLOCK */
    bool is_match;
} Token;

SPECIALISED Token read_token(const BlockCodes *codes, const uint32_t *words, uint32_t position) {
    uint32_t window = bits_at(words, position);
    uint32_t entry = codes->literal_lookup[low_bits(window, LITERAL_LOOKUP_BITS)];
    if (entry == 0)
        entry = search_entry(&codes->literal_ranges, codes->literal_entries, window,
                             LITERAL_LOOKUP_BITS + 1, MAX_CODE_BITS);
    Token token = {entry % ENTRY_SYMBOL, 1, entry / ENTRY_VALUE, false};
    if (token.value < FIRST_LENGTH_VALUE)
        return token;
    uint32_t extra_bits = entry % ENTRY_VALUE / ENTRY_SYMBOL;
    token.bytes = 0;
    if (extra_bits == NO_EXTRA_BITS)
        return token;
    const uint32_t bytes = token.value - FIRST_LENGTH_VALUE + SHORTEST_MATCH +
                           low_bits(window >> token.bits, extra_bits);
    token.bits += extra_bits;
    window = bits_at(words, position + token.bits);
    entry = codes->distance_lookup[low_bits(window, DISTANCE_LOOKUP_BITS)];
    if (entry == 0)
        entry = search_entry(&codes->distance_ranges, codes->distance_entries, window,
                             DISTANCE_LOOKUP_BITS + 1, MAX_CODE_BITS);
    const uint32_t symbol = entry / ENTRY_SYMBOL, code_bits = entry % ENTRY_SYMBOL;
    const bool is_good = entry != 0 && symbol < DISTANCE_SYMBOLS;
    extra_bits = symbol < 2 ? 0 : symbol / 2 - 1;
    const uint32_t distance = 1 + (symbol < 2 ? symbol : (2 + symbol % 2) << extra_bits) +
                              low_bits(window >> code_bits, extra_bits);
    const Token match = {token.bits + code_bits + extra_bits, is_good ? bytes : 0,
                         is_good ? distance : 0, true};
    return match;
}
