/* What the encoder's passes hand to each other. */
#pragma once

#include "image/step.h"
#include "kernels/block.h"
#include "kernels/digits.h"

enum {
    BLOCK_SIDE = 4,
    CHROMA_SIDE = VP8_MACROBLOCK_SIDE / 2,
    NO_CHROMA = 0, /* below the range; marks a macroblock that is wholly transparent */
    PIXEL_BLOCKS = VP8_LUMA_BLOCKS + VP8_CHROMA_BLOCKS,
    MACROBLOCK_THREADS = 32,
    RUN_MACROBLOCKS = 16, /* of one row, which a unit of the parallel passes takes */
    MAX_MACROBLOCK_ROWS = 1024,
    GROUP_DECISIONS = 32, /* a partition is padded to whole groups */
};

/* The bits of Choices.nonzero after those of the pixel blocks. A macroblock with no Y2 block passes
 * on its neighbours' flags. */
enum { Y2_FOR_RIGHT = VP8_Y2_BLOCK, Y2_FOR_BELOW };

/* Four rows of four samples. */
typedef FourWords Pixels;

typedef struct __attribute__((aligned(16))) {
    int16_t at[VP8_COEFFICIENTS]; /* in zigzag order */
} Levels;

typedef struct __attribute__((aligned(16))) {
    uint8_t block_modes[VP8_LUMA_BLOCKS];
    uint8_t ends[VP8_BLOCKS], contexts[VP8_BLOCKS];
    uint8_t luma_mode, chroma_mode;
    uint32_t nonzero;
} Choices;

typedef struct __attribute__((aligned(16))) {
    Pixels pixels[PIXEL_BLOCKS];      /* the source's luma, until the search reconstructs all */
    uint16_t importances[VP8_BLOCKS]; /* 0 where nothing is seen; Y2's is that of the whole */
    uint8_t segment;
    Choices choices;
    Levels levels[VP8_BLOCKS];
    uint32_t first_decisions[MACROBLOCK_THREADS]; /* within the run; see pack_counts */
} Macroblock;

/* Counts or places of decisions. */
typedef struct {
    uint32_t modes, tokens;
} Decisions;

typedef struct {
    uint32_t searched;    /* macroblocks */
    uint32_t mode_credit; /* what they have left of their allowance */
    Decisions count, first;
} MacroblockRow;

/* Bit 0 is the outcome, and the rest is its probability in 256ths. */
typedef uint16_t __attribute__((may_alias)) Decision;

/* Four decisions give at most one digit. The first of a partition is a 0 that is not written. */
/* Its digits overwrite the decisions that it has read. */
typedef struct {
    DigitWriter writer;
    uint32_t range;
    uint32_t first_group, next_group, end_group;
    uint32_t bytes; /* 0 until it has ended */
} BoolEncoder;

typedef struct __attribute__((aligned(16))) {
    Vp8Tables tables; /* since a serial pass has no table */
    uint32_t counts[VP8_FITTED_SLOTS][2];
    uint8_t probabilities[VP8_FITTED_SLOTS];
    BoolEncoder encoders[VP8_MAX_PARTITIONS];
    uint64_t groups; /* that all partitions need */
} Frame;

typedef struct {
    Frame *frame;
    Macroblock *macroblocks;
    MacroblockRow *rows;
    Decisions *runs;
    uint8_t *chroma; /* plain means, in rows that alternate between the two planes */
    Decision *decisions;
} Vp8Scratch;

/* In a macroblock whose luma is not split. */
PORTABLE uint32_t whole_plane_of(uint32_t block) {
    return block < VP8_LUMA_BLOCKS ? VP8_PLANE_AFTER_Y2
           : block < VP8_Y2_BLOCK  ? VP8_PLANE_CHROMA
                                   : VP8_PLANE_Y2;
}

PORTABLE uint32_t runs_across(const Vp8Encoding *encoding) {
    return (encoding->across + RUN_MACROBLOCKS - 1) / RUN_MACROBLOCKS;
}

PORTABLE uint32_t run_count(const Vp8Encoding *encoding) {
    return runs_across(encoding) * encoding->down;
}

PORTABLE size_t group_capacity(const Step *step) {
    return stream_capacity(&step->target) * VP8_DECISIONS_PER_BYTE / GROUP_DECISIONS;
}

typedef struct {
    size_t rows, runs, chroma, decisions, end;
} ScratchOffsets;

PORTABLE ScratchOffsets scratch_offsets(const Step *step) {
    const Vp8Encoding *encoding = &step->vp8_encoding;
    const size_t macroblocks = (size_t)encoding->across * encoding->down;
    const size_t group_bytes = GROUP_DECISIONS * sizeof(Decision);
    ScratchOffsets offsets;
    offsets.rows = sizeof(Frame) + sizeof(Macroblock) * macroblocks;
    offsets.runs = offsets.rows + sizeof(MacroblockRow) * encoding->down;
    offsets.chroma = offsets.runs + sizeof(Decisions) * run_count(encoding);
    offsets.decisions =
        align_up(offsets.chroma + VP8_CHROMA_BLOCKS * sizeof(Pixels) * macroblocks, group_bytes);
    offsets.end = offsets.decisions + group_capacity(step) * group_bytes;
    return offsets;
}

PORTABLE Vp8Scratch vp8_scratch(const Step *step) {
    const ScratchOffsets offsets = scratch_offsets(step);
    uint8_t *start = step->scratch;
    assume_global(start);
    Vp8Scratch scratch = {(Frame *)start,
                          (Macroblock *)(start + sizeof(Frame)),
                          (MacroblockRow *)(start + offsets.rows),
                          (Decisions *)(start + offsets.runs),
                          start + offsets.chroma,
                          (Decision *)(start + offsets.decisions)};
    return scratch;
}

PORTABLE Macroblock *macroblock_at(const Step *step, uint32_t x, uint32_t y) {
    return vp8_scratch(step).macroblocks + (y * step->vp8_encoding.across + x);
}

PORTABLE uint8_t *chroma_row(const Step *step, uint32_t plane, uint32_t y) {
    return vp8_scratch(step).chroma +
           (size_t)(2 * y + plane) * step->vp8_encoding.across * CHROMA_SIDE;
}

PORTABLE bool decisions_fit(const Step *step) {
    return vp8_scratch(step).frame->groups <= group_capacity(step);
}

/* A thread's macroblock, which in a row's last run may lie beyond the picture. */
typedef struct {
    uint32_t x, y;
    bool exists;
} RunPlace;

PORTABLE RunPlace place_in_run(const Step *step, uint32_t run, uint32_t index) {
    const uint32_t across = runs_across(&step->vp8_encoding);
    const uint32_t x = run % across * RUN_MACROBLOCKS + index;
    RunPlace place = {x, run / across, x < step->vp8_encoding.across};
    return place;
}
