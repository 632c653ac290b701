/* What every CUDA kernel has in common. A kernel takes one SliceBatch, and runs one thread block
 * for each unit of each of its slices. Nothing in this folder allocates, waits or exits. */
#pragma once

#include "image/work.h"

#include <assert.h>

enum { PRIMITIVE_MAX_KERNELS = 20, TRANSFER_UNIT_BYTES = 64 << 10 };

/* Sixteen bytes, so that a warp reads 32 of them with one load. */
typedef struct __attribute__((aligned(16))) {
    uint32_t end_block;     /* of this slice and all before it */
    uint32_t unit_at_zero;  /* a block's unit is its index plus this, modulo 2^32 */
    uint32_t step_position; /* in bytes from SliceBatch.steps */
    int32_t pass;
} BatchSlice;

/* In device memory. The steps' `table` pointers lead to device copies. */
typedef struct {
    const BatchSlice *slices;
    const uint8_t *steps;
    int32_t slice_count;
    /* Only in a serial pass, whose steps come without their tables. */
    uint32_t turn_cycles;
    uint32_t *unfinished; /* for each slice, in host memory */
} SliceBatch;

typedef struct {
    const char *name;
    const void *function; /* __global__ void (SliceBatch) */
    uint32_t threads;
    /* Dynamic shared memory, at most 48 KiB. NULL for none. */
    size_t (*shared_bytes)(const Step *step);
} CudaKernel;

typedef struct {
    /* A pass's `variant` is an index into `kernels`; the back end makes it unique. */
    void (*describe)(const Step *step, StepWork *work);
    /* Writes the table in the form that the kernels read, unless `packed` is NULL, and returns its
     * size. NULL if they read the step's own table. */
    size_t (*pack_table)(const Step *step, uint8_t *packed);
    const CudaKernel *kernels[PRIMITIVE_MAX_KERNELS];
} CudaPrimitive;

/* For estimates of work: what one multiprocessor gets through in a cycle. */
#define BYTES_PER_CYCLE 12.0f
#define MATRIX_PRODUCTS_PER_CYCLE 0.5f

static inline void add_pass(StepWork *work, int32_t kernel, size_t units, float unit_work) {
    assert(work->pass_count < STEP_MAX_PASSES);
    Pass pass = {kernel, (uint32_t)units, unit_work, 0, SERIAL_NONE, 0};
    work->passes[work->pass_count++] = pass;
}

/* For a pass that unusual data can make far slower than the cost model has seen it. */
static inline void add_bounded_pass(StepWork *work, int32_t kernel, size_t units, float unit_work,
                                    float worst_unit_work) {
    add_pass(work, kernel, units, unit_work);
    work->passes[work->pass_count - 1].worst_unit_work = worst_unit_work;
}

/* `total_work` is that of all units and turns together, on a busy multiprocessor. */
static inline void add_serial_pass(StepWork *work, int32_t kernel, Serial serial, size_t units,
                                   int32_t resident_units, float total_work) {
    add_pass(work, kernel, units, total_work / (float)units);
    work->passes[work->pass_count - 1].serial = serial;
    work->passes[work->pass_count - 1].resident_units = resident_units;
}

/* For a step that crosses the bus, whether by kernel or by copy engine. */
static inline void describe_transfer(const Step *step, StepWork *work) {
    const float bus_slowdown = 50; /* PCIe against device memory */
    size_t bytes = image_bytes(&step->source);
    size_t units = align_up(bytes, TRANSFER_UNIT_BYTES) / TRANSFER_UNIT_BYTES;
    add_pass(work, 0, units, (float)bytes / (float)units * bus_slowdown / BYTES_PER_CYCLE);
}
