/* What the CPU back end needs of each primitive. */
#pragma once

#include "cpu/taps.h"
#include "cpu/tiles.h"

/* One for each inner loop, since the cost model scales each on its own. */
typedef enum {
    VARIANT_INTERLEAVE,
    VARIANT_DEINTERLEAVE,
    VARIANT_MAP,
    VARIANT_CONVOLVE_PAIRED,
    VARIANT_CONVOLVE_WIDE,
    VARIANT_MAGNITUDE,
    VARIANT_SEPARABLE_PAIRED,
    VARIANT_SEPARABLE_WIDE,
    VARIANT_HORIZONTAL_PAIRED,
    VARIANT_HORIZONTAL_WIDE,
    VARIANT_VERTICAL_PAIRED,
    VARIANT_VERTICAL_WIDE,
    VARIANT_MEAN_VERTICAL,
    VARIANT_MEAN_HORIZONTAL,
    VARIANT_MEAN_HORIZONTAL_WIDE,
    VARIANT_RESAMPLE_ROWS,
    VARIANT_RESAMPLE_COLUMNS,
    VARIANT_PLACE,
    VARIANT_TRANSPOSE,
    VARIANT_COUNT,
} CpuVariant;

enum {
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
} Bench;

typedef void SliceRunner(const Slice *slice, Bench *bench);

typedef struct {
    void (*describe)(const Step *step, StepWork *work);
    SliceRunner *run[INSTRUCTIONS_COUNT];
} CpuPrimitive;

extern const CpuPrimitive cpu_interleave, cpu_map, cpu_convolve, cpu_separable, cpu_mean;
extern const CpuPrimitive cpu_resample, cpu_place;

/* Defines a CpuPrimitive. `run` and all that it calls in its file are compiled, and so vectorised,
 * once for each instruction set. target_clones would do that through an ifunc, which crashes under
 * ThreadSanitizer. */
#ifdef __x86_64__
#define CPU_PRIMITIVE(name, describe, run)                                                         \
    TARGET_AVX2                                                                                    \
    __attribute__((flatten)) static void run##_avx2(const Slice *slice, Bench *bench) {            \
        run(slice, bench);                                                                         \
    }                                                                                              \
    TARGET_AVX512                                                                                  \
    __attribute__((flatten)) static void run##_avx512(const Slice *slice, Bench *bench) {          \
        run(slice, bench);                                                                         \
    }                                                                                              \
    const CpuPrimitive name = {describe, {run, run##_avx2, run##_avx512}}
#else
#define CPU_PRIMITIVE(name, describe, run) const CpuPrimitive name = {describe, {run}}
#endif
