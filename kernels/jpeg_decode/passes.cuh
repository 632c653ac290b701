// What the decoder's kernels share.
#pragma once

#include "kernels/jpeg_decode/progression.h"
#include "kernels/sums.cuh"

#if __CUDA_ARCH__ >= 800
#include <cuda_pipeline_primitives.h>
#endif

namespace jpeg_decode {

extern const CudaKernel SURVEY, UNSTUFF, SYNCHRONISE, REPAIR, RECORD, SUM_DC;
extern const CudaKernel PLANES, COLOUR, REDUCED_PLANES, REDUCED_COLOUR;
// For files of several scans.
extern const CudaKernel SURVEY_SCANS, UNSTUFF_SCANS, WALK_SCANS;
extern const CudaKernel GATHER_PLANES, GATHER_COLOUR, GATHER_REDUCED_PLANES, GATHER_REDUCED_COLOUR;

// For __launch_bounds__, which must not ask for more threads than a multiprocessor holds.
constexpr int resident_blocks(int threads, int wanted) {
#if __CUDA_ARCH__ == 750
    constexpr int MOST_THREADS = 1024;
#else
    constexpr int MOST_THREADS = 1536;
#endif
    return wanted * threads <= MOST_THREADS ? wanted : MOST_THREADS / threads;
}

__device__ inline const Decoder *decoder_of(const Unit &unit) {
    auto decoder = static_cast<const Decoder *>(unit.step.table);
    assume_global(decoder);
    return decoder;
}

__device__ inline const Progression *progression_of(const Unit &unit) {
    return reinterpret_cast<const Progression *>(decoder_of(unit));
}

__device__ inline void report(const Unit &unit, JpegIrregularity verdict) {
    if (verdict != JPEG_REGULAR && atomicExch(&decoder_of(unit)->status->irregular, 1) == 0)
        *unit.step.irregularity = verdict;
}

// A barrier, since another unit may report between two threads' looks.
__device__ inline bool is_abandoned(const Decoder *decoder) {
    return __syncthreads_or(decoder->status->irregular);
}

// To shared memory. Both are aligned to, and `bytes` is a multiple of, sixteen.
template <int Threads>
__device__ void start_copy(void *target, const void *source, uint32_t bytes) {
#pragma unroll 1
    for (uint32_t index = threadIdx.x; index < bytes / sizeof(uint4); index += Threads) {
#if __CUDA_ARCH__ >= 800
        __pipeline_memcpy_async(static_cast<uint4 *>(target) + index,
                                static_cast<const uint4 *>(source) + index, sizeof(uint4));
#else
        static_cast<uint4 *>(target)[index] = static_cast<const uint4 *>(source)[index];
#endif
    }
}

__device__ inline void finish_copies() {
#if __CUDA_ARCH__ >= 800
    __pipeline_commit();
    __pipeline_wait_prior(0);
#endif
    __syncthreads();
}

} // namespace jpeg_decode
