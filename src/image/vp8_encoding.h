/* Planes of 8-bit grey or RGB to a lossy WebP file, in a stream. Alpha is not written, but what it
 * hides is not spent on. docs/webp-encoding.md explains the passes. */
#pragma once

#include "image/stream.h"
#include "image/vp8_syntax.h"

enum {
    VP8_BIT_COST = 256, /* the unit of rates and scores is this share of a bit */
    /* An importance times a weight of this makes an error of one step cost a bit. */
    VP8_BIT_WEIGHT = 1 << 18,
    /* Larger levels are priced from the last of these. The entry after it prices the block's end.
     */
    VP8_PRICED_LEVELS = 15,
    VP8_IMPOSSIBLE = 0xffff, /* the cost of ending after a level of 0 */
    /* Eighths of a doubling of a block's variance. */
    VP8_ACTIVITIES = 160,
    /* More than photographs need, so that the stream is what overflows first. */
    VP8_DECISIONS_PER_BYTE = 12,
    VP8_MAX_TOKEN_PARTITIONS = VP8_MAX_PARTITIONS - 1, /* the modes come first */
    VP8_MODE_PARTITION_LIMIT = 1 << 19,
    VP8_TOKEN_PARTITION_LIMIT = 1 << 24,
};

typedef struct {
    uint32_t across, down; /* in macroblocks */
    uint32_t token_partitions;
    uint32_t mode_allowance; /* what a macroblock's modes may cost, on average along each row */
    bool is_plain;           /* the first partition has no room for segments and skipping */
} Vp8Encoding;

/* Each pair is for DC, then AC. */
typedef struct __attribute__((aligned(16))) {
    int32_t reciprocals[2]; /* 2^18 over the steps */
    uint16_t steps[2];
    uint16_t weights[2];
} Vp8Quantiser;

/* Of a level and its sign. After a level other than 0, they include that the block goes on. */
typedef struct __attribute__((aligned(16))) {
    uint16_t of[VP8_BANDS][VP8_CONTEXTS][VP8_PRICED_LEVELS + 1];
} Vp8LevelCosts;

/* The costs of the first decision of a block in context 0. */
typedef struct {
    uint16_t is_empty, goes_on;
} Vp8Opening;

/* What the search reads most. */
typedef struct {
    Vp8LevelCosts levels[VP8_PLANES];
    Vp8Quantiser quantisers[VP8_SEGMENTS][VP8_PLANES];
    Vp8Opening openings[VP8_PLANES];
    uint16_t luma_modes[VP8_SPLIT + 1], chroma_modes[VP8_WHOLE_MODES];
} Vp8Prices;

/* The step's table. It depends only on the quality, so requests share it. */
typedef struct {
    Vp8Prices prices;
    uint16_t block_mode_costs[VP8_MODES][VP8_MODES][VP8_MODES]; /* above, left, own */
    uint16_t decision_costs[256];                               /* by probability */
    uint16_t importances[VP8_ACTIVITIES];
    uint16_t segment_floors[VP8_SEGMENTS]; /* of a macroblock's importance, in falling order */
    uint8_t quantiser_indices[VP8_SEGMENTS], filter_levels[VP8_SEGMENTS];
    Vp8Probabilities defaults, updates;
    Vp8ModeProbabilities modes;
} Vp8Tables;

/* The segment of a picture that has only one. */
enum { VP8_PLAIN_SEGMENT = 2 };
