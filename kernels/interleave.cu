// Planes to whole pixels, and back. A thread moves 16 bytes of each plane, through registers.
#include "kernels/batch.cuh"
#include "kernels/primitives.h"

namespace {

constexpr int THREADS = 256;
constexpr int VECTOR = sizeof(uint4);

__host__ __device__ int vectors_per_row(const Image &image) {
    return divide_up(image.width * bytes_of_type(image.type), VECTOR);
}

template <int Channels, typename Sample>
union Pixels {
    static constexpr int COUNT = VECTOR / sizeof(Sample);
    uint4 vectors[Channels];
    Sample planar[Channels][COUNT];
    Sample interleaved[COUNT][Channels];
};

// NULL past the end of a row, which the last pixels of an interleaved row may reach.
__device__ uint4 *vector_address(const Image &image, int column, int y, int index) {
    if (!image.interleaved)
        return reinterpret_cast<uint4 *>(image_row(&image, index, y)) + column;
    size_t offset = size_t(column * image.channels + index) * VECTOR;
    return offset < image.row_bytes ? reinterpret_cast<uint4 *>(image_row(&image, 0, y) + offset)
                                    : nullptr;
}

template <int Channels, typename Sample>
__device__ void rearrange(const Image &source, const Image &target, int column, int y) {
    Pixels<Channels, Sample> before, after;
#pragma unroll
    for (int index = 0; index < Channels; index++) {
        const uint4 *address = vector_address(source, column, y, index);
        before.vectors[index] = address ? __ldg(address) : uint4{};
    }
#pragma unroll
    for (int index = 0; index < Channels * before.COUNT; index++) {
        const int pixel = index / Channels, channel = index % Channels;
        if (source.interleaved)
            after.planar[channel][pixel] = before.interleaved[pixel][channel];
        else
            after.interleaved[pixel][channel] = before.planar[channel][pixel];
    }
#pragma unroll
    for (int index = 0; index < Channels; index++) {
        if (uint4 *address = vector_address(target, column, y, index))
            *address = after.vectors[index];
    }
}

template <typename Sample>
__device__ void rearrange_channels(const Image &source, const Image &target, int column, int y) {
    switch (source.channels) {
    case 1:
        return rearrange<1, Sample>(source, target, column, y);
    case 2:
        return rearrange<2, Sample>(source, target, column, y);
    case 3:
        return rearrange<3, Sample>(source, target, column, y);
    default:
        return rearrange<4, Sample>(source, target, column, y);
    }
}

__global__ void __launch_bounds__(THREADS) interleave(SliceBatch batch) {
    const Unit unit = find_unit(batch);
    const Image source = unit.step.source, target = unit.step.target;
    const uint32_t vector = unit.index * THREADS + threadIdx.x;
    const int column = vector % vectors_per_row(source), y = vector / vectors_per_row(source);
    if (y >= source.height)
        return;
    if (source.type == SAMPLE_U8)
        rearrange_channels<uint8_t>(source, target, column, y);
    else if (source.type == SAMPLE_U16)
        rearrange_channels<uint16_t>(source, target, column, y);
    else
        rearrange_channels<uint32_t>(source, target, column, y);
}

void describe(const Step *step, StepWork *work) {
    const Image &image = step->source;
    add_pass(work, 0, divide_up(vectors_per_row(image) * image.height, THREADS),
             2 * THREADS * VECTOR * image.channels / BYTES_PER_CYCLE);
}

const CudaKernel KERNEL = {"interleave", reinterpret_cast<const void *>(interleave), THREADS,
                           nullptr};

} // namespace

const CudaPrimitive CUDA_INTERLEAVE = {describe, nullptr, {&KERNEL}};
