// Lossy WebP encoding in seven passes, two of which are serial. docs/webp-encoding.md explains
// them, and the headers hold their logic.
#include "kernels/primitives.h"
#include "kernels/vp8_encode/bool_encoder.h"
#include "kernels/vp8_encode/convert.h"
#include "kernels/vp8_encode/file.h"
#include "kernels/vp8_encode/header.h"
#include "kernels/vp8_encode/search.h"

namespace {

// As many as the shared memory of the smallest multiprocessor holds.
constexpr int RESIDENT_SEARCHERS = (64 << 10) / sizeof(Searcher), RESIDENT_CODERS = 16;

__global__ void __launch_bounds__(CONVERTING_THREADS) convert(SliceBatch batch) {
    __shared__ RunSums sums;
    const Unit unit = find_unit(batch);
    convert_run(&unit.step, unit.index, &sums);
}

__global__ void __launch_bounds__(SEARCH_THREADS, 16) search(SliceBatch batch) {
    __shared__ Searcher searcher;
    const TurnClock turn = turn_start(batch.turn_cycles);
    const Unit unit = find_unit(batch);
    end_turn(batch, unit, search_rows(&unit.step, unit.index, turn, held(&searcher)));
}

__global__ void __launch_bounds__(SPELLING_THREADS) count(SliceBatch batch) {
    __shared__ RunCounts counts;
    const Unit unit = find_unit(batch);
    count_run(&unit.step, unit.index, held(&counts));
}

__global__ void __launch_bounds__(HEADER_THREADS) header(SliceBatch batch) {
    __shared__ HeaderState state;
    write_frame_header(&find_unit(batch).step, &state);
}

__global__ void __launch_bounds__(SPELLING_THREADS) spell(SliceBatch batch) {
    __shared__ RunWriter writer;
    const Unit unit = find_unit(batch);
    write_run(&unit.step, unit.index, held(&writer));
}

__global__ void __launch_bounds__(CODING_THREADS) code(SliceBatch batch) {
    const TurnClock turn = turn_start(batch.turn_cycles);
    const Unit unit = find_unit(batch);
    end_turn(batch, unit, encode_partitions(&unit.step, turn));
}

__global__ void __launch_bounds__(FILE_THREADS) join(SliceBatch batch) {
    const Unit unit = find_unit(batch);
    write_file_share(&unit.step, unit.index, threadIdx.x);
}

const CudaKernel CONVERT = {"vp8 convert", reinterpret_cast<const void *>(convert),
                            CONVERTING_THREADS, nullptr};
const CudaKernel SEARCH = {"vp8 search", reinterpret_cast<const void *>(search), SEARCH_THREADS,
                           nullptr};
const CudaKernel COUNT = {"vp8 count", reinterpret_cast<const void *>(count), SPELLING_THREADS,
                          nullptr};
const CudaKernel HEADER = {"vp8 header", reinterpret_cast<const void *>(header), HEADER_THREADS,
                           nullptr};
const CudaKernel SPELL = {"vp8 spell", reinterpret_cast<const void *>(spell), SPELLING_THREADS,
                          nullptr};
const CudaKernel CODE = {"vp8 code", reinterpret_cast<const void *>(code), CODING_THREADS, nullptr};
const CudaKernel JOIN = {"vp8 join", reinterpret_cast<const void *>(join), FILE_THREADS, nullptr};
enum {
    CONVERT_INDEX,
    SEARCH_INDEX,
    COUNT_INDEX,
    HEADER_INDEX,
    SPELL_INDEX,
    CODE_INDEX,
    JOIN_INDEX
};

void describe(const Step *step, StepWork *work) {
    // Noise at the best quality has over ten times a photograph's decisions.
    constexpr float SPELLING_WORK = 8000, WORST_SPELLING_WORK = 100000;
    const Vp8Encoding &encoding = step->vp8_encoding;
    const float macroblocks = float(encoding.across) * encoding.down;
    const uint32_t runs = run_count(&encoding);
    add_pass(work, CONVERT_INDEX, runs, 1500);
    add_serial_pass(work, SEARCH_INDEX, SERIAL_VP8_SEARCH, search_units(&encoding),
                    RESIDENT_SEARCHERS, 5000 * macroblocks);
    add_bounded_pass(work, COUNT_INDEX, runs, SPELLING_WORK, WORST_SPELLING_WORK);
    add_pass(work, HEADER_INDEX, 1, 10000 + 50.0f * encoding.down);
    add_bounded_pass(work, SPELL_INDEX, runs, SPELLING_WORK, WORST_SPELLING_WORK);
    add_serial_pass(work, CODE_INDEX, SERIAL_VP8_CODING, 1, RESIDENT_CODERS, 400 * macroblocks);
    add_bounded_pass(work, JOIN_INDEX, file_units(step), 1500, 6000);
    work->scratch_bytes = scratch_offsets(step).end;
}

} // namespace

const CudaPrimitive CUDA_VP8_ENCODE = {
    describe, nullptr, {&CONVERT, &SEARCH, &COUNT, &HEADER, &SPELL, &CODE, &JOIN}};
