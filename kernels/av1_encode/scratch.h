/* What the passes leave for each other. */
#pragma once

#include "image/av1_encoding.h"
#include "image/step.h"
#include "kernels/block.h"
#include "kernels/digits.h"

enum { CELL_SIDE = 1 << AV1_CELL_SIZE, SUPERBLOCK_SIDE = 1 << AV1_SUPERBLOCK_SIZE };
enum {
    CELLS_ABREAST = SUPERBLOCK_SIDE / CELL_SIDE,
    SUPERBLOCK_CELLS = CELLS_ABREAST * CELLS_ABREAST
};

/* A patch is 4x4 pixels. */
enum { PATCH_SIDE = 1 << AV1_LEAST_TRANSFORM, PATCH_AREA = PATCH_SIDE * PATCH_SIDE };
enum { CELL_PATCHES = 4, SUPERBLOCK_PATCHES = SUPERBLOCK_CELLS * CELL_PATCHES };

typedef struct {
    uint8_t mode;
    int8_t alpha; /* for AV1_FROM_LUMA */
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
    Av1Tables tables;             /* since a serial pass has no table */
    uint32_t pixels, flat_pixels; /* of the superblocks that are not blank */
    uint32_t is_translucent;
    uint32_t symbols, tile_symbols[AV1_FRAMES * AV1_MAX_TILES];
} Av1Frame;

typedef struct {
    size_t coders, superblocks, progress, cells, samples, levels, symbols, digits, end;
} Av1Offsets;

PORTABLE int32_t tile_count(const Av1Encoding *encoding) {
    return encoding->tiles_across * encoding->tiles_down;
}

PORTABLE int32_t superblock_count(const Av1Encoding *encoding) {
    return encoding->across * encoding->down;
}

PORTABLE int32_t progress_count(const Av1Encoding *encoding) {
    return AV1_PLANE_KINDS * encoding->down * encoding->tiles_across;
}

PORTABLE int32_t plane_shift(const Av1Encoding *encoding, int32_t plane) {
    return plane > 0 ? encoding->chroma_shift : 0;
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
                 tiles = (size_t)(encoding->frames * tile_count(encoding));
    Av1Offsets offsets;
    offsets.coders = sizeof(Av1Frame);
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
    Av1Frame *frame;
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
    scratch->first_tile = frame * tile_count(encoding);
    scratch->frame = (Av1Frame *)start;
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
 * or the picture is a graphic that is left to the CPU. Under a fifth of a photograph's pixels
 * repeat their neighbours, and over two fifths of a screenshot's do. */
SPECIALISED bool av1_open_frame(const Step *step, int32_t frame, Av1Scratch *scratch) {
    EACH_THREAD (thread, 1) {
        if (thread == 0)
            av1_find_scratch(step, frame, scratch);
    }
    return (frame == AV1_COLOUR || scratch->frame->is_translucent) &&
           (!scratch->encoding.declines_graphics ||
            scratch->frame->flat_pixels <= scratch->frame->pixels / 3);
}

/* In cells. */
typedef struct {
    int32_t x, y;
} Spot;

/* Blocks are coded in the order of the cells' interleaved coordinates. */
PORTABLE Spot spot_in_order(int32_t order) {
    const Spot spot = {(order & 1) | (order >> 1 & 2) | (order >> 2 & 4),
                       (order >> 1 & 1) | (order >> 2 & 2) | (order >> 3 & 4)};
    return spot;
}

PORTABLE int32_t order_of(int32_t x, int32_t y) {
    return (x & 1) | (y & 1) << 1 | (x & 2) << 1 | (y & 2) << 2 | (x & 4) << 2 | (y & 4) << 3;
}

PORTABLE Spot spot_in_superblock(int32_t x, int32_t y, int32_t order) {
    const Spot inner = spot_in_order(order),
               spot = {x * CELLS_ABREAST + inner.x, y * CELLS_ABREAST + inner.y};
    return spot;
}

PORTABLE int32_t cells_along(int32_t size) {
    return 1 << (size - AV1_CELL_SIZE);
}

/* The cell that starts the block of this size around another. */
PORTABLE int32_t first_cell(int32_t cell, int32_t size) {
    return cell >> 2 * (size - AV1_CELL_SIZE) << 2 * (size - AV1_CELL_SIZE);
}

PORTABLE int32_t superblock_index(const Av1Encoding *encoding, Spot spot) {
    return spot.y / CELLS_ABREAST * encoding->across + spot.x / CELLS_ABREAST;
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

/* In cells, and cut off at the picture's edges. */
typedef struct {
    int32_t index, left, top, right, bottom;
} Av1Tile;

PORTABLE Av1Tile tile_around(const Av1Encoding *encoding, Spot spot) {
    const int32_t width = encoding->tile_width * CELLS_ABREAST,
                  height = encoding->tile_height * CELLS_ABREAST;
    const int32_t column = spot.x / width, row = spot.y / height;
    const Av1Tile tile = {row * encoding->tiles_across + column, column * width, row * height,
                          lesser((column + 1) * width, encoding->columns),
                          lesser((row + 1) * height, encoding->rows)};
    return tile;
}
