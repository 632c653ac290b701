// The extreme under a shape, sample by sample, in blocks that fit a window. The CPU's way costs
// less for a large shape, but here it would spend its time at barriers. The least is found as the
// greatest of the negated samples.
#pragma once

#include "kernels/floats/convolve.h"

// A shape that is narrower than a group of taps costs as much as one that fills it.
PORTABLE int footprint_operations(const Footprint &footprint) {
    const int rows = 2 * footprint.height + 1;
    const int blocks = divide_up(rows, BLOCK_ROWS) + 2 * footprint.radius / BLOCK_COLUMNS +
                       footprint.area / (BLOCK_ROWS * BLOCK_COLUMNS);
    return blocks * OPERATIONS_FOR_MEMORY + 3 * footprint.area / 2 + 2 * TAP_GROUP * rows;
}

PORTABLE Tiling footprint_tiling(const Step &step) {
    return tiling_by_cost(footprint_operations(step.footprint) / 2, step.target.channels);
}

// A flat tile leaves warps idle, and so takes longer than its share.
static void footprint_describe(const Step *step, StepWork *work) {
    const Tiling tiling = footprint_tiling(*step);
    add_tiled_pass(work, 0, &step->target, tiling,
                   footprint_operations(step->footprint) *
                       divide_up(TILE_HEIGHT / 2, tiling.height));
}

// `block` is in offsets from the middle of the shape.
__device__ inline void take_block(const float *corner, const int32_t *reaches, Tile block,
                                  Stack extremes) {
    for (int row = 0; row < block.height; row++) {
        float copies[STACK][SLIDING_VIEW];
#pragma unroll 2
        for (int first = 0; first < block.width; first += TAP_GROUP) {
            EACH_LEVEL (level)
                window_slide(corner + window_place(first, row + level), first == 0, copies[level]);
            const int4 four = __ldg(reinterpret_cast<const int4 *>(reaches + block.x + first));
            const int group[TAP_GROUP] = {four.x, four.y, four.z, four.w};
#pragma unroll
            for (int tap = 0; tap < TAP_GROUP; tap++) {
                if (group[tap] < abs(block.y + row))
                    continue;
                EACH_LEVEL (level)
                    EACH_LANE (lane)
                        extremes[level][lane] =
                            fmaxf(extremes[level][lane], copies[level][lane + tap]);
            }
        }
    }
}

// How far to either side the shape has this many rows above its middle.
__device__ inline int radius_at(const int32_t *reaches, int radius, int rows) {
    int low = 0;
    for (int high = radius; rows > 0 && low < high;) {
        const int middle = (low + high + 1) / 2;
        __ldg(reaches + middle) >= rows ? low = middle : high = middle - 1;
    }
    return rows > 0 ? low : radius;
}

__device__ inline void footprint_unit(const Step &step, uint32_t unit, float *window) {
    const Footprint footprint = step.footprint;
    const Tile tile = tile_at(&step.target, footprint_tiling(step), unit);
    const int32_t *reaches = footprint_reaches(&footprint, step.table);
    const Border border = plane_border(footprint.borders, tile.plane, step.source.channels);
    const float sign = footprint.largest ? 1 : -1;
    const int x = threadIdx.x % RUNS_ABREAST * RUN, y = threadIdx.x / RUNS_ABREAST * STACK;
    const bool is_in_tile = x < tile.width && y < tile.height;
    Stack extremes;
    EACH_LEVEL (level)
        run_fill(extremes[level], NAN);
    for (int top = -footprint.height; top <= footprint.height; top += BLOCK_ROWS) {
        const int rows = min(BLOCK_ROWS, footprint.height + 1 - top);
        const int radius = radius_at(reaches, footprint.radius, max(top, 1 - top - rows));
        const int end = whole_tap_groups(radius + 1);
        for (int left = -whole_tap_groups(radius); left < end; left += BLOCK_COLUMNS) {
            const Tile block = {0, left, top, min(BLOCK_COLUMNS, end - left), rows};
            const Tile area = {tile.plane, tile.x + left, tile.y + top,
                               tile.width + block.width - 1, tile.height + rows - 1};
            window_fill(window, &step.source, area, border, sign * unit_scale(step.source.type));
            if (is_in_tile)
                take_block(window + window_place(x, y), reaches, block, extremes);
            __syncthreads();
        }
    }
    const Image target = step.target;
    EACH_LEVEL (level) {
        EACH_LANE (lane)
            extremes[level][lane] = sign * extremes[level][lane] + 0.0f;
        if (is_in_tile && y + level < tile.height)
            run_store(&target, tile.plane, tile.x + x, tile.y + y + level, extremes[level]);
    }
}
