/* A back end with memory of its own, like a GPU, that does its work on the CPU and
 * misbehaves on cue. Once `runs_codecs` is set, the GPU codecs' models do their work. */
#pragma once

#include "image/backend.h"

#include <stdatomic.h>

typedef struct {
    Backend backend;
    Backend *cpu;

    atomic_bool paused;              /* rounds wait while this is set */
    atomic_bool dead;                /* rounds fail while this is set */
    atomic_bool holds_serial_passes; /* they stay unfinished while this is set */
    atomic_int turns, rounds_started, rounds_after_death, low_priority_rounds, largest_batch;

    /* A site filter leaves its target alone, and claims that each wave of blocks takes this long.
     */
    double (*filter_block_ms)(const Step *step);
    atomic_int loaded_filters;
} FakeGpu;

FakeGpu *fake_gpu_new(size_t memory_bytes);
