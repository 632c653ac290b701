/* The primitives that have kernels. */
#pragma once

#include "kernels/kernel.h"

#ifdef __cplusplus
extern "C" {
#endif

extern const CudaPrimitive CUDA_DELIVER, CUDA_INTERLEAVE, CUDA_MAP, CUDA_CONVOLVE, CUDA_SEPARABLE;
extern const CudaPrimitive CUDA_RESAMPLE, CUDA_PLACE, CUDA_JPEG_DECODE, CUDA_JPEG_ENCODE;
extern const CudaPrimitive CUDA_WARP, CUDA_BLEND, CUDA_MEDIAN, CUDA_EXTREME, CUDA_BILATERAL;
extern const CudaPrimitive CUDA_HISTOGRAM, CUDA_CLAHE, CUDA_BOUNDS, CUDA_YUV;
extern const CudaPrimitive CUDA_PNG_DECODE, CUDA_PNG_ENCODE, CUDA_VP8_ENCODE, CUDA_AV1_ENCODE,
    CUDA_TENSOR;
extern const CudaPrimitive CUDA_PALETTE, CUDA_DITHER, CUDA_ARITHMETIC, CUDA_FLOAT_CONVOLVE;
extern const CudaPrimitive CUDA_FLOAT_RESAMPLE, CUDA_PROJECT, CUDA_FOOTPRINT, CUDA_FLOAT_MEDIAN;
extern const CudaPrimitive CUDA_CANNY, CUDA_DENOISE, CUDA_STATISTICS;

#ifdef __cplusplus
}
#endif
