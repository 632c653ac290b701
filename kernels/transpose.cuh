// Transposing within registers.
#pragma once

#include "kernels/batch.cuh"

// Byte j of word i becomes byte i of word j.
__device__ inline uint4 transpose_bytes(uint4 words) {
    const uint32_t low_front = __byte_perm(words.x, words.y, 0x5140);
    const uint32_t low_back = __byte_perm(words.z, words.w, 0x5140);
    const uint32_t high_front = __byte_perm(words.x, words.y, 0x7362);
    const uint32_t high_back = __byte_perm(words.z, words.w, 0x7362);
    return {__byte_perm(low_front, low_back, 0x5410), __byte_perm(low_front, low_back, 0x7632),
            __byte_perm(high_front, high_back, 0x5410), __byte_perm(high_front, high_back, 0x7632)};
}
