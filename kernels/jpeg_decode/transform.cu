// A thread decodes one block into shared memory and transforms it in registers, so coefficients
// never reach device memory. A warp's blocks lie side by side, and its stores coalesce.
#include "kernels/jpeg_decode/gather.h"
#include "kernels/jpeg_decode/passes.cuh"
#include "kernels/jpeg_decode/pixels.h"

namespace jpeg_decode {
namespace {

constexpr int THREADS = STRIP_BLOCKS;

__device__ void clear(StripCoefficients &coefficients) {
#pragma unroll
    for (int turn = 0; turn < int(sizeof coefficients / sizeof(uint4) / THREADS); turn++)
        reinterpret_cast<uint4 *>(&coefficients)[turn * THREADS + threadIdx.x] = {};
}

struct Strip {
    int32_t component;
    uint32_t first_block, component_blocks;
    Image target;
};

// `InColour` takes the luma of a colour image. The other takes its chroma first, or a grey image.
template <bool InColour>
__device__ Strip find_strip(const Unit &unit, const Decoder *decoder) {
    const bool is_chroma = !InColour && decoder->component_count > 1;
    const uint32_t strips = decoder->components[is_chroma].strips;
    const int32_t index = is_chroma + (unit.index >= strips);
    const Component &component = decoder->components[index];
    return {index, (unit.index - (index == 2 ? strips : 0)) * THREADS,
            uint32_t(component.blocks_across * component.blocks_down),
            is_chroma ? decoder->chroma : unit.step.target};
}

template <bool Whole, bool InColour>
__global__ void __launch_bounds__(THREADS, resident_blocks(THREADS, Whole ? 6 : 10))
    decode_strip(SliceBatch batch) {
    __shared__ StripTables tables;
    __shared__ StripCoefficients coefficients;
    const Unit unit = find_unit(batch);
    const Decoder *decoder = decoder_of(unit);
    const Strip strip = find_strip<InColour>(unit, decoder);
    start_copy<THREADS>(&tables.ac,
                        &decoder->pair_tables[decoder->components[strip.component].code_pair].ac,
                        sizeof tables.ac);
    start_copy<THREADS>(&tables.destinations, &decoder->destinations[strip.component],
                        sizeof(Destinations));
    const uint32_t number = strip.first_block + threadIdx.x, count = strip.component_blocks;
    const uint32_t irregular = decoder->status->irregular;
    const Block block =
        find_block(decoder, locate_block(decoder, strip.component, min(number, count - 1)));
    clear(coefficients);
    finish_copies();
    const StripTables *held_tables = held(&tables);
    int16_t *own = coefficients.pairs[0][threadIdx.x];
    if (!irregular && number < count)
        report(unit, finish_block(decoder, &strip.target, block.place, own,
                                  read_block(decoder, held_tables, &block, own), Whole, InColour));
}

template <bool Whole, bool InColour>
__global__ void __launch_bounds__(THREADS, resident_blocks(THREADS, Whole ? 6 : 10))
    gather_strip(SliceBatch batch) {
    __shared__ StripTables tables;
    __shared__ StripCoefficients coefficients;
    const Unit unit = find_unit(batch);
    const Decoder *decoder = decoder_of(unit);
    const Strip strip = find_strip<InColour>(unit, decoder);
    clear(coefficients);
    if (is_abandoned(decoder))
        return;
    bool in_range;
    gather_blocks(progression_of(unit), strip.component, strip.first_block, held(&tables),
                  held(&coefficients), &in_range);
    const uint32_t number = strip.first_block + threadIdx.x;
    if (number < strip.component_blocks)
        report(unit,
               finish_block(decoder, &strip.target, locate_block(decoder, strip.component, number),
                            coefficients.pairs[0][threadIdx.x], in_range, Whole, InColour));
}

CudaKernel strip_kernel(const char *name, void (*function)(SliceBatch)) {
    return {name, reinterpret_cast<const void *>(function), THREADS, nullptr};
}

} // namespace

const CudaKernel PLANES = strip_kernel("jpeg_planes", decode_strip<true, false>);
const CudaKernel COLOUR = strip_kernel("jpeg_colour", decode_strip<true, true>);
const CudaKernel REDUCED_PLANES = strip_kernel("jpeg_reduced_planes", decode_strip<false, false>);
const CudaKernel REDUCED_COLOUR = strip_kernel("jpeg_reduced_colour", decode_strip<false, true>);
const CudaKernel GATHER_PLANES = strip_kernel("jpeg_gather_planes", gather_strip<true, false>);
const CudaKernel GATHER_COLOUR = strip_kernel("jpeg_gather_colour", gather_strip<true, true>);
const CudaKernel GATHER_REDUCED_PLANES =
    strip_kernel("jpeg_gather_reduced_planes", gather_strip<false, false>);
const CudaKernel GATHER_REDUCED_COLOUR =
    strip_kernel("jpeg_gather_reduced_colour", gather_strip<false, true>);

} // namespace jpeg_decode
