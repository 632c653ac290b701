/* The project primitive. Positions need doubles, which most cards are slow at, so all the planes
 * share them. */
#pragma once

#include "kernels/floats/runs.h"

PORTABLE Tiling project_tiling(void) {
    const Tiling tiling = {TILE_WIDTH, TILE_HEIGHT / 2, 1};
    return tiling;
}

static inline void project_describe(const Step *step, StepWork *work) {
    add_tiled_pass(work, 0, &step->target, project_tiling(),
                   60 + step->target.channels * (OPERATIONS_FOR_MEMORY + 20));
}

/* Along one axis: the pixel at or before each position, and how far past its centre that is. */
typedef struct {
    int32_t pixels[RUN];
    float fractions[RUN];
} Positions;

PORTABLE double project_row(const double row[3], int32_t x, int32_t y) {
    return fma(row[0], (double)x, fma(row[1], (double)y, row[2]));
}

/* All that lies well beyond an edge is alike, so it is brought near. */
SPECIALISED void set_position(Positions *positions, int32_t lane, double position, int32_t side) {
    const int32_t margin = 2;
    const double raised = position > -margin ? position + margin : 0;
    const double near = raised < side + margin ? raised : side + margin;
    const int32_t whole = (int32_t)near;
    positions->pixels[lane] = whole - margin;
    positions->fractions[lane] = (float)(near - whole);
}

/* In the source's own levels. */
SPECIALISED float sample_or(const Image *image, int32_t plane, int32_t x, int32_t y,
                            float background) {
    const bool is_inside =
        ((uint32_t)x < (uint32_t)image->width) & ((uint32_t)y < (uint32_t)image->height);
    return is_inside ? float_at(image_row(image, plane, y), image->type, x) : background;
}

/* A neighbour of no weight must not spread NaN. */
SPECIALISED float mix_pair(SampleType type, float first, float second, float share) {
    const float mixed = fmaf(share, second - first, first);
    return type == SAMPLE_F32 && share == 0 ? first : mixed;
}

/* With `is_inside`, every position has its four neighbours in the source. */
SPECIALISED void project_run(Image source, bool is_inside, const Step *step, int32_t x, int32_t y,
                             const Positions *across, const Positions *down) {
    const SampleType type = source.type;
    const Image target = of_type(step->target, type);
    const uint8_t *corners[RUN];
    EACH_LANE (lane)
        corners[lane] = is_inside ? image_row(&source, 0, down->pixels[lane]) +
                                        (ptrdiff_t)across->pixels[lane] * bytes_of_type(type)
                                  : NULL;
    ROLLED
    for (int32_t plane = 0; plane < target.channels; plane++) {
        const float background = step->projection.background[plane] * (float)type_white(type);
        float run[RUN];
        EACH_LANE (lane) {
            float rows[2];
            FULLY_UNROLLED
            for (int32_t below = 0; below < 2; below++) {
                float pair[2];
                FULLY_UNROLLED
                for (int32_t right = 0; right < 2; right++) {
                    if (is_inside) {
                        const uint8_t *row = corners[lane] + ((size_t)plane * source.plane_bytes +
                                                              (size_t)below * source.row_bytes);
                        assume_global(row);
                        pair[right] = float_at(row, type, right);
                    } else {
                        pair[right] = sample_or(&source, plane, across->pixels[lane] + right,
                                                down->pixels[lane] + below, background);
                    }
                }
                rows[below] = mix_pair(type, pair[0], pair[1], across->fractions[lane]);
            }
            run[lane] = mix_pair(type, rows[0], rows[1], down->fractions[lane]) * unit_scale(type);
        }
        run_store(&target, plane, x, y, run);
    }
}

PORTABLE void project_unit(const Step *step, uint32_t unit) {
    const Tile tile = tile_at(&step->target, project_tiling(), unit);
    const Image source = step->source;
    const Projection *projection = &step->projection;
    EACH_RUN (column, row, tile.width, tile.height) {
        const int32_t x = tile.x + column, y = tile.y + row;
        Positions across, down;
        int32_t is_inside = 1;
        EACH_LANE (lane) {
            const double scale = 1 / project_row(projection->matrix[2], x + lane, y);
            set_position(&across, lane, project_row(projection->matrix[0], x + lane, y) * scale,
                         source.width);
            set_position(&down, lane, project_row(projection->matrix[1], x + lane, y) * scale,
                         source.height);
            is_inside &= ((uint32_t)across.pixels[lane] < (uint32_t)source.width - 1) &
                         ((uint32_t)down.pixels[lane] < (uint32_t)source.height - 1);
        }
        if (is_inside)
            WITH_TYPE(source, project_run, true, step, x, y, &across, &down);
        else
            WITH_TYPE(source, project_run, false, step, x, y, &across, &down);
    }
}
