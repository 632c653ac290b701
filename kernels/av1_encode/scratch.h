/* What the passes leave for each other. */
#pragma once

#include "image/step.h"
#include "kernels/av1_encode/geometry.h"
#include "kernels/block.h"
#include "kernels/digits.h"

typedef struct {
    uint8_t mode;
    int8_t cfl_alpha; /* for AV1_FROM_LUMA */
    uint8_t transform;
    int8_t dc_sign;
    uint16_t end; /* follows the last level that is not 0; in alpha, 1 if there is any */
} Coding;

/* Every cell of a block has the block's size and codings. */
typedef struct {
    Coding planes[AV1_PLANES];
    uint16_t size;
    uint16_t importance; /* 0 if none of it can be seen */
} Cell;

typedef struct {
    uint32_t quantiser; /* among those of the tables */
    uint32_t first_symbol, symbols;
} Superblock;

/* A context, as the place of its distribution in units of an Av1Cdf4, above the four bits of a
 * value. */
typedef uint16_t Symbol;
enum { VALUE_BITS = 4, NO_CONTEXT = 0xfff };

typedef struct __attribute__((aligned(16))) {
    Av1Cdfs cdfs;
    DigitWriter writer;
    uint32_t range;
    uint32_t superblocks, symbols; /* that are coded: of the tile, and of the next superblock */
    uint32_t first_digit;
    uint32_t bytes; /* 0 until it has ended */
} TileCoder;

typedef struct __attribute__((aligned(16))) {
    Av1Tables tables; /* since a serial pass has no table */
    uint32_t graphic_votes, photographic_votes;
    uint32_t is_translucent;
    uint32_t symbols, tile_symbols[AV1_FRAMES * AV1_MAX_TILES];
} Av1Picture;

typedef struct {
    size_t coders, superblocks, progress, cells, samples, levels, symbols, digits, end;
} Av1Offsets;

PORTABLE int32_t progress_count(const Av1Encoding *encoding) {
    return AV1_PLANE_KINDS * encoding->down * encoding->tiles_across;
}

/* Among the samples or the levels, which both fill whole superblocks. */
PORTABLE size_t plane_start(const Av1Encoding *encoding, int32_t plane) {
    const size_t area = (size_t)superblock_count(encoding) << 2 * AV1_SUPERBLOCK_SIZE;
    return plane == 0 ? 0 : area + (size_t)(plane - 1) * (area >> 2 * encoding->chroma_shift);
}

PORTABLE size_t av1_sample_count(const Av1Encoding *encoding) {
    return plane_start(encoding, encoding->planes) +
           (size_t)(encoding->frames - 1) * plane_start(encoding, 1);
}

PORTABLE uint32_t symbol_capacity(const Step *step) {
    const size_t symbols = stream_capacity(&step->target) * AV1_SYMBOLS_PER_BYTE;
    return symbols < INT32_MAX ? (uint32_t)symbols : (uint32_t)INT32_MAX;
}

/* A symbol has at most 15 bits, and seldom over two. */
PORTABLE uint32_t most_digits(uint32_t symbols) {
    return symbols / 2 + symbols / 16 + FLUSHED_DIGITS + 3;
}

PORTABLE Av1Offsets av1_offsets(const Step *step) {
    const Av1Encoding *encoding = &step->av1_encoding;
    const size_t superblocks = (size_t)(encoding->frames * superblock_count(encoding));
    const size_t samples = av1_sample_count(encoding),
                 tiles = (size_t)(encoding->frames * av1_tile_count(encoding));
    Av1Offsets offsets;
    offsets.coders = sizeof(Av1Picture);
    offsets.samples = offsets.coders + tiles * sizeof(TileCoder);
    offsets.levels = offsets.samples + samples;
    offsets.cells = offsets.levels + samples * sizeof(int16_t);
    offsets.superblocks = offsets.cells + superblocks * SUPERBLOCK_CELLS * sizeof(Cell);
    offsets.progress = offsets.superblocks + superblocks * sizeof(Superblock);
    offsets.digits = offsets.progress + (size_t)progress_count(encoding) * sizeof(uint32_t);
    offsets.symbols = offsets.digits +
                      (most_digits(symbol_capacity(step)) + tiles * most_digits(0)) * sizeof(Digit);
    offsets.end = offsets.symbols + symbol_capacity(step) * sizeof(Symbol);
    return offsets;
}

/* As one frame sees it: alpha's samples, levels, cells and superblocks follow those of the colour.
 * A unit keeps one in shared memory, since working it out takes longer than most uses. */
typedef struct {
    Av1Encoding encoding;
    Av1Picture *picture;
    TileCoder *coders;            /* of both frames */
    int32_t first_tile;           /* among them */
    uint8_t *samples[AV1_PLANES]; /* the source, and then its reconstruction */
    int16_t *levels[AV1_PLANES];
    Cell *cells;
    Superblock *superblocks;
    uint32_t
        *progress; /* in cells, of luma and of chroma, for each row of superblocks in each tile */
    Digit *digits;
    Symbol *symbols;
} Av1Scratch;

PORTABLE void av1_find_scratch(const Step *step, int32_t frame, Av1Scratch *scratch) {
    const Av1Offsets offsets = av1_offsets(step);
    uint8_t *start = step->scratch;
    const Av1Encoding *encoding = &step->av1_encoding;
    const int32_t superblocks = frame * superblock_count(encoding);
    scratch->encoding = av1_encoding_of_frame(encoding, frame);
    scratch->first_tile = frame * av1_tile_count(encoding);
    scratch->picture = (Av1Picture *)start;
    scratch->coders = (TileCoder *)(start + offsets.coders);
    for (int32_t plane = 0; plane < AV1_PLANES; plane++) {
        const size_t first = plane_start(
            encoding, frame == AV1_ALPHA ? encoding->planes : lesser(plane, encoding->planes));
        scratch->samples[plane] = start + offsets.samples + first;
        scratch->levels[plane] = (int16_t *)(start + offsets.levels) + first;
    }
    scratch->cells = (Cell *)(start + offsets.cells) + superblocks * SUPERBLOCK_CELLS;
    scratch->superblocks = (Superblock *)(start + offsets.superblocks) + superblocks;
    scratch->progress = (uint32_t *)(start + offsets.progress);
    scratch->digits = (Digit *)(start + offsets.digits);
    scratch->symbols = (Symbol *)(start + offsets.symbols);
}

/* For all threads. Returns false if the frame is not written: it is the alpha of an opaque picture,
 * or the picture is a graphic that is handed back. */
SPECIALISED bool av1_open_frame(const Step *step, int32_t frame, Av1Scratch *scratch) {
    EACH_THREAD (thread, 1) {
        if (thread == 0)
            av1_find_scratch(step, frame, scratch);
    }
    return (frame == AV1_COLOUR || scratch->picture->is_translucent) &&
           (!scratch->encoding.declines_graphics ||
            scratch->picture->graphic_votes <= scratch->picture->photographic_votes);
}

PORTABLE int32_t av1_end_class(int32_t end) {
    return end == 1 ? 0 : (int32_t)highest_bit((uint32_t)end - 1) + 1;
}

PORTABLE const uint16_t *scan_of(const Av1Scratch *scratch, int32_t size) {
    return scratch->picture->tables.scans + av1_square_start(size);
}

PORTABLE Cell *cell_at(const Av1Scratch *scratch, int32_t x, int32_t y) {
    return scratch->cells + (y * scratch->encoding.across * CELLS_ABREAST + x);
}

/* In the plane's own samples. */
PORTABLE uint8_t *sample_in(const Av1Scratch *scratch, int32_t plane, int32_t x, int32_t y) {
    const int32_t pitch =
        scratch->encoding.across * SUPERBLOCK_SIDE >> plane_shift(&scratch->encoding, plane);
    uint8_t *sample = scratch->samples[plane] + (y * pitch + x);
    assume_global(sample);
    return sample;
}

/* Of the block that starts there, row by row. */
PORTABLE int16_t *levels_at(const Av1Scratch *scratch, int32_t plane, Spot spot) {
    const int32_t cell =
        superblock_index(&scratch->encoding, spot) * SUPERBLOCK_CELLS + order_of(spot.x, spot.y);
    return scratch->levels[plane] +
           (cell << 2 * (AV1_CELL_SIZE - plane_shift(&scratch->encoding, plane)));
}

/* Of alpha, whose patches are stored row by row. */
PORTABLE int16_t *patch_levels(const Av1Scratch *scratch, int32_t x, int32_t y) {
    return scratch->levels[0] +
           (y * scratch->encoding.across * (SUPERBLOCK_SIDE / PATCH_SIDE) + x) * PATCH_AREA;
}
