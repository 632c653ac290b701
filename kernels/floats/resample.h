/* Resampling of floats along one axis. The cache shares the neighbours. The zeros that pad a band
 * are skipped, so that they do not spread NaN. */
#pragma once

#include "kernels/floats/runs.h"

/* A band's products are summed in parts, which keeps the rounding errors of thousands small. Parts
 * end at fixed places in the source, so that a crop of the result changes no bit. */
PORTABLE int32_t end_of_part(const FloatResample *resample, int32_t start, int32_t first) {
    const int32_t longest = 256;
    return lesser(((start + first) | (longest - 1)) + 1 - start, resample->length);
}

/* Neighbours in a row have different weights, so a thread takes part of a column instead. */
enum { STRIP_HEIGHT = 8, STRIPS_DOWN = TILE_THREADS / TILE_WIDTH };

enum { PREFETCHED_ROWS = 64 };

enum { RESAMPLE_ACROSS, RESAMPLE_DOWN };

PORTABLE int32_t resample_operations(const FloatResample *resample) {
    return OPERATIONS_FOR_MEMORY + (resample->is_vertical ? 3 : 20) * resample->length;
}

PORTABLE Tiling resample_tiling(const Step *step) {
    Tiling tiling =
        tiling_by_cost(resample_operations(&step->float_resample), step->target.channels);
    tiling.height = step->float_resample.is_vertical
                        ? divide_up(tiling.height, BAND_SIDE) * BAND_SIDE
                        : lesser(tiling.height, STRIPS_DOWN * STRIP_HEIGHT);
    return tiling;
}

static inline void resample_describe(const Step *step, StepWork *work) {
    add_tiled_pass(work, step->float_resample.is_vertical ? RESAMPLE_DOWN : RESAMPLE_ACROSS,
                   &step->target, resample_tiling(step),
                   resample_operations(&step->float_resample));
}

#define EACH_OF_BAND(index) FULLY_UNROLLED for (int32_t index = 0; (index) < BAND_SIDE; (index)++)

PORTABLE void resample_down(const Step *step, uint32_t unit) {
    const Image source = of_type(step->source, SAMPLE_F32);
    const Image target = of_type(step->target, SAMPLE_F32);
    const FloatResample resample = step->float_resample;
    const Tile tile = tile_at(&target, resample_tiling(step), unit);
    EACH_STACK (column, row, tile.width, tile.height, BAND_SIDE) {
        const int32_t x = tile.x + column, y = tile.y + row;
        const int32_t top = band_starts(&resample, step->table)[y / BAND_SIDE];
        const FourFloats *band = (const FourFloats *)step->table + y / BAND_SIDE;
        assume_global(band);
        for (int32_t along = 0; along < lesser(resample.length, PREFETCHED_ROWS); along++)
            prefetch(
                (const float *)image_row(&source, tile.plane, top - resample.first_row + along) +
                x);
        float sums[BAND_SIDE][RUN] = {{0}};
        for (int32_t first = 0, end; first < resample.length; first = end) {
            float part[BAND_SIDE][RUN] = {{0}}, samples[RUN];
            end = end_of_part(&resample, top, first);
            ON_GPU_UNROLLED_BY(6)
            for (int32_t along = first; along < end; along++) {
                const FourFloats weights = band[along * resample.bands];
                run_load(&source, tile.plane, x, top - resample.first_row + along, 1, samples);
                EACH_OF_BAND (level) {
                    if (weights.values[level] == 0)
                        continue;
                    EACH_LANE (lane)
                        part[level][lane] =
                            fmaf(weights.values[level], samples[lane], part[level][lane]);
                }
            }
            EACH_OF_BAND (level) {
                EACH_LANE (lane)
                    sums[level][lane] += part[level][lane];
            }
        }
        EACH_OF_BAND (level) {
            if (row + level < tile.height)
                run_store(&target, tile.plane, x, y + level, sums[level]);
        }
    }
}

PORTABLE void resample_strip(const Step *step, Tile strip) {
    const FloatResample resample = step->float_resample;
    const int32_t left = band_starts(&resample, step->table)[strip.x];
    const FourFloats *band = (const FourFloats *)step->table + strip.x;
    assume_global(band);
    const FourFloats *lines[STRIP_HEIGHT];
    float sums[STRIP_HEIGHT] = {0};
    FULLY_UNROLLED
    for (int32_t row = 0; row < STRIP_HEIGHT; row++) {
        const int32_t y = strip.y + lesser(row, strip.height - 1);
        lines[row] = (const FourFloats *)image_row(&step->source, strip.plane, y) + left;
        assume_global(lines[row]);
    }
    for (int32_t first = 0, end; first < resample.length; first = end) {
        float part[STRIP_HEIGHT] = {0};
        end = end_of_part(&resample, left, first);
        ROLLED
        for (int32_t along = first; along < end; along++) {
            const FourFloats weights = band[along * resample.bands];
            FULLY_UNROLLED
            for (int32_t row = 0; row < STRIP_HEIGHT; row++) {
                const FourFloats samples = lines[row][along];
                EACH_OF_BAND (tap) {
                    const float more = fmaf(weights.values[tap], samples.values[tap], part[row]);
                    part[row] = weights.values[tap] == 0 ? part[row] : more;
                }
            }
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
