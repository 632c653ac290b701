/* Resampling of floats along one axis. The cache shares the neighbours. */
#pragma once

#include "kernels/floats/runs.h"

/* So many taps are summed on their own, which keeps the rounding errors of thousands small. */
enum { TAPS_IN_A_PART = 128 };

enum { RESAMPLE_ACROSS, RESAMPLE_DOWN };

PORTABLE int32_t resample_operations(const FloatResample *resample) {
    return OPERATIONS_FOR_MEMORY + (resample->is_vertical ? 6 : 16) * resample->axis.taps;
}

PORTABLE Tiling resample_tiling(const Step *step) {
    return tiling_by_cost(resample_operations(&step->float_resample), step->target.channels);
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

SPECIALISED void resample_unit(const Step *step, uint32_t unit, bool is_vertical) {
    const Image source = step->source, target = step->target;
    const ResampleAxis axis = step->float_resample.axis;
    const int32_t *firsts = resample_firsts(&axis, step->table);
    const int32_t *weights = resample_weights(&axis, step->table, 0);
    const Tile tile = tile_at(&target, resample_tiling(step), unit);
    EACH_RUN (column, row, tile.width, tile.height) {
        const int32_t x = tile.x + column, y = tile.y + row;
        int32_t sample_starts[RUN], weight_starts[RUN];
        EACH_LANE (lane) {
            const int32_t output = is_vertical ? y : lesser(x + lane, target.width - 1);
            sample_starts[lane] = firsts[output];
            weight_starts[lane] = output * axis.taps;
        }
        float sums[RUN] = {0};
        for (int32_t first = 0; first < axis.taps; first += TAPS_IN_A_PART) {
            float part[RUN] = {0};
            for (int32_t tap = first; tap < lesser(first + TAPS_IN_A_PART, axis.taps); tap++) {
                const int32_t source_y =
                    is_vertical ? sample_starts[0] - axis.source_first + tap : y;
                const float *line = (const float *)image_row(&source, tile.plane, source_y);
                if (is_vertical) {
                    const float *samples = AS_RUN(const float, line + x);
                    const int32_t weight = weights[weight_starts[0] + tap];
                    EACH_LANE (lane)
                        part[lane] = add_tap(part[lane], weight, samples[lane]);
                } else {
                    EACH_LANE (lane)
                        part[lane] = add_tap(part[lane], weights[weight_starts[lane] + tap],
                                             line[sample_starts[lane] + tap]);
                }
            }
            EACH_LANE (lane)
                sums[lane] += part[lane];
        }
        run_store(&target, tile.plane, x, y, sums);
    }
}
