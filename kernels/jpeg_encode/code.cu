// Takes a segment from pixels to bits without leaving the multiprocessor. The threads convert its
// pixels together; then each transforms and codes one block; then they pack the blocks' bits.
#include "kernels/jpeg_encode/passes.cuh"
#include "kernels/jpeg_encode/source.h"

namespace jpeg_encode {
namespace {

constexpr int THREADS = ENCODING_SEGMENT_BLOCKS;

template <EncodingSampling Sampling>
__global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS) code_segment(SliceBatch batch) {
    __shared__ SourceMemory memory;
    __shared__ EncodingCodes codes;
    __shared__ CodedBlock coded[THREADS]; // in the file's order
    const Unit unit = find_unit(batch);
    Block block;
    load_blocks(&unit.step, encoding_mcu(Sampling), unit.index, &memory, true, &codes, &block);
    coded[block.order] =
        code_block(&block, &memory.quantiser, codes.of[block.table], &memory.columns, threadIdx.x);
    uint32_t *slot = segment_slot(&unit.step, unit.index);
    uint32_t *length = scratch_of(&unit.step).bits + unit.index;
    const uint32_t slot_words = unit.step.jpeg_encoding.slot_words;
    __syncthreads();

    // From here on, threads take the blocks in the file's order.
    uint32_t in_earlier_warps = 0;
#pragma unroll
    for (int warp = 0; warp + 1 < THREADS / WARP; warp++) {
        if (warp < warp_index())
            in_earlier_warps += coded[warp * WARP + lane_index()].bits;
    }
    const uint32_t bits = coded[threadIdx.x].bits;
    const uint32_t end = warp_sum(in_earlier_warps) + running_sum(bits);
    if (threadIdx.x == THREADS - 1)
        *length = end;
    pack_block(&memory.columns, coded, threadIdx.x, end - bits, slot, slot_words);
}

template <EncodingSampling Sampling>
__global__ void __launch_bounds__(THREADS) count_segments(SliceBatch batch) {
    __shared__ CountingMemory memory;
    const Unit unit = find_unit(batch);
    count_segment(&unit.step, encoding_mcu(Sampling), unit.index, &memory);
}

} // namespace

const CudaKernel CODE[] = FOR_EACH_SAMPLING("jpeg code", code_segment);
const CudaKernel COUNT[] = FOR_EACH_SAMPLING("jpeg count", count_segments);

} // namespace jpeg_encode
