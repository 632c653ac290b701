/* Correlation in floats. A kernel is taken in blocks that fit a window. Each block is summed on its
 * own, which also keeps the rounding errors of a long kernel small. */
#pragma once

#include "kernels/floats/runs.h"

enum { BLOCK_COLUMNS = WINDOW_HALO, BLOCK_ROWS = 17 };

static_assert((int)FUSED_MAX_TAPS <= (int)BLOCK_COLUMNS, "a column is applied only once");

typedef struct {
    RUN_ALIGNED float window[(TILE_HEIGHT + BLOCK_ROWS - 1) * WINDOW_WIDTH];
    float sums[TILE_HEIGHT][TILE_WIDTH]; /* of the earlier blocks */
} ConvolveRoom;

PORTABLE int32_t convolve_operations(const FloatConvolve *convolve) {
    const int32_t blocks =
        divide_up(convolve->width, BLOCK_COLUMNS) * divide_up(convolve->height, BLOCK_ROWS);
    const int32_t per_tap = convolve->meeting == MEET_SPREAD ? 2 : 1;
    return (blocks + 1) * OPERATIONS_FOR_MEMORY / 2 + per_tap * convolve->width * convolve->height +
           4 * convolve->column_taps;
}

PORTABLE Tiling convolve_tiling(const Step *step) {
    const FloatConvolve *convolve = &step->float_convolve;
    Tiling tiling = tiling_by_cost(convolve_operations(convolve), step->target.channels);
    /* So that a warp takes a row of the window in one go. */
    tiling.width -= RUNS_ABREAST > 1 && convolve->column_taps > 0 ? convolve->width : 0;
    return tiling;
}

enum { CONVOLVE_COLUMN, CONVOLVE_ROWS };

/* However flat the tile, a window has the rows of a block. */
static inline void convolve_describe(const Step *step, StepWork *work) {
    const FloatConvolve *convolve = &step->float_convolve;
    const Tiling tiling = convolve_tiling(step);
    const int32_t fetches = divide_up(convolve->width, BLOCK_COLUMNS) * convolve->height /
                            lesser(tiling.height, step->target.height);
    add_tiled_pass(work, convolve->width == 1 ? CONVOLVE_COLUMN : CONVOLVE_ROWS, &step->target,
                   tiling, convolve_operations(convolve) + 8 * fetches);
}

typedef struct {
    const float *weights;
    int32_t pitch, width, height;
} WeightBlock;

SPECIALISED void add_block(const float *corner, WeightBlock block, int32_t group, bool spreads,
                           const float *__restrict centres, float *__restrict sums) {
    for (int32_t row = 0; row < block.height; row++, block.weights += block.pitch) {
        for (int32_t first = 0; first < block.width; first += group) {
            float copy[RUN + RUN_ALIGNMENT];
            const float *start = corner + window_place(first, row);
            const float *samples =
                group == 1 ? AS_RUN(const float, start) : window_view(start, copy);
            const float *weights =
                group == 1 ? block.weights : AS_RUN(const float, block.weights + first);
            assume_global(weights);
            float own[TAP_GROUP];
            FULLY_UNROLLED
            for (int32_t tap = 0; tap < group; tap++)
                own[tap] = weights[tap];
            FULLY_UNROLLED
            for (int32_t tap = 0; tap < group; tap++) {
                if (own[tap] == 0)
                    continue;
                EACH_LANE (lane) {
                    const float sample = samples[lane + tap];
                    const float apart = spreads ? sample - centres[lane] : 0;
                    sums[lane] = fmaf(own[tap], spreads ? apart * apart : sample, sums[lane]);
                }
            }
        }
    }
}

SPECIALISED void add_column(Image source, SampleType type, bool is_inside, Tile column,
                            Border border, const float *weights, float *__restrict sums) {
    source.type = type;
    assume_global(weights);
    for (int32_t tap = 0; tap < column.height; tap++) {
        float run[RUN];
        if (is_inside)
            run_load(&source, column.plane, column.x, column.y + tap, unit_scale(type), run);
        else
            run_fetch(&source, column.plane, column.x, column.y + tap, border, unit_scale(type),
                      run);
        EACH_LANE (lane)
            sums[lane] = fmaf(weights[tap], run[lane], sums[lane]);
    }
}

/* In place of window_fill. The cache holds the rows that neighbours share. */
PORTABLE void fill_with_columns(float *window, const Step *step, Tile area, Border border) {
    const Image source = step->source;
    const FloatConvolve convolve = step->float_convolve;
    const float *weights = (const float *)step->table + convolve.width;
    EACH_RUN (x, y, area.width, area.height) {
        const Tile column = {area.plane, area.x + x, area.y + y - convolve.column_anchor, RUN,
                             convolve.column_taps};
        float sums[RUN] = {0};
        if (column.x < 0 || column.x + RUN > source.width || column.y < 0 ||
            column.y + column.height > source.height)
            add_column(source, source.type, false, column, border, weights, sums);
        else if (source.type == SAMPLE_F32)
            add_column(source, SAMPLE_F32, true, column, border, weights, sums);
        else if (source.type == SAMPLE_U16)
            add_column(source, SAMPLE_U16, true, column, border, weights, sums);
        else
            add_column(source, SAMPLE_U8, true, column, border, weights, sums);
        run_copy(AS_RUN(float, window + window_place(x, y)), sums);
    }
}

PORTABLE void meet_operand(Meeting meeting, const float *__restrict others,
                           float *__restrict sums) {
    if (meeting == MEET_ADD) {
        EACH_LANE (lane)
            sums[lane] += others[lane];
    } else if (meeting == MEET_MULTIPLY) {
        EACH_LANE (lane)
            sums[lane] *= others[lane];
    } else if (meeting == MEET_DIVIDE) {
        EACH_LANE (lane)
            sums[lane] = others[lane] / sums[lane];
    }
}

/* `group` is 1 for a single column of weights, and otherwise TAP_GROUP. */
SPECIALISED void convolve_unit(const Step *step, uint32_t unit, int32_t group, ConvolveRoom *room) {
    const Image source = step->source, operand = step->operand, target = step->target;
    const FloatConvolve convolve = step->float_convolve;
    const Tile tile = tile_at(&target, convolve_tiling(step), unit);
    const Border border = plane_border(convolve.borders, tile.plane, target.channels);
    for (int32_t top = 0; top < convolve.height; top += BLOCK_ROWS) {
        for (int32_t left = 0; left < convolve.width; left += BLOCK_COLUMNS) {
            const WeightBlock block = {(const float *)step->table + (top * convolve.width + left),
                                       convolve.width, lesser(BLOCK_COLUMNS, convolve.width - left),
                                       lesser(BLOCK_ROWS, convolve.height - top)};
            const bool is_last =
                top + block.height == convolve.height && left + block.width == convolve.width;
            const Tile area = {tile.plane, tile.x + left - convolve.anchor_x,
                               tile.y + top - convolve.anchor_y, tile.width + block.width - 1,
                               tile.height + block.height - 1};
            if (group > 1 && convolve.column_taps > 0)
                fill_with_columns(room->window, step, area, border);
            else
                window_fill(room->window, &source, area, border, unit_scale(source.type));
            EACH_RUN (x, y, tile.width, tile.height) {
                float sums[RUN] = {0}, others[RUN] = {0};
                if (convolve.meeting == MEET_SPREAD || (is_last && convolve.meeting != MEET_NOT))
                    run_load(&operand, tile.plane, tile.x + x, tile.y + y, unit_scale(operand.type),
                             others);
                if (convolve.meeting == MEET_SPREAD)
                    add_block(room->window + window_place(x, y), block, group, true, others, sums);
                else
                    add_block(room->window + window_place(x, y), block, group, false, others, sums);
                float *earlier = AS_RUN(float, &room->sums[y][x]);
                if (top + left > 0) {
                    EACH_LANE (lane)
                        sums[lane] += earlier[lane];
                }
                if (!is_last) {
                    run_copy(earlier, sums);
                    continue;
                }
                EACH_LANE (lane)
                    sums[lane] += convolve.bias;
                meet_operand(convolve.meeting, others, sums);
                run_store(&target, tile.plane, tile.x + x, tile.y + y, sums);
            }
        }
    }
}
