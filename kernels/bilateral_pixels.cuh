// The bilateral filter's arithmetic at each depth: how a pixel is packed, and how two compare.
#pragma once

#include "kernels/samples.cuh"

template <int Channels>
struct Comparison {
    float likeness;
    float terms[Channels];
};

// A pixel is one word, so a distance is one instruction, and likeness comes from a table.
//
// Samples are never converted: read as a float, a byte is that many of the least float. The table
// is scaled to keep the products normal, and powers of two change no rounding.
template <int Channels>
struct Pixels8 {
    static constexpr int CHANNELS = Channels;
    static constexpr int ROWS = 4, TAP_INSTRUCTIONS = 8 + Channels;
    static constexpr float UNIT_TERM = 0x1p-149f, TABLE_SCALE = 0x1p120f;
    static constexpr int MAX_DISTANCE = Channels * UINT8_MAX;
    using Sample = uint8_t;
    using Packed = uint32_t;

    const float *likeness;
    uint32_t last_distance;

    // The block must synchronise before it compares.
    __device__ Pixels8(Bilateral bilateral) {
        last_distance = min(int(ceilf(bilateral.farthest)), MAX_DISTANCE);
        __shared__ float table[MAX_DISTANCE + 1];
#pragma unroll 1
        for (uint32_t distance = threadIdx.x; distance <= last_distance; distance += blockDim.x)
            table[distance] = TABLE_SCALE * bilateral_likeness(fminf(distance, bilateral.farthest),
                                                               bilateral.falloff);
        likeness = table;
    }

    static __device__ bool has_plane(const Image &, int) {
        return true;
    }

    static __device__ Packed pack(const uint32_t (&samples)[IMAGE_MAX_CHANNELS]) {
        return samples[0] + (samples[1] << 8) + (samples[2] << 16);
    }

    struct Pixel {
        Packed packed;
        float samples[Channels];
    };

    static __device__ Pixel unpack(Packed packed) {
        Pixel pixel = {packed, {}};
#pragma unroll
        for (int plane = 0; plane < Channels; plane++)
            pixel.samples[plane] =
                __uint_as_float(Channels == 1 ? packed : __byte_perm(packed, 0, 0x4440 + plane));
        return pixel;
    }

    __device__ Comparison<Channels> compare(const Pixel &neighbour, const Pixel &centre) const {
        Comparison<Channels> comparison = {
            likeness[min(__vsadu4(neighbour.packed, centre.packed), last_distance)], {}};
#pragma unroll
        for (int plane = 0; plane < Channels; plane++)
            comparison.terms[plane] = neighbour.samples[plane];
        return comparison;
    }

    static __device__ float base(const Pixel &, int) {
        return 0;
    }
};

// A table of every distance would be too long, so likeness is computed. A channel that the image
// lacks is 0 everywhere, and changes nothing.
//
// A sample becomes the low bits of the float 2^23, which differences cancel.
template <int Channels>
struct Pixels16 {
    static constexpr int CHANNELS = Channels;
    static constexpr int ROWS = 2, TAP_INSTRUCTIONS = 16 + 4 * Channels;
    static constexpr float UNIT_TERM = 1, OFFSET = 0x1p23f;
    using Sample = uint16_t;

    struct alignas(2 * Channels) Packed {
        uint32_t words[Channels / 2];
    };

    float falloff, farthest;

    __device__ Pixels16(Bilateral bilateral)
        : falloff(bilateral.falloff), farthest(bilateral.farthest) {}

    static __device__ bool has_plane(const Image &image, int plane) {
        return plane < Channels - 1 || image_has_alpha(&image);
    }

    static __device__ Packed pack(const uint32_t (&samples)[IMAGE_MAX_CHANNELS]) {
        Packed packed;
#pragma unroll
        for (int word = 0; word < Channels / 2; word++)
            packed.words[word] = samples[2 * word] + (samples[2 * word + 1] << 16);
        return packed;
    }

    struct Pixel {
        float samples[Channels];
    };

    static __device__ Pixel unpack(Packed packed) {
        Pixel pixel;
#pragma unroll
        for (int plane = 0; plane < Channels; plane++)
            pixel.samples[plane] = __uint_as_float(__byte_perm(
                packed.words[plane / 2], __float_as_uint(OFFSET), plane % 2 ? 0x7632 : 0x7610));
        return pixel;
    }

    __device__ Comparison<Channels> compare(const Pixel &neighbour, const Pixel &centre) const {
        Comparison<Channels> comparison;
        float distance = -0.0f; // which the compiler need not add
#pragma unroll
        for (int plane = 0; plane < Channels; plane++) {
            comparison.terms[plane] = neighbour.samples[plane] - centre.samples[plane];
            distance += fabsf(comparison.terms[plane]);
        }
        comparison.likeness = bilateral_likeness(fminf(distance, farthest), falloff);
        return comparison;
    }

    static __device__ float base(const Pixel &centre, int plane) {
        return centre.samples[plane] - OFFSET;
    }
};
