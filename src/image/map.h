/* The exact arithmetic of the map primitive, which sends each pixel alone through a list of stages.
 *
 * A grey source is read as three equal colours, and a missing alpha as opaque. A grey target takes
 * the first colour, and a target without alpha drops it. Samples are whole numbers between stages,
 * and the stages bring them to the target's depth.
 *
 * The step's table starts with the stages. Formulas and curves follow, at the offsets given. */
#pragma once

#include "base/numbers.h"

#include <math.h>
#include <string.h>

enum { MAP_COLOURS = 3, MAP_ALPHA = 3, MAP_OFFSET = 3, MAP_MAX_MATRICES = 4 };
enum { MAP_REAL_SCALE = 1 << 22 };

typedef enum {
    MAP_WIDEN,         /* colour and alpha */
    MAP_NARROW,        /* likewise */
    MAP_PREMULTIPLY,   /* only at 16 bits */
    MAP_UNPREMULTIPLY, /* likewise */
    MAP_CLEAR_HIDDEN,  /* colour becomes 0 where alpha is 0 */
    MAP_FLATTEN,       /* colour is laid over `background`, and alpha becomes `top` */

    /* From here on, stages keep the depth and ignore alpha. */
    MAP_LUMA, /* all three colours become map_luma */
    MAP_INVERT,
    MAP_THRESHOLD, /* colour becomes `top` from `level` up, and otherwise 0 */
    MAP_LOOK_UP,   /* in the step's operand: a row for each colour, or one for all */
    MAP_FORMULA,
    MAP_KIND_COUNT,
} MapKind;

typedef struct __attribute__((aligned(16))) {
    MapKind kind;
    uint32_t top; /* the largest sample after this stage */
    union {
        uint16_t background[MAP_COLOURS];
        uint32_t level;
        uint32_t formula_offset;
    };
} MapStage;

typedef struct __attribute__((aligned(8))) {
    float slope, intercept;
} MapSegment;

/* Any function from 0..1 to samples, in segments. The upper bits of a float choose one, so they get
 * shorter towards 0, where gamma curves are steepest. For 8 bits a segment is simply the resulting
 * sample, and for 16 it is a MapSegment. */
typedef struct {
    uint32_t offset; /* of the segments, or 0 for no curve */
    int32_t shift;
    int32_t first; /* the upper bits for the first segment, which also serves all below */
} MapCurve;

/* Colour goes through the matrices, and then the curve. It is clamped to 0..1 after each, and
 * rounded only at the end. The first matrix also scales to 0..1: from samples if it is precise, and
 * otherwise from their map_real or their entry in the intake. */
typedef struct __attribute__((aligned(16))) {
    MapCurve curve;
    uint8_t matrix_count; /* at least 1 */
    uint8_t uniform;      /* a bit for each matrix that scales and offsets all colours alike */
    bool precise;         /* the matrices are worked in doubles */
    bool has_intake;      /* a float for each 8-bit level follows the formula */
    union {
        float floats[MAP_MAX_MATRICES][MAP_COLOURS][4];
        double doubles[MAP_MAX_MATRICES][MAP_COLOURS][4];
    };
} MapFormula;

typedef struct {
    int32_t stage_count;
} Map;

PORTABLE const MapFormula *map_formula(const void *table, const MapStage *stage) {
    return (const MapFormula *)((const uint8_t *)table + stage->formula_offset);
}

PORTABLE const float *map_intake(const MapFormula *formula) {
    return (const float *)(formula + 1);
}

PORTABLE const MapSegment *map_segments(const void *table, MapCurve curve) {
    return (const MapSegment *)((const uint8_t *)table + curve.offset);
}

PORTABLE uint32_t map_widen(uint32_t sample) {
    return sample * 257;
}

PORTABLE uint32_t map_narrow(uint32_t sample) {
    return (sample + 128) / 257;
}

PORTABLE uint32_t map_unpremultiply(uint32_t colour, uint32_t alpha, uint32_t top) {
    if (alpha == 0)
        return 0;
    return colour >= alpha ? top : (colour * top + alpha / 2) / alpha;
}

/* ITU-R BT.601, in the fixed point that Pillow uses. */
PORTABLE uint32_t map_luma(uint32_t red, uint32_t green, uint32_t blue) {
    return (red * 19595 + green * 38470 + blue * 7471 + 32768) >> 16;
}

PORTABLE uint32_t map_flatten(uint32_t colour, uint32_t alpha, uint32_t background, uint32_t top) {
    return (colour * alpha + background * (top - alpha) + top / 2) / top;
}

PORTABLE uint32_t map_premultiply(uint32_t colour, uint32_t alpha, uint32_t top) {
    return map_flatten(colour, alpha, 0, top);
}

/* The rest are IEEE operations in a fixed order, so they too give the same bits everywhere. */

PORTABLE int32_t map_bits(float value) {
    int32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* sample / MAP_REAL_SCALE. A GPU multiplies a subnormal faster than it converts an integer. */
PORTABLE float map_real(uint32_t sample) {
#ifdef __CUDA_ARCH__
    return __fmul_rn(__uint_as_float(sample), 0x1p127f);
#else
    return (float)(int32_t)sample / MAP_REAL_SCALE;
#endif
}

PORTABLE float map_clamp(float value) {
#ifdef __CUDA_ARCH__
    return __saturatef(value);
#else
    /* Floats are ordered like their bits, and GCC vectorises comparisons of those. */
    int32_t bits = map_bits(value) > 0 ? map_bits(value) : 0;
    bits = bits < map_bits(1) ? bits : map_bits(1);
    memcpy(&value, &bits, sizeof value);
    return value;
#endif
}

PORTABLE float map_mix(const float row[4], float red, float green, float blue) {
    return map_clamp(fmaf(row[2], blue, fmaf(row[1], green, fmaf(row[0], red, row[MAP_OFFSET]))));
}

/* A product that is rounded, where nvcc would fuse it with the sum that follows. */
PORTABLE double map_product(double one, double other) {
#ifdef __CUDA_ARCH__
    return __dmul_rn(one, other);
#else
    return one * other;
#endif
}

PORTABLE double map_mix_precisely(const double row[4], double red, double green, double blue) {
    double sum = row[MAP_OFFSET] + map_product(row[0], red) + map_product(row[1], green) +
                 map_product(row[2], blue);
    double positive = sum > 0 ? sum : 0;
    return sum < 1 ? positive : 1;
}

PORTABLE int32_t map_segment_index(MapCurve curve, float value) {
    int32_t index = (map_bits(value) >> curve.shift) - curve.first;
    return index > 0 ? index : 0;
}

/* The offset in the table of an 8-bit curve's segment. */
PORTABLE int32_t map_level_offset(MapCurve curve, float value) {
    int32_t start = (int32_t)curve.offset;
    int32_t offset = (map_bits(value) >> curve.shift) + (start - curve.first);
    return offset > start ? offset : start;
}

/* value * top, to the nearest whole number, and to even on a tie. */
PORTABLE uint32_t map_round(float value, uint32_t top) {
#ifdef __CUDA_ARCH__
    /* A subnormal's bits are a whole number, and GPUs multiply subnormals at full speed. */
    return __float_as_uint(__fmul_rn(value, __uint_as_float(top)));
#else
    const float no_fraction = 0x1p23f;
    return (uint32_t)(map_bits(fmaf(value, (float)top, no_fraction)) - map_bits(no_fraction));
#endif
}

PORTABLE uint32_t map_follow(MapSegment segment, float value) {
    return map_round(map_clamp(fmaf(segment.slope, value, segment.intercept)), UINT16_MAX);
}
