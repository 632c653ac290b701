// The kernels of the primitives that compute in floats, whose logic the CPU back end mostly shares.
// This file is built with -fmad=false, so that only what says fmaf is fused.
#include "kernels/batch.cuh"
#include "kernels/floats/arithmetic.h"
#include "kernels/floats/canny.h"
#include "kernels/floats/convolve.h"
#include "kernels/floats/denoise.h"
#include "kernels/floats/footprint.cuh"
#include "kernels/floats/median.h"
#include "kernels/floats/project.h"
#include "kernels/floats/resample.h"
#include "kernels/floats/statistics.h"
#include "kernels/primitives.h"

namespace {

__global__ void __launch_bounds__(TILE_THREADS) arithmetic(SliceBatch batch) {
    const Unit unit = find_unit(batch);
    arithmetic_unit(&unit.step, unit.index);
}

template <int Method>
__global__ void __launch_bounds__(TILE_THREADS, 3) convolve(SliceBatch batch) {
    __shared__ Window window;
    const Unit unit = find_unit(batch);
    convolve_unit(&unit.step, unit.index, Method, &window);
}

// Down, more blocks would push each other's rows out of the cache.
template <bool IsVertical>
__global__ void __launch_bounds__(TILE_THREADS, IsVertical ? 2 : 3) resample(SliceBatch batch) {
    const Unit unit = find_unit(batch);
    (IsVertical ? resample_down : resample_across)(&unit.step, unit.index);
}

__global__ void __launch_bounds__(TILE_THREADS, 4) project(SliceBatch batch) {
    const Unit unit = find_unit(batch);
    project_unit(&unit.step, unit.index);
}

__global__ void __launch_bounds__(TILE_THREADS, 3) footprint(SliceBatch batch) {
    __shared__ Window window;
    const Unit unit = find_unit(batch);
    footprint_unit(unit.step, unit.index, window.samples);
}

template <int Method>
__global__ void __launch_bounds__(TILE_THREADS, Method == MEDIAN_OF_49 ? 2 : 4)
    median(SliceBatch batch) {
    __shared__ Window window;
    const Unit unit = find_unit(batch);
    median_unit(&unit.step, unit.index, Method, &window);
}

__global__ void __launch_bounds__(TILE_THREADS, 4) mark(SliceBatch batch) {
    __shared__ CannyRoom room;
    const Unit unit = find_unit(batch);
    canny_mark(&unit.step, unit.index, &room);
}

template <int Pass>
__global__ void __launch_bounds__(TILE_THREADS) follow(SliceBatch batch) {
    __shared__ WeakPixels weak;
    const Unit unit = find_unit(batch);
    canny_follow(&unit.step, unit.index, Pass, &weak);
}

template <bool IsDeep>
__global__ void __launch_bounds__(DENOISE_THREADS) denoise(SliceBatch batch) {
    __shared__ uint32_t words[(IsDeep ? 2 : 1) * SEARCH_WORDS];
    __shared__ DenoiseRoom room;
    const Unit unit = find_unit(batch);
    denoise_unit(&unit.step, unit.index, IsDeep, words, &room);
}

template <int Pass>
__global__ void __launch_bounds__(TILE_THREADS) statistics(SliceBatch batch) {
    __shared__ StatisticsRoom room;
    const Unit unit = find_unit(batch);
    if (Pass == STATISTICS_TILES)
        statistics_tile(&unit.step, unit.index, &room);
    else
        statistics_plane(&unit.step, unit.index, &room);
}

#define KERNEL(name, function, threads)                                                            \
    { name, reinterpret_cast<const void *>(function), threads, nullptr }

const CudaKernel ARITHMETIC = KERNEL("arithmetic", arithmetic, TILE_THREADS);
const CudaKernel CONVOLVE[] = {KERNEL("float column", convolve<CONVOLVE_COLUMN>, TILE_THREADS),
                               KERNEL("float convolve", convolve<CONVOLVE_ROWS>, TILE_THREADS),
                               KERNEL("float separable", convolve<CONVOLVE_FUSED>, TILE_THREADS)};
const CudaKernel RESAMPLE[] = {KERNEL("float resample across", resample<false>, TILE_THREADS),
                               KERNEL("float resample down", resample<true>, TILE_THREADS)};
const CudaKernel PROJECT = KERNEL("project", project, TILE_THREADS);
const CudaKernel FOOTPRINT = KERNEL("footprint", footprint, TILE_THREADS);
const CudaKernel MEDIAN[] = {KERNEL("float median 3x3", median<MEDIAN_OF_9>, TILE_THREADS),
                             KERNEL("float median 5x5", median<MEDIAN_OF_25>, TILE_THREADS),
                             KERNEL("float median 7x7", median<MEDIAN_OF_49>, TILE_THREADS),
                             KERNEL("float median", median<MEDIAN_BY_BITS>, TILE_THREADS)};
const CudaKernel CANNY[] = {KERNEL("canny mark", mark, TILE_THREADS),
                            KERNEL("canny join", follow<CANNY_JOIN>, TILE_THREADS),
                            KERNEL("canny resolve", follow<CANNY_RESOLVE>, TILE_THREADS)};
const CudaKernel DENOISE[] = {KERNEL("denoise 8", denoise<false>, DENOISE_THREADS),
                              KERNEL("denoise 16", denoise<true>, DENOISE_THREADS)};
const CudaKernel STATISTICS[] = {
    KERNEL("statistics tiles", statistics<STATISTICS_TILES>, TILE_THREADS),
    KERNEL("statistics planes", statistics<STATISTICS_PLANES>, TILE_THREADS)};

} // namespace

const CudaPrimitive CUDA_ARITHMETIC = {arithmetic_describe, nullptr, {&ARITHMETIC}};
const CudaPrimitive CUDA_FLOAT_CONVOLVE = {
    convolve_describe, nullptr, {&CONVOLVE[0], &CONVOLVE[1], &CONVOLVE[2]}};
const CudaPrimitive CUDA_FLOAT_RESAMPLE = {
    resample_describe, nullptr, {&RESAMPLE[0], &RESAMPLE[1]}};
const CudaPrimitive CUDA_PROJECT = {project_describe, nullptr, {&PROJECT}};
const CudaPrimitive CUDA_FOOTPRINT = {footprint_describe, nullptr, {&FOOTPRINT}};
const CudaPrimitive CUDA_FLOAT_MEDIAN = {
    median_describe, nullptr, {&MEDIAN[0], &MEDIAN[1], &MEDIAN[2], &MEDIAN[3]}};
const CudaPrimitive CUDA_CANNY = {canny_describe, nullptr, {&CANNY[0], &CANNY[1], &CANNY[2]}};
const CudaPrimitive CUDA_DENOISE = {denoise_describe, nullptr, {&DENOISE[0], &DENOISE[1]}};
const CudaPrimitive CUDA_STATISTICS = {
    statistics_describe, nullptr, {&STATISTICS[0], &STATISTICS[1]}};
