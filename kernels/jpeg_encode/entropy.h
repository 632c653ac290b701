/* From lists of coefficients to a segment's string of bits. */
#pragma once

#include "kernels/jpeg_encode/transform.h"

enum { SYMBOL_END_OF_BLOCK = 0x00, SYMBOL_SIXTEEN_ZEROS = 0xf0 };

/* Where a block's bits are, and how many. Zeros follow them to the end of a word. */
typedef struct __attribute__((aligned(4))) {
    uint16_t top;
    uint16_t bits; /* 0 for a block past the end of the image */
} CodedBlock;

typedef struct {
    Columns *columns;
    uint32_t place;
    uint32_t pending; /* its low `count` bits */
    uint32_t count;
} BitWriter;

/* Goes through a list, one entry ahead. */
typedef struct {
    Columns *columns;
    uint32_t place, entry;
    uint32_t base; /* of the last entry taken */
} ListReader;

typedef struct {
    uint32_t gap;   /* POSITION_STEP for itself and for each zero before it */
    int32_t digits; /* the value, less one if negative: the file holds its significant bits */
} Coefficient;

PORTABLE int32_t digits_of(int32_t value) {
    return value + (value >> 31);
}

PORTABLE ListReader open_list(Columns *columns, Coefficients list) {
    ListReader reader = {columns, list.first, *column_word(columns, list.first),
                         float_bits(entry_base(0))};
    return reader;
}

PORTABLE uint32_t take_entry(ListReader *reader) {
    const uint32_t entry = reader->entry;
    reader->place += ROW_BYTES;
    reader->entry = *column_word(reader->columns, reader->place);
    return entry;
}

PORTABLE Coefficient take_coefficient(ListReader *reader) {
    const uint32_t entry = take_entry(reader);
    const int32_t value = entry_value(entry);
    const uint32_t base = entry - (uint32_t)value;
    const Coefficient taken = {base - reader->base, digits_of(value)};
    reader->base = base;
    return taken;
}

PORTABLE bool ends_in_zeros(const ListReader *reader) {
    return reader->base != float_bits(entry_base(63));
}

/* For at most 15 zeros. */
PORTABLE uint32_t symbol_of(Coefficient coefficient) {
    return coefficient.gap / (POSITION_STEP / 16) - 16 + significant_bits(coefficient.digits);
}

/* `code` is one of EncodingCodes, and the significant bits of `digits` fill its zeros. */
PORTABLE void put_code(BitWriter *writer, uint32_t code, int32_t digits) {
    const uint32_t extra = (uint32_t)digits & ~(~0u << significant_bits(digits));
    const uint32_t overflow = funnel_left(0, writer->pending, code);
    writer->pending = funnel_left(writer->pending, 0, code) | code >> ENCODING_LENGTH_BITS | extra;
    writer->count += code % 32;
    if (writer->count >= 32) {
        writer->count -= 32;
        *column_word(writer->columns, writer->place) =
            funnel_right(overflow, writer->pending, writer->count);
        writer->place += ROW_BYTES;
    }
}

/* `top` is where the writer began. */
PORTABLE CodedBlock finish_block(const BitWriter *writer, uint32_t top) {
    *column_word(writer->columns, writer->place) = funnel_right(writer->pending, 0, writer->count);
    const uint32_t bits = (writer->place - top) / (ROW_BYTES / 32) + writer->count;
    CodedBlock coded = {(uint16_t)top, (uint16_t)bits};
    return coded;
}

/* The bits replace the list in the thread's column, and never overtake it: an entry gives at most
 * 26, and a head start of two rows covers the DC value and three runs of sixteen zeros. */
PORTABLE CodedBlock code_block(const Block *block, const EncodingQuantiser *quantiser,
                               const uint32_t *codes, Columns *columns, uint32_t thread) {
    const uint32_t top = column_top(thread);
    const Levels nowhere = {NULL, 0};
    const Coefficients list = transform_block(block, quantiser, columns, top, nowhere);
    ListReader reader = open_list(columns, list);
    BitWriter writer = {columns, top, 0, 0};
    const int32_t dc = digits_of(list.dc_difference);
    put_code(&writer, codes[ENCODING_AC_SYMBOLS + significant_bits(dc)], dc);
    ROLLED while (reader.place != list.end) {
        Coefficient next = take_coefficient(&reader);
        ROLLED for (; next.gap > 16 * POSITION_STEP; next.gap -= 16 * POSITION_STEP) {
            put_code(&writer, codes[SYMBOL_SIXTEEN_ZEROS], 0);
        }
        put_code(&writer, codes[symbol_of(next)], next.digits);
    }
    if (ends_in_zeros(&reader))
        put_code(&writer, codes[SYMBOL_END_OF_BLOCK], 0);
    CodedBlock coded = finish_block(&writer, top);
    coded.bits = block->exists ? coded.bits : 0;
    return coded;
}

/* Adds the symbols that code_block would write to `counts`, which are indexed as codes are. */
PORTABLE void count_block(const Block *block, const EncodingQuantiser *quantiser, Columns *columns,
                          uint32_t thread, uint32_t *counts) {
    const Levels nowhere = {NULL, 0};
    const Coefficients list =
        transform_block(block, quantiser, columns, column_top(thread), nowhere);
    ListReader reader = open_list(columns, list);
    shared_add(counts + ENCODING_AC_SYMBOLS + significant_bits(digits_of(list.dc_difference)), 1);
    ROLLED while (reader.place != list.end) {
        Coefficient next = take_coefficient(&reader);
        ROLLED for (; next.gap > 16 * POSITION_STEP; next.gap -= 16 * POSITION_STEP) {
            shared_add(counts + SYMBOL_SIXTEEN_ZEROS, 1);
        }
        shared_add(counts + symbol_of(next), 1);
    }
    if (ends_in_zeros(&reader))
        shared_add(counts + SYMBOL_END_OF_BLOCK, 1);
}

/* Completes a word that has `filled` bits with those of the blocks from `order` on, then ones. */
PORTABLE uint32_t complete_word(Columns *columns, const CodedBlock *blocks, uint32_t order,
                                uint32_t word, uint32_t filled) {
    ROLLED for (; filled < 32 && order < ENCODING_SEGMENT_BLOCKS; order++) {
        const CodedBlock block = blocks[order];
        if (block.bits == 0)
            break;
        word |= *column_word(columns, block.top) >> filled;
        filled += block.bits;
    }
    return filled < 32 ? word | ~0u >> filled : word;
}

/* Writes the words of the slot that begin inside block `order`, which is at bit `start`. `blocks`
 * are in the file's order. */
PORTABLE void pack_block(Columns *columns, const CodedBlock *blocks, uint32_t order, uint32_t start,
                         uint32_t *slot, uint32_t slot_words) {
    const uint32_t skip = -start % 32;
    uint32_t index = (start + skip) / 32, place = blocks[order].top;
    uint32_t word = *column_word(columns, place), next = *column_word(columns, place += ROW_BYTES);
    int32_t left = (int32_t)(blocks[order].bits - skip);
    ROLLED for (; left >= 32 && index < slot_words; left -= 32, index++) {
        slot[index] = funnel_left(word, next, skip);
        word = next;
        next = *column_word(columns, place += ROW_BYTES);
    }
    if (left > 0 && index < slot_words) {
        word = funnel_left(word, next, skip) & ~(~0u >> left);
        slot[index] = complete_word(columns, blocks, order + 1, word, (uint32_t)left);
    }
}
