// The encoder's kernels, and the sums over a warp that they share.
#pragma once

#include "kernels/batch.cuh"
#include "kernels/jpeg_encode/scratch.h"

namespace jpeg_encode {

// A unit of these is a segment of the source. By EncodingSampling.
extern const CudaKernel COUNT[ENCODING_SAMPLING_COUNT], CODE[ENCODING_SAMPLING_COUNT],
    LEVELS[ENCODING_SAMPLING_COUNT];
extern const CudaKernel PREPARE, LINK, FIT; // a scan
extern const CudaKernel SURVEY, RUNS;       // a tile
extern const CudaKernel CODE_SCANS;         // a segment of a scan
extern const CudaKernel MEASURE, WRITE;     // a group

// Those before it prepare, keep the levels and survey.
constexpr int FIRST_LINK_PASS = 3;
// Of the kernels that code: as many as shared memory holds, on an H100 and on an A100.
#if __CUDA_ARCH__ >= 900
constexpr int RESIDENT_BLOCKS = 8;
#else
constexpr int RESIDENT_BLOCKS = 5;
#endif

#define KERNEL(name, function, threads)                                                            \
    { name, reinterpret_cast<const void *>(function), threads, nullptr }

#define FOR_EACH_SAMPLING(name, function)                                                          \
    {                                                                                              \
        KERNEL(name " 4:2:0", function<ENCODING_420>, ENCODING_SEGMENT_BLOCKS),                    \
            KERNEL(name " 4:2:2", function<ENCODING_422>, ENCODING_SEGMENT_BLOCKS),                \
            KERNEL(name " 4:4:4", function<ENCODING_444>, ENCODING_SEGMENT_BLOCKS),                \
            KERNEL(name " grey", function<ENCODING_GREY>, ENCODING_SEGMENT_BLOCKS)                 \
    }

// Of the lanes up to and including this one.
__device__ inline uint32_t running_sum(uint32_t value) {
#pragma unroll
    for (int distance = 1; distance < WARP; distance *= 2) {
        const uint32_t earlier = __shfl_up_sync(WHOLE_WARP, value, distance);
        value += lane_index() >= distance ? earlier : 0;
    }
    return value;
}

__device__ inline uint32_t warp_sum(uint32_t value) {
#if __CUDA_ARCH__ >= 800
    return __reduce_add_sync(WHOLE_WARP, value);
#else
    return __shfl_sync(WHOLE_WARP, running_sum(value), WARP - 1);
#endif
}

} // namespace jpeg_encode
