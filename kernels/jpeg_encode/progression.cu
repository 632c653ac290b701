// The passes that only a progressive file has. All that they do is in the headers.
#include "kernels/jpeg_encode/passes.cuh"
#include "kernels/jpeg_encode/runs.h"
#include "kernels/jpeg_encode/scans.h"

namespace jpeg_encode {
namespace {

template <EncodingSampling Sampling>
__global__ void __launch_bounds__(SEGMENT_THREADS) keep_segments(SliceBatch batch) {
    __shared__ LevelsMemory memory;
    const Unit unit = find_unit(batch);
    keep_levels(&unit.step, encoding_mcu(Sampling), unit.index, &memory);
}

__global__ void __launch_bounds__(TILE_THREADS) survey_tiles(SliceBatch batch) {
    __shared__ Tile tile;
    const Unit unit = find_unit(batch);
    survey_tile(&unit.step, unit.index, &tile);
}

__global__ void __launch_bounds__(TILE_THREADS) link_scans(SliceBatch batch) {
    const Unit unit = find_unit(batch);
    link_tiles(&unit.step, unit.index, unit.pass - FIRST_LINK_PASS);
}

__global__ void __launch_bounds__(TILE_THREADS) find_tile_runs(SliceBatch batch) {
    __shared__ Tile tile;
    const Unit unit = find_unit(batch);
    find_runs(&unit.step, unit.index, &tile);
}

__global__ void __launch_bounds__(SEGMENT_THREADS, RESIDENT_BLOCKS) code_scans(SliceBatch batch) {
    __shared__ ScanMemory memory;
    const Unit unit = find_unit(batch);
    code_scan_segment(&unit.step, unit.index, &memory);
}

} // namespace

const CudaKernel LEVELS[] = FOR_EACH_SAMPLING("jpeg levels", keep_segments);
const CudaKernel SURVEY = KERNEL("jpeg survey", survey_tiles, TILE_THREADS);
const CudaKernel LINK = KERNEL("jpeg link", link_scans, TILE_THREADS);
const CudaKernel RUNS = KERNEL("jpeg runs", find_tile_runs, TILE_THREADS);
const CudaKernel CODE_SCANS = KERNEL("jpeg code scans", code_scans, SEGMENT_THREADS);

} // namespace jpeg_encode
