/* Resampling of floats along one axis. The cache shares the neighbours. */
#pragma once

#include "kernels/floats/runs.h"

/* So many taps are summed on their own, which keeps the rounding errors of thousands small. */
enum { TAPS_IN_A_PART = 128 };

/* Neighbours in a row have different weights, so a thread takes part of a column instead. */
enum { STRIP_HEIGHT = 8, STRIPS_DOWN = TILE_THREADS / TILE_WIDTH };

enum { RESAMPLE_ACROSS, RESAMPLE_DOWN };

PORTABLE int32_t resample_operations(const FloatResample *resample) {
    return OPERATIONS_FOR_MEMORY + (resample->is_vertical ? 4 : 12) * resample->axis.taps;
}

PORTABLE Tiling resample_tiling(const Step *step) {
    Tiling tiling =
        tiling_by_cost(resample_operations(&step->float_resample), step->target.channels);
    tiling.height = lesser(tiling.height, STRIPS_DOWN * STRIP_HEIGHT);
    return tiling;
}

static inline void resample_describe(const Step *step, StepWork *work) {
    add_tiled_pass(work, step->float_resample.is_vertical ? RESAMPLE_DOWN : RESAMPLE_ACROSS,
                   &step->target, resample_tiling(step),
                   resample_operations(&step->float_resample));
}

/* The zeros that pad a table must not spread NaN. */
PORTABLE float add_tap(float sum, int32_t weight, float sample) {
    const float more = fmaf((float)weight * (1.0f / (1 << RESAMPLE_BITS_FOR_WORDS)), sample, sum);
    return weight == 0 ? sum : more;
}

PORTABLE void resample_down(const Step *step, uint32_t unit) {
    const Image source = of_type(step->source, SAMPLE_F32);
    const Image target = of_type(step->target, SAMPLE_F32);
    const ResampleAxis axis = step->float_resample.axis;
    const Tile tile = tile_at(&target, resample_tiling(step), unit);
    EACH_RUN (column, row, tile.width, tile.height) {
        const int32_t x = tile.x + column, y = tile.y + row;
        const int32_t top = resample_firsts(&axis, step->table)[y] - axis.source_first;
        const int32_t *weights = resample_weights(&axis, step->table, y);
        assume_global(weights);
        float sums[RUN] = {0};
        for (int32_t first = 0; first < axis.taps; first += TAPS_IN_A_PART) {
            float part[RUN] = {0}, samples[RUN];
            const int32_t end = lesser(first + TAPS_IN_A_PART, axis.taps);
            ON_GPU_UNROLLED_BY(8)
            for (int32_t tap = first; tap < end; tap++) {
                run_load(&source, tile.plane, x, top + tap, 1, samples);
                EACH_LANE (lane)
                    part[lane] = add_tap(part[lane], weights[tap], samples[lane]);
            }
            EACH_LANE (lane)
                sums[lane] += part[lane];
        }
        run_store(&target, tile.plane, x, y, sums);
    }
}

PORTABLE void resample_strip(const Step *step, Tile strip) {
    const ResampleAxis axis = step->float_resample.axis;
    const int32_t left = resample_firsts(&axis, step->table)[strip.x];
    const int32_t *weights = resample_weights(&axis, step->table, strip.x);
    assume_global(weights);
    const float *lines[STRIP_HEIGHT];
    float sums[STRIP_HEIGHT] = {0};
    FULLY_UNROLLED
    for (int32_t row = 0; row < STRIP_HEIGHT; row++) {
        const int32_t y = strip.y + lesser(row, strip.height - 1);
        lines[row] = (const float *)image_row(&step->source, strip.plane, y) + left;
        assume_global(lines[row]);
    }
    for (int32_t first = 0; first < axis.taps; first += TAPS_IN_A_PART) {
        float part[STRIP_HEIGHT] = {0};
        const int32_t end = lesser(first + TAPS_IN_A_PART, axis.taps);
        ON_GPU_UNROLLED_BY(4)
        for (int32_t tap = first; tap < end; tap++) {
            FULLY_UNROLLED
            for (int32_t row = 0; row < STRIP_HEIGHT; row++)
                part[row] = add_tap(part[row], weights[tap], lines[row][tap]);
        }
        FULLY_UNROLLED
        for (int32_t row = 0; row < STRIP_HEIGHT; row++)
            sums[row] += part[row];
    }
    FULLY_UNROLLED
    for (int32_t row = 0; row < STRIP_HEIGHT; row++) {
        if (row < strip.height)
            ((float *)image_row(&step->target, strip.plane, strip.y + row))[strip.x] =
                plain_nan(sums[row]);
    }
}

PORTABLE void resample_across(const Step *step, uint32_t unit) {
    const Tile tile = tile_at(&step->target, resample_tiling(step), unit);
    EACH_CELL (column, index, TILE_WIDTH, STRIPS_DOWN) {
        const int32_t top = index * STRIP_HEIGHT;
        const Tile strip = {tile.plane, tile.x + column, tile.y + top, 1, tile.height - top};
        if (column < tile.width && strip.height > 0)
            resample_strip(step, strip);
    }
}
