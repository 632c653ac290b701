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
        __typeof__(Sample) *__restrict written = AS_RUN(Sample, address);                          \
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

/* On the GPU a run is in registers, which cannot be indexed. */
PORTABLE void run_set(float *run, int32_t index, float value) {
#ifdef __CUDA_ARCH__
    EACH_LANE (lane)
        run[lane] = lane == index ? value : run[lane];
#else
    run[index] = value;
#endif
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

/* For what border_index gives, where the result is not used for the constant. */
PORTABLE int32_t readable(int32_t index) {
    return index < 0 ? 0 : index;
}

/* As run_load for `count` runs below each other, which may lie anywhere. Those from row `end` on
 * repeat the one before. Nothing branches between the loads, so that they are under way together.
 */
SPECIALISED void runs_fetch(Image image, int32_t plane, int32_t x, int32_t y, int32_t end,
                            Border border, float scale, int32_t count, float (*runs)[RUN]) {
    int32_t rows[FILLED_STACK > STACK ? FILLED_STACK : STACK];
    FULLY_UNROLLED
    for (int32_t level = 0; level < count; level++)
        rows[level] = lesser(y + level, end - 1);
    const bool is_between_sides = x >= 0 && x + RUN <= image.width;
    const bool is_inside = is_between_sides && y >= 0 && rows[count - 1] < image.height;
    if (!is_inside) {
        FULLY_UNROLLED
        for (int32_t level = 0; level < count; level++)
            rows[level] = border_index(border, rows[level], image.height);
    }
    if (is_between_sides) {
        FULLY_UNROLLED
        for (int32_t level = 0; level < count; level++)
            run_load(&image, plane, x, readable(rows[level]), scale, runs[level]);
        if (is_inside || border != BORDER_CONSTANT)
            return;
    }
    FULLY_UNROLLED
    for (int32_t level = 0; level < count; level++)
        run_fill(runs[level], 0);
    /* Unrolled, this would cost every caller registers. */
    ROLLED
    for (int32_t next = 0; next < RUN; next++) {
        const int32_t column = border_index(border, x + next, image.width);
        FULLY_UNROLLED
        for (int32_t level = 0; level < count; level++) {
            const uint8_t *row = image_row(&image, plane, readable(rows[level]));
            const float sample = float_at(row, image.type, readable(column));
            run_set(runs[level], next, ((rows[level] | column) < 0 ? 0 : sample) * scale);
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

SPECIALISED void fill_from(Image image, float *window, Tile area, Border border, float scale) {
    EACH_STACK (x, y, area.width, area.height, FILLED_STACK) {
        float runs[FILLED_STACK][RUN];
        runs_fetch(image, area.plane, area.x + x, area.y + y, area.y + area.height, border, scale,
                   FILLED_STACK, runs);
        FULLY_UNROLLED
        for (int32_t level = 0; level < FILLED_STACK; level++) {
            if (y + level < area.height)
                window_store(window, x, y + level, runs[level]);
        }
    }
}

/* `area` may reach beyond the image. */
SPECIALISED void window_fill(float *window, const Image *image, Tile area, Border border,
                             float scale) {
    WITH_TYPE(*image, fill_from, window, area, border, scale);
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
