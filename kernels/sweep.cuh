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

// Neighbouring strips read some of the same words, but a product needs its operand in adjacent
// registers. Loading again is cheaper than the moves and spills that come of sharing the loads.
__device__ inline uint32_t operand_at(const uint8_t *bytes) {
    return *reinterpret_cast<const volatile uint32_t *>(bytes);
}

// A lane's matrices of samples in one step of a window.
struct SampleRows {
    const uint8_t *first;
    TileLayout layout;

    // The window starts at this tile row, a multiple of 4, and this image column.
    __device__ SampleRows(const Tile &tile, int top, int x)
        : first(tile.at(top + 4 * lane_group(), x + 4 * lane_in_group())), layout(tile.layout) {}

    __device__ LeftMatrix load(int row) const {
        const uint8_t *upper = first + layout.offset(row), *lower = upper + layout.offset(32);
        return {
            {operand_at(upper), operand_at(lower), operand_at(upper + 16), operand_at(lower + 16)}};
    }
};

// Where a step of the window finds its weights.
struct BandRows {
    const uint8_t *first;
    int row_bytes, digit_bytes, count;
};

// Adds to one set of sums for each digit.
template <int Digits>
__device__ inline void sweep(Squares<int> (&squares)[Digits], SampleRows samples, BandRows band) {
    const uint8_t *weights = BandStep::for_lane(band.first);
    LeftMatrix recent[4] = {samples.load(0), samples.load(1), samples.load(2)};
    __builtin_assume(band.count > 0);
    for (int rows = band.count; rows > 0; rows -= 4, samples.first += samples.layout.offset(4)) {
#pragma unroll
        for (int turn = 0; turn < 4; turn++, weights += band.row_bytes) {
            if (turn >= rows)
                break;
            recent[(turn + 3) % 4] = samples.load(turn + 3);
#pragma unroll
            for (int digit = 0; digit < Digits; digit++) {
                const BandStep step(weights + digit * band.digit_bytes);
#pragma unroll
                for (int index = 0; index < 8; index++)
                    multiply_add<Samples::Left>(squares[digit].sums[index / 2][index % 2],
                                                recent[(turn + index / 2) % 4],
                                                step.halves[index % 2]);
            }
        }
    }
}
