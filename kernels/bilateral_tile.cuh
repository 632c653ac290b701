// The bilateral filter's tile: the planes of a rectangle, packed into whole pixels in shared
// memory.
#pragma once

#include "kernels/tile.cuh"

// A band of the square's columns is loaded at a time, and the first holds the centres. A band
// starts at a column that is a multiple of 4.
constexpr int TILE_WIDTH = WARP, BAND_COLUMNS = BILATERAL_MAX_RADIUS + 1;
constexpr int TILE_STRIDE = TILE_WIDTH + BAND_COLUMNS - 1 + 4;

template <typename Pixels>
__device__ void load_inside(typename Pixels::Packed *four, const Image &image, int x, int y) {
    uint32_t samples[4][IMAGE_MAX_CHANNELS] = {};
#pragma unroll
    for (int plane = 0; plane < Pixels::CHANNELS; plane++) {
        if (!Pixels::has_plane(image, plane))
            continue;
        const uint4 loaded =
            load_four(image_row(&image, plane, y), x, sizeof(typename Pixels::Sample));
        samples[0][plane] = loaded.x;
        samples[1][plane] = loaded.y;
        samples[2][plane] = loaded.z;
        samples[3][plane] = loaded.w;
    }
#pragma unroll
    for (int index = 0; index < 4; index++)
        four[index] = Pixels::pack(samples[index]);
}

template <typename Pixels>
__device__ typename Pixels::Packed load_anywhere(const Image &image, Border border, int x, int y) {
    const int source_x = border_index(border_for_alpha(border), x, image.width);
    const int source_y = border_index(border_for_alpha(border), y, image.height);
    const bool black = border == BORDER_CONSTANT && (source_x != x || source_y != y);
    uint32_t samples[IMAGE_MAX_CHANNELS] = {};
#pragma unroll
    for (int plane = 0; plane < Pixels::CHANNELS; plane++) {
        const bool is_alpha = plane == image.channels - 1 && image_has_alpha(&image);
        if (Pixels::has_plane(image, plane) && (is_alpha || !black))
            samples[plane] = load_sample(image_row(&image, plane, source_y), source_x,
                                         sizeof(typename Pixels::Sample));
    }
    return Pixels::pack(samples);
}

template <typename Pixels>
__device__ void load_band(typename Pixels::Packed *tile, const Image &image, Border border,
                          Area area) {
    const uint32_t fours = divide_up(area.width, 4);
#pragma unroll 1
    for (uint32_t item = threadIdx.x; item < fours * area.height; item += TILE_THREADS) {
        const int column = item % fours * 4, row = item / fours;
        const int x = area.x + column, y = area.y + row;
        typename Pixels::Packed *four = tile + row * TILE_STRIDE + column;
        if (x >= 0 && x + 4 <= image.width && y >= 0 && y < image.height) {
            load_inside<Pixels>(four, image, x, y);
            continue;
        }
#pragma unroll 1
        for (int index = 0; index < 4; index++)
            four[index] = load_anywhere<Pixels>(image, border, x + index, y);
    }
}
