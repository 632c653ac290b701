/* Non-local means. For each offset in the search, a cell first slides a patch's column of squared
 * differences down its rows. It then adds up neighbouring columns, and weighs the pixels at that
 * offset by the result. A pixel is packed into one word at 8 bits, and into two at 16. */
#pragma once

#include "image/exponential.h"
#include "kernels/floats/runs.h"

enum { DENOISE_NARROW, DENOISE_DEEP };

enum {
    PATCH_SIDE = 2 * DENOISE_PATCH_RADIUS + 1,
    CELLS_ACROSS = 64,
    CELLS_DOWN = 2,
    CELL_ROWS = 8,
    DENOISE_THREADS = CELLS_ACROSS * CELLS_DOWN,
    COLUMN_ROWS = CELL_ROWS + PATCH_SIDE - 1,
    SEARCH_PITCH = CELLS_ACROSS + 2 * DENOISE_MAX_RADIUS,
    SEARCH_WORDS =
        SEARCH_PITCH * (CELLS_DOWN * CELL_ROWS + PATCH_SIDE - 1 + 2 * DENOISE_MAX_RADIUS),
};

/* Beside it lie SEARCH_WORDS for each word of a pixel. */
typedef struct {
    uint32_t columns[CELLS_DOWN * CELL_ROWS][CELLS_ACROSS + PATCH_SIDE - 1];
} DenoiseRoom;

/* The last cells of a row only serve their neighbours. */
PORTABLE Tiling denoise_tiling(void) {
    const Tiling tiling = {CELLS_ACROSS - PATCH_SIDE + 1, CELLS_DOWN * CELL_ROWS, 1};
    return tiling;
}

static inline void denoise_describe(const Step *step, StepWork *work) {
    const Tiling tiling = denoise_tiling();
    const bool is_deep = step->source.type == SAMPLE_U16;
    const int32_t side = 2 * step->denoise.radius + 1;
    const int32_t operations = side * side * DENOISE_THREADS * CELL_ROWS * (is_deep ? 50 : 25);
    add_pass(work, is_deep ? DENOISE_DEEP : DENOISE_NARROW,
             (size_t)divide_up(step->target.width, tiling.width) *
                 (size_t)divide_up(step->target.height, tiling.height),
             (float)operations / OPERATIONS_PER_CYCLE);
}

SPECIALISED void read_search(const Image *source, Tile tile, int32_t radius, bool is_deep,
                             uint32_t *words) {
    const int32_t reach = radius + DENOISE_PATCH_RADIUS;
    const int32_t width = CELLS_ACROSS + 2 * radius, height = CELLS_DOWN * CELL_ROWS + 2 * reach;
    EACH_CELL (cell_x, cell_y, CELLS_ACROSS, CELLS_DOWN) {
        for (int32_t column = cell_x; column < width; column += CELLS_ACROSS) {
            const int32_t x = border_index(BORDER_MIRROR, tile.x + column - reach, source->width);
            for (int32_t row = cell_y; row < height; row += CELLS_DOWN) {
                const int32_t y = border_index(BORDER_MIRROR, tile.y + row - reach, source->height);
                uint64_t pixel = 0;
                for (int32_t plane = 0; plane < source->channels; plane++) {
                    const uint8_t *samples = image_row(source, plane, y);
                    pixel |= is_deep ? (uint64_t)((const uint16_t *)samples)[x] << 16 * plane
                                     : (uint64_t)samples[x] << 8 * plane;
                }
                words[row * SEARCH_PITCH + column] = (uint32_t)pixel;
                if (is_deep)
                    words[SEARCH_WORDS + row * SEARCH_PITCH + column] = (uint32_t)(pixel >> 32);
            }
        }
    }
    block_barrier();
}

SPECIALISED float channel_at(const uint32_t *pixel, int32_t channel, bool is_deep) {
    return small_to_float(is_deep
                              ? pixel[channel < 2 ? 0 : SEARCH_WORDS] >> channel % 2 * 16 & 0xffff
                              : *pixel >> channel * 8 & 0xff);
}

/* At 16 bits it is capped where a patch's weight is long since 0. */
SPECIALISED uint32_t squared_distance(const uint32_t *one, const uint32_t *other, int32_t channels,
                                      bool is_deep, float gain) {
#ifdef __CUDA_ARCH__
    if (!is_deep) {
        const uint32_t apart = __vabsdiffu4(*one, *other);
        return dot_bytes(apart, apart, 0);
    }
#endif
    const float cap = 0x1p22f;
    float sum = 0;
    FULLY_UNROLLED
    for (int32_t channel = 0; channel < channels; channel++) {
        const float apart = channel_at(one, channel, is_deep) - channel_at(other, channel, is_deep);
        sum = fmaf(apart, apart, sum);
    }
    const float scaled = is_deep ? sum * gain : sum;
    return float_bits((scaled < cap ? scaled : cap) + 0x1p23f) - float_bits(0x1p23f);
}

/* OpenCV divides the sum by a power of two, and drops weights under a thousandth. */
PORTABLE float patch_weight(uint32_t distance, float falloff) {
    const float least_power = -9.965784f;
    const float power = small_to_float(distance >> 6) * -falloff;
    const float weight = power_of_two(power);
    return power < least_power ? 0 : weight;
}

/* `channels` may be more than the image has. */
SPECIALISED void denoise_tile(const Step *step, Tile tile, int32_t channels, bool is_deep,
                              uint32_t *words, DenoiseRoom *room) {
    const Image source = step->source, target = step->target;
    const Denoise denoise = step->denoise;
    const int32_t radius = denoise.radius, middle = radius * SEARCH_PITCH + radius;
    float sums[CELL_ROWS][IMAGE_MAX_CHANNELS][PER_THREAD(DENOISE_THREADS)] = {{{0}}};
    float totals[CELL_ROWS][PER_THREAD(DENOISE_THREADS)] = {{0}};
    read_search(&source, tile, radius, is_deep, words);
    for (int32_t down = 0; down <= 2 * radius; down++) {
        for (int32_t across = 0; across <= 2 * radius; across++) {
            const int32_t offset = down * SEARCH_PITCH + across;
            EACH_CELL (x, y, CELLS_ACROSS, CELLS_DOWN) {
                const uint32_t *top = words + (y * CELL_ROWS * SEARCH_PITCH + x);
                uint32_t distances[COLUMN_ROWS], column = 0;
                FULLY_UNROLLED
                for (int32_t row = 0; row < COLUMN_ROWS; row++) {
                    distances[row] = squared_distance(top + (middle + row * SEARCH_PITCH),
                                                      top + (offset + row * SEARCH_PITCH), channels,
                                                      is_deep, denoise.gain);
                    column += distances[row] - (row < PATCH_SIDE ? 0 : distances[row - PATCH_SIDE]);
                    if (row >= PATCH_SIDE - 1)
                        room->columns[y * CELL_ROWS + row - PATCH_SIDE + 1][x] = column;
                }
            }
            block_barrier();
            EACH_CELL (x, y, CELLS_ACROSS, CELLS_DOWN) {
                const int32_t own = OWN(y * CELLS_ACROSS + x);
                FULLY_UNROLLED
                for (int32_t row = 0; row < CELL_ROWS; row++) {
                    const int32_t tile_row = y * CELL_ROWS + row;
                    uint32_t distance = 0;
                    FULLY_UNROLLED
                    for (int32_t column = 0; column < PATCH_SIDE; column++)
                        distance += room->columns[tile_row][x + column];
                    const float weight = patch_weight(distance, denoise.falloff);
                    const uint32_t *pixel =
                        words + (offset + (tile_row + DENOISE_PATCH_RADIUS) * SEARCH_PITCH + x +
                                 DENOISE_PATCH_RADIUS);
                    totals[row][own] += weight;
                    FULLY_UNROLLED
                    for (int32_t channel = 0; channel < channels; channel++)
                        sums[row][channel][own] = fmaf(weight, channel_at(pixel, channel, is_deep),
                                                       sums[row][channel][own]);
                }
            }
            block_barrier();
        }
    }
    EACH_CELL (x, y, CELLS_ACROSS, CELLS_DOWN) {
        const int32_t own = OWN(y * CELLS_ACROSS + x);
        UNROLLED
        for (int32_t row = 0; row < CELL_ROWS; row++) {
            UNROLLED
            for (int32_t channel = 0; channel < channels; channel++) {
                if (x >= tile.width || y * CELL_ROWS + row >= tile.height ||
                    channel >= target.channels)
                    continue;
                uint8_t *samples = image_row(&target, channel, tile.y + y * CELL_ROWS + row);
                const int32_t level = (int32_t)(sums[row][channel][own] / totals[row][own] + 0.5f);
                if (is_deep)
                    ((uint16_t *)samples)[tile.x + x] = (uint16_t)lesser(level, UINT16_MAX);
                else
                    samples[tile.x + x] = (uint8_t)level;
            }
        }
    }
}

/* An image with alpha is premultiplied, and so has 16 bits. */
SPECIALISED void denoise_unit(const Step *step, uint32_t unit, bool is_deep, uint32_t *words,
                              DenoiseRoom *room) {
    const Tile tile = tile_at(&step->target, denoise_tiling(), unit);
    if (step->source.channels == 1)
        denoise_tile(step, tile, 1, is_deep, words, room);
    else
        denoise_tile(step, tile, is_deep ? 4 : 3, is_deep, words, room);
}
