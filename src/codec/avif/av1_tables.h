#pragma once

#include "image/av1_syntax.h"

/* The matrices are symmetric, so each size has only its lower triangle, row by row. */
enum { AV1_MATRIX_HALVES = 10 + 36 + 136 + 528 };
/* Of those matrices, among the fifteen that the specification has. */
enum { AV1_LUMA_MATRIX = 8, AV1_CHROMA_MATRIX = 8 };

extern const Av1ModeCdfs AV1_DEFAULT_MODE_CDFS;
extern const Av1LevelCdfs AV1_DEFAULT_LEVEL_CDFS[AV1_QUANTISER_CLASSES];
extern const uint16_t AV1_DC_STEPS[AV1_QUANTISERS], AV1_AC_STEPS[AV1_QUANTISERS];
extern const uint8_t AV1_QUANTISER_MATRICES[AV1_PLANE_KINDS][AV1_MATRIX_HALVES];
extern const uint8_t AV1_SMOOTH_WEIGHTS[2 * AV1_MAX_SIDE];
extern const uint16_t AV1_SLOPES[90];
