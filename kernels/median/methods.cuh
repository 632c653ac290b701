// The median's three methods. Each adds its pass, given where its kernels start in CUDA_MEDIAN.
#pragma once

#include "kernels/batch.cuh"

// For small windows. Kernels are by depth, then by radius.
constexpr int VOTING_MAX_RADIUS = 4;
extern const Kernel MEDIAN_VOTING_KERNELS[2 * VOTING_MAX_RADIUS];
void add_voting_pass(const Step &step, int first_kernel, StepWork *work);

// For larger windows of 8-bit samples.
extern const Kernel MEDIAN_SLIDING_KERNEL;
void add_sliding_pass(const Step &step, int first_kernel, StepWork *work);

// For larger windows of 16-bit samples. Kernels are by the number of samples that they sort.
constexpr int SORTING_SIZES = 3;
extern const Kernel MEDIAN_SORTING_KERNELS[SORTING_SIZES];
void add_sorting_pass(const Step &step, int first_kernel, StepWork *work);
