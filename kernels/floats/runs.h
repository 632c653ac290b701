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

enum { TILE_WIDTH = 128, TILE_HEIGHT = 32, TILE_THREADS = 256 };

/* A window is a tile with its neighbours, in shared memory. */
enum { WINDOW_HALO = 32, WINDOW_WIDTH = TILE_WIDTH + WINDOW_HALO, WINDOW_HEIGHT = 48 };

/* Runs start at a multiple of this, in images and in windows. */
enum { RUN_ALIGNMENT = 4 };

/* A stack is the runs below each other that one thread takes, so that they share their weights and
 * their wait for memory. A unit's operations are bounded for each column of its tile. */
#ifdef __CUDACC__
enum { RUN = 4, RUNS_ABREAST = 32, STACK = 4, FILLED_STACK = 6 };
enum { OPERATIONS_PER_CYCLE = 80, COLUMN_OPERATIONS = 1 << 19 };
#else
enum { RUN = 32, RUNS_ABREAST = 1, STACK = 2, FILLED_STACK = 1 };
enum { OPERATIONS_PER_CYCLE = 6, COLUMN_OPERATIONS = 1 << 16 };
#endif

#ifdef __CUDA_ARCH__
/* Threads take the stacks in reading order, so that none idles beside a window's odd width. */
#define EACH_STACK(column, row, width, height, rows)                                               \
    EACH_THREAD (stack_thread, TILE_THREADS)                                                       \
        for (int32_t stack_index = stack_thread, abreast = ((width) + RUN - 1) / uint32_t(RUN),    \
                     row, column;                                                                  \
             row = __fdividef(stack_index + 0.5f, abreast),                                        \
                     column = (stack_index - row * abreast) * RUN, (row *= (rows)) < (height);     \
             stack_index += TILE_THREADS)
/* Like EACH_THREAD for a grid of threads, but with no barrier, and in an order that vectorises. */
#define EACH_CELL(column, row, width, height)                                                      \
    for (int32_t column = threadIdx.x % (width), row = threadIdx.x / (width); row < (height);      \
         row = (height))
#else
#define EACH_STACK(column, row, width, height, rows)                                               \
    for (int32_t row = 0; (row) < (height); (row) += (rows))                                       \
        for (int32_t column = 0; (column) < (width); (column) += RUN)
#define EACH_CELL(column, row, width, height)                                                      \
    for (int32_t row = 0; (row) < (height); (row)++)                                               \
        for (int32_t column = 0; (column) < (width); (column)++)
#endif

#define EACH_RUN(column, row, width, height) EACH_STACK (column, row, width, height, 1)

/* On the CPU too, so that the loop around it can be vectorised, which sanitizers prevent anyway. */
#if defined __CUDACC__ || defined SANITIZED
#define FULLY_UNROLLED UNROLLED
#else
#define FULLY_UNROLLED _Pragma("GCC unroll 32")
#endif

#ifdef __CUDA_ARCH__
#define ON_GPU_UNROLLED_BY(times) _Pragma(QUOTED(unroll times))
#define QUOTED(words) #words
#else
#define ON_GPU_UNROLLED_BY(times)
#endif

#define EACH_LANE(lane) UNROLLED for (int32_t lane = 0; (lane) < RUN; (lane)++)
#define EACH_LEVEL(level) FULLY_UNROLLED for (int32_t level = 0; (level) < STACK; (level)++)

#define RUN_ALIGNED __attribute__((aligned(RUN * sizeof(float))))
#define AS_RUN(Sample, address)                                                                    \
    ((Sample *)__builtin_assume_aligned(address, RUN_ALIGNMENT * sizeof(Sample)))

/* The GPU's compiler would move the samples one by one, unless they are one object. */
#ifdef __CUDA_ARCH__
template <typename Sample>
struct alignas(RUN * sizeof(Sample)) Run {
    Sample lanes[RUN];
};
#define READ_RUN(Sample, name, address)                                                            \
    const Run<Sample> name##_run = *(const Run<Sample> *)(address);                                \
    const Sample *const name = name##_run.lanes
#define WRITE_RUN(Sample, address, lane, value)                                                    \
    do {                                                                                           \
        Run<Sample> written;                                                                       \
        EACH_LANE (lane)                                                                           \
            written.lanes[lane] = (Sample)(value);                                                 \
        *(Run<Sample> *)(address) = written;                                                       \
    } while (0)
#else
#define READ_RUN(Sample, name, address) const Sample *const name = AS_RUN(const Sample, address)
#define WRITE_RUN(Sample, address, lane, value)                                                    \
    do {                                                                                           \
        Sample *__restrict written = AS_RUN(Sample, address);                                      \
        EACH_LANE (lane)                                                                           \
            written[lane] = (Sample)(value);                                                       \
    } while (0)
#endif

PORTABLE int32_t align_to_run(int32_t columns) {
    return divide_up(columns, RUN_ALIGNMENT) * RUN_ALIGNMENT;
}

/* Tiles */

/* Costly samples come in fewer rows, so that a unit stays short. */
PORTABLE Tiling tiling_by_cost(int32_t operations, int32_t planes) {
    Tiling tiling = {TILE_WIDTH, TILE_HEIGHT, planes};
    while (tiling.height > 1 && tiling.height * operations > COLUMN_OPERATIONS)
        tiling.height /= 2;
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

/* It passes NaN over. Which zero it chooses differs between the back ends, so a result has 0 added
 * to it. */
PORTABLE float greater_float(float kept, float other) {
#ifdef __CUDA_ARCH__
    return fmaxf(kept, other);
#else
    return (other > kept) | (kept != kept) ? other : kept;
#endif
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

PORTABLE void run_keep_greater(float *__restrict extremes, const float *__restrict run) {
    EACH_LANE (lane)
        extremes[lane] = greater_float(extremes[lane], run[lane]);
}

/* The run lies within the row and its padding. */
PORTABLE void run_load(const Image *image, int32_t plane, int32_t x, int32_t y, float scale,
                       float *__restrict run) {
    const uint8_t *row = image_row(image, plane, y);
    assume_global(row);
    if (image->type == SAMPLE_U8) {
        READ_RUN(uint8_t, samples, row + x);
        EACH_LANE (lane)
            run[lane] = small_to_float(samples[lane]) * scale;
    } else if (image->type == SAMPLE_U16) {
        READ_RUN(uint16_t, samples, (const uint16_t *)row + x);
        EACH_LANE (lane)
            run[lane] = small_to_float(samples[lane]) * scale;
    } else {
        READ_RUN(float, samples, (const float *)row + x);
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
    if (image->type == SAMPLE_U8)
        WRITE_RUN(uint8_t, row + x, lane, float_to_level(run[lane], UINT8_MAX));
    else if (image->type == SAMPLE_U16)
        WRITE_RUN(uint16_t, (uint16_t *)row + x, lane, float_to_level(run[lane], UINT16_MAX));
    else
        WRITE_RUN(float, (float *)row + x, lane, plain_nan(run[lane]));
}

PORTABLE bool lies_inside(const Image *image, int32_t x, int32_t y, int32_t rows) {
    return x >= 0 && x + RUN <= image->width && y >= 0 && y + rows <= image->height;
}

/* Calls a SPECIALISED function whose first parameter is the image, with its type as a constant. */
#define WITH_TYPE(image, function, ...)                                                            \
    ((image).type == SAMPLE_F32   ? function(of_type(image, SAMPLE_F32), __VA_ARGS__)              \
     : (image).type == SAMPLE_U16 ? function(of_type(image, SAMPLE_U16), __VA_ARGS__)              \
                                  : function(of_type(image, SAMPLE_U8), __VA_ARGS__))

SPECIALISED Image of_type(Image image, SampleType type) {
    image.type = type;
    return image;
}

/* Windows */

typedef struct {
    RUN_ALIGNED float samples[WINDOW_HEIGHT * WINDOW_WIDTH];
} Window;

PORTABLE int32_t window_place(int32_t x, int32_t y) {
    return y * WINDOW_WIDTH + x;
}

PORTABLE void window_store(float *window, int32_t x, int32_t y, const float *__restrict run) {
    WRITE_RUN(float, window + window_place(x, y), lane, run[lane]);
}

/* All the loads come before the first store, so that they are under way together. */
SPECIALISED void fill_stack(Image image, float *window, Tile area, int32_t x, int32_t y,
                            float scale) {
    float runs[FILLED_STACK][RUN];
    UNROLLED
    for (int32_t level = 0; level < FILLED_STACK; level++)
        run_load(&image, area.plane, area.x + x, area.y + lesser(y + level, area.height - 1), scale,
                 runs[level]);
    UNROLLED
    for (int32_t level = 0; level < FILLED_STACK; level++) {
        if (y + level < area.height)
            window_store(window, x, y + level, runs[level]);
    }
}

/* `area` may reach beyond the image. */
PORTABLE void window_fill(float *window, const Image *image, Tile area, Border border,
                          float scale) {
    EACH_STACK (x, y, area.width, area.height, FILLED_STACK) {
        const int32_t end = lesser(y + FILLED_STACK, area.height);
        if (lies_inside(image, area.x + x, area.y + y, end - y)) {
            WITH_TYPE(*image, fill_stack, window, area, x, y, scale);
            continue;
        }
        ROLLED
        for (int32_t row = y; row < end; row++) {
            float run[RUN];
            run_fetch(image, area.plane, area.x + x, area.y + row, border, scale, run);
            window_store(window, x, row, run);
        }
    }
}

/* `count` samples of a window, which is a multiple of RUN_ALIGNMENT. On the GPU they go to `copy`
 * with wide loads, since narrow ones would meet in the same banks. */
SPECIALISED const float *window_view(const float *start, int32_t count __attribute__((unused)),
                                     float *copy __attribute__((unused))) {
#ifdef __CUDA_ARCH__
    UNROLLED
    for (int32_t first = 0; first < count; first += RUN) {
        READ_RUN(float, samples, start + first);
        run_copy(copy + first, samples);
    }
    return copy;
#else
    return start;
#endif
}

/* A run and the group of samples after it, as a filter moves along a row. `copy` holds the view
 * before this one, unless this is the first. */
enum { SLIDING_VIEW = RUN + RUN_ALIGNMENT };

SPECIALISED const float *window_slide(const float *start, bool is_first __attribute__((unused)),
                                      float *copy __attribute__((unused))) {
#ifdef __CUDA_ARCH__
    if (is_first)
        window_view(start, RUN, copy + RUN);
    run_copy(copy, copy + RUN);
    window_view(start + RUN, RUN, copy + RUN);
    return copy;
#else
    return start;
#endif
}
