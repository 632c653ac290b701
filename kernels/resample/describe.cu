// Chooses the way to resample.
#include "kernels/primitives.h"
#include "kernels/resample/methods.cuh"

namespace {

constexpr int TILES = 0, SWEEPS = TILES + RESAMPLE_TILE_KERNEL_COUNT;

void describe(const Step *step, StepWork *work) {
    if (!add_tile_pass(*step, TILES, work))
        add_sweep_passes(*step, SWEEPS, work);
}

} // namespace

const CudaPrimitive CUDA_RESAMPLE = {describe,
                                     nullptr,
                                     {&RESAMPLE_TILE_KERNELS[0], &RESAMPLE_TILE_KERNELS[1],
                                      &RESAMPLE_SWEEP_KERNELS[0], &RESAMPLE_SWEEP_KERNELS[1],
                                      &RESAMPLE_SWEEP_KERNELS[2]}};
