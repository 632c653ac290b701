// Packing samples into words, and storing them.
#pragma once

#include "kernels/batch.cuh"

// Clips to 0..255; the first argument becomes the lowest byte.
__device__ inline uint32_t pack_clipped_bytes(int first, int second, int third, int fourth) {
#if __CUDA_ARCH__ >= 750
    uint32_t upper, word;
    asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, 0;" : "=r"(upper) : "r"(fourth), "r"(third));
    asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %3;"
        : "=r"(word)
        : "r"(second), "r"(first), "r"(upper));
    return word;
#else
    return clamp32(first, 0, 255) | clamp32(second, 0, 255) << 8 | clamp32(third, 0, 255) << 16 |
           uint32_t(clamp32(fourth, 0, 255)) << 24;
#endif
}

__device__ inline int byte_of(uint32_t word, int index) {
    return word >> 8 * index & 0xff;
}

__device__ inline uint32_t load_sample(const uint8_t *row, int x, int sample_bytes) {
    if (sample_bytes == 1)
        return __ldg(row + x);
    if (sample_bytes == 2)
        return __ldg(reinterpret_cast<const uint16_t *>(row) + x);
    return __ldg(reinterpret_cast<const uint32_t *>(row) + x);
}

// Four samples that are already in range, from a column that is a multiple of 4.
__device__ inline void store_four(uint8_t *row, int x, int sample_bytes, uint4 samples) {
    if (sample_bytes == 1)
        *reinterpret_cast<uchar4 *>(row + x) =
            make_uchar4(samples.x, samples.y, samples.z, samples.w);
    else if (sample_bytes == 2)
        *reinterpret_cast<ushort4 *>(row + 2 * x) =
            make_ushort4(samples.x, samples.y, samples.z, samples.w);
    else
        *reinterpret_cast<uint4 *>(row + 4 * x) = samples;
}

__device__ inline uint4 load_four(const uint8_t *row, int x, int sample_bytes) {
    if (sample_bytes == 1) {
        uchar4 bytes = __ldg(reinterpret_cast<const uchar4 *>(row + x));
        return {bytes.x, bytes.y, bytes.z, bytes.w};
    }
    if (sample_bytes == 2) {
        ushort4 halves = __ldg(reinterpret_cast<const ushort4 *>(row + 2 * x));
        return {halves.x, halves.y, halves.z, halves.w};
    }
    return __ldg(reinterpret_cast<const uint4 *>(row + 4 * x));
}

// Where in its sector a lane's share of store_sector goes.
__device__ inline int sector_offset() {
    return 16 * (threadIdx.x % 2) + 8 * (threadIdx.x / 2 % 2);
}

// Each four lanes hold 32 bytes of a row: a word each of the left half and of the right. They trade
// words so that one instruction writes the whole memory sector. All lanes must call this.
__device__ inline void store_sector(uint8_t *share, uint32_t left, uint32_t right, bool wanted) {
    bool odd = threadIdx.x % 2;
    uint32_t traded = __shfl_xor_sync(WHOLE_WARP, odd ? left : right, 1);
    uint2 words = odd ? make_uint2(traded, right) : make_uint2(left, traded);
    if (wanted)
        __stwb(reinterpret_cast<uint2 *>(share), words);
}
