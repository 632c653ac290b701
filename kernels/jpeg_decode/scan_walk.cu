// The serial pass of a file of several scans: a warp for each scan.
#include "kernels/jpeg_decode/passes.cuh"
#include "kernels/jpeg_decode/scan_walk.h"

namespace jpeg_decode {
namespace {

__global__ void __launch_bounds__(WALKER_THREADS) walk_scans(SliceBatch batch) {
    __shared__ Walker shared;
    const TurnClock turn = turn_start(batch.turn_cycles);
    const Unit unit = find_unit(batch);
    const auto progression = reinterpret_cast<const Progression *>(unit.step.scratch);
    assume_global(progression);
    if (is_abandoned(&progression->decoder))
        return;
    Walker *walker = held(&shared);
    const bool is_unfinished = walk_scan(progression, unit.index, turn, walker);
    end_turn(batch, unit, is_unfinished, walker->verdict);
    if (walker->verdict)
        progression->decoder.status->irregular = true;
}

} // namespace

const CudaKernel WALK_SCANS = {"jpeg_walk_scans", reinterpret_cast<const void *>(walk_scans),
                               WALKER_THREADS, nullptr};

} // namespace jpeg_decode
