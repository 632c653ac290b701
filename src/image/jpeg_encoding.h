/* Planes of 8-bit grey or RGB to a whole baseline JPEG file, in a stream.
 *
 * The image's MCUs, in the order of the file, are cut into segments. Each segment is coded on its
 * own into a slot of scratch memory, and the slots are then joined. */
#pragma once

#include "image/stream.h"

typedef enum {
    ENCODING_420,
    ENCODING_422,
    ENCODING_444,
    ENCODING_GREY,
    ENCODING_SAMPLING_COUNT,
} EncodingSampling;

enum {
    ENCODING_SEGMENT_BLOCKS = 96,
    /* A code has at most 16 bits, and is followed by at most 11 for DC and 10 for AC. */
    ENCODING_BLOCK_MAX_BITS = 27 + 63 * 26,
    /* Detail is uneven, so the slots together are this many times the stream's capacity. */
    ENCODING_SLOT_SLACK = 3,
    ENCODING_HEADER_MAX_BYTES = 624,
    ENCODING_AC_SYMBOLS = 256,
    ENCODING_DC_SYMBOLS = 16,
    ENCODING_SYMBOLS = ENCODING_AC_SYMBOLS + ENCODING_DC_SYMBOLS,
    ENCODING_LENGTH_BITS = 5,
};

typedef struct {
    EncodingSampling sampling;
    bool optimize;
    uint32_t mcus_across, mcu_count;
    uint32_t row_reciprocal, row_shift; /* divide an MCU's number, below 2^26, by `mcus_across` */
    uint32_t segment_count;
    uint32_t slot_words;
} JpegEncoding;

/* Each for luma, then for chroma. */
typedef struct __attribute__((aligned(16))) {
    float reciprocals[2][64]; /* in zigzag order; see encoding_reciprocal */
    /* By symbol, AC before DC. A code, zeros in place of the value that follows it, and then
     * ENCODING_LENGTH_BITS that hold the length of the two. */
    uint32_t codes[2][ENCODING_SYMBOLS];
} EncodingCoder;

/* The step's table. It does not depend on the image's size, so requests share it. */
typedef struct {
    EncodingCoder coder;
    uint8_t header[ENCODING_HEADER_MAX_BYTES]; /* all that precedes the coded data */
    uint32_t header_bytes;
    uint32_t size_position;    /* in `header`, of the height and width */
    uint32_t huffman_position; /* of the first DHT marker */
    uint32_t scan_position;    /* of the SOS marker, which follows the last */
} EncodingTables;

typedef struct {
    uint32_t across, down; /* luma blocks in an MCU */
    uint32_t luma_blocks, blocks;
    uint32_t segment_mcus;
} EncodingMcu;

PORTABLE EncodingMcu encoding_mcu(EncodingSampling sampling) {
    uint32_t across = sampling <= ENCODING_422 ? 2 : 1, down = sampling == ENCODING_420 ? 2 : 1;
    uint32_t blocks = across * down + (sampling == ENCODING_GREY ? 0 : 2);
    EncodingMcu mcu = {across, down, across * down, blocks, ENCODING_SEGMENT_BLOCKS / blocks};
    return mcu;
}

PORTABLE uint32_t encoding_mcu_row(const JpegEncoding *encoding, uint32_t mcu) {
    return (uint32_t)((uint64_t)mcu * encoding->row_reciprocal >> encoding->row_shift);
}

/* Slots are whole memory sectors. */
PORTABLE uint32_t encoding_slot_words(uint64_t bytes) {
    const uint64_t most = ENCODING_SEGMENT_BLOCKS * ENCODING_BLOCK_MAX_BITS / 8;
    return (uint32_t)(align_up(bytes < most ? bytes : most, 32) / sizeof(uint32_t));
}

PORTABLE uint32_t encoding_slot_for_capacity(const JpegEncoding *encoding, size_t capacity) {
    return encoding_slot_words(1 + capacity * ENCODING_SLOT_SLACK / encoding->segment_count);
}

PORTABLE uint64_t encoding_capacity_for_slot(const JpegEncoding *encoding, uint32_t bits) {
    return ((uint64_t)bits / 8 + 1) * encoding->segment_count / ENCODING_SLOT_SLACK + 1;
}

/* The transform's results are eight times too large. The reciprocal is a little too large as well:
 * by enough that halves round away from zero, and too little to move any other result. */
PORTABLE float encoding_reciprocal(uint32_t quantiser) {
    return (float)((1 + 1.0 / (1 << 20)) / (8.0 * quantiser));
}

/* `table` is the body of a DHT segment: which table it is, how many codes there are of each length
 * from 1 to 16, and their symbols. */
PORTABLE void encoding_assign_codes(EncodingCoder *coder, const uint8_t *table) {
    uint32_t *codes = coder->codes[table[0] & 1] + (table[0] >> 4 ? 0 : ENCODING_AC_SYMBOLS);
    const uint8_t *symbol = table + 17;
    for (uint32_t length = 1, code = 0; length <= 16; length++, code *= 2) {
        for (uint32_t left = table[length]; left > 0; left--, code++, symbol++) {
            uint32_t value_bits = *symbol & 15;
            codes[*symbol] = code << value_bits << ENCODING_LENGTH_BITS | (length + value_bits);
        }
    }
}
