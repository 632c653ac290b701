// Changes each pixel alone. A thread takes four pixels through all the stages in registers.
#include "kernels/primitives.h"
#include "kernels/samples.cuh"

namespace {

constexpr int THREADS = 256;
constexpr int PIXELS = 4, COLOURS = 3, ALPHA = 3;

__host__ __device__ int groups_per_row(const Image &image) {
    return divide_up(image.width, PIXELS);
}

template <uint32_t Top>
__device__ void map_pixel(uint32_t (&pixel)[4], const Map &map) {
    const uint32_t alpha = pixel[ALPHA];
#pragma unroll
    for (int colour = 0; colour < COLOURS; colour++) {
        if (map.unpremultiply)
            pixel[colour] = map_unpremultiply(pixel[colour], alpha, Top);
        if (map.clear_hidden && alpha == 0)
            pixel[colour] = 0;
    }
    if (map.to_luma)
        pixel[0] = pixel[1] = pixel[2] = map_luma(pixel[0], pixel[1], pixel[2]);
    if (map.flatten)
        pixel[ALPHA] = Top;
#pragma unroll
    for (int colour = 0; colour < COLOURS; colour++) {
        if (map.flatten)
            pixel[colour] =
                map_flatten(pixel[colour], alpha, map.background[colour] * (Top / 255), Top);
        if (map.premultiply)
            pixel[colour] = map_premultiply(pixel[colour], pixel[ALPHA], Top);
    }
}

template <uint32_t Top>
__device__ void map_group(const Image &source, const Image &target, const Map &map, int x, int y) {
    uint32_t pixels[PIXELS][4];
#pragma unroll
    for (int channel = 0; channel < 4; channel++) {
        uint4 four = {Top, Top, Top, Top};
        if (channel < COLOURS || image_has_alpha(&source)) {
            int plane = channel == ALPHA ? source.channels - 1 : source.channels < 3 ? 0 : channel;
            four = load_four(image_row(&source, plane, y), x, source.sample_bytes);
            if (Top > 255 && source.sample_bytes == 1)
                four = {map_widen(four.x), map_widen(four.y), map_widen(four.z), map_widen(four.w)};
        }
        pixels[0][channel] = four.x;
        pixels[1][channel] = four.y;
        pixels[2][channel] = four.z;
        pixels[3][channel] = four.w;
    }
#pragma unroll
    for (auto &pixel : pixels)
        map_pixel<Top>(pixel, map);
#pragma unroll
    for (int channel = 0; channel < 4; channel++) {
        if (channel == ALPHA ? !image_has_alpha(&target) : channel > 0 && target.channels < 3)
            continue;
        uint4 four = {pixels[0][channel], pixels[1][channel], pixels[2][channel],
                      pixels[3][channel]};
        if (Top > 255 && target.sample_bytes == 1)
            four = {map_narrow(four.x), map_narrow(four.y), map_narrow(four.z), map_narrow(four.w)};
        store_four(image_row(&target, channel == ALPHA ? target.channels - 1 : channel, y), x,
                   target.sample_bytes, four);
    }
}

__global__ void __launch_bounds__(THREADS) map_pixels(Batch batch) {
    const Unit unit = find_unit(batch);
    const Image source = unit.step.source, target = unit.step.target;
    const Map map = unit.step.map;
    const uint32_t group = unit.index * THREADS + threadIdx.x;
    const int x = group % groups_per_row(source) * PIXELS, y = group / groups_per_row(source);
    if (y >= source.height)
        return;
    if (source.sample_bytes == 1 && target.sample_bytes == 1)
        map_group<255>(source, target, map, x, y);
    else
        map_group<65535>(source, target, map, x, y);
}

void describe(const Step *step, StepWork *work) {
    constexpr float CYCLES_FOR_ARITHMETIC = 400;
    const Image &source = step->source, &target = step->target;
    int pixel_bytes = source.channels * source.sample_bytes + target.channels * target.sample_bytes;
    add_pass(work, 0, divide_up(groups_per_row(source) * source.height, THREADS),
             THREADS * PIXELS * pixel_bytes / BYTES_PER_CYCLE + CYCLES_FOR_ARITHMETIC);
}

const Kernel KERNEL = {"map", reinterpret_cast<const void *>(map_pixels), THREADS, nullptr};

} // namespace

const CudaPrimitive CUDA_MAP = {describe, nullptr, {&KERNEL}};
