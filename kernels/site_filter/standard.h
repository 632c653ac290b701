// Stands in for the C library's headers, which NVRTC lacks. It has the mathematical functions and
// size_t built in.
#pragma once

using int8_t = signed char;
using uint8_t = unsigned char;
using int16_t = short;
using uint16_t = unsigned short;
using int32_t = int;
using uint32_t = unsigned;
using int64_t = long long;
using uint64_t = unsigned long long;

#define NULL 0
#define INFINITY __int_as_float(0x7f800000)
#define FLT_MAX 3.402823466e38f
#define M_PI 3.14159265358979323846
