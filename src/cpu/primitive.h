/* What the CPU back end needs of each primitive. */
#pragma once

#include "cpu/taps.h"
#include "cpu/tiles.h"

enum { PRIMITIVE_MAX_VARIANTS = 8 };

enum {
    FLAT_MAX_HEIGHT = 64, /* for cpu_separable_flat */
    LINE_LENGTH = 6144,
    TILE_CELLS = 136 * 1024,
    MAX_TAPS = 2 * KERNEL_MAX_SIDE * KERNEL_MAX_SIDE,
};

/* One thread's working memory. Most steps touch a small part of it. */
typedef struct {
    _Alignas(64) int32_t cells[TILE_CELLS]; /* a tile with its halo */
    int32_t values[LINE_LENGTH];            /* a line as it was read */
    int32_t line_cells[LINE_LENGTH];
    int32_t results[LINE_LENGTH];
    int32_t columns[LINE_LENGTH]; /* for a Span */
    Tap taps[MAX_TAPS];
    Instructions instructions;
} Buffers;

typedef void SliceRunner(const Slice *slice, Buffers *buffers);

typedef struct {
    /* A pass's `variant` is an index into `variants`; the back end makes it unique. */
    void (*describe)(const Step *step, StepWork *work);
    SliceRunner *run[INSTRUCTIONS_COUNT];
    /* A name for each inner loop, since the cost model scales each on its own. */
    const char *variants[PRIMITIVE_MAX_VARIANTS];
} CpuPrimitive;

extern const CpuPrimitive cpu_interleave, cpu_map, cpu_convolve, cpu_separable, cpu_mean;
extern const CpuPrimitive cpu_resample, cpu_place, cpu_warp, cpu_blend, cpu_median, cpu_extreme;
extern const CpuPrimitive cpu_bilateral, cpu_histogram, cpu_clahe, cpu_bounds;
extern const CpuPrimitive cpu_tensor, cpu_separable_flat, cpu_yuv, cpu_palette, cpu_dither;
extern const CpuPrimitive cpu_arithmetic, cpu_float_convolve, cpu_float_resample, cpu_project;
extern const CpuPrimitive cpu_footprint, cpu_float_median, cpu_canny, cpu_denoise, cpu_statistics;

/* Defines a CpuPrimitive; the names of its variants come last. `run` and all that it calls in its
 * file are compiled, and so vectorised, once for each instruction set. target_clones would do that
 * through an ifunc, which crashes under ThreadSanitizer. Sanitizers stop vectorising, so there the
 * copies would only repeat the plain code, at great cost in build time. */
#if defined __x86_64__ && defined SANITIZED
#define CPU_PRIMITIVE(name, describe, run, ...)                                                    \
    const CpuPrimitive name = {describe, {run, run, run}, {__VA_ARGS__}}
#elif defined __x86_64__
#define CPU_PRIMITIVE(name, describe, run, ...)                                                    \
    TARGET_AVX2                                                                                    \
    __attribute__((flatten)) static void run##_avx2(const Slice *slice, Buffers *buffers) {        \
        run(slice, buffers);                                                                       \
    }                                                                                              \
    TARGET_AVX512                                                                                  \
    __attribute__((flatten)) static void run##_avx512(const Slice *slice, Buffers *buffers) {      \
        run(slice, buffers);                                                                       \
    }                                                                                              \
    const CpuPrimitive name = {describe, {run, run##_avx2, run##_avx512}, {__VA_ARGS__}}
#else
#define CPU_PRIMITIVE(name, describe, run, ...)                                                    \
    const CpuPrimitive name = {describe, {run}, {__VA_ARGS__}}
#endif
