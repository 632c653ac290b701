/* What the encoder's passes hand to each other. */
#pragma once

#include "image/step.h"

/* Only for optimised Huffman tables. */
typedef struct {
    EncodingTables tables;
    uint32_t counts[2][ENCODING_SYMBOLS];
} Fitted;

/* Each array has an entry for every segment. */
typedef struct {
    uint32_t *slots; /* bits from the top of each word down; ones fill the last word */
    uint32_t *bits;  /* the whole length, even where the slot cut it short */
    uint32_t *skips; /* leading bits that complete the last byte of the segment before */
    uint32_t *bytes; /* in the file; a bound if the slot was too small */
    Fitted *fitted;
} Scratch;

PORTABLE size_t scratch_array_words(const JpegEncoding *encoding) {
    return align_up(encoding->segment_count, 4);
}

PORTABLE size_t scratch_bytes(const JpegEncoding *encoding) {
    size_t words = (size_t)encoding->segment_count * encoding->slot_words;
    words += 3 * scratch_array_words(encoding);
    return words * sizeof(uint32_t) + (encoding->optimize ? sizeof(Fitted) : 0);
}

PORTABLE Scratch scratch_of(const Step *step) {
    const JpegEncoding *encoding = &step->jpeg_encoding;
    const size_t words = scratch_array_words(encoding);
    uint32_t *slots = (uint32_t *)step->scratch;
    uint32_t *bits = slots + (size_t)encoding->segment_count * encoding->slot_words;
    Scratch scratch = {slots, bits, bits + words, bits + 2 * words, (Fitted *)(bits + 3 * words)};
    return scratch;
}

PORTABLE uint32_t *segment_slot(const Step *step, uint32_t segment) {
    return scratch_of(step).slots + (size_t)segment * step->jpeg_encoding.slot_words;
}

/* Those that the file is written with. */
PORTABLE const EncodingTables *final_tables(const Step *step) {
    return step->jpeg_encoding.optimize ? &scratch_of(step).fitted->tables
                                        : (const EncodingTables *)step->table;
}
