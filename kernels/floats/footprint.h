/* The extreme under a shape, at a cost that grows with its radius and not its area. A window holds
 * the extremes of columns. They grow taller row by row, and each column of the shape takes its
 * share when they have its height. The least is found as the greatest of the negated samples.
 * A small shape is instead taken sample by sample, as a correlation is. */
#pragma once

#include "kernels/floats/convolve.h"

static_assert((int)FOOTPRINT_STRIP <= (int)WINDOW_HALO, "a window holds a strip");

static_assert(2 * SMALL_REACH_ON_GPU < (int)BLOCK_ROWS, "a window holds a small shape");

enum { FOOTPRINT_LARGE, FOOTPRINT_SMALL };

typedef struct {
    RUN_ALIGNED float columns[TILE_HEIGHT * WINDOW_WIDTH];
    float extremes[TILE_HEIGHT][TILE_WIDTH];
} FootprintRoom;

PORTABLE int32_t footprint_operations(const Footprint *footprint) {
    const int32_t columns = 2 * footprint->radius + 1, rows = 2 * footprint->height + 1;
    return OPERATIONS_FOR_MEMORY +
           (footprint->is_small ? 2 * columns * rows : 12 * footprint->strip_rows + 8 * columns);
}

PORTABLE Tiling footprint_tiling(const Step *step) {
    return tiling_by_cost(footprint_operations(&step->footprint), step->target.channels);
}

static inline void footprint_describe(const Step *step, StepWork *work) {
    add_tiled_pass(work, step->footprint.is_small ? FOOTPRINT_SMALL : FOOTPRINT_LARGE,
                   &step->target, footprint_tiling(step), footprint_operations(&step->footprint));
}

PORTABLE float footprint_sign(const Step *step) {
    return step->footprint.largest ? 1 : -1;
}

SPECIALISED void store_extremes(const Image *target, int32_t plane, int32_t x, int32_t y,
                                float sign, const float *extremes) {
    float run[RUN];
    EACH_LANE (lane)
        run[lane] = sign * extremes[lane] + 0.0f;
    run_store(target, plane, x, y, run);
}

PORTABLE void small_footprint_unit(const Step *step, uint32_t unit, Window *window) {
    const Image source = step->source, target = step->target;
    const Footprint footprint = step->footprint;
    const Tile tile = tile_at(&target, footprint_tiling(step), unit);
    const int32_t pitch = footprint_pitch(&footprint);
    const WeightBlock shape = {(const float *)step->table, pitch, pitch, 2 * footprint.height + 1};
    const Tile area = {tile.plane, tile.x - whole_tap_groups(footprint.radius),
                       tile.y - footprint.height, tile.width + pitch - 1,
                       tile.height + shape.height - 1};
    const float sign = footprint_sign(step);
    window_fill(window->samples, &source, area,
                plane_border(footprint.borders, tile.plane, source.channels),
                sign * unit_scale(source.type));
    EACH_STACK (x, y, tile.width, tile.height, STACK) {
        Stack extremes;
        EACH_LEVEL (level)
            run_fill(extremes[level], NAN);
        add_block(window->samples + window_place(x, y), shape, false, true, extremes, extremes);
        EACH_LEVEL (level) {
            if (y + level < tile.height)
                store_extremes(&target, tile.plane, tile.x + x, tile.y + y + level, sign,
                               extremes[level]);
        }
    }
}

/* Takes in the rows that lie from `first` to `last` above and below. */
PORTABLE void grow_columns(const Image *source, Tile area, Border border, float scale,
                           int32_t first, int32_t last, float *columns) {
    EACH_RUN (x, y, area.width, area.height) {
        float *kept = AS_RUN(float, columns + window_place(x, y));
        float extremes[RUN], run[RUN];
        if (first == 0)
            run_fill(extremes, NAN);
        else
            run_copy(extremes, kept);
        for (int32_t reach = first; reach <= last; reach++) {
            ROLLED
            for (int32_t offset = -reach; offset <= reach; offset += 2 * reach + (reach == 0)) {
                run_fetch(source, area.plane, area.x + x, area.y + y + offset, border, scale, run);
                run_keep_greater(extremes, run);
            }
        }
        run_copy(kept, extremes);
    }
}

PORTABLE int32_t column_height(const Step *step, int32_t offset) {
    return ((const int32_t *)step->table)[offset < 0 ? -offset : offset];
}

/* The shape's columns from `left` on, as far as a window holds them, from the outermost in. */
PORTABLE void take_strip(const Step *step, Tile tile, int32_t left, float scale,
                         FootprintRoom *room) {
    const Image source = step->source;
    const Footprint footprint = step->footprint;
    const Border border = plane_border(footprint.borders, tile.plane, source.channels);
    int32_t low = -lesser(-left, footprint.radius);
    int32_t high = lesser(left + FOOTPRINT_STRIP, footprint.radius);
    const Tile area = {tile.plane, tile.x + left, tile.y, tile.width + high - left, tile.height};
    for (int32_t grown = -1; low <= high;) {
        const int32_t height = lesser(column_height(step, low), column_height(step, high));
        grow_columns(&source, area, border, scale, grown + 1, height, room->columns);
        grown = height;
        const int32_t first = low, last = high;
        while (low <= high && column_height(step, low) == height)
            low++;
        while (low <= high && column_height(step, high) == height)
            high--;
        EACH_RUN (x, y, tile.width, tile.height) {
            float *kept = AS_RUN(float, &room->extremes[y][x]);
            float extremes[RUN];
            run_copy(extremes, kept);
            for (int32_t offset = first; offset < low; offset++)
                run_keep_greater(extremes, room->columns + window_place(x + offset - left, y));
            for (int32_t offset = last; offset > high; offset--)
                run_keep_greater(extremes, room->columns + window_place(x + offset - left, y));
            run_copy(kept, extremes);
        }
    }
}

PORTABLE void footprint_unit(const Step *step, uint32_t unit, FootprintRoom *room) {
    const Image target = step->target;
    const Tile tile = tile_at(&target, footprint_tiling(step), unit);
    const float sign = footprint_sign(step);
    const int32_t radius = step->footprint.radius;
    EACH_RUN (x, y, tile.width, tile.height)
        run_fill(AS_RUN(float, &room->extremes[y][x]), NAN);
    int32_t left = -align_to_run(radius);
    do
        take_strip(step, tile, left, sign * unit_scale(step->source.type), room);
    while ((left += FOOTPRINT_STRIP) < radius);
    EACH_RUN (x, y, tile.width, tile.height)
        store_extremes(&target, tile.plane, tile.x + x, tile.y + y, sign,
                       AS_RUN(const float, &room->extremes[y][x]));
}
