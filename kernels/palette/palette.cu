// The kernels of the two primitives, whose logic the CPU back end compiles too.
#include "kernels/batch.cuh"
#include "kernels/palette/cluster.h"
#include "kernels/palette/dither.h"
#include "kernels/primitives.h"

namespace {

constexpr float CYCLES_PER_TRIAL = 0.08f, CYCLES_FOR_A_BLOCK = 2000;

__global__ void __launch_bounds__(PALETTE_THREADS) clear(SliceBatch batch) {
    survey_clear(&find_unit(batch).step);
}

__global__ void __launch_bounds__(PALETTE_THREADS) survey(SliceBatch batch) {
    const Unit unit = find_unit(batch);
    survey_unit(&unit.step, unit.index);
}

__global__ void __launch_bounds__(PALETTE_THREADS) cluster(SliceBatch batch) {
    __shared__ Clusters clusters;
    const Unit unit = find_unit(batch);
    cluster_round(&unit.step, unit.pass - PALETTE_ROUND, &clusters);
}

__global__ void __launch_bounds__(PALETTE_THREADS) conclude(SliceBatch batch) {
    __shared__ Clusters clusters;
    conclude_palette(&find_unit(batch).step, &clusters);
}

__global__ void __launch_bounds__(PALETTE_THREADS) dither(SliceBatch batch) {
    __shared__ Nearest nearest;
    const Unit unit = find_unit(batch);
    dither_unit(&unit.step, unit.index, &nearest);
}

// An exact palette skips the rounds, so their worst case is stated, and not learnt.
void describe_palette(const Step *step, StepWork *work) {
    constexpr float CYCLES_PER_PIXEL = 1, CYCLES_PER_COLLISION = 30, CYCLES_FOR_RANKS = 20000;
    const uint32_t units = survey_sample_count(step) / PALETTE_THREADS;
    work->scratch_bytes = survey_bytes(step);
    add_pass(work, PALETTE_CLEAR, 1, CYCLES_FOR_A_BLOCK);
    add_pass(work, PALETTE_SURVEY, units,
             CYCLES_FOR_A_BLOCK + CYCLES_PER_PIXEL * survey_pixels(step) / units);
    for (int32_t round = 0; round < cluster_rounds(&step->indexing); round++) {
        const float samples = samples_in_round(step, round);
        const float trials = samples * (clusters_in_round(&step->indexing, round) + SEARCH_STRIDE);
        const float cycles = CYCLES_FOR_RANKS + CYCLES_PER_TRIAL * trials;
        add_bounded_pass(work, PALETTE_ROUND, 1, cycles, cycles + CYCLES_PER_COLLISION * samples);
    }
    add_pass(work, PALETTE_CONCLUDE, 1, CYCLES_FOR_RANKS);
}

void describe_dither(const Step *step, StepWork *work) {
    const uint32_t trials = (step->indexing.only_exact ? 0 : step->indexing.most_colours) + 32;
    const float cycles =
        CYCLES_FOR_A_BLOCK + CYCLES_PER_TRIAL * trials * DITHER_TILE_WIDTH * DITHER_TILE_HEIGHT;
    add_bounded_pass(work, 0, dither_units(&step->source), cycles, 2 * cycles);
}

const CudaKernel CLEAR = {"palette clear", reinterpret_cast<const void *>(clear), PALETTE_THREADS,
                          nullptr};
const CudaKernel SURVEY = {"palette survey", reinterpret_cast<const void *>(survey),
                           PALETTE_THREADS, nullptr};
const CudaKernel ROUND = {"palette round", reinterpret_cast<const void *>(cluster), PALETTE_THREADS,
                          nullptr};
const CudaKernel CONCLUDE = {"palette conclude", reinterpret_cast<const void *>(conclude),
                             PALETTE_THREADS, nullptr};
const CudaKernel DITHER = {"dither", reinterpret_cast<const void *>(dither), PALETTE_THREADS,
                           nullptr};

} // namespace

const CudaPrimitive CUDA_PALETTE = {
    describe_palette, nullptr, {&CLEAR, &SURVEY, &ROUND, &CONCLUDE}};
const CudaPrimitive CUDA_DITHER = {describe_dither, nullptr, {&DITHER}};
