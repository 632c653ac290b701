/* The median of floats, found among integer keys that have their order. NaN has the greatest. */
#pragma once

#include "kernels/floats/runs.h"

enum { MEDIAN_OF_9, MEDIAN_OF_25, MEDIAN_BY_BITS };

typedef struct {
    RUN_ALIGNED int32_t keys[(TILE_HEIGHT + 2 * FLOAT_MEDIAN_MAX_RADIUS) * WINDOW_WIDTH];
} MedianRoom;

PORTABLE int32_t median_method(const Step *step) {
    return lesser(step->float_median.radius - 1, MEDIAN_BY_BITS);
}

PORTABLE int32_t median_operations(const Step *step) {
    const int32_t side = 2 * step->float_median.radius + 1;
    return OPERATIONS_FOR_MEMORY + side * side * (median_method(step) == MEDIAN_BY_BITS ? 128 : 16);
}

PORTABLE Tiling median_tiling(const Step *step) {
    return tiling_by_cost(median_operations(step), step->target.channels);
}

static inline void median_describe(const Step *step, StepWork *work) {
    add_tiled_pass(work, median_method(step), &step->target, median_tiling(step),
                   median_operations(step));
}

/* From a float's bits to its key, and back. */
PORTABLE int32_t flip_negative(int32_t bits) {
    return bits < 0 ? bits ^ INT32_MAX : bits;
}

PORTABLE void put_in_order(int32_t *low, int32_t *high) {
    const int32_t one = *low, other = *high;
    *low = one < other ? one : other;
    *high = one < other ? other : one;
}

/* NaNs go to either end by turns, which leaves the middle of the rest in the middle. */
SPECIALISED int32_t take_key(const int32_t *corner, int32_t side, int32_t index,
                             int32_t *stand_in) {
    const int32_t key = corner[window_place(index % side, index / side)];
    *stand_in = key == INT32_MAX ? ~*stand_in : *stand_in;
    return key == INT32_MAX ? *stand_in : key;
}

/* Among just over half of the keys, neither the least nor the greatest can be the median. Both are
 * forgotten, and the next key comes in. */
SPECIALISED int32_t median_by_forgetting(const int32_t *corner, int32_t side) {
    const int32_t area = side * side, held = area / 2 + 2;
    int32_t keys[5 * 5 / 2 + 2], stand_in = INT32_MAX;
    FULLY_UNROLLED
    for (int32_t index = 0; index < held; index++)
        keys[index] = take_key(corner, side, index, &stand_in);
    FULLY_UNROLLED
    for (int32_t count = held; count >= 3; count--) {
        FULLY_UNROLLED
        for (int32_t index = 0; index < count / 2; index++)
            put_in_order(&keys[index], &keys[count - 1 - index]);
        FULLY_UNROLLED
        for (int32_t index = 1; index < (count + 1) / 2; index++) {
            put_in_order(&keys[0], &keys[index]);
            put_in_order(&keys[count - 1 - index], &keys[count - 1]);
        }
        if (count > 3)
            keys[0] = take_key(corner, side, 2 * held - count, &stand_in);
    }
    return keys[1];
}

PORTABLE void count_below(const int32_t *corner, int32_t side, const int32_t *__restrict limits,
                          int32_t *__restrict counts) {
    EACH_LANE (lane)
        counts[lane] = 0;
    for (int32_t row = 0; row < side; row++) {
        for (int32_t column = 0; column < side; column++) {
            const int32_t *keys = corner + window_place(column, row);
            EACH_LANE (lane)
                counts[lane] += keys[lane] < limits[lane];
        }
    }
}

/* The greatest key below which no more than the median's rank lie, from its highest bit down. */
PORTABLE void median_by_bits(const int32_t *corner, int32_t side, int32_t *__restrict medians) {
    int32_t trials[RUN], counts[RUN], ranks[RUN];
    EACH_LANE (lane)
        trials[lane] = INT32_MAX;
    count_below(corner, side, trials, counts);
    EACH_LANE (lane) {
        ranks[lane] = (counts[lane] - 1) / 2;
        medians[lane] = INT32_MIN;
    }
    ROLLED
    for (uint32_t bit = 1u << 31; bit > 0; bit >>= 1) {
        EACH_LANE (lane)
            trials[lane] = (int32_t)((uint32_t)medians[lane] ^ bit);
        count_below(corner, side, trials, counts);
        EACH_LANE (lane)
            medians[lane] = counts[lane] <= ranks[lane] ? trials[lane] : medians[lane];
    }
}

SPECIALISED void median_unit(const Step *step, uint32_t unit, int32_t method, MedianRoom *room) {
    const Image source = step->source, target = step->target;
    const Tile tile = tile_at(&target, median_tiling(step), unit);
    const Border border = plane_border(step->float_median.borders, tile.plane, source.channels);
    const int32_t radius = method == MEDIAN_BY_BITS ? step->float_median.radius : method + 1;
    const int32_t margin = align_to_run(radius), side = 2 * radius + 1;
    EACH_RUN (x, y, tile.width + margin + radius, tile.height + 2 * radius) {
        float run[RUN];
        run_fetch(&source, tile.plane, tile.x + x - margin, tile.y + y - radius, border,
                  unit_scale(source.type), run);
        int32_t *keys = AS_RUN(int32_t, room->keys + window_place(x, y));
        EACH_LANE (lane)
            keys[lane] = run[lane] == run[lane] ? flip_negative(map_bits(run[lane])) : INT32_MAX;
    }
    EACH_RUN (x, y, tile.width, tile.height) {
        const int32_t *corner =
            AS_RUN(const int32_t, room->keys + window_place(x, y)) + (margin - radius);
        int32_t medians[RUN];
        if (method == MEDIAN_BY_BITS) {
            median_by_bits(corner, side, medians);
        } else {
            EACH_LANE (lane)
                medians[lane] = median_by_forgetting(corner + lane, side);
        }
        float run[RUN];
        EACH_LANE (lane)
            run[lane] = bits_to_float((uint32_t)flip_negative(medians[lane]));
        run_store(&target, tile.plane, tile.x + x, tile.y + y, run);
    }
}
