/* Huffman codes: the lookup tables, how each entry is made, and how bits are read. */
#pragma once

#include "image/jpeg_decoding.h"
#include "kernels/jpeg_decode/words.h"

enum {
    LOOKUP_BITS = 10,
    LOOKUP_ENTRIES = 1 << LOOKUP_BITS,
    LONG_LENGTHS = 16 - LOOKUP_BITS,
    BLOCK_END = 64,
    /* The most extra bits that 8-bit samples need. */
    LARGEST_DC_SIZE = 11,
    LARGEST_AC_SIZE = 10,
};

/* A code with its extra bits: how many bits they take together, how many of them are extra, and how
 * far they advance the zigzag index. Zero is no symbol. */
typedef uint16_t Symbol;

PORTABLE Symbol symbol_of(uint32_t length, uint32_t value, bool is_dc) {
    uint32_t size = value & 15, run = value >> 4;
    if (size > (is_dc ? LARGEST_DC_SIZE : LARGEST_AC_SIZE))
        return 0;
    uint32_t advance = is_dc || size > 0 || run == 15 ? run + 1 : (uint32_t)BLOCK_END;
    return (Symbol)(advance << 9 | size << 5 | (length + size));
}

PORTABLE uint32_t symbol_bits(uint32_t symbol) {
    return symbol & 31;
}

PORTABLE uint32_t symbol_size(uint32_t symbol) {
    return symbol >> 5 & 15;
}

PORTABLE uint32_t symbol_advance(uint32_t symbol) {
    return symbol >> 9;
}

/* The signed number in the extra bits of a symbol that starts `window`. */
PORTABLE int32_t symbol_number(uint32_t symbol, uint32_t window) {
    uint32_t size = symbol_size(symbol);
    uint32_t extra = window << (symbol_bits(symbol) - size);
    uint32_t negative = (uint32_t)((int32_t)~extra >> 31);
    return (int32_t)(funnel(negative, extra, size) - negative);
}

/* The codes that are too long for a lookup. Canonical codes grow with their length. */
typedef struct __attribute__((aligned(16))) {
    uint32_t starts[LONG_LENGTHS + 1]; /* each length's first window, and the end of the last */
    int32_t offsets[LONG_LENGTHS];     /* from a code to its place in `symbols` */
    Symbol symbols[256];
} LongCodes;

typedef struct {
    Symbol symbols[LOOKUP_ENTRIES];
    LongCodes long_codes;
} SymbolTable;

/* For passing over symbols without their values. A stride is a byte of zigzag advance under a byte
 * of bits. An entry's low half strides over every symbol of one block whose code the lookup sees,
 * and its high half over the first alone. */
typedef struct {
    uint32_t strides[LOOKUP_ENTRIES];
    LongCodes long_codes;
} StrideTable;

PORTABLE uint32_t symbol_stride(uint32_t symbol) {
    return symbol_bits(symbol) << 8 | symbol_advance(symbol);
}

PORTABLE Symbol find_long_symbol(const LongCodes *codes, uint32_t window) {
    uint32_t longer = 0;
    UNROLLED
    for (int32_t index = 1; index < LONG_LENGTHS; index++)
        longer += window >= codes->starts[index];
    if (window < codes->starts[0] || window >= codes->starts[LONG_LENGTHS])
        return 0;
    return codes
        ->symbols[(int32_t)(window >> (31 - LOOKUP_BITS - longer)) + codes->offsets[longer]];
}

PORTABLE uint32_t find_symbol(const SymbolTable *table, uint32_t window) {
    uint32_t symbol = table->symbols[window >> (32 - LOOKUP_BITS)];
    return symbol ? symbol : find_long_symbol(&table->long_codes, window);
}

/* The symbol whose code lies in the first `known_bits` of `window`. */
PORTABLE Symbol search_codes(const JpegCodeList *list, bool is_dc, uint32_t window,
                             int32_t known_bits) {
    uint32_t first_code = 0, first_place = 0;
    for (int32_t length = 1; length <= known_bits; length++) {
        uint32_t count = list->counts[length - 1], rank = (window >> (32 - length)) - first_code;
        if (rank < count)
            return symbol_of((uint32_t)length, list->values[first_place + rank], is_dc);
        first_code = (first_code + count) * 2;
        first_place += count;
    }
    return 0;
}

PORTABLE uint32_t make_strides(const JpegCodeList *ac, Symbol first, uint32_t window) {
    uint32_t bits = symbol_bits(first), advance = symbol_advance(first);
    while (first && advance < BLOCK_END) {
        Symbol next = search_codes(ac, false, window << bits, LOOKUP_BITS - (int32_t)bits);
        if (!next || advance + symbol_advance(next) % BLOCK_END >= BLOCK_END)
            break;
        bits += symbol_bits(next);
        advance += symbol_advance(next);
    }
    return symbol_stride(first) << 16 | bits << 8 | advance;
}

PORTABLE void make_long_codes(const JpegCodeList *list, bool is_dc, uint32_t place,
                              LongCodes *codes) {
    uint32_t first_code = 0, first_place = 0;
    for (int32_t length = 1; length <= 16; length++) {
        uint32_t count = list->counts[length - 1];
        if (place - first_place < count)
            codes->symbols[place] = symbol_of((uint32_t)length, list->values[place], is_dc);
        if (place == 0 && length >= LOOKUP_BITS)
            codes->starts[length - LOOKUP_BITS] = (first_code + count) << (32 - length);
        if (place == 0 && length > LOOKUP_BITS)
            codes->offsets[length - LOOKUP_BITS - 1] = (int32_t)(first_place - first_code);
        first_code = (first_code + count) * 2;
        first_place += count;
    }
}

/* Tables come in pairs, DC before AC. Makes one entry's share of the tables numbered `table`. */
PORTABLE void make_table_entry(const JpegCodePair *pairs, uint32_t table, uint32_t entry,
                               SymbolTable *symbol_tables, StrideTable *stride_tables) {
    const JpegCodePair *pair = &pairs[table / 2];
    bool is_dc = table % 2 == 0;
    const JpegCodeList *list = is_dc ? &pair->dc : &pair->ac;
    uint32_t window = entry << (32 - LOOKUP_BITS);
    Symbol symbol = search_codes(list, is_dc, window, LOOKUP_BITS);
    symbol_tables[table].symbols[entry] = symbol;
    stride_tables[table].strides[entry] = make_strides(&pair->ac, symbol, window);
    if (entry < 256)
        make_long_codes(list, is_dc, entry, &symbol_tables[table].long_codes);
    else if (entry < 512)
        make_long_codes(list, is_dc, entry - 256, &stride_tables[table].long_codes);
}

/* Reads words whose first bit is the highest. It loads one word early, so that no symbol waits for
 * memory, and so touches up to READER_LEAD_WORDS beyond the word in which a last symbol starts. */
enum { READER_LEAD_WORDS = 3 };

typedef struct {
    const uint32_t *loaded;
    uint32_t high, low, ahead;
} BitReader;

PORTABLE BitReader reader_at(const uint32_t *words, uint32_t position) {
    const uint32_t *first = words + position / 32;
    BitReader reader = {first + 2, first[0], first[1], first[2]};
    return reader;
}

PORTABLE void reader_next_word(BitReader *reader) {
    reader->high = reader->low;
    reader->low = reader->ahead;
    reader->ahead = *++reader->loaded;
}

PORTABLE uint32_t window_at(const uint32_t *words, uint32_t position) {
    return funnel(words[position / 32], words[position / 32 + 1], position);
}
