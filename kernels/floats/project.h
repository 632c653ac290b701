/* The project primitive. Positions need doubles, which most cards are slow at, so all the planes
 * share them. */
#pragma once

#include "kernels/floats/runs.h"

PORTABLE Tiling project_tiling(void) {
    const Tiling tiling = {TILE_WIDTH, TILE_HEIGHT / 2, 1};
    return tiling;
}

static inline void project_describe(const Step *step, StepWork *work) {
    const int32_t neighbours = step->projection.only_moves ? 1 : 4;
    add_tiled_pass(work, 0, &step->target, project_tiling(),
                   60 + step->target.channels * (OPERATIONS_FOR_MEMORY + 16 * neighbours));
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

SPECIALISED void gather(const Image *image, SampleType type, int32_t plane, const Positions *across,
                        const Positions *down, int32_t right, int32_t below, float background,
                        float *__restrict run) {
    EACH_LANE (lane) {
        const int32_t x = across->pixels[lane] + right, y = down->pixels[lane] + below;
        const bool is_inside =
            ((uint32_t)x < (uint32_t)image->width) & ((uint32_t)y < (uint32_t)image->height);
        run[lane] = is_inside ? float_at(image_row(image, plane, y), type, x) * unit_scale(type)
                              : background;
    }
}

/* A neighbour of no weight must not spread NaN. */
PORTABLE void mix_runs(float *__restrict first, const float *__restrict second,
                       const Positions *positions) {
    EACH_LANE (lane) {
        const float share = positions->fractions[lane];
        const float mixed = fmaf(share, second[lane] - first[lane], first[lane]);
        first[lane] = share == 0 ? first[lane] : mixed;
    }
}

SPECIALISED void project_tile(const Step *step, Tile tile, SampleType type) {
    const Image source = step->source, target = step->target;
    const Projection *projection = &step->projection;
    const bool only_moves = projection->only_moves;
    EACH_RUN (column, row, tile.width, tile.height) {
        const int32_t x = tile.x + column, y = tile.y + row;
        Positions across, down;
        EACH_LANE (lane) {
            const double scale = 1 / project_row(projection->matrix[2], x + lane, y);
            set_position(&across, lane, project_row(projection->matrix[0], x + lane, y) * scale,
                         source.width);
            set_position(&down, lane, project_row(projection->matrix[1], x + lane, y) * scale,
                         source.height);
        }
        for (int32_t plane = 0; plane < target.channels; plane++) {
            const float background = projection->background[plane];
            float upper[RUN], lower[RUN], beside[RUN];
            gather(&source, type, plane, &across, &down, 0, 0, background, upper);
            if (!only_moves) {
                gather(&source, type, plane, &across, &down, 1, 0, background, beside);
                mix_runs(upper, beside, &across);
                gather(&source, type, plane, &across, &down, 0, 1, background, lower);
                gather(&source, type, plane, &across, &down, 1, 1, background, beside);
                mix_runs(lower, beside, &across);
                mix_runs(upper, lower, &down);
            }
            run_store(&target, plane, x, y, upper);
        }
    }
}

PORTABLE void project_unit(const Step *step, uint32_t unit) {
    const Tile tile = tile_at(&step->target, project_tiling(), unit);
    if (step->source.type == SAMPLE_U8)
        project_tile(step, tile, SAMPLE_U8);
    else if (step->source.type == SAMPLE_U16)
        project_tile(step, tile, SAMPLE_U16);
    else
        project_tile(step, tile, SAMPLE_F32);
}
