// Resampling lines as a banded matrix product on tensor cores, with the weights split into
// three base-256 digits, or four for 16-bit samples.
//
// A warp makes a strip of 16 outputs in a group of 8 lines, from a window of inputs that it takes
// 32 at a step. The order within a product is free, so a lane stands for 8 neighbouring inputs.
#pragma once

#include "kernels/matrix.cuh"
#include "kernels/samples.cuh"
#include "kernels/transpose.cuh"

constexpr int GROUP_LINES = 8, LANE_INPUTS = 8;
constexpr int DIGITS = 3, WEIGHT_BITS = RESAMPLE_BITS_FOR_BYTES;

// Stops the compiler from deriving an address afresh for each load that is based on it.
template <typename Type>
__device__ const Type *computed_once(const Type *address) {
    asm("" : "+l"(address));
    return address;
}

// The weights of one output. `origin` is the position, as the table counts, of a line's first
// input.
struct Taps {
    const int32_t *weights;
    int first, count;

    __device__ Taps(const ResampleAxis &axis, const void *table, int origin, int output)
        : weights(resample_weights(&axis, table, output)),
          first(__ldg(resample_firsts(&axis, table) + output) - origin), count(axis.taps) {}

    // Fills one half of each matrix with the lane's inputs from `position` on. Digits are signed,
    // and the highest is first.
    template <int Digits>
    __device__ void split(int position, LeftMatrix (&digits)[Digits], int half) const {
        const int32_t *from = computed_once(weights + (position - first));
        const uint32_t inside = (1u << clamp32(first + count - position, 0, LANE_INPUTS)) -
                                (1u << clamp32(first - position, 0, LANE_INPUTS));
        auto biased = [&](int index) {
            return uint32_t(inside >> index & 1 ? __ldg(from + index) : 0) +
                   (0x808080 >> 8 * (4 - Digits));
        };
#pragma unroll
        for (int index = 0; index < LANE_INPUTS; index += 4) {
            const uint4 bytes = transpose_bytes(
                {biased(index), biased(index + 1), biased(index + 2), biased(index + 3)});
            const uint32_t rising[4] = {bytes.x, bytes.y, bytes.z, bytes.w};
#pragma unroll
            for (int digit = 0; digit < Digits; digit++)
                digits[digit].words[index / 2 + half] =
                    rising[Digits - 1 - digit] ^ (digit > 0 ? 0x80808080 : 0);
        }
    }
};

// The weights of the outputs from `first` on. Any past `last` repeat that one.
struct Strip {
    Taps halves[2];
    int start, end; // of the window

    __device__ Strip(const ResampleAxis &axis, const void *table, int origin, int first, int last)
        : halves{{axis, table, origin, min(first + lane_group(), last)},
                 {axis, table, origin, min(first + lane_group() + STRIP / 2, last)}},
          start(__shfl_sync(WHOLE_WARP, halves[0].first, 0) & -LANE_INPUTS),
          end(__shfl_sync(WHOLE_WARP, halves[1].first, WARP - 1) + axis.taps) {}

    // Where a lane loads, in the step from `window` on. Past the end any input will do.
    __device__ int input_of_lane(int window) const {
        return min(window + LANE_INPUTS * lane_in_group(), (end - 1) & -LANE_INPUTS);
    }

    template <int Digits>
    __device__ void split(int window, LeftMatrix (&digits)[Digits]) const {
        halves[0].split(window + LANE_INPUTS * lane_in_group(), digits, 0);
        halves[1].split(window + LANE_INPUTS * lane_in_group(), digits, 1);
    }
};

// The line that a lane loads for each group, such that the sums which it gets are neighbours.
template <int Groups>
__device__ int line_of_lane(int group) {
    return 2 * Groups * (lane_group() / 2) + 2 * group + lane_group() % 2;
}

// One of the lane's two outputs in four lines, from this group and the next.
template <int Groups>
__device__ uint32_t pack_lines(const int (&sums)[Groups][4], int group, int half) {
    const int *front = sums[group] + 2 * half, *back = sums[group + 1] + 2 * half;
    return pack_clipped_bytes(front[0] >> WEIGHT_BITS, front[1] >> WEIGHT_BITS,
                              back[0] >> WEIGHT_BITS, back[1] >> WEIGHT_BITS);
}
