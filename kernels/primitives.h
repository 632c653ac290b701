/* The primitives that have kernels. */
#pragma once

#include "kernels/kernel.h"

#ifdef __cplusplus
extern "C" {
#endif

extern const CudaPrimitive CUDA_DELIVER, CUDA_INTERLEAVE, CUDA_MAP, CUDA_CONVOLVE, CUDA_SEPARABLE;
extern const CudaPrimitive CUDA_RESAMPLE, CUDA_PLACE, CUDA_JPEG_DECODE, CUDA_JPEG_ENCODE;

#ifdef __cplusplus
}
#endif
