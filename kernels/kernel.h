/* What every CUDA kernel has in common. A kernel takes one Batch, and runs one thread block for
 * each unit of each of its slices. Nothing in this folder allocates, waits or exits. */
#pragma once

#include "image/work.h"

typedef enum {
    VARIANT_UPLOAD,
    VARIANT_DOWNLOAD,
    VARIANT_INTERLEAVE,
    VARIANT_MAP,
    VARIANT_CONVOLVE_NARROW,
    VARIANT_CONVOLVE_WIDE,
    VARIANT_SEPARABLE_32,
    VARIANT_SEPARABLE_64,
    VARIANT_SEPARABLE_96,
    VARIANT_SEPARABLE_LINES,
    VARIANT_COUNT,
} CudaVariant;

/* Sixteen bytes, so that a warp reads 32 of them with one load. */
typedef struct __attribute__((aligned(16))) {
    uint32_t end_block;     /* of this slice and all before it */
    uint32_t unit_at_zero;  /* a block's unit is its index plus this, modulo 2^32 */
    uint32_t step_position; /* in bytes from Batch.steps */
    int32_t pass;
} BatchSlice;

/* In device memory. The steps' `table` pointers lead to device copies. */
typedef struct {
    const BatchSlice *slices;
    const uint8_t *steps;
    int32_t slice_count;
} Batch;

typedef struct {
    const char *name;
    const void *function; /* __global__ void (Batch) */
    uint32_t threads;
    /* Dynamic shared memory, at most 48 KiB. NULL for none. */
    size_t (*shared_bytes)(const Step *step);
} Kernel;

typedef struct {
    void (*describe)(const Step *step, StepWork *work);
    /* Writes the table in the form that the kernels read, unless `packed` is NULL, and returns its
     * size. NULL if they read the step's own table. */
    size_t (*pack_table)(const Step *step, uint8_t *packed);
} CudaPrimitive;

/* For estimates of work: what one multiprocessor gets through in a cycle. */
#define BYTES_PER_CYCLE 12.0f
#define MATRIX_PRODUCTS_PER_CYCLE 0.5f

static inline void add_pass(StepWork *work, CudaVariant variant, size_t units, float unit_work) {
    Pass pass = {(int32_t)variant, (uint32_t)units, unit_work};
    work->passes[work->pass_count++] = pass;
}
