/* The median of floats. Up to 7x7 it comes from sorting networks (Kolte, Smith and Su, 1999): once
 * a square's columns and then its rows are sorted, only a band across it can hold the median. A
 * larger square, or one with NaN, has its median found bit by bit. */
#pragma once

#include "kernels/floats/runs.h"

enum { MEDIAN_OF_9, MEDIAN_OF_25, MEDIAN_OF_49, MEDIAN_BY_BITS };
enum { NETWORK_MAX_SIDE = 7, NETWORK_MAX_BAND = 29, NETWORK_MAX_HELD = NETWORK_MAX_BAND / 2 + 2 };

PORTABLE int32_t median_method(const Step *step) {
    return lesser(step->float_median.radius - 1, MEDIAN_BY_BITS);
}

PORTABLE int32_t median_operations(const Step *step, bool by_bits) {
    const int32_t side = 2 * step->float_median.radius + 1;
    return OPERATIONS_FOR_MEMORY + side * side * (by_bits ? 128 : 3 * side);
}

PORTABLE Tiling median_tiling(const Step *step) {
    Tiling tiling = tiling_by_cost(median_operations(step, true), step->target.channels);
    tiling.height = lesser(tiling.height, WINDOW_HEIGHT - 2 * step->float_median.radius);
    return tiling;
}

static inline void median_describe(const Step *step, StepWork *work) {
    const int32_t usual = median_operations(step, median_method(step) == MEDIAN_BY_BITS);
    add_tiled_pass(work, median_method(step), &step->target, median_tiling(step), usual);
    work->passes->worst_unit_work =
        work->passes->unit_work * (float)median_operations(step, true) / (float)usual;
}

/* By networks */

PORTABLE void put_in_order(float *low, float *high) {
    const float one = *low, other = *high;
#ifdef __CUDA_ARCH__
    *low = fminf(one, other);
    *high = fmaxf(one, other);
#else
    *low = one < other ? one : other;
    *high = one > other ? one : other;
#endif
}

SPECIALISED void sort_few(float *values, int32_t count) {
    FULLY_UNROLLED
    for (int32_t next = 1; next < count; next++) {
        FULLY_UNROLLED
        for (int32_t index = next; index > 0; index--)
            put_in_order(&values[index - 1], &values[index]);
    }
}

/* Among just over half of the values, neither the least nor the greatest can be the median. Both
 * are forgotten, and the next value comes in. */
SPECIALISED float median_by_forgetting(float *values, int32_t total) {
    const int32_t held = total / 2 + 2;
    FULLY_UNROLLED
    for (int32_t count = NETWORK_MAX_HELD; count >= 3; count--) {
        if (count > held)
            continue;
        FULLY_UNROLLED
        for (int32_t index = 0; index < NETWORK_MAX_HELD / 2; index++) {
            if (index < count / 2)
                put_in_order(&values[index], &values[count - 1 - index]);
        }
        FULLY_UNROLLED
        for (int32_t index = 1; index < NETWORK_MAX_HELD / 2; index++) {
            if (index >= (count + 1) / 2)
                continue;
            put_in_order(&values[0], &values[index]);
            put_in_order(&values[count - 1 - index], &values[count - 1]);
        }
        if (count > 3)
            values[0] = values[2 * held - count];
    }
    return values[1];
}

typedef float SortedColumns[NETWORK_MAX_SIDE][RUN + 2 * RUN_ALIGNMENT];

SPECIALISED float median_of_columns(SortedColumns columns, int32_t first, int32_t side) {
    const int32_t half = (side * side + 1) / 2;
    float band[NETWORK_MAX_BAND];
    int32_t count = 0;
    FULLY_UNROLLED
    for (int32_t row = 0; row < side; row++) {
        float values[NETWORK_MAX_SIDE];
        FULLY_UNROLLED
        for (int32_t column = 0; column < side; column++)
            values[column] = columns[row][first + column];
        sort_few(values, side);
        FULLY_UNROLLED
        for (int32_t column = 0; column < side; column++) {
            if ((row + 1) * (column + 1) <= half && (side - row) * (side - column) <= half)
                band[count++] = values[column];
        }
    }
    return median_by_forgetting(band, side == 3 ? 3 : side == 5 ? 13 : NETWORK_MAX_BAND);
}

/* `start` lies RUN_ALIGNMENT columns before the run. Returns false if there may be a NaN. */
SPECIALISED bool median_by_networks(const float *start, int32_t radius, float *__restrict medians) {
    const int32_t side = 2 * radius + 1;
    SortedColumns copies, columns;
    const float *rows[NETWORK_MAX_SIDE];
    FULLY_UNROLLED
    for (int32_t row = 0; row < side; row++)
        rows[row] = window_view(start + window_place(0, row), RUN + 2 * RUN_ALIGNMENT, copies[row]);
    int32_t has_nan = 0;
    UNROLLED
    for (int32_t column = 0; column < RUN + 2 * RUN_ALIGNMENT; column++) {
        float values[NETWORK_MAX_SIDE], sum = 0;
        FULLY_UNROLLED
        for (int32_t row = 0; row < side; row++)
            sum += values[row] = rows[row][column];
        has_nan |= (sum != sum) & (column >= RUN_ALIGNMENT - radius) &
                   (column < RUN_ALIGNMENT + RUN + radius);
        sort_few(values, side);
        FULLY_UNROLLED
        for (int32_t row = 0; row < side; row++)
            columns[row][column] = values[row];
    }
    EACH_LANE (lane)
        medians[lane] = median_of_columns(columns, RUN_ALIGNMENT - radius + lane, side) + 0.0f;
    return !has_nan;
}

/* By bits */

/* Keys are integers in the order of the floats. */
PORTABLE float float_of_key(int32_t key) {
    return bits_to_float((uint32_t)(key < 0 ? key ^ INT32_MAX : key));
}

/* With `limits` NULL, counts those that are not NaN. */
SPECIALISED void count_below(const float *corner, int32_t side, const float *__restrict limits,
                             int32_t *__restrict counts) {
    EACH_LANE (lane)
        counts[lane] = 0;
    ROLLED
    for (int32_t row = 0; row < side; row++) {
        for (int32_t column = 0; column < side; column++) {
            const float *samples = corner + window_place(column, row);
            EACH_LANE (lane)
                counts[lane] +=
                    limits ? samples[lane] < limits[lane] : samples[lane] == samples[lane];
        }
    }
}

/* The greatest float below which no more than the median's rank lie, from its highest bit down. */
PORTABLE void median_by_bits(const float *corner, int32_t side, float *__restrict medians) {
    const int32_t infinity = 0x7f800000;
    int32_t keys[RUN], totals[RUN], counts[RUN];
    count_below(corner, side, NULL, totals);
    EACH_LANE (lane)
        keys[lane] = INT32_MIN;
    ROLLED
    for (uint32_t bit = 1u << 31; bit > 0; bit >>= 1) {
        float limits[RUN];
        EACH_LANE (lane)
            limits[lane] = float_of_key((int32_t)((uint32_t)keys[lane] ^ bit));
        count_below(corner, side, limits, counts);
        EACH_LANE (lane) {
            const int32_t trial = (int32_t)((uint32_t)keys[lane] ^ bit);
            keys[lane] =
                (2 * counts[lane] < totals[lane]) & (trial <= infinity) ? trial : keys[lane];
        }
    }
    /* Without samples, a key stays that of a NaN. */
    EACH_LANE (lane)
        medians[lane] = float_of_key(keys[lane]);
}

SPECIALISED void median_unit(const Step *step, uint32_t unit, int32_t method, Window *window) {
    const Image source = step->source, target = step->target;
    const Tile tile = tile_at(&target, median_tiling(step), unit);
    const Border border = plane_border(step->float_median.borders, tile.plane, source.channels);
    const int32_t radius = method == MEDIAN_BY_BITS ? step->float_median.radius : method + 1;
    const int32_t margin = align_to_run(radius);
    const Tile area = {tile.plane, tile.x - margin, tile.y - radius, tile.width + margin + radius,
                       tile.height + 2 * radius};
    window_fill(window->samples, &source, area, border, unit_scale(source.type));
    EACH_RUN (x, y, tile.width, tile.height) {
        const float *start = window->samples + window_place(x, y);
        float medians[RUN];
        if (method == MEDIAN_BY_BITS || !median_by_networks(start, radius, medians))
            median_by_bits(start + margin - radius, 2 * radius + 1, medians);
        run_store(&target, tile.plane, tile.x + x, tile.y + y, medians);
    }
}
