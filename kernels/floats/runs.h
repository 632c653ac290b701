/* Lets a filter be written once for both back ends. A unit is a tile, and its rows are cut into
 * runs of neighbouring samples. On the GPU a thread takes a run, which it moves with one
 * instruction. On the CPU a run is longer, and the loops over its lanes are vectorised.
 *
 * Code inside EACH_RUN obeys the rules of EACH_THREAD. A row's last run reaches into its padding.
 */
#pragma once

#include "image/tiling.h"
#include "kernels/block.h"
#include "kernels/kernel.h"

enum { TILE_WIDTH = 128, TILE_HEIGHT = 16, TILE_THREADS = 256 };

/* A window is a tile with its neighbours, in shared memory. */
enum { WINDOW_HALO = 32, WINDOW_WIDTH = TILE_WIDTH + WINDOW_HALO };

/* Runs start at a multiple of this, in images and in windows. */
enum { RUN_ALIGNMENT = 4 };

#ifdef __CUDACC__
enum { RUN = 4, RUNS_ABREAST = 32, OPERATIONS_PER_CYCLE = 48 };
#else
enum { RUN = 32, RUNS_ABREAST = 1, OPERATIONS_PER_CYCLE = 6 };
#endif

#ifdef __CUDA_ARCH__
#define EACH_RUN(column, row, width, height)                                                       \
    EACH_THREAD (run_thread, TILE_THREADS)                                                         \
        for (int32_t row = run_thread / RUNS_ABREAST; row < (height);                              \
             row += TILE_THREADS / RUNS_ABREAST)                                                   \
            for (int32_t column = run_thread % RUNS_ABREAST * RUN; column < (width);               \
                 column += RUNS_ABREAST * RUN)
/* Like EACH_THREAD for a grid of threads, but with no barrier, and in an order that vectorises. */
#define EACH_CELL(column, row, width, height)                                                      \
    for (int32_t column = threadIdx.x % (width), row = threadIdx.x / (width); row < (height);      \
         row = (height))
#else
#define EACH_RUN(column, row, width, height)                                                       \
    for (int32_t row = 0; (row) < (height); (row)++)                                               \
        for (int32_t column = 0; (column) < (width); (column) += RUN)
#define EACH_CELL(column, row, width, height)                                                      \
    for (int32_t row = 0; (row) < (height); (row)++)                                               \
        for (int32_t column = 0; (column) < (width); (column)++)
#endif

/* On the CPU too, so that the loop around it can be vectorised, which sanitizers prevent anyway. */
#if defined __CUDACC__ || defined SANITIZED
#define FULLY_UNROLLED UNROLLED
#else
#define FULLY_UNROLLED _Pragma("GCC unroll 32")
#endif

#define EACH_LANE(lane) UNROLLED for (int32_t lane = 0; (lane) < RUN; (lane)++)

#define RUN_ALIGNED __attribute__((aligned(RUN * sizeof(float))))
#define AS_RUN(Sample, address)                                                                    \
    ((Sample *)__builtin_assume_aligned(address, RUN_ALIGNMENT * sizeof(Sample)))

PORTABLE int32_t align_to_run(int32_t columns) {
    return divide_up(columns, RUN_ALIGNMENT) * RUN_ALIGNMENT;
}

/* Tiles */

/* Costly samples come in fewer rows, so that a unit stays short. */
PORTABLE Tiling tiling_by_cost(int32_t operations, int32_t planes) {
    const int32_t column_operations = 1 << 16;
    const Tiling tiling = {TILE_WIDTH, clamp32(column_operations / operations, 1, TILE_HEIGHT),
                           planes};
    return tiling;
}

/* `operations` are for one place in a tile. Reading and writing a float count as about this many.
 */
enum { OPERATIONS_FOR_MEMORY = 30 };

static inline void add_tiled_pass(StepWork *work, int32_t kernel, const Image *image, Tiling tiling,
                                  int32_t operations) {
    const float cycles_for_a_unit = 300;
    const int32_t across = divide_up(image->width, tiling.width);
    const int32_t down = divide_up(image->height, tiling.height);
    const size_t width =
        align_up((size_t)divide_up(image->width, across), (size_t)RUN * RUNS_ABREAST);
    const float places = (float)width * (float)image->height / (float)down;
    add_pass(work, kernel, (size_t)across * (size_t)down * (size_t)tiling.planes,
             cycles_for_a_unit + places * (float)operations / OPERATIONS_PER_CYCLE);
}

/* Samples */

PORTABLE float bits_to_float(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* For a value below 2^23. A GPU adds faster than it converts. */
PORTABLE float small_to_float(uint32_t value) {
    return bits_to_float(value | float_bits(0x1p23f)) - 0x1p23f;
}

/* What brings white to 1. */
PORTABLE float unit_scale(SampleType type) {
    return type == SAMPLE_U8 ? 1.0f / UINT8_MAX : type == SAMPLE_U16 ? 1.0f / UINT16_MAX : 1;
}

/* In the image's own levels. */
PORTABLE float float_at(const uint8_t *row, SampleType type, int32_t x) {
    return type == SAMPLE_U8    ? small_to_float(row[x])
           : type == SAMPLE_U16 ? small_to_float(((const uint16_t *)row)[x])
                                : ((const float *)row)[x];
}

PORTABLE uint32_t float_to_level(float value, uint32_t top) {
    const float positive = value > 0 ? value : 0;
    return map_round(positive < 1 ? positive : 1, top);
}

/* Runs */

PORTABLE void run_fill(float *run, float value) {
    EACH_LANE (lane)
        run[lane] = value;
}

PORTABLE void run_copy(float *__restrict target, const float *__restrict source) {
    EACH_LANE (lane)
        target[lane] = source[lane];
}

/* The run lies within the row and its padding. */
PORTABLE void run_load(const Image *image, int32_t plane, int32_t x, int32_t y, float scale,
                       float *__restrict run) {
    const uint8_t *row = image_row(image, plane, y);
    assume_global(row);
    if (image->type == SAMPLE_U8) {
        const uint8_t *samples = AS_RUN(const uint8_t, row + x);
        EACH_LANE (lane)
            run[lane] = small_to_float(samples[lane]) * scale;
    } else if (image->type == SAMPLE_U16) {
        const uint16_t *samples = AS_RUN(const uint16_t, (const uint16_t *)row + x);
        EACH_LANE (lane)
            run[lane] = small_to_float(samples[lane]) * scale;
    } else {
        const float *samples = AS_RUN(const float, (const float *)row + x);
        EACH_LANE (lane)
            run[lane] = samples[lane] * scale;
    }
}

/* Likewise for a run that may lie anywhere. */
PORTABLE void run_fetch(const Image *image, int32_t plane, int32_t x, int32_t y, Border border,
                        float scale, float *__restrict run) {
    const int32_t source_y = border_index(border, y, image->height);
    if (source_y < 0) {
        run_fill(run, 0 * scale);
    } else if (x >= 0 && x + RUN <= image->width) {
        run_load(image, plane, x, source_y, scale, run);
    } else {
        const uint8_t *row = image_row(image, plane, source_y);
        EACH_LANE (lane) {
            const int32_t source_x = border_index(border, x + lane, image->width);
            run[lane] = (source_x < 0 ? 0 : float_at(row, image->type, source_x)) * scale;
        }
    }
}

PORTABLE void run_store(const Image *image, int32_t plane, int32_t x, int32_t y,
                        const float *__restrict run) {
    uint8_t *row = image_row(image, plane, y);
    assume_global(row);
    if (image->type == SAMPLE_U8) {
        uint8_t *samples = AS_RUN(uint8_t, row + x);
        EACH_LANE (lane)
            samples[lane] = (uint8_t)float_to_level(run[lane], UINT8_MAX);
    } else if (image->type == SAMPLE_U16) {
        uint16_t *samples = AS_RUN(uint16_t, (uint16_t *)row + x);
        EACH_LANE (lane)
            samples[lane] = (uint16_t)float_to_level(run[lane], UINT16_MAX);
    } else {
        float *samples = AS_RUN(float, (float *)row + x);
        EACH_LANE (lane)
            samples[lane] = plain_nan(run[lane]);
    }
}

/* Windows */

PORTABLE int32_t window_place(int32_t x, int32_t y) {
    return y * WINDOW_WIDTH + x;
}

/* `area` may reach beyond the image. */
PORTABLE void window_fill(float *window, const Image *image, Tile area, Border border,
                          float scale) {
    EACH_RUN (x, y, area.width, area.height) {
        float run[RUN];
        run_fetch(image, area.plane, area.x + x, area.y + y, border, scale, run);
        run_copy(AS_RUN(float, window + window_place(x, y)), run);
    }
}

/* A run of a window and the RUN_ALIGNMENT samples after it. On the GPU they go to `copy`, with two
 * wide loads, since narrow ones would meet in the same banks. */
PORTABLE const float *window_view(const float *start, float *copy __attribute__((unused))) {
#ifdef __CUDA_ARCH__
    const float4 first = *(const float4 *)start, second = *(const float4 *)(start + RUN);
    copy[0] = first.x, copy[1] = first.y, copy[2] = first.z, copy[3] = first.w;
    copy[4] = second.x, copy[5] = second.y, copy[6] = second.z, copy[7] = second.w;
    return copy;
#else
    return start;
#endif
}
