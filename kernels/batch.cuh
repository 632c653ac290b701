// How a thread block finds its work in a batch.
#pragma once

#include "kernels/kernel.h"

constexpr int WARP = 32;
constexpr unsigned WHOLE_WARP = 0xffffffffu;

struct Unit {
    const Step &step;
    uint32_t index;
    int pass;
    int slice;
};

__device__ inline int lane_index() {
    return threadIdx.x % WARP;
}

__device__ inline int warp_index() {
    return threadIdx.x / WARP;
}

// Every thread of a warp must call this. Each lane tries one slice, which takes one trip to memory
// where a binary search would take five.
__device__ inline Unit find_unit(const SliceBatch &batch) {
    for (int first = 0;; first += WARP) {
        int candidate = min(first + lane_index(), batch.slice_count - 1);
        uint4 words = __ldg(reinterpret_cast<const uint4 *>(batch.slices + candidate));
        const BatchSlice slice = {words.x, words.y, words.z, int(words.w)};
        int owner = __ffs(__ballot_sync(WHOLE_WARP, blockIdx.x < slice.end_block)) - 1;
        if (owner < 0)
            continue;
        const uint8_t *step = batch.steps + __shfl_sync(WHOLE_WARP, slice.step_position, owner);
        return {*reinterpret_cast<const Step *>(step),
                blockIdx.x + __shfl_sync(WHOLE_WARP, slice.unit_at_zero, owner),
                __shfl_sync(WHOLE_WARP, slice.pass, owner), first + owner};
    }
}

// Units that are tiles run across, then down, then through the planes.
struct TilePosition {
    int x, y, plane;
};

inline size_t count_tiles(const Image &image, int tile_width, int tile_height) {
    return size_t(divide_up(image.width, tile_width)) * divide_up(image.height, tile_height) *
           image.channels;
}

__device__ inline TilePosition locate_tile(uint32_t unit, const Image &image, int tile_width,
                                           int tile_height) {
    uint32_t across = divide_up(image.width, tile_width);
    uint32_t down = divide_up(image.height, tile_height);
    uint32_t row = unit / across;
    return {int(unit % across) * tile_width, int(row % down) * tile_height, int(row / down)};
}
