// Makes each scan's own Huffman tables.
#include "kernels/jpeg_encode/fitting.h"
#include "kernels/jpeg_encode/passes.cuh"

namespace jpeg_encode {
namespace {

__global__ void __launch_bounds__(FITTING_THREADS) prepare_scans(SliceBatch batch) {
    const Unit unit = find_unit(batch);
    prepare_scan(&unit.step, unit.index);
}

__global__ void __launch_bounds__(FITTING_THREADS) fit_scans(SliceBatch batch) {
    __shared__ Fitting fittings[SCAN_TABLES];
    const Unit unit = find_unit(batch);
    fit_scan(&unit.step, unit.index, fittings);
}

} // namespace

const CudaKernel PREPARE = KERNEL("jpeg prepare", prepare_scans, FITTING_THREADS);
const CudaKernel FIT = KERNEL("jpeg fit", fit_scans, FITTING_THREADS);

} // namespace jpeg_encode
