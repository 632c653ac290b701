/* The primitives that compute in floats. Each reads and writes planes of any picture's type, for
 * which 1 stands for white. Integers are rounded and clipped as they are stored, and NaN becomes 0.
 * Both back ends compile the same code, in kernels/floats/, so they round alike. */
#pragma once

#include "image/border.h"
#include "image/image.h"
#include "image/resample.h"

#include <string.h>

/* Processors differ in the bits that they give a NaN, so all are stored as one. */
PORTABLE float plain_nan(float value) {
    const uint32_t quiet_bits = 0x7fc00000;
    float quiet;
    memcpy(&quiet, &quiet_bits, sizeof quiet);
    return value == value ? value : quiet;
}

/* Each target sample is an expression of the samples at its place. The step's table holds
 * instructions for a machine with an accumulator and a few slots. */

enum { ARITHMETIC_SLOTS = 2 };

typedef enum {
    OPCODE_LOAD,
    OPCODE_ADD,
    OPCODE_SUBTRACT,
    OPCODE_MULTIPLY,
    OPCODE_DIVIDE,
    OPCODE_MINIMUM, /* NaN if either is, as the next one */
    OPCODE_MAXIMUM,
    OPCODE_GREATER, /* 1 or 0 */
    OPCODE_MASK,    /* 0 where the argument is 0, even in place of NaN */
    OPCODE_ABSOLUTE,
    OPCODE_SQUARE,
    OPCODE_ROOT,
    OPCODE_SAVE, /* in a slot */
} Opcode;

typedef enum {
    FROM_NUMBER,
    FROM_SOURCE,
    FROM_OPERAND,
    FROM_STATISTICS, /* one of the figures of the Statistics that is the operand's plane */
    FROM_SLOT,
    FROM_COLUMN, /* the number of the sample's own */
    FROM_ROW,
} Origin;

typedef struct __attribute__((aligned(8))) {
    uint8_t opcode, origin;
    uint8_t index; /* of the plane or the slot */
    uint8_t figure;
    float number; /* or what a sample, in its own levels, is multiplied by */
} Instruction;

typedef struct {
    int32_t starts[IMAGE_MAX_CHANNELS + 1]; /* of each target plane's instructions, and the end */
} Arithmetic;

/* What lies beyond the edges, for a step on all the planes of a picture. */
typedef struct {
    Border border;
    bool has_alpha;
} Borders;

PORTABLE Border plane_border(Borders borders, int32_t plane, int32_t planes) {
    return borders.has_alpha && plane == planes - 1 ? border_for_alpha(borders.border)
                                                    : borders.border;
}

/* A correlation with the floats in the step's table, row by row, into floats. Weights of 0 read
 * nothing. */

/* A row of several weights is padded so that its length and its anchor are multiples of this. */
enum { TAP_GROUP = 4 };

PORTABLE int32_t whole_tap_groups(int32_t taps) {
    return divide_up(taps, TAP_GROUP) * TAP_GROUP;
}

/* How the sum meets the operand's sample at its place. */
typedef enum {
    MEET_NOT,
    MEET_ADD,
    MEET_MULTIPLY,
    MEET_DIVIDE, /* the operand by the sum */
    MEET_SPREAD, /* the sum is of squared differences from it, which gives a precise variance */
} Meeting;

typedef struct {
    int32_t width, height, anchor_x, anchor_y; /* as in Weights */
    float bias;
    Borders borders;
    Meeting meeting;
    /* Unless it is 0, the source is first correlated with a column of so many weights, which follow
     * the others in the table. The kernel is then one row, and does not meet by MEET_SPREAD. */
    int32_t column_taps, column_anchor;
} FloatConvolve;

/* The longest row and column that share a step. */
enum { FUSED_MAX_TAPS = 32 };

/* One axis of a resampling. Its weights come in fours, so that one load serves four products. Down,
 * a band is four rows of the target, and has their weights for each of `length` rows of the source.
 * Across, it is one column, and has the weights for each of `length` aligned fours of samples.
 * The table has the first four of every band, then the second, and so on; then the bands' starts.
 */
typedef struct {
    int32_t bands, length;
    int32_t first_row; /* down, the one with which the source starts */
    bool is_vertical;
} FloatResample;

enum { BAND_SIDE = 4 };

/* In rows, or in fours of samples. */
PORTABLE const int32_t *band_starts(const FloatResample *resample, const void *table) {
    return (const int32_t *)((const FourFloats *)table + resample->bands * resample->length);
}

/* Completes `resample`, which has its direction, and returns its table. */
// NOLINTNEXTLINE(clang-diagnostic-reserved-identifier): kernels see no GLib
struct _GBytes *float_resample_prepare(const ResampleAxis *axis, const void *table, int32_t outputs,
                                       FloatResample *resample);

/* The target's (x, y) shows the source at matrix * (x, y, 1), in homogeneous coordinates where
 * pixel centres are whole numbers. It is a bilinear mix, in which all beyond the source is
 * `background`. */
typedef struct {
    double matrix[3][3];
    float background[IMAGE_MAX_CHANNELS];
} Projection;

/* On the CPU, so many columns of a shape share the work of finding their extremes. */
enum { FOOTPRINT_STRIP = 32 };

/* The extreme under a shape that is symmetric about both axes, and grows no taller away from its
 * middle. NaN is passed over, and -0 becomes 0. */
typedef struct {
    int32_t radius, height;
    int32_t area, strip_rows; /* for estimates; the second adds up the heights of the strips */
    Borders borders;
    bool largest;
} Footprint;

/* The step's table says how far each column of the shape reaches up and down. It is padded with -1
 * to whole groups of taps on either side of the middle, which this points at. */
PORTABLE const int32_t *footprint_reaches(const Footprint *footprint, const void *table) {
    return (const int32_t *)table + whole_tap_groups(footprint->radius);
}

/* NaN is passed over, and of two middle values the lower is taken. */

enum { FLOAT_MEDIAN_MAX_RADIUS = 16 };

typedef struct {
    int32_t radius;
    Borders borders;
} FloatMedian;

/* From planes of integers to one of 8 bits, by Sobel's gradient in the plane where it is steepest.
 */
typedef struct {
    float low, high; /* of the squared gradient, in the source's own levels */
} Canny;

/* Non-local means, on all the planes of integers together. With alpha they have 16 bits. */

enum { DENOISE_PATCH_RADIUS = 3, DENOISE_MAX_RADIUS = 12 };

typedef struct {
    int32_t radius; /* of the search */
    float gain;     /* at 16 bits, scales a squared difference before it becomes an integer */
    float falloff;  /* a weight is 2 to the power of -falloff * (the patch's sum of those / 64) */
} Denoise;

/* Sums up the finite samples of each plane. Each of the target's planes starts with a Statistics.
 */

typedef enum { FIGURE_MEAN, FIGURE_MINIMUM, FIGURE_MAXIMUM, FIGURE_COUNT } Figure;

/* In the source's own levels. Without samples, the extremes are infinite and the wrong way round.
 */
typedef struct {
    double sum, squares;
    uint32_t count;
    float minimum, maximum;
    uint32_t minimum_at, maximum_at; /* y * width + x, of the first in reading order */
} Tally;

typedef struct {
    float figures[FIGURE_COUNT]; /* with 1 for white */
    Tally tally;
} Statistics;

PORTABLE Image statistics_shape(int32_t planes) {
    return image_planar((int32_t)sizeof(Statistics), 1, planes, SAMPLE_U8);
}

PORTABLE Statistics *statistics_of(const Image *planes, int32_t plane) {
    return (Statistics *)image_row(planes, plane, 0);
}
