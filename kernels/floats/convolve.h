/* Correlation in floats. A long kernel is summed in parts, which keeps its rounding errors small.
 * A single column of weights is read straight from the image, whose rows the cache shares. Any
 * other kernel is taken in blocks that fit a window. */
#pragma once

#include "kernels/floats/runs.h"

enum { BLOCK_COLUMNS = WINDOW_HALO, BLOCK_ROWS = WINDOW_HEIGHT - TILE_HEIGHT + 1 };
enum { COLUMN_PART = 64 };

static_assert((int)FUSED_MAX_TAPS <= (int)BLOCK_COLUMNS, "a column is applied only once");

enum { CONVOLVE_COLUMN, CONVOLVE_ROWS, CONVOLVE_FUSED };

typedef float Stack[STACK][RUN];

PORTABLE int32_t convolve_method(const FloatConvolve *convolve) {
    return convolve->width == 1        ? CONVOLVE_COLUMN
           : convolve->column_taps > 0 ? CONVOLVE_FUSED
                                       : CONVOLVE_ROWS;
}

PORTABLE int32_t convolve_operations(const FloatConvolve *convolve) {
    const int32_t blocks =
        divide_up(convolve->width, BLOCK_COLUMNS) * divide_up(convolve->height, BLOCK_ROWS);
    const int32_t per_tap = convolve->meeting == MEET_SPREAD ? 2 : 1;
    if (convolve->width == 1)
        return divide_up(convolve->height, COLUMN_PART) * OPERATIONS_FOR_MEMORY +
               (per_tap + 1) * convolve->height;
    return blocks * OPERATIONS_FOR_MEMORY + per_tap * convolve->width * convolve->height +
           2 * convolve->column_taps;
}

PORTABLE Tiling convolve_tiling(const Step *step) {
    const FloatConvolve *convolve = &step->float_convolve;
    Tiling tiling = tiling_by_cost(convolve_operations(convolve), step->target.channels);
    /* So that each thread takes one stack of the window. */
    tiling.width -= RUNS_ABREAST > 1 && convolve->column_taps > 0 ? convolve->width : 0;
    return tiling;
}

/* However flat the tile, a window has the rows of a block. */
static inline void convolve_describe(const Step *step, StepWork *work) {
    const FloatConvolve *convolve = &step->float_convolve;
    const Tiling tiling = convolve_tiling(step);
    const int32_t fetches = divide_up(convolve->width, BLOCK_COLUMNS) * convolve->height /
                            lesser(tiling.height, step->target.height);
    /* A large kernel's taps take longer than those of the small ones that calibrate it, and
     * longest if it has many rows. */
    const int32_t slowdown = convolve->width * convolve->height <= 256       ? 1
                             : lesser(convolve->width, convolve->height) > 1 ? 3
                                                                             : 2;
    add_tiled_pass(work, convolve_method(convolve), &step->target, tiling,
                   slowdown * convolve_operations(convolve) + 4 * fetches);
}

SPECIALISED void add_weighted(float weight, const float *__restrict samples, bool spreads,
                              const float *__restrict centres, float *__restrict sums) {
    EACH_LANE (lane) {
        const float apart = spreads ? samples[lane] - centres[lane] : 0;
        sums[lane] = fmaf(weight, spreads ? apart * apart : samples[lane], sums[lane]);
    }
}

/* Columns */

typedef struct {
    int32_t plane, x, y, taps;
    const float *weights;
    Border border;
} Column;

/* A row of the image serves every level of the stack, each with the weight that the level above had
 * for the row before. */
SPECIALISED void add_column(Image source, Column column, bool spreads, Stack centres, Stack sums) {
    const int32_t rows = column.taps + STACK - 1;
    float weights[STACK] = {0};
    assume_global(column.weights);
    ROLLED
    for (int32_t first = 0; first < rows; first += STACK) {
        Stack runs;
        runs_fetch(source, column.plane, column.x, column.y + first, column.y + rows, column.border,
                   unit_scale(source.type), STACK, runs);
        EACH_LEVEL (row) {
            FULLY_UNROLLED
            for (int32_t level = STACK - 1; level > 0; level--)
                weights[level] = weights[level - 1];
            weights[0] = first + row < column.taps ? column.weights[first + row] : 0;
            EACH_LEVEL (level) {
                if (weights[level] != 0)
                    add_weighted(weights[level], runs[row], spreads, centres[level], sums[level]);
            }
        }
    }
}

/* Blocks */

typedef struct {
    const float *weights;
    int32_t pitch, width, height;
} WeightBlock;

SPECIALISED void add_block(const float *corner, WeightBlock block, bool spreads, Stack centres,
                           Stack sums) {
    assume_global(block.weights);
    for (int32_t row = 0; row < block.height; row++, block.weights += block.pitch) {
        float copies[STACK][SLIDING_VIEW];
        ON_GPU_UNROLLED_BY(2)
        for (int32_t first = 0; first < block.width; first += TAP_GROUP) {
            const float *samples[STACK];
            EACH_LEVEL (level)
                samples[level] = window_slide(corner + window_place(first, row + level), first == 0,
                                              copies[level]);
            READ_RUN(float, weights, block.weights + first);
            FULLY_UNROLLED
            for (int32_t tap = 0; tap < TAP_GROUP; tap++) {
                if (weights[tap] == 0)
                    continue;
                EACH_LEVEL (level)
                    add_weighted(weights[tap], samples[level] + tap, spreads, centres[level],
                                 sums[level]);
            }
        }
    }
}

/* Results */

/* A stack's levels that lie below the image repeat its last row. */
SPECIALISED void stack_load(const Image *image, int32_t plane, int32_t x, int32_t y, Stack runs) {
    EACH_LEVEL (level)
        run_load(image, plane, x, lesser(y + level, image->height - 1), unit_scale(image->type),
                 runs[level]);
}

/* Adds the sums to those of the earlier parts, which wait in the target. */
SPECIALISED void store_part(const Step *step, Tile tile, int32_t x, int32_t y, bool is_first,
                            bool is_last, Stack sums) {
    const Image target = of_type(step->target, SAMPLE_F32);
    const Meeting meeting = is_last ? step->float_convolve.meeting : MEET_NOT;
    const float bias = is_last ? step->float_convolve.bias : 0;
    Stack others;
    if (!is_first) {
        stack_load(&target, tile.plane, tile.x + x, tile.y + y, others);
        EACH_LEVEL (level)
            EACH_LANE (lane)
                sums[level][lane] += others[level][lane];
    }
    EACH_LEVEL (level)
        EACH_LANE (lane)
            sums[level][lane] += bias;
    if (meeting != MEET_NOT && meeting != MEET_SPREAD) {
        stack_load(&step->operand, tile.plane, tile.x + x, tile.y + y, others);
        EACH_LEVEL (level) {
            EACH_LANE (lane) {
                const float sum = sums[level][lane], other = others[level][lane];
                sums[level][lane] = meeting == MEET_ADD        ? sum + other
                                    : meeting == MEET_MULTIPLY ? sum * other
                                                               : other / sum;
            }
        }
    }
    EACH_LEVEL (level) {
        if (y + level < tile.height)
            run_store(&target, tile.plane, tile.x + x, tile.y + y + level, sums[level]);
    }
}

/* Units */

SPECIALISED void convolve_columns(const Step *step, Tile tile, Border border, bool spreads) {
    const Image source = step->source;
    const int32_t taps = step->float_convolve.height, top = tile.y - step->float_convolve.anchor_y;
    EACH_STACK (x, y, tile.width, tile.height, STACK) {
        Stack centres;
        if (spreads)
            stack_load(&step->operand, tile.plane, tile.x + x, tile.y + y, centres);
        for (int32_t first = 0; first < taps; first += COLUMN_PART) {
            const Column column = {tile.plane,
                                   tile.x + x,
                                   top + y + first,
                                   lesser(COLUMN_PART, taps - first),
                                   (const float *)step->table + first,
                                   border};
            Stack sums = {{0}};
            WITH_TYPE(source, add_column, column, spreads, centres, sums);
            store_part(step, tile, x, y, first == 0, first + column.taps == taps, sums);
        }
    }
}

/* In place of window_fill. */
SPECIALISED void fill_with_columns(float *window, const Step *step, Tile area, Border border) {
    const Image source = step->source;
    const FloatConvolve convolve = step->float_convolve;
    EACH_STACK (x, y, area.width, area.height, STACK) {
        const Column column = {area.plane,
                               area.x + x,
                               area.y + y - convolve.column_anchor,
                               convolve.column_taps,
                               (const float *)step->table + convolve.width,
                               border};
        Stack sums = {{0}};
        WITH_TYPE(source, add_column, column, false, sums, sums);
        EACH_LEVEL (level)
            window_store(window, x, y + level, sums[level]);
    }
}

SPECIALISED void convolve_blocks(const Step *step, Tile tile, Border border, bool is_fused,
                                 bool spreads, float *window) {
    const FloatConvolve *convolve = &step->float_convolve;
    const int32_t width = convolve->width, height = is_fused ? 1 : convolve->height;
    for (int32_t top = 0; top < height; top += BLOCK_ROWS) {
        for (int32_t left = 0; left < width; left += BLOCK_COLUMNS) {
            const WeightBlock block = {(const float *)step->table + (top * width + left), width,
                                       lesser(BLOCK_COLUMNS, width - left),
                                       lesser(BLOCK_ROWS, height - top)};
            const Tile area = {tile.plane, tile.x + left - convolve->anchor_x,
                               tile.y + top - convolve->anchor_y, tile.width + block.width - 1,
                               tile.height + block.height - 1};
            if (is_fused)
                fill_with_columns(window, step, area, border);
            else
                window_fill(window, &step->source, area, border, unit_scale(step->source.type));
            EACH_STACK (x, y, tile.width, tile.height, STACK) {
                Stack sums = {{0}}, centres;
                if (spreads)
                    stack_load(&step->operand, tile.plane, tile.x + x, tile.y + y, centres);
                add_block(window + window_place(x, y), block, spreads, centres, sums);
                store_part(step, tile, x, y, is_fused || top + left == 0,
                           top + block.height == height && left + block.width == width, sums);
            }
        }
    }
}

SPECIALISED void convolve_unit(const Step *step, uint32_t unit, int32_t method, Window *window) {
    const Tile tile = tile_at(&step->target, convolve_tiling(step), unit);
    const Border border =
        plane_border(step->float_convolve.borders, tile.plane, step->target.channels);
    const bool spreads = step->float_convolve.meeting == MEET_SPREAD;
    if (method == CONVOLVE_FUSED)
        convolve_blocks(step, tile, border, true, false, window->samples);
    else if (method == CONVOLVE_COLUMN && spreads)
        convolve_columns(step, tile, border, true);
    else if (method == CONVOLVE_COLUMN)
        convolve_columns(step, tile, border, false);
    else if (spreads)
        convolve_blocks(step, tile, border, false, true, window->samples);
    else
        convolve_blocks(step, tile, border, false, false, window->samples);
}
