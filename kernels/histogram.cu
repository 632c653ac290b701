// Counts planes and makes their tone tables. 65,536 counts do not fit in shared memory, so at 16
// bits a block reads its band once for each eighth of the levels. One block then makes each table,
// with a run of levels for each thread.
#include "kernels/binning.cuh"
#include "kernels/primitives.h"
#include "kernels/sums.cuh"

namespace {

enum { CLEAR, COUNT, COUNT_FINE, TABLES };

constexpr int BAND_PIXELS = 64 * 1024;
constexpr int FINE_THREADS = 1024, SWEEP_BINS = 8192;
constexpr int TABLE_THREADS = COARSE_BINS;

__global__ void __launch_bounds__(COUNT_THREADS) count(SliceBatch batch) {
    const Unit unit = find_unit(batch);
    const Binning binning = histogram_binning(&unit.step.source);
    count_coarsely<uint8_t>(unit.step, binning, binning_band(&binning, BAND_PIXELS, unit.index));
}

__global__ void __launch_bounds__(FINE_THREADS) count_finely(SliceBatch batch) {
    __shared__ uint32_t counts[SWEEP_BINS];
    const Unit unit = find_unit(batch);
    const Image image = unit.step.source;
    const Binning binning = histogram_binning(&image);
    const BinningBand band = binning_band(&binning, BAND_PIXELS, unit.index);
    uint32_t *totals = binning_counts(&binning, unit.step.scratch, band.histogram);
#pragma unroll 1
    for (uint32_t first = 0; first < FINE_BINS; first += SWEEP_BINS) {
        for (int bin = threadIdx.x; bin < SWEEP_BINS; bin += FINE_THREADS)
            counts[bin] = 0;
        __syncthreads();
        visit_band<uint16_t, false>(image, band, binning.skips_hidden, [&](uint32_t level) {
            if (level - first < SWEEP_BINS)
                atomicAdd(&counts[level - first], 1);
        });
        __syncthreads();
        for (int bin = threadIdx.x; bin < SWEEP_BINS; bin += FINE_THREADS) {
            if (counts[bin] > 0)
                atomicAdd(&totals[first + bin], counts[bin]);
        }
    }
}

struct Larger {
    template <typename Number>
    __device__ Number operator()(Number one, Number other) const {
        return max(one, other);
    }
};

// Of numbers that are not negative.
template <typename Number>
__device__ Number largest_in_block(Number value) {
    return sum_over_block<TABLE_THREADS>(value, Larger{}).total;
}

// Also finds what comes before the thread's share.
__device__ ToneSurvey survey_all(LevelRange &share, double cutoff) {
    const Population population = tone_population(&share);
    const auto counts = sum_over_block<TABLE_THREADS>(uint32_t(population.count));
    const auto sums = sum_over_block<TABLE_THREADS>(population.sum);
    share.darker = {counts.before, sums.before};
    const ToneSurvey own = tone_survey(&share, {counts.total, sums.total}, cutoff);
    return {own.all, share.top - largest_in_block(share.top - own.darkest),
            largest_in_block(own.lightest), 0};
}

__device__ uint32_t find_last_black(const LevelRange &share, Population all) {
    const OtsuSplit own = otsu_split(&share, all);
    const bool best = own.merit == largest_in_block(own.merit);
    return share.top - largest_in_block(best ? share.top - own.last_black : 0);
}

__global__ void __launch_bounds__(TABLE_THREADS) make_tables(SliceBatch batch) {
    const Unit unit = find_unit(batch);
    const ToneMethod method = unit.step.histogram.method;
    const Binning binning = histogram_binning(&unit.step.source);
    const uint32_t levels = binning.bins / TABLE_THREADS, first = threadIdx.x * levels;
    LevelRange share = {binning_counts(&binning, unit.step.scratch, unit.index),
                        uint32_t(binning.bins - 1),
                        first,
                        first + levels,
                        {}};
    ToneSurvey survey = survey_all(share, unit.step.histogram.cutoff);
    if (method == TONE_OTSU)
        survey.last_black = find_last_black(share, survey.all);
    tone_fill_table(method, &survey, &share, image_row(&unit.step.target, unit.index, 0));
}

void describe(const Step *step, StepWork *work) {
    constexpr float CYCLES_FOR_SCANS = 3000, CYCLES_FOR_LEVEL = 4, CYCLES_FOR_COLLISION = 2;
    const Binning binning = histogram_binning(&step->source);
    const size_t bands = binning_bands(&binning, BAND_PIXELS);
    const float read_work = coarse_band_work(binning, step->source, BAND_PIXELS);
    describe_clearing(binning_bytes(&binning), work);
    if (binning.bins == COARSE_BINS) {
        add_pass(work, COUNT, bands, read_work);
    } else {
        // Unlike the coarse counts, these can all fall in one bank.
        const float band_work = read_work * (FINE_BINS / SWEEP_BINS) / 2;
        const float pixels = binning.width * binning_band_rows(&binning, BAND_PIXELS);
        add_bounded_pass(work, COUNT_FINE, bands, band_work,
                         band_work + CYCLES_FOR_COLLISION * pixels);
    }
    add_pass(work, TABLES, binning.planes, CYCLES_FOR_SCANS + CYCLES_FOR_LEVEL * binning.bins);
}

const CudaKernel COUNT_KERNEL = {"histogram count", reinterpret_cast<const void *>(count),
                                 COUNT_THREADS, nullptr};
const CudaKernel COUNT_FINE_KERNEL = {
    "histogram count 16", reinterpret_cast<const void *>(count_finely), FINE_THREADS, nullptr};
const CudaKernel TABLES_KERNEL = {"histogram tables", reinterpret_cast<const void *>(make_tables),
                                  TABLE_THREADS, nullptr};

} // namespace

const CudaPrimitive CUDA_HISTOGRAM = {
    describe, nullptr, {&CLEAR_SCRATCH, &COUNT_KERNEL, &COUNT_FINE_KERNEL, &TABLES_KERNEL}};
