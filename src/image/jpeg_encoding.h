/* Planes of 8-bit grey or RGB to a whole baseline or progressive JPEG file, in a stream.
 *
 * Each scan's blocks, in the order of the file, are cut into segments. Each segment is coded on its
 * own into a slot of scratch memory, and the slots are then joined. */
#pragma once

#include "image/jpeg_quantising.h"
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
    ENCODING_DC_THREAD_BLOCKS = 8, /* a segment of a DC scan has this many times more blocks */
    ENCODING_GROUP_SEGMENTS = 16,  /* that one unit joins */
    ENCODING_TILE_BLOCKS = 1024,   /* in which one unit finds the runs of ends of band */
    ENCODING_MAX_SCANS = 10,
    ENCODING_FRAME_MAX_BYTES = 192,
    ENCODING_SCAN_MARKER_MAX_BYTES = 14,
    ENCODING_SCAN_HEADER_MAX_BYTES = 448,
    ENCODING_AC_SYMBOLS = 256,
    ENCODING_DC_SYMBOLS = 16,
    ENCODING_SYMBOLS = ENCODING_AC_SYMBOLS + ENCODING_DC_SYMBOLS,
    ENCODING_LENGTH_BITS = 5,
};

/* The components of a scan. */
typedef enum { SCAN_OF_ALL, SCAN_OF_LUMA, SCAN_OF_CHROMA, SCAN_KIND_COUNT } ScanKind;

/* The ways to cut up a scan. Each is numbered through all the scans. */
typedef enum { CUT_SEGMENTS, CUT_GROUPS, CUT_TILES, CUT_COUNT } ScanCut;

typedef struct {
    uint32_t blocks;
    uint32_t parts[CUT_COUNT];
} ScanSize;

typedef struct {
    EncodingSampling sampling;
    bool optimize; /* always so if progressive */
    bool progressive;
    uint32_t mcus_across, mcu_count;
    uint32_t row_reciprocal, row_shift; /* divide an MCU's number, below 2^26, by `mcus_across` */
    uint32_t source_segments;           /* those of a baseline scan, in which pixels are read */
    uint32_t scan_count;
    ScanSize sizes[SCAN_KIND_COUNT];
    uint32_t parts[CUT_COUNT]; /* of all the scans */
    uint32_t slot_words;
} JpegEncoding;

typedef struct __attribute__((aligned(8))) {
    uint8_t kind;        /* a ScanKind */
    uint8_t component;   /* unless it has all */
    uint8_t first, last; /* its band of zigzag positions */
    uint8_t low_bit;     /* the lowest of each coefficient that it holds */
    bool refines;        /* earlier scans hold the bits above that one */
    uint8_t tables;      /* a bit for each of luma DC, luma AC, chroma DC and chroma AC */
    uint8_t marker_bytes;
} EncodingScan;

/* Each for luma, then for chroma. */
typedef struct __attribute__((aligned(16))) {
    float reciprocals[2][64]; /* in zigzag order; see encoding_reciprocal */
    DeadZone dead_zones[2];
} EncodingQuantiser;

/* For luma and for chroma, by symbol, AC before DC. A code, zeros in place of the value that
 * follows it, and then ENCODING_LENGTH_BITS that hold the length of the two. */
typedef struct __attribute__((aligned(16))) {
    uint32_t of[2][ENCODING_SYMBOLS];
} EncodingCodes;

/* A scan's Huffman tables. */
typedef struct {
    EncodingCodes codes;
    uint8_t header[ENCODING_SCAN_HEADER_MAX_BYTES]; /* the DHT segments and the SOS segment */
    uint32_t header_bytes;
} EncodingHuffman;

/* The step's table. It does not depend on the image's size, so requests share it. */
typedef struct {
    EncodingQuantiser quantiser;
    EncodingHuffman standard; /* means nothing if the tables are optimised */
    EncodingScan scans[ENCODING_MAX_SCANS];
    uint8_t scan_markers[ENCODING_MAX_SCANS][ENCODING_SCAN_MARKER_MAX_BYTES]; /* SOS segments */
    uint8_t frame[ENCODING_FRAME_MAX_BYTES]; /* all that precedes the first scan's header */
    uint32_t frame_bytes;
    uint32_t size_position; /* in `frame`, of the height and width */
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

/* Detail is uneven, and so are the scans of a progression. The slots together are therefore this
 * many times the stream's capacity. */
PORTABLE uint32_t encoding_slot_slack(const JpegEncoding *encoding) {
    return encoding->progressive ? 6 : 3;
}

PORTABLE uint32_t encoding_slot_for_capacity(const JpegEncoding *encoding, size_t capacity) {
    return encoding_slot_words(1 + capacity * encoding_slot_slack(encoding) /
                                       encoding->parts[CUT_SEGMENTS]);
}

PORTABLE uint64_t encoding_capacity_for_slot(const JpegEncoding *encoding, uint32_t bits) {
    const uint64_t bytes = ((uint64_t)bits / 8 + 1) * encoding->parts[CUT_SEGMENTS];
    return bytes / encoding_slot_slack(encoding) + 1;
}

/* `table` is the body of a DHT segment: which table it is, how many codes there are of each length
 * from 1 to 16, and their symbols. */
PORTABLE void encoding_assign_codes(EncodingCodes *all, const uint8_t *table) {
    uint32_t *codes = all->of[table[0] & 1] + (table[0] >> 4 ? 0 : ENCODING_AC_SYMBOLS);
    const uint8_t *symbol = table + 17;
    for (uint32_t length = 1, code = 0; length <= 16; length++, code *= 2) {
        for (uint32_t left = table[length]; left > 0; left--, code++, symbol++) {
            uint32_t value_bits = *symbol & 15;
            codes[*symbol] = code << value_bits << ENCODING_LENGTH_BITS | (length + value_bits);
        }
    }
}
