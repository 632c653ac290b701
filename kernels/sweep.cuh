// The inner loop of 2D convolution: a warp takes a strip of 16 columns and 64 rows through every
// row of a kernel.
//
// Each row of the left matrix stands for four neighbouring image rows, with a set of sums for each.
// The next kernel row then needs only one new matrix of samples, for eight more products.
#pragma once

#include "kernels/band.cuh"
#include "kernels/tile.cuh"

constexpr int SWEEP_ROWS = 64;
constexpr int SWEEP_SKEW = 16;
constexpr int SWEEP_PRODUCTS = 8; // for each kernel row, window step and digit

// A lane has two 4x4 squares of outputs, 32 rows apart.
template <typename Sum>
struct Squares {
    Sum sums[4][2][4];

    __device__ Sum &at(int square, int row, int column) {
        return sums[row][column / 2][2 * square + column % 2];
    }

    __device__ static int top(int square) {
        return 32 * square + 4 * lane_group();
    }

    __device__ static int left() {
        return 4 * lane_in_group();
    }
};

// `window_x` is the image column of this step of the window, and `band_bytes` the same step in the
// first of `rows` packed rows.
__device__ inline void sweep(Squares<int> &squares, const Tile &tile, int window_x,
                             const uint8_t *band_bytes, int band_row_bytes, int rows) {
    const int stride = tile.layout.stride, four_rows = tile.layout.offset(4);
    const uint8_t *samples = tile.at(4 * lane_group(), window_x + 4 * lane_in_group());
    auto load = [&](int offset) -> LeftMatrix {
        const uint8_t *upper = samples + offset, *lower = upper + 8 * four_rows;
        return {{word_at(upper), word_at(lower), word_at(upper + 16), word_at(lower + 16)}};
    };

    LeftMatrix recent[4] = {load(0), load(stride), load(2 * stride)};
    for (; rows > 0; rows -= 4, samples += four_rows) {
#pragma unroll
        for (int turn = 0; turn < 4; turn++) {
            if (turn >= rows)
                break;
            recent[(turn + 3) % 4] = load(turn == 0 ? 3 * stride : four_rows + (turn - 1) * stride);
            const BandStep weights(band_bytes);
            band_bytes += band_row_bytes;
#pragma unroll
            for (int row = 0; row < 4; row++) {
#pragma unroll
                for (int half = 0; half < 2; half++)
                    multiply_add<Samples::Left>(squares.sums[row][half], recent[(turn + row) % 4],
                                                weights.halves[half]);
            }
        }
    }
}
