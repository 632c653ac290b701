// The 16x32 by 32x8 product of bytes that a warp computes on integer tensor cores, on any card.
//
// Lane 4g + t holds these parts. A word is four bytes of the inner dimension, from the index shown.
//
//   left   (row g, 4t)   (row g + 8, 4t)   (row g, 16 + 4t)   (row g + 8, 16 + 4t)
//   right  (column g, 4t)   (column g, 16 + 4t)
//   sums   (g, 2t)   (g, 2t + 1)   (g + 8, 2t)   (g + 8, 2t + 1)
//
// Sums wrap modulo 2^32.
#pragma once

#include "kernels/batch.cuh"

// The outputs along a line that one product makes, and the inputs that it takes.
constexpr int STRIP = 16, WINDOW_STEP = 32;

struct LeftMatrix {
    uint32_t words[4];
};

struct RightMatrix {
    uint32_t words[2];
};

// Samples are unsigned and weights are signed.
enum class Samples { Left, Right };

__device__ inline int lane_group() {
    return lane_index() / 4;
}

__device__ inline int lane_in_group() {
    return lane_index() % 4;
}

// One quarter of the product: 8x16 by 16x8.
template <Samples Side>
__device__ inline void multiply_quarter(int &even, int &odd, uint32_t left, uint32_t right) {
#if __CUDA_ARCH__ >= 750
    if (Side == Samples::Left)
        asm("mma.sync.aligned.m8n8k16.row.col.s32.u8.s8.s32 {%0,%1}, {%2}, {%3}, {%0,%1};"
            : "+r"(even), "+r"(odd)
            : "r"(left), "r"(right));
    else
        asm("mma.sync.aligned.m8n8k16.row.col.s32.s8.u8.s32 {%0,%1}, {%2}, {%3}, {%0,%1};"
            : "+r"(even), "+r"(odd)
            : "r"(left), "r"(right));
#else
    auto dot = [](int &sum, uint32_t row, uint32_t column) {
        asm("dp4a.u32.s32 %0, %1, %2, %0;"
            : "+r"(sum)
            : "r"(Side == Samples::Left ? row : column), "r"(Side == Samples::Left ? column : row));
    };
#pragma unroll 1
    for (int word = 0; word < 4; word++) {
        uint32_t row = __shfl_sync(WHOLE_WARP, left, word, 4);
        dot(even, row, __shfl_sync(WHOLE_WARP, right, 8 * lane_in_group() + word));
        dot(odd, row, __shfl_sync(WHOLE_WARP, right, 8 * lane_in_group() + 4 + word));
    }
#endif
}

template <Samples Side>
__device__ inline void multiply_add(int (&sums)[4], const LeftMatrix &left,
                                    const RightMatrix &right) {
#if __CUDA_ARCH__ >= 800
    if (Side == Samples::Left)
        asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.s8.s32 "
            "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
            : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
            : "r"(left.words[0]), "r"(left.words[1]), "r"(left.words[2]), "r"(left.words[3]),
              "r"(right.words[0]), "r"(right.words[1]));
    else
        asm("mma.sync.aligned.m16n8k32.row.col.s32.s8.u8.s32 "
            "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
            : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
            : "r"(left.words[0]), "r"(left.words[1]), "r"(left.words[2]), "r"(left.words[3]),
              "r"(right.words[0]), "r"(right.words[1]));
#else
#pragma unroll
    for (int half = 0; half < 2; half++) {
        multiply_quarter<Side>(sums[0], sums[1], left.words[2 * half], right.words[half]);
        multiply_quarter<Side>(sums[2], sums[3], left.words[2 * half + 1], right.words[half]);
    }
#endif
}

// Half of the product, over the first 16 of the inner dimension, with the samples on the right.
__device__ inline void multiply_add_half(int (&sums)[4], const LeftMatrix &left, uint32_t right) {
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k16.row.col.s32.s8.u8.s32 "
        "{%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
        : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
        : "r"(left.words[0]), "r"(left.words[1]), "r"(right));
#else
    multiply_quarter<Samples::Right>(sums[0], sums[1], left.words[0], right);
    multiply_quarter<Samples::Right>(sums[2], sums[3], left.words[1], right);
#endif
}

// Horner's rule, between the products of one base-256 digit and the next.
__device__ inline void carry_digit(int (&sums)[4], int addend) {
#pragma unroll
    for (int &sum : sums)
        sum = int(uint32_t(sum) * 256u + uint32_t(addend));
}
