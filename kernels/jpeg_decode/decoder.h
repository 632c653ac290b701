/* What the passes know of one image: its geometry, its division into units, and its scratch. The
 * host works it out, and it reaches the device as the step's packed table. */
#pragma once

#include "image/step.h"
#include "kernels/jpeg_decode/huffman.h"

enum {
    /* A thread unstuffs a piece of the file, and a unit a chunk. */
    PIECE_BYTES = 32,
    CHUNK_PIECES = 256,
    CHUNK_BYTES = PIECE_BYTES * CHUNK_PIECES,
    /* A thread walks a span of the unstuffed bits, and a unit a group. A group's first slots go
     * over the end of the group before it, to find the state in which its own spans start. */
    GROUP_SLOTS = 256,
    LEAD_IN_SLOTS = 12,
    GROUP_SHARED_BYTES = 42080, /* for its tables and bits; five groups then fit a multiprocessor */
    GROUP_MARGIN_WORDS = 24,    /* for alignment, readers and the test for flatness */
    ROUNDS_PER_PASS = 40,       /* of walking again the spans whose entry has changed */
    /* A thread sums the DC differences of an MCU, and a unit those of a stretch. */
    STRETCH_MCUS = 256,
    /* A thread transforms a block, and a unit a strip. */
    STRIP_BLOCKS = 128,
};

typedef struct {
    uint32_t irregular;
    uint32_t summed_stretches;
} Status;

/* Of a chunk, up to the end of the scan if that lies in it. */
typedef struct {
    uint16_t kept_bytes;
    uint16_t restarts : 15, ends_scan : 1;
} ChunkSummary;

/* One scan, before and after unstuffing. */
typedef struct {
    const uint8_t *bytes; /* aligned to a piece */
    uint32_t start, end;  /* in those; it starts in the first piece */
    ChunkSummary *chunks;
    uint32_t *words;         /* the unstuffed bits */
    uint32_t *interval_ends; /* in bits */
    int32_t interval_count;  /* a scan with no restarts is one interval */
} ScanData;

/* Where a walk stands as it crosses into a span: see walk.h. */
typedef uint32_t WalkState;

typedef struct {
    WalkState entry, exit;
    uint16_t blocks; /* that end in it */
    bool flat;       /* it ends in whatever state it starts */
} Span;

typedef struct {
    uint32_t blocks;
    bool settled; /* each of its spans starts as the one before it ends */
    bool flat;    /* all its spans are */
} GroupSummary;

/* Where a coefficient goes, in bytes from its block's first, above the 16 bits of its quantiser. */
typedef uint32_t Destination;

/* By zigzag index, which a block's last symbol may take beyond its end. */
typedef struct __attribute__((aligned(16))) {
    Destination at[2 * BLOCK_END];
} Destinations;

typedef struct {
    JpegSampling sampling;
    int32_t first_in_mcu;
    int32_t blocks_across, blocks_down; /* without those that only fill an MCU */
    int32_t block_size;                 /* in samples, once transformed */
    int32_t code_pair;
    int32_t strips;
} Component;

typedef struct {
    int32_t component_count;
    Component components[3];
    int32_t mcus_across, mcu_count, mcu_blocks;
    int32_t interval_mcus, interval_count; /* a scan with no restarts is one interval */
    bool chroma_is_narrow, chroma_is_short, interpolates;

    int32_t pair_count;
    uint32_t pair_cycle; /* the code pair of each block of an MCU, in two bits, the first lowest */
    uint32_t cycle_top;  /* 1 in the place of the last */
    uint32_t flat_bits;  /* of an MCU with no detail and no change; 0 if spans are no multiple */
    uint32_t span_words, group_spans;
    int32_t repairing_passes;
    uint32_t chunk_count, group_count, stretch_count;

    Status *status;
    ChunkSummary *chunks;
    uint32_t *words;         /* the unstuffed bits */
    uint32_t *interval_ends; /* in bits */
    PairTables *pair_tables;
    Destinations *destinations; /* of each component */
    Span *spans;
    GroupSummary *groups;
    uint32_t *block_positions; /* of each block's DC code, and later of its first AC code */
    uint16_t *dc_sums;         /* through each block, from the start of its stretch */
    uint64_t *stretch_sums;    /* of each stretch, and later of all before it */
    Image chroma;
    size_t scratch_bytes;

    JpegDecodingTables tables;
} Decoder;

PORTABLE ScanData only_scan(const Decoder *decoder, const Image *source) {
    ScanData scan = {source->data,
                     0,
                     (uint32_t)source->width,
                     decoder->chunks,
                     decoder->words,
                     decoder->interval_ends,
                     decoder->interval_count};
    return scan;
}

#ifdef __cplusplus
extern "C" {
#endif

/* Fills in all but `tables`. The pointers mean nothing until the step has its scratch. */
void decoder_plan(const Step *step, Decoder *decoder);
/* Only the part that turns coefficients into pixels, after the scratch that is reserved already. */
void decoder_plan_pixels(const Step *step, Decoder *decoder);
void *decoder_reserve(const Step *step, Decoder *decoder, size_t count, size_t bytes);
/* The most that a group copies to shared memory. */
uint32_t decoder_group_words(const Step *step);

#ifdef __cplusplus
}
#endif
