// PNG encoding in five passes: filter the rows, find matches, code each segment into its slot, lay
// out the file, and copy the slots into it. What a thread does is in the headers; here are the
// barriers and the sums between threads.
#include "kernels/png_encode/file.h"
#include "kernels/png_encode/filters.h"
#include "kernels/png_encode/matches.h"
#include "kernels/png_encode/segment.h"
#include "kernels/primitives.h"
#include "kernels/sums.cuh"

namespace {

__global__ void __launch_bounds__(ROW_THREADS) filter_rows(SliceBatch batch) {
    const Unit unit = find_unit(batch);
    __shared__ uint32_t row_scores[ROW_FILTERS];
    uint32_t scores[ROW_FILTERS] = {};
    score_row(&unit.step, unit.index, threadIdx.x, scores);
    if (threadIdx.x < ROW_FILTERS)
        row_scores[threadIdx.x] = 0;
    __syncthreads();
#pragma unroll
    for (int filter = 0; filter < ROW_FILTERS; filter++) {
        for (int distance = WARP / 2; distance > 0; distance /= 2)
            scores[filter] += __shfl_xor_sync(WHOLE_WARP, scores[filter], distance);
        if (lane_index() == 0)
            atomicAdd(&row_scores[filter], scores[filter]);
    }
    __syncthreads();
    filter_row(&unit.step, unit.index, threadIdx.x, row_scores);
}

__global__ void __launch_bounds__(SEARCH_THREADS) search_spans(SliceBatch batch) {
    __shared__ MatchTables tables;
    const Unit unit = find_unit(batch);
    search_span(&unit.step, unit.index, &tables);
}

__global__ void __launch_bounds__(SEGMENT_THREADS) code_segments(SliceBatch batch) {
    __shared__ SegmentState state;
    const Unit unit = find_unit(batch);
    code_segment(&unit.step, unit.index, &state);
}

__global__ void __launch_bounds__(FILE_THREADS) lay_out_file(SliceBatch batch) {
    const Unit unit = find_unit(batch);
    const FileTotals share = total_share(&unit.step, threadIdx.x);
    const Sums<uint32_t> bytes = sum_over_block<FILE_THREADS>(share.bytes);
    const FileTotals totals = {bytes.total, sum_over_block<FILE_THREADS>(share.byte_sum).total,
                               sum_over_block<FILE_THREADS>(share.weighted_sum).total};
    place_share(&unit.step, threadIdx.x, bytes.before);
    if (threadIdx.x == 0)
        outline_file(&unit.step, totals);
}

struct ExclusiveOr {
    __device__ uint32_t operator()(uint32_t one, uint32_t other) const {
        return one ^ other;
    }
};

__global__ void __launch_bounds__(FILE_THREADS) write_chunks(SliceBatch batch) {
    const Unit unit = find_unit(batch);
    if (!file_fits(&unit.step))
        return;
    const uint32_t piece = copy_chunk(&unit.step, unit.index, threadIdx.x);
    const uint32_t pieces = sum_over_block<FILE_THREADS>(piece, ExclusiveOr{}).total;
    if (threadIdx.x == 0)
        frame_segment(&unit.step, unit.index, pieces);
}

const CudaKernel FILTER = {"png filter", reinterpret_cast<const void *>(filter_rows), ROW_THREADS,
                           nullptr};
const CudaKernel SEARCH = {"png search", reinterpret_cast<const void *>(search_spans),
                           SEARCH_THREADS, nullptr};
const CudaKernel CODE = {"png code", reinterpret_cast<const void *>(code_segments), SEGMENT_THREADS,
                         nullptr};
const CudaKernel LAY_OUT = {"png lay out", reinterpret_cast<const void *>(lay_out_file),
                            FILE_THREADS, nullptr};
const CudaKernel WRITE = {"png write", reinterpret_cast<const void *>(write_chunks), FILE_THREADS,
                          nullptr};
enum { FILTER_INDEX, SEARCH_INDEX, CODE_INDEX, LAY_OUT_INDEX, WRITE_INDEX };

void describe(const Step *step, StepWork *work) {
    const PngEncoding &encoding = step->png_encoding;
    const uint32_t segments = encoding.segment_count;
    const float searching = 3.0f * SPAN_BYTES, coding = 5.0f * PNG_SEGMENT_BYTES;
    const float writing = PNG_SEGMENT_BYTES;
    add_pass(work, FILTER_INDEX, step->source.height, 400 + 0.8f * encoding.row_bytes);
    // The lengths of matches, and the number of symbols and of coded bytes, follow the pixels.
    add_bounded_pass(work, SEARCH_INDEX, span_count(&encoding), searching, 5 * searching);
    add_bounded_pass(work, CODE_INDEX, segments, coding, 3 * coding);
    add_pass(work, LAY_OUT_INDEX, 1, 10000 + 4.0f * segments);
    add_bounded_pass(work, WRITE_INDEX, segments, writing, 3 * writing);
    work->scratch_bytes = png_scratch_bytes(&encoding);
}

} // namespace

const CudaPrimitive CUDA_PNG_ENCODE = {
    describe, nullptr, {&FILTER, &SEARCH, &CODE, &LAY_OUT, &WRITE}};
