// PNG decoding in four passes: join the chunks, inflate, unfilter, and expand to planes. The middle
// two are serial. docs/png-decoding.md explains them, and the headers hold their logic.
#include "kernels/png_decode/chunks.h"
#include "kernels/png_decode/expand.h"
#include "kernels/png_decode/inflate.h"
#include "kernels/png_decode/unfilter.h"
#include "kernels/primitives.h"

namespace {

__global__ void __launch_bounds__(JOINING_THREADS) join(SliceBatch batch) {
    __shared__ uint32_t crc;
    const Unit unit = find_unit(batch);
    join_piece(&unit.step, unit.index, &crc);
}

__global__ void __launch_bounds__(INFLATER_THREADS, 4) inflate(SliceBatch batch) {
    __shared__ Inflater shared;
    const TurnClock turn = turn_start(batch.turn_cycles);
    const Unit unit = find_unit(batch);
    Inflater *inflater = held(&shared);
    const bool is_unfinished = inflate_stream(&unit.step, turn, inflater);
    end_turn(batch, unit, is_unfinished, inflater->progress.verdict);
}

__global__ void __launch_bounds__(UNFILTERING_THREADS, 4) unfilter(SliceBatch batch) {
    const TurnClock turn = turn_start(batch.turn_cycles);
    const Unit unit = find_unit(batch);
    __shared__ LastGroups last;
    PngIrregularity verdict;
    const bool is_unfinished = unfilter_rows(&unit.step, turn, &last, &verdict);
    end_turn(batch, unit, is_unfinished, verdict);
}

// Its last units check the chunks.
__global__ void __launch_bounds__(EXPANDING_THREADS, 4) expand(SliceBatch batch) {
    const Unit unit = find_unit(batch);
    const uint32_t units = expanding_units(&unit.step.target);
    const uint32_t piece = (unit.index - units) * EXPANDING_THREADS + threadIdx.x;
    if (unit.index < units) {
        if (__syncthreads_or(!expand_share(&unit.step, unit.index, threadIdx.x)) &&
            threadIdx.x == 0)
            *unit.step.irregularity = PNG_BAD_INDEX;
    } else if (piece < unit.step.png_decoding.piece_count && !chunk_is_intact(&unit.step, piece)) {
        *unit.step.irregularity = PNG_BAD_CHECKSUM;
    }
}

const CudaKernel JOIN = {"png join", reinterpret_cast<const void *>(join), JOINING_THREADS,
                         nullptr};
const CudaKernel INFLATE = {"png inflate", reinterpret_cast<const void *>(inflate),
                            INFLATER_THREADS, nullptr};
const CudaKernel UNFILTER = {"png unfilter", reinterpret_cast<const void *>(unfilter),
                             UNFILTERING_THREADS, nullptr};
const CudaKernel EXPAND = {"png expand", reinterpret_cast<const void *>(expand), EXPANDING_THREADS,
                           nullptr};
enum { JOIN_INDEX, INFLATE_INDEX, UNFILTER_INDEX, EXPAND_INDEX };

void describe(const Step *step, StepWork *work) {
    constexpr int RESIDENT_INFLATERS = 1, RESIDENT_UNFILTERERS = 4;
    const PngDecoding &decoding = step->png_decoding;
    const float stream = decoding.stream_bytes, inflated = png_inflated_bytes(step);
    add_pass(work, JOIN_INDEX, decoding.piece_count, 1000 + 0.25f * stream / decoding.piece_count);
    add_serial_pass(work, INFLATE_INDEX, SERIAL_INFLATE, 1, RESIDENT_INFLATERS,
                    2 * stream + inflated / 2);
    add_serial_pass(work, UNFILTER_INDEX, SERIAL_UNFILTER, 1, RESIDENT_UNFILTERERS, inflated / 2);
    add_pass(work, EXPAND_INDEX,
             expanding_units(&step->target) + divide_up(decoding.piece_count, EXPANDING_THREADS),
             0.5f * RUNS_PER_UNIT * step->target.channels);
    work->scratch_bytes = png_buffers(step).bytes;
}

} // namespace

const CudaPrimitive CUDA_PNG_DECODE = {describe, nullptr, {&JOIN, &INFLATE, &UNFILTER, &EXPAND}};
