// A thread decodes one block into shared memory and transforms it in registers, so coefficients
// never reach device memory. A warp's blocks lie side by side, and its stores coalesce.
#include "kernels/jpeg_decode/passes.cuh"
#include "kernels/jpeg_decode/pixels.h"

namespace jpeg_decode {
namespace {

constexpr int THREADS = STRIP_BLOCKS;

// `InColour` takes the luma of a colour image. The other takes its chroma first, or a grey image.
template <bool InColour>
__global__ void __launch_bounds__(THREADS) decode_strip(Batch batch) {
    __shared__ StripTables tables;
    __shared__ StripCoefficients coefficients;
    const Unit unit = find_unit(batch);
    const Decoder *decoder = decoder_of(unit);
    const bool is_chroma = !InColour && decoder->component_count > 1;
    const uint32_t strips = decoder->components[is_chroma].strips;
    const int32_t index = is_chroma + (unit.index >= strips);
    const Component &component = decoder->components[index];

    copy_to_shared<THREADS>(&tables.ac, &decoder->symbol_tables[2 * component.code_pair + 1],
                            sizeof tables.ac);
    if (threadIdx.x < BLOCK_END)
        make_destination(decoder, index, threadIdx.x, &tables);
    const uint32_t strip = unit.index - (index == 2 ? strips : 0);
    const BlockPlace place = locate_block(decoder, index, strip * THREADS + threadIdx.x);
    if (is_abandoned(decoder) || place.row >= component.blocks_down)
        return;
    const Image target = is_chroma ? decoder->chroma : unit.step.target;
    report(unit, decode_block(decoder, &tables, &target, place, &coefficients.rows[0][threadIdx.x],
                              InColour));
}

} // namespace

const Kernel PLANES = {"jpeg_planes", reinterpret_cast<const void *>(decode_strip<false>), THREADS,
                       nullptr};
const Kernel COLOUR = {"jpeg_colour", reinterpret_cast<const void *>(decode_strip<true>), THREADS,
                       nullptr};

} // namespace jpeg_decode
