// Luma and chroma to planes of RGB. A thread makes four pixels, and stores each plane's at once.
// The caches serve the samples that neighbours share.
#include "kernels/batch.cuh"
#include "kernels/primitives.h"

namespace {

constexpr int THREADS = 256, RUN = 4;
constexpr int TILE_WIDTH = WARP * RUN, TILE_HEIGHT = 32, ROWS_AT_ONCE = THREADS / WARP;

template <typename Sample>
struct alignas(RUN * sizeof(Sample)) Run {
    Sample samples[RUN];
};

template <typename Sample>
__device__ void convert(const Step &step, int x, int first_y) {
    const Image luma = step.source, chroma = step.operand, target = step.target;
    const Yuv yuv = step.yuv;
    const int end_y = min(first_y + TILE_HEIGHT, target.height);
    for (int y = first_y + warp_index(); y < end_y; y += ROWS_AT_ONCE) {
        Run<Sample> runs[3];
#pragma unroll
        for (int index = 0; index < RUN; index++) {
            const Rgb rgb = yuv_pixel(&yuv, &luma, &chroma, min(x + index, target.width - 1), y);
#pragma unroll
            for (int channel = 0; channel < 3; channel++)
                runs[channel].samples[index] = Sample(rgb.channels[channel]);
        }
#pragma unroll
        for (int channel = 0; channel < 3; channel++)
            reinterpret_cast<Run<Sample> *>(image_row(&target, channel, y))[x / RUN] =
                runs[channel];
    }
}

__global__ void __launch_bounds__(THREADS) yuv(SliceBatch batch) {
    const Unit unit = find_unit(batch);
    const TilePosition tile = locate_tile(unit.index, unit.step.target, TILE_WIDTH, TILE_HEIGHT);
    const int x = tile.x + lane_index() * RUN;
    if (x >= unit.step.target.width)
        return;
    if (unit.step.target.type == SAMPLE_U8)
        convert<uint8_t>(unit.step, x, tile.y);
    else
        convert<uint16_t>(unit.step, x, tile.y);
}

void describe(const Step *step, StepWork *work) {
    const float cycles_per_pixel = step->yuv.interpolates ? 1.0f : 0.5f;
    add_pass(work, 0, count_tiles(step->target, TILE_WIDTH, TILE_HEIGHT) / step->target.channels,
             TILE_WIDTH * TILE_HEIGHT * cycles_per_pixel);
}

const CudaKernel KERNEL = {"yuv", reinterpret_cast<const void *>(yuv), THREADS, nullptr};

} // namespace

const CudaPrimitive CUDA_YUV = {describe, nullptr, {&KERNEL}};
