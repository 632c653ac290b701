/* The weights that turn YCbCr into RGB. */
#pragma once

#include "image/yuv.h"

typedef struct {
    int32_t matrix; /* ITU-T H.273's MatrixCoefficients */
    bool full_range;
} YuvCoding;

enum { MATRIX_UNSPECIFIED = 2 };

/* To the full scale of 8 bits, or of 16 from deeper samples. False for a coding that is not a
 * plain matrix. */
bool yuv_matrix(YuvCoding coding, int32_t depth, YuvMatrix *matrix);
