/* The kernels of the pixel primitives. */
#pragma once

#include "kernels/kernel.h"

#ifdef __cplusplus
extern "C" {
#endif

extern const CudaPrimitive CUDA_INTERLEAVE, CUDA_MAP, CUDA_CONVOLVE, CUDA_SEPARABLE;

extern const Kernel KERNEL_INTERLEAVE, KERNEL_MAP;
extern const Kernel KERNEL_CONVOLVE_NARROW, KERNEL_CONVOLVE_WIDE;
extern const Kernel KERNEL_SEPARABLE_32, KERNEL_SEPARABLE_64, KERNEL_SEPARABLE_96;
extern const Kernel KERNEL_SEPARABLE_LINES;

/* The passes of convolve_wide.cu, which takes whatever the two fast kernels do not. */
void describe_convolve_wide(const Step *step, StepWork *work);
void describe_separable_lines(const Step *step, StepWork *work);

#ifdef __cplusplus
}
#endif
