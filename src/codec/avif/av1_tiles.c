#include "codec/avif/av1_tiles.h"

#include <glib.h>

typedef struct {
    uint8_t index;
    int32_t pixels, width, height, tiles, tiles_across;
} Level;

/* Annex A.3. The last stands for any picture that passes them all. */
static const Level LEVELS[] = {
    {0, 147456, 2048, 1152, 8, 4},        {1, 278784, 2816, 1584, 8, 4},
    {4, 665856, 4352, 2448, 16, 6},       {5, 1065024, 5504, 3096, 16, 6},
    {8, 2359296, 6144, 3456, 32, 8},      {12, 8912896, 8192, 4352, 64, 8},
    {16, 35651584, 16384, 8704, 128, 16}, {31, INT32_MAX, INT32_MAX, INT32_MAX, AV1_MAX_TILES, 16},
};

/* In superblocks. A tile has one serial coder, which takes some 100 bytes to adapt. */
enum { MAX_TILE_WIDTH = 64, MAX_TILE_AREA = 64 * 36, USUAL_TILE_AREA = 16, MAX_TILES_ALONG = 64 };
enum { LEAST_TILE_PIXELS = 8 };

static const Level *level_of(const Av1Encoding *encoding) {
    const Level *level = LEVELS;
    while (encoding->width * encoding->height > level->pixels || encoding->width > level->width ||
           encoding->height > level->height)
        level++;
    return level;
}

uint8_t av1_level(const Av1Encoding *encoding) {
    return level_of(encoding)->index;
}

uint8_t av1_profile(const Av1Encoding *encoding) {
    return encoding->planes > 1 && encoding->chroma_shift == 0;
}

/* The doublings that take `part` to `whole` or beyond. */
static int32_t doublings(int32_t part, int32_t whole) {
    int32_t count = 0;
    while (part << count < whole)
        count++;
    return count;
}

static int32_t least_column_splits(const Av1Encoding *encoding) {
    return doublings(MAX_TILE_WIDTH, encoding->across);
}

static int32_t least_row_splits(const Av1Encoding *encoding, int32_t column_splits) {
    return MAX(doublings(MAX_TILE_AREA, encoding->across * encoding->down) - column_splits, 0);
}

/* Section 5.9.15, with uniform spacing. */
static void split_frame(Av1Encoding *encoding, int32_t column_splits, int32_t row_splits) {
    encoding->tile_width = divide_up(encoding->across, 1 << column_splits);
    encoding->tile_height = divide_up(encoding->down, 1 << row_splits);
    encoding->tiles_across = divide_up(encoding->across, encoding->tile_width);
    encoding->tiles_down = divide_up(encoding->down, encoding->tile_height);
}

static bool leaves_sliver(int32_t pixels, int32_t tile_side) {
    const int32_t rest = pixels % (tile_side << AV1_SUPERBLOCK_SIZE);
    return pixels > rest && rest > 0 && rest < LEAST_TILE_PIXELS;
}

/* Halves the tiles' width or height, if the level allows. */
static bool split_further(Av1Encoding *encoding, bool splits_rows) {
    const Level *level = level_of(encoding);
    Av1Encoding split = *encoding;
    split_frame(&split, doublings(1, split.tiles_across) + !splits_rows,
                doublings(1, split.tiles_down) + splits_rows);
    const int32_t tiles = av1_tile_count(&split);
    if (tiles == av1_tile_count(encoding) || tiles > level->tiles ||
        split.tiles_across > level->tiles_across || split.tiles_down > MAX_TILES_ALONG ||
        leaves_sliver(split.width, split.tile_width) ||
        leaves_sliver(split.height, split.tile_height))
        return false;
    *encoding = split;
    return true;
}

void av1_divide_frame(Av1Encoding *encoding) {
    encoding->columns = divide_up(encoding->width, 1 << AV1_CELL_SIZE);
    encoding->rows = divide_up(encoding->height, 1 << AV1_CELL_SIZE);
    encoding->across = divide_up(encoding->width, 1 << AV1_SUPERBLOCK_SIZE);
    encoding->down = divide_up(encoding->height, 1 << AV1_SUPERBLOCK_SIZE);
    const int32_t column_splits = least_column_splits(encoding);
    split_frame(encoding, column_splits, least_row_splits(encoding, column_splits));
    while (encoding->tile_width * encoding->tile_height > USUAL_TILE_AREA) {
        /* A row delays the wavefront twice as long as a column does. */
        const bool is_tall = 2 * encoding->tile_height >= encoding->tile_width;
        if (!split_further(encoding, is_tall) && !split_further(encoding, !is_tall))
            break;
    }
}

Av1Splits av1_column_splits(const Av1Encoding *encoding) {
    return (Av1Splits){doublings(1, encoding->tiles_across), least_column_splits(encoding),
                       doublings(1, MIN(encoding->across, MAX_TILES_ALONG))};
}

Av1Splits av1_row_splits(const Av1Encoding *encoding) {
    return (Av1Splits){doublings(1, encoding->tiles_down),
                       least_row_splits(encoding, doublings(1, encoding->tiles_across)),
                       doublings(1, MIN(encoding->down, MAX_TILES_ALONG))};
}
