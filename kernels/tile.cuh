// A rectangle of one plane in shared memory, a byte for each sample, with its border filled in.
//
// Only the wanted area is loaded. Matrix products read past it, but with weights of zero.
#pragma once

#include "kernels/samples.cuh"
#include "kernels/words.h"

constexpr int TILE_THREADS = 128;

// Image coordinates, which may lie outside the image.
struct Area {
    int x, y, width, height;
};

// What a tile of outputs reads, leaving out what only outputs beyond the image would.
__device__ inline Area area_under(TilePosition position, int tile_width, int tile_height,
                                  const Image &image, Area kernel) {
    return {position.x - kernel.x, position.y - kernel.y,
            min(tile_width, image.width - position.x) + kernel.width - 1,
            min(tile_height, image.height - position.y) + kernel.height - 1};
}

// Every fourth row is pushed along by `skew`, so that the rows which a warp reads at once fall
// into different banks.
struct TileLayout {
    int stride, skew;

    __host__ __device__ constexpr int offset(int row) const {
        return row * stride + (row >> 2) * skew;
    }
};

struct Tile {
    uint8_t *bytes;
    TileLayout layout;
    int x; // the image column of each row's first byte

    __device__ uint8_t *at(int row, int image_x) const {
        return bytes + layout.offset(row) + (image_x - x);
    }
};

__device__ inline uint32_t word_at(const uint8_t *bytes) {
    return *reinterpret_cast<const uint32_t *>(bytes);
}

__device__ inline void start_copying_chunk(uint8_t *shared, const uint8_t *global) {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;"
                 :
                 : "r"(uint32_t(__cvta_generic_to_shared(shared))), "l"(global)
                 : "memory");
#else
    *reinterpret_cast<uint4 *>(shared) = __ldg(reinterpret_cast<const uint4 *>(global));
#endif
}

__device__ inline void finish_copying() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" : : : "memory");
#endif
    __syncthreads();
}

// Overwrites the columns of the area that lie left or right of the image.
__device__ inline void fill_side_borders(const Tile &tile, const Image &image, int plane,
                                         Border border, Area area) {
    int before = max(0, -area.x);
    int outside = before + max(0, area.x + area.width - image.width);
    if (outside == 0)
        return;
    for (int row = threadIdx.x; row < area.height; row += TILE_THREADS) {
        int y = border_index(border, area.y + row, image.height);
#pragma unroll 1
        for (int column = 0; column < outside; column++) {
            int x = column < before ? area.x + column : image.width + column - before;
            int source_x = border_index(border, x, image.width);
            uint8_t sample = 0;
            if (source_x >= max(area.x, 0) && source_x < area.x + area.width)
                sample = *tile.at(row, source_x);
            else if (source_x >= 0 && y >= 0)
                sample = __ldg(image_row(&image, plane, y) + source_x);
            *tile.at(row, x) = sample;
        }
    }
    __syncthreads();
}

constexpr int CHUNK = 16, CHUNKS_ACROSS = 16, CHUNKS_DOWN = TILE_THREADS / CHUNKS_ACROSS;

// A thread's share of the tile: one chunk of every eighth row.
__device__ inline void start_copying_column(const Tile &tile, const Image &image, int plane,
                                            Border border, Area area, int x) {
    int row = threadIdx.x / CHUNKS_ACROSS;
    uint8_t *shared = tile.at(row, x);
    const int shared_step = tile.layout.offset(CHUNKS_DOWN);
    if (area.y >= 0 && area.y + area.height <= image.height) {
        const uint8_t *global = image_row(&image, plane, area.y + row) + x;
#pragma unroll 4
        for (; row < area.height; row += CHUNKS_DOWN, shared += shared_step) {
            start_copying_chunk(shared, global);
            global += CHUNKS_DOWN * image.row_bytes;
        }
        return;
    }
#pragma unroll 1
    for (; row < area.height; row += CHUNKS_DOWN, shared += shared_step) {
        int y = border_index(border, area.y + row, image.height);
        if (y >= 0)
            start_copying_chunk(shared, image_row(&image, plane, y) + x);
        else
            *reinterpret_cast<uint4 *>(shared) = uint4{};
    }
}

// For 8-bit planes. tile.x is a multiple of 16, and the area ends within 256 columns of it.
__device__ inline void load_tile(const Tile &tile, const Image &image, int plane, Border border,
                                 Area area) {
    int x = tile.x + CHUNK * (threadIdx.x % CHUNKS_ACROSS);
    if (x >= 0 && x + CHUNK > area.x && x < min(area.x + area.width, image.width))
        start_copying_column(tile, image, plane, border, area, x);
    finish_copying();
    fill_side_borders(tile, image, plane, border, area);
}

// Byte `digit` of each of four samples.
template <typename Four>
__device__ uint32_t pick_digits(Four four, int digit) {
    if constexpr (sizeof four == 4)
        return four;
    else if constexpr (sizeof four == 8)
        return __byte_perm(four.x, four.y, 0x6420 + 0x1111 * digit);
    else
        return __byte_perm(__byte_perm(four.x, four.y, 0x40 + 0x11 * digit),
                           __byte_perm(four.z, four.w, 0x40 + 0x11 * digit), 0x5410);
}

// These two fill a warp's share of four columns, with the loads of several rows under way at once.
constexpr int TILE_WARPS = TILE_THREADS / WARP;

template <typename Four>
__device__ void load_digits_inside(const Tile &tile, const Image &image, int plane, int digit,
                                   Area area, int x) {
    constexpr int AT_ONCE = 8;
    const uint8_t *column = image_row(&image, plane, area.y) + x / 4 * sizeof(Four);
#pragma unroll 1
    for (int first = warp_index(); first < area.height; first += AT_ONCE * TILE_WARPS) {
        Four loaded[AT_ONCE];
#pragma unroll
        for (int turn = 0; turn < AT_ONCE; turn++)
            loaded[turn] = __ldg(reinterpret_cast<const Four *>(
                column +
                min(first + turn * TILE_WARPS, area.height - 1) * uint32_t(image.row_bytes)));
        uint8_t *target = tile.at(first, x);
#pragma unroll
        for (int turn = 0; turn < AT_ONCE; turn++) {
            if (first + turn * TILE_WARPS < area.height)
                *reinterpret_cast<uint32_t *>(target + tile.layout.offset(turn * TILE_WARPS)) =
                    pick_digits(loaded[turn], digit);
        }
    }
}

__device__ inline void load_digits_at_border(const Tile &tile, const Image &image, int plane,
                                             Border border, uint32_t constant, int digit, Area area,
                                             int x) {
    constexpr int AT_ONCE = 4;
    int columns[4];
#pragma unroll
    for (int index = 0; index < 4; index++)
        columns[index] = border_index(border, x + index, image.width) * bytes_of_type(image.type);
#pragma unroll 1
    for (int first = warp_index(); first < area.height; first += AT_ONCE * TILE_WARPS) {
        int rows[AT_ONCE];
#pragma unroll
        for (int turn = 0; turn < AT_ONCE; turn++)
            rows[turn] = border_index(border, area.y + first + turn * TILE_WARPS, image.height);
        uint32_t bytes[AT_ONCE][4];
#pragma unroll
        for (int index = 0; index < 4 * AT_ONCE; index++) {
            const int y = rows[index / 4], column = columns[index % 4];
            bytes[index / 4][index % 4] = y < 0 || column < 0
                                              ? constant >> 8 * digit
                                              : __ldg(image_row(&image, plane, y) + column + digit);
        }
#pragma unroll
        for (int turn = 0; turn < AT_ONCE; turn++) {
            if (first + turn * TILE_WARPS < area.height)
                *reinterpret_cast<uint32_t *>(tile.at(first + turn * TILE_WARPS, x)) =
                    pack_low_bytes(bytes[turn]);
        }
    }
}

// For any plane: loads byte `digit` of each sample. tile.x is a multiple of 4, at most area.x.
__device__ inline void load_digit_tile(const Tile &tile, const Image &image, int plane,
                                       Border border, uint32_t constant, int digit, Area area) {
    const bool has_all_rows = area.y >= 0 && area.y + area.height <= image.height;
    for (int x = tile.x + 4 * lane_index(); x < area.x + area.width; x += 4 * WARP) {
        if (!has_all_rows || x < 0 || x + 4 > image.width)
            load_digits_at_border(tile, image, plane, border, constant, digit, area, x);
        else if (image.type == SAMPLE_U8)
            load_digits_inside<uint32_t>(tile, image, plane, digit, area, x);
        else if (image.type == SAMPLE_U16)
            load_digits_inside<uint2>(tile, image, plane, digit, area, x);
        else
            load_digits_inside<uint4>(tile, image, plane, digit, area, x);
    }
    __syncthreads();
}
