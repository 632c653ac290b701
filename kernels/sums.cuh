// Running sums over a thread block.
#pragma once

#include "kernels/batch.cuh"

template <typename Number>
struct Sums {
    Number before, total;
};

struct Plus {
    template <typename Number>
    __device__ Number operator()(Number one, Number other) const {
        return one + other;
    }
};

// Over the threads of the block, all of which must call it.
template <int Threads, typename Number, typename Add = Plus>
__device__ Sums<Number> sum_over_block(Number value, Add add = {}) {
    __shared__ Number warp_totals[Threads / WARP];
#pragma unroll
    for (int distance = 1; distance < WARP; distance *= 2) {
        Number earlier = __shfl_up_sync(WHOLE_WARP, value, distance);
        if (lane_index() >= distance)
            value = add(value, earlier);
    }
    Number in_warp = __shfl_up_sync(WHOLE_WARP, value, 1);
    __syncthreads();
    if (lane_index() == WARP - 1)
        warp_totals[warp_index()] = value;
    __syncthreads();
    Sums<Number> sums = {0, 0};
#pragma unroll
    for (int warp = 0; warp < Threads / WARP; warp++) {
        if (warp == warp_index())
            sums.before = sums.total;
        sums.total = add(sums.total, warp_totals[warp]);
    }
    sums.before = add(sums.before, lane_index() > 0 ? in_warp : Number(0));
    return sums;
}
