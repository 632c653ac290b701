// Sums the DC differences within each stretch of MCUs. The unit that finishes last, whichever it
// is, turns the stretches' totals into the sums before each.
#include "kernels/jpeg_decode/coefficients.h"
#include "kernels/jpeg_decode/passes.cuh"

namespace jpeg_decode {
namespace {

constexpr int THREADS = STRETCH_MCUS;

struct AddDcSums {
    __device__ uint64_t operator()(uint64_t one, uint64_t other) const {
        return add_dc_sums(one, other);
    }
};

__device__ bool finish_stretch(const Decoder *decoder, uint32_t stretch, uint64_t total) {
    bool is_last = false;
    if (threadIdx.x == 0) {
        decoder->stretch_sums[stretch] = total;
        __threadfence();
        is_last = atomicAdd(&decoder->status->summed_stretches, 1) == decoder->stretch_count - 1;
        __threadfence();
    }
    return __syncthreads_or(is_last);
}

__device__ void sum_stretches(const Decoder *decoder) {
    volatile uint64_t *stretches = decoder->stretch_sums;
    uint64_t carried = 0;
    for (uint32_t first = 0; first < decoder->stretch_count; first += THREADS) {
        const uint32_t stretch = first + threadIdx.x;
        const bool exists = stretch < decoder->stretch_count;
        const uint64_t total = exists ? stretches[stretch] : 0;
        const Sums<uint64_t> sums = sum_over_block<THREADS>(total, AddDcSums());
        if (exists)
            stretches[stretch] = add_dc_sums(carried, sums.before);
        carried = add_dc_sums(carried, sums.total);
    }
}

__global__ void __launch_bounds__(THREADS) sum_dc(Batch batch) {
    const Unit unit = find_unit(batch);
    const Decoder *decoder = decoder_of(unit);
    if (decoder->status->irregular)
        return;
    const int32_t mcu = unit.index * THREADS + threadIdx.x;
    const bool exists = mcu < decoder->mcu_count;
    const McuDifferences differences =
        exists ? read_dc_differences(decoder, mcu) : McuDifferences{};
    const Sums<uint64_t> sums = sum_over_block<THREADS>(differences.sums, AddDcSums());
    if (exists)
        write_dc_sums(decoder, mcu, &differences, sums.before);
    if (finish_stretch(decoder, unit.index, sums.total))
        sum_stretches(decoder);
}

} // namespace

const Kernel SUM_DC = {"jpeg_sum_dc", reinterpret_cast<const void *>(sum_dc), THREADS, nullptr};

} // namespace jpeg_decode
