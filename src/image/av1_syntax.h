/* The symbols of an AV1 intra frame and their contexts, for square blocks of 8 to 32 pixels.
 * Each has one transform, or in a lossless frame one for each 4x4 pixels. Sections are those of the
 * AV1 specification. */
#pragma once

#include "base/numbers.h"

/* A size is the logarithm of a side. A cell is the smallest block. */
enum { AV1_LEAST_TRANSFORM = 2, AV1_CELL_SIZE = 3, AV1_MAX_SIZE = 5, AV1_SUPERBLOCK_SIZE = 6 };
enum { AV1_SIZES = AV1_MAX_SIZE - AV1_LEAST_TRANSFORM + 1, AV1_MAX_SIDE = 1 << AV1_MAX_SIZE };
enum { AV1_PLANES = 3, AV1_PLANE_KINDS = 2, AV1_QUANTISERS = 256, AV1_QUANTISER_CLASSES = 4 };

typedef enum {
    AV1_DC,
    AV1_VERTICAL,
    AV1_HORIZONTAL,
    AV1_D45,
    AV1_D135,
    AV1_D113,
    AV1_D157,
    AV1_D203,
    AV1_D67,
    AV1_SMOOTH,
    AV1_SMOOTH_VERTICAL,
    AV1_SMOOTH_HORIZONTAL,
    AV1_PAETH,
    AV1_LUMA_MODES,
    AV1_FROM_LUMA = AV1_LUMA_MODES,
    AV1_CHROMA_MODES,
} Av1Mode;

enum { AV1_DIRECTIONS = 8, AV1_MAX_DELTA = 3, AV1_MAX_CFL_ALPHA = 16 };

/* The bits of a transform's type. Without one, that axis has a DCT. */
enum { AV1_ADST_DOWN = 1, AV1_ADST_ACROSS = 2, AV1_TRANSFORM_TYPES = 4 };

enum { AV1_PARTITION_NONE = 0, AV1_PARTITION_SPLIT = 3 };

/* A level is spelt as a base of up to 3, then in steps of up to 3, and from 15 in a Golomb code. */
enum { AV1_BASE_LEVELS = 3, AV1_GOLOMB_LEVEL = 15 };
enum { AV1_LEVEL_CONTEXTS = 16, AV1_RANGE_CONTEXTS = 21 };

/* A cumulative distribution of up to this many symbols, without its last value of 32768. */
typedef uint16_t Av1Cdf4[4], Av1Cdf8[8], Av1Cdf16[16];

typedef struct {
    Av1Cdf16 luma_mode[5][5], chroma_mode[AV1_LUMA_MODES], partition[4][4], cfl_alpha[6];
    Av1Cdf8 cfl_signs, angle_delta[AV1_DIRECTIONS], transform_type[2][AV1_LUMA_MODES];
    Av1Cdf4 skip[3], delta_q;
    Av1Cdf4 is_patch_empty[6]; /* in a lossless frame */
} Av1ModeCdfs;

/* By the transform's size, and then the kind of plane. Contexts that cannot occur are left out. */
typedef struct {
    Av1Cdf16 end_class[AV1_SIZES][AV1_PLANE_KINDS];
    Av1Cdf4 is_empty[AV1_SIZES][4]; /* luma; chroma beside 0, 1 and 2 blocks with levels */
    Av1Cdf4 end_extra[AV1_SIZES][AV1_PLANE_KINDS][9];
    Av1Cdf4 last_level[AV1_SIZES][AV1_PLANE_KINDS][4];
    Av1Cdf4 level[AV1_SIZES][AV1_PLANE_KINDS][AV1_LEVEL_CONTEXTS];
    Av1Cdf4 range[AV1_SIZES][AV1_PLANE_KINDS][AV1_RANGE_CONTEXTS];
    Av1Cdf4 dc_sign[AV1_PLANE_KINDS][3];
} Av1LevelCdfs;

typedef struct __attribute__((aligned(16))) {
    Av1ModeCdfs modes;
    Av1LevelCdfs levels;
} Av1Cdfs;

PORTABLE bool av1_is_directional(int32_t mode) {
    return mode >= AV1_VERTICAL && mode <= AV1_D67;
}

/* In degrees. */
PORTABLE int32_t av1_angle(int32_t mode) {
    return (int32_t)(UINT64_C(0x43cb9d71872db45a) >> 8 * (mode - AV1_VERTICAL) & 255);
}

/* Section 8.3.2, as are the contexts below. */
PORTABLE int32_t av1_mode_context(int32_t mode) {
    return (int32_t)(UINT64_C(0x0210344443210) >> 4 * mode & 15);
}

/* Of chroma, which has no choice. The largest size has only the DCT. */
PORTABLE int32_t av1_implied_transform(int32_t mode, int32_t size) {
    return size == AV1_MAX_SIZE ? 0 : (int32_t)(UINT64_C(0x03213122130210) >> 4 * mode & 15);
}

/* `near` adds up the levels at five places below and to the right, each capped at 3. */
PORTABLE int32_t av1_level_context(int32_t row, int32_t column, int32_t near) {
    const int32_t diagonal = row + column;
    return diagonal == 0 ? 0
                         : lesser((near + 1) / 2, 4) + (diagonal < 2   ? 1
                                                        : diagonal < 4 ? 6
                                                                       : 11);
}

/* `near` adds up those at three. */
PORTABLE int32_t av1_range_context(int32_t row, int32_t column, int32_t near) {
    return lesser((near + 1) / 2, 6) + (row + column == 0 ? 0 : (row | column) < 2 ? 7 : 14);
}

PORTABLE int32_t av1_last_context(int32_t index, int32_t size) {
    const int32_t area = 1 << 2 * size;
    return (index > 0) + (index > area / 8) + (index > area / 4);
}

/* `signs` adds up those of the first levels of the neighbours. */
PORTABLE int32_t av1_sign_context(int32_t signs) {
    return (signs != 0) + (signs > 0);
}

/* From the sums of the levels' sizes in the patches above and to the left. */
PORTABLE int32_t av1_patch_context(int32_t above, int32_t left) {
    const int32_t coded = (above > 0) + (left > 0), large = (above > 3) + (left > 3);
    return coded == 0 ? 0 : 2 * coded - 1 + large;
}

/* Where a size starts in a table that has a square of each. */
PORTABLE int32_t av1_square_start(int32_t size) {
    return ((1 << 2 * size) - 16) / 3;
}

enum { AV1_ALL_SQUARES = 16 + 64 + 256 + 1024 };
