// A row of weights as a banded matrix, which turns convolution into matrix products.
//
// A strip of 16 outputs reads a window of inputs, 32 at a step. The matrix from window to strip has
// the same weights on every diagonal, so a row of bytes for each base-256 digit describes it.
#pragma once

#include "kernels/matrix.cuh"

#include <string.h>

struct Band {
    int lead;   // how far the window starts before the strip; a multiple of 4, for word loads
    int window; // its length
    int steps;

    __host__ __device__ explicit Band(const Weights &weights, int least_steps = 1)
        : lead((weights.anchor_x + 3) & ~3),
          window(lead + STRIP + weights.width - 1 - weights.anchor_x),
          steps(divide_up(window, WINDOW_STEP)) {
        steps = steps < least_steps ? least_steps : steps;
    }

    // Byte j of a row weighs the input that lies j - STRIP further into the window than the output
    // lies into the strip.
    __host__ __device__ int row_bytes() const {
        return WINDOW_STEP * steps + STRIP;
    }
};

// Writes `digits` blocks of weights.height rows, most significant digit first, unless `packed` is
// NULL. Digits are balanced, from -128 to 127. Returns the size.
inline size_t pack_band(const Step &step, const Weights &weights, const Band &band, int digits,
                        uint8_t *packed) {
    size_t digit_bytes = size_t(band.row_bytes()) * weights.height;
    if (!packed)
        return digit_bytes * digits;
    memset(packed, 0, digit_bytes * digits);
    const int32_t *values = static_cast<const int32_t *>(step.table) + weights.offset;
    for (int row = 0; row < weights.height; row++) {
        uint8_t *taps = packed + row * band.row_bytes() + STRIP + band.lead - weights.anchor_x;
        for (int column = 0; column < weights.width; column++) {
            int64_t rest = *values++;
            for (int digit = digits - 1; digit >= 0; digit--) {
                taps[digit * digit_bytes + column] = uint8_t(rest);
                rest = (rest - int8_t(rest)) / 256;
            }
        }
    }
    return digit_bytes * digits;
}

// The output that a lane's group stands for, in each half of a strip's matrix. The halves
// interleave in pairs, so that the sums which a lane receives are four neighbours.
__device__ inline int strip_position(int half) {
    return 4 * (lane_group() / 2) + 2 * half + lane_group() % 2;
}

// One step of the band, for both halves of a strip.
struct BandStep {
    RightMatrix halves[2];

    // `bytes` is WINDOW_STEP * step into a packed row.
    __device__ static const uint8_t *for_lane(const uint8_t *bytes) {
        return bytes + 4 * (3 + lane_in_group() - lane_group() / 2);
    }

    BandStep() = default;

    __device__ explicit BandStep(const uint8_t *lane_bytes) {
        const uint32_t *words = reinterpret_cast<const uint32_t *>(lane_bytes);
        uint32_t odd = lane_group() % 2 * 0x1111;
#pragma unroll
        for (int part = 0; part < 2; part++) {
            uint32_t low = __ldg(words + 4 * part), high = __ldg(words + 4 * part + 1);
            halves[0].words[part] = __byte_perm(low, high, 0x7654 - odd);
            halves[1].words[part] = __byte_perm(low, high, 0x5432 - odd);
        }
    }

    __device__ LeftMatrix transposed() const {
        return {{halves[0].words[0], halves[1].words[0], halves[0].words[1], halves[1].words[1]}};
    }
};
