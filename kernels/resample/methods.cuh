// The two ways to resample. Each adds its passes, given where its kernels start in CUDA_RESAMPLE.
#pragma once

#include "kernels/batch.cuh"

// For 8-bit samples that shrink by up to about 4. Returns false, and adds nothing, for others.
constexpr int RESAMPLE_TILE_KERNEL_COUNT = 2;
extern const CudaKernel RESAMPLE_TILE_KERNELS[RESAMPLE_TILE_KERNEL_COUNT];
bool add_tile_pass(const Step &step, int first_kernel, StepWork *work);

extern const CudaKernel RESAMPLE_SWEEP_KERNELS[3];
void add_sweep_passes(const Step &step, int first_kernel, StepWork *work);
