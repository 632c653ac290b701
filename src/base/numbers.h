/* Integer helpers for both host C and CUDA code. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Marks arithmetic that both back ends compile, so that they cannot disagree. */
#ifdef __CUDACC__
#define PORTABLE static inline __host__ __device__
#else
#define PORTABLE static inline
#endif

typedef struct __attribute__((aligned(16), may_alias)) {
    float values[4];
} FourFloats;

PORTABLE int32_t divide_up(int32_t value, int32_t divisor) {
    return (value + divisor - 1) / divisor;
}

PORTABLE size_t align_up(size_t value, size_t alignment) {
    return (value + alignment - 1) / alignment * alignment;
}

PORTABLE int32_t lesser(int32_t one, int32_t other) {
    return one < other ? one : other;
}

PORTABLE int32_t clamp32(int32_t value, int32_t low, int32_t high) {
    return value < low ? low : value > high ? high : value;
}

PORTABLE int64_t clamp64(int64_t value, int64_t low, int64_t high) {
    return value < low ? low : value > high ? high : value;
}
