/* Planes of 8-bit grey or RGB to the tiles of an AV1 frame, and any alpha to those of a lossless
 * second one. The stream has the Av1Encoding, and then each tile after its length in four bytes,
 * from which the host makes a file.
 * docs/avif-encoding.md explains the passes. */
#pragma once

#include "image/av1_syntax.h"
#include "image/stream.h"

enum {
    AV1_MAX_TILES = 128,
    AV1_PRICE_OF_A_BIT = 16,
    AV1_QUANTISER_SHIFT = 2, /* superblocks' quantisers differ by multiples of this power of two */
    /* Eighths of a doubling, of a variance or an importance. */
    AV1_OCTAVE_STEPS = 160,
    /* More than photographs need, so that the stream is what overflows first. */
    AV1_SYMBOLS_PER_BYTE = 9,
};

enum { AV1_COLOUR, AV1_ALPHA, AV1_FRAMES };

typedef struct {
    int32_t width, height;
    int32_t frames; /* in the stream, an opaque picture has one */
    int32_t planes, chroma_shift;
    int32_t quality;
    int32_t columns, rows;           /* of cells */
    int32_t across, down;            /* in superblocks */
    int32_t tile_width, tile_height; /* likewise */
    int32_t tiles_across, tiles_down;
    int32_t declines_graphics; /* not 0 if those are left to the CPU */
} Av1Encoding;

enum { AV1_LOSSLESS_QUALITY = 100 };

PORTABLE Av1Encoding av1_encoding_of_frame(const Av1Encoding *picture, int32_t frame) {
    Av1Encoding encoding = *picture;
    if (frame == AV1_ALPHA)
        encoding.planes = 1, encoding.quality = AV1_LOSSLESS_QUALITY;
    return encoding;
}

PORTABLE int32_t av1_tile_count(const Av1Encoding *encoding) {
    return encoding->tiles_across * encoding->tiles_down;
}

PORTABLE bool av1_is_lossless(const Av1Encoding *encoding) {
    return encoding->quality == AV1_LOSSLESS_QUALITY;
}

typedef struct {
    uint8_t level[AV1_LEVEL_CONTEXTS][4], range[AV1_RANGE_CONTEXTS][4], last_level[4][4];
    uint8_t end_class[12]; /* with the bits that follow it, and that the block is not empty */
    uint8_t is_empty;
} Av1LevelPrices;

/* What the search reads most. */
typedef struct __attribute__((aligned(16))) {
    Av1LevelPrices levels[AV1_SIZES][AV1_PLANE_KINDS];
    uint8_t luma_modes[5][5][AV1_LUMA_MODES], chroma_modes[AV1_LUMA_MODES][AV1_CHROMA_MODES];
    uint8_t smooth_weights[2 * AV1_MAX_SIDE];
    uint16_t slopes[90];
    /* An importance times this is the bits that a squared error of 1 is worth. */
    float error_weights[AV1_PLANE_KINDS];
    float ranking_weight; /* of a sum of Hadamard coefficients, in steps that are worth a bit */
    float level_bits;     /* what a level adds for its sign, and to its neighbours' prices */
    float type_bits, adst_bits; /* of any transform's type, and what an ADST adds */
    float cfl_bits;
    float block_bits[AV1_SIZES]; /* what the partition charges for a block */
    float guess_rounding;
} Av1Prices;

typedef struct {
    uint16_t index;
    uint16_t steps[2]; /* for DC, then AC */
} Av1Quantiser;

/* The step's table. It depends only on the quality, so requests share it. */
typedef struct {
    Av1Prices prices;
    Av1Cdfs cdfs[AV1_FRAMES]; /* in the coder's form */
    uint8_t matrices[AV1_PLANE_KINDS][AV1_ALL_SQUARES];
    uint16_t scans[AV1_ALL_SQUARES];           /* the row in the high byte, and the column */
    uint16_t importances[AV1_OCTAVE_STEPS];    /* by variance */
    Av1Quantiser quantisers[AV1_OCTAVE_STEPS]; /* by importance */
    int32_t base_quantiser;
    int32_t chroma_sharpening;
} Av1Tables;

/* In the coder's form, a distribution starts with its count of symbols in the high byte and of uses
 * in the low one. What follows falls: it is the share of the later symbols. */
enum { AV1_CERTAIN = 1 << 15 };
