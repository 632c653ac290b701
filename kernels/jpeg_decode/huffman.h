/* Huffman codes: the lookup tables, how each entry is made, and how bits are read. */
#pragma once

#include "image/jpeg_decoding.h"
#include "kernels/bit_reader.h"
#include "kernels/jpeg_decode/sample_row.h"

/* One lookup finds a code of up to 10 bits, or a code of any length that starts with seven ones, as
 * nearly all long ones do. Its entry is zero for the rest, which are searched for. */
enum {
    HEAD_BITS = 10,
    HEAD_ENTRIES = (1 << HEAD_BITS) / 128 * 127,
    TAIL_START = (1 << 16) / 128 * 127,
    LOOKUP_ENTRIES = 1536,
};

enum {
    BLOCK_END = 64,
    /* The most extra bits that 8-bit samples need. */
    LARGEST_DC_SIZE = 11,
    LARGEST_AC_SIZE = 10,
};

/* A code with its extra bits: how many bits they take together, how many of them are extra, and how
 * far they advance the zigzag index. Zero is no symbol. */
typedef uint32_t Symbol;

/* In a progression, the extra bits of an EOB count the blocks that it ends. */
PORTABLE Symbol symbol_of(uint32_t length, uint32_t value, JpegCodeUse use) {
    const bool is_dc = use == JPEG_CODES_DC;
    uint32_t size = value & 15, run = value >> 4;
    if (size > (is_dc ? LARGEST_DC_SIZE : use == JPEG_CODES_AC_REFINING ? 1 : LARGEST_AC_SIZE))
        return 0;
    const bool ends_block = !is_dc && size == 0 && run < 15;
    if (ends_block && use != JPEG_CODES_AC)
        size = run;
    return (ends_block ? (uint32_t)BLOCK_END : run + 1) << 9 | size << 5 | (length + size);
}

PORTABLE JpegCodeUse sequential_use(bool is_dc) {
    return is_dc ? JPEG_CODES_DC : JPEG_CODES_AC;
}

PORTABLE uint32_t symbol_bits(Symbol symbol) {
    return symbol & 31;
}

PORTABLE uint32_t symbol_size(Symbol symbol) {
    return symbol >> 5 & 15;
}

PORTABLE uint32_t symbol_advance(Symbol symbol) {
    return symbol >> 9;
}

/* The signed number in the extra bits of a symbol that starts `window`. */
PORTABLE int32_t symbol_number(Symbol symbol, uint32_t window) {
    uint32_t size = symbol_size(symbol);
    uint32_t extra = window << (symbol_bits(symbol) - size);
    uint32_t negative = (uint32_t)((int32_t)~extra >> 31);
    return (int32_t)(funnel_left(negative, extra, size) - negative);
}

PORTABLE int32_t lookup_entry(uint32_t window) {
    int32_t in_head = (int32_t)(window >> (32 - HEAD_BITS));
    int32_t in_tail = (int32_t)(window >> 16) - TAIL_START + HEAD_ENTRIES;
    return in_head > in_tail ? in_head : in_tail;
}

/* The start of the windows that lead to an entry, and its length. */
PORTABLE uint32_t entry_window(uint32_t entry) {
    return entry < HEAD_ENTRIES ? entry << (32 - HEAD_BITS)
                                : (entry - HEAD_ENTRIES + TAIL_START) << 16;
}

PORTABLE int32_t entry_known_bits(uint32_t entry) {
    return entry < HEAD_ENTRIES ? HEAD_BITS : 16;
}

/* The symbol whose code lies in the first `known_bits` of `window`. */
PORTABLE Symbol search_codes(const JpegCodeList *list, JpegCodeUse use, uint32_t window,
                             int32_t known_bits) {
    uint32_t first_code = 0, first_place = 0;
    ROLLED
    for (int32_t length = 1; length <= known_bits; length++) {
        uint32_t count = list->counts[length - 1], rank = (window >> (32 - length)) - first_code;
        if (rank < count)
            return symbol_of((uint32_t)length, list->values[first_place + rank], use);
        first_code = (first_code + count) * 2;
        first_place += count;
    }
    return 0;
}

typedef struct __attribute__((aligned(16))) {
    uint16_t symbols[LOOKUP_ENTRIES];
} SymbolTable;

PORTABLE Symbol find_symbol(const SymbolTable *table, const JpegCodeList *list, JpegCodeUse use,
                            uint32_t window) {
    Symbol symbol = table->symbols[lookup_entry(window)];
    return symbol ? symbol : search_codes(list, use, window, 16);
}

/* Passes over symbols without their values: a byte of zigzag advance above a byte of bits. */
typedef uint16_t Stride;

/* A stride takes every symbol of one block whose code the lookup sees, up to this advance before
 * any EOB. Late in a block that could pass its end, so there a stride is one symbol. */
enum { LONGEST_ADVANCE = 16, LATE_IN_BLOCK = BLOCK_END - LONGEST_ADVANCE };

/* Where the table for each part of a block starts. */
enum { FIRST = 0, EARLY = LOOKUP_ENTRIES, LATE = 2 * LOOKUP_ENTRIES };

typedef struct __attribute__((aligned(16))) {
    Stride strides[3 * LOOKUP_ENTRIES];
} StrideTables;

PORTABLE Stride symbol_stride(Symbol symbol) {
    return (Stride)(symbol_advance(symbol) << 8 | symbol_bits(symbol));
}

PORTABLE Stride longest_stride(const JpegCodeList *ac, Symbol first, uint32_t window,
                               int32_t known_bits) {
    uint32_t bits = symbol_bits(first), advance = symbol_advance(first);
    while (first && advance < BLOCK_END) {
        Symbol next = search_codes(ac, JPEG_CODES_AC, window << bits, known_bits - (int32_t)bits);
        if (!next || advance + symbol_advance(next) % BLOCK_END > LONGEST_ADVANCE)
            break;
        bits += symbol_bits(next);
        advance += symbol_advance(next);
    }
    return (Stride)(advance << 8 | bits);
}

typedef struct {
    StrideTables walking;
    SymbolTable dc, ac;
} PairTables;

PORTABLE void make_table_entry(const JpegCodePair *pair, bool is_dc, uint32_t entry,
                               PairTables *tables) {
    const uint32_t window = entry_window(entry);
    const int32_t known_bits = entry_known_bits(entry);
    Symbol symbol =
        search_codes(is_dc ? &pair->dc : &pair->ac, sequential_use(is_dc), window, known_bits);
    Stride stride = longest_stride(&pair->ac, symbol, window, known_bits);
    (is_dc ? &tables->dc : &tables->ac)->symbols[entry] = (uint16_t)symbol;
    tables->walking.strides[(is_dc ? FIRST : EARLY) + entry] = stride;
    if (!is_dc)
        tables->walking.strides[LATE + entry] = symbol_stride(symbol);
}
