/* Positions and weights are computed in the order of operations that Pillow uses, since a tie that
 * rounds the other way would pick another pixel. */
#include "image/resample_table.h"

#include "image/image.h"

#include <math.h>

/* Curves take this many distances at a time, so that the compiler vectorises them. */
enum { GROUP = 4 };

/* With a = pi x / 3, sin 3a = sin a (3 - 4 sin^2 a). So one series for sin(a) / a replaces two
 * sines and two divisions, and is as accurate. Its terms go in pairs to shorten the chain. */
static void lanczos3(double *values) {
    static const double SERIES[][2] = {
        {1 / 15511210043330985984e6, -1 / 10888869450418352160768e6},
        {1 / 5109094217170944e4, -1 / 2585201673888497664e4},
        {1 / 355687428096e3, -1 / 121645100408832e3},
        {1 / 6227020800.0, -1 / 1307674368e3},
        {1 / 362880.0, -1 / 39916800.0},
        {1 / 120.0, -1 / 5040.0},
        {1, -1 / 6.0},
    };
    for (int index = 0; index < GROUP; index++) {
        double angle = values[index] * (G_PI / 3), square = angle * angle;
        double sinc = SERIES[0][0] + SERIES[0][1] * square;
#pragma GCC unroll 8
        for (size_t pair = 1; pair < G_N_ELEMENTS(SERIES); pair++)
            sinc = sinc * (square * square) + (SERIES[pair][0] + SERIES[pair][1] * square);
        values[index] = sinc * sinc * (1 - 4.0 / 3 * square * (sinc * sinc));
    }
}

static void bicubic(double *values) {
    for (int index = 0; index < GROUP; index++) {
        double x = fabs(values[index]);
        values[index] = x < 1 ? (1.5 * x - 2.5) * x * x + 1 : (((x - 5) * x + 8) * x - 4) * -0.5;
    }
}

static void bilinear(double *values) {
    for (int index = 0; index < GROUP; index++)
        values[index] = 1 - fabs(values[index]);
}

static void box(double *values) {
    for (int index = 0; index < GROUP; index++)
        values[index] = values[index] > -0.5 && values[index] <= 0.5;
}

typedef struct {
    double radius;
    void (*weigh)(double *values); /* replaces distances within the radius by weights */
} Curve;

static const Curve CURVES[] = {
    [RESAMPLE_LANCZOS3] = {3, lanczos3}, [RESAMPLE_BICUBIC] = {2, bicubic},
    [RESAMPLE_BILINEAR] = {1, bilinear}, [RESAMPLE_BOX] = {0.5, box},
    [RESAMPLE_NEAREST] = {0, NULL},
};

typedef struct {
    ResampleScale scale;
    const Curve *curve;
    double spacing; /* of outputs, in source samples */
    double stretch; /* of the curve, which is what antialiases */
} Sampling;

/* The inputs under one output's curve. */
typedef struct {
    double centre;
    int32_t first;
    int32_t count;
} Footprint;

static Sampling sampling_of(ResampleScale scale, ResampleFilter filter) {
    double spacing = (double)(scale.box_end - scale.box_start) / scale.scaled_size;
    bool copies = spacing == 1 && scale.box_start == floorf(scale.box_start);
    return (Sampling){scale, &CURVES[copies ? RESAMPLE_NEAREST : filter], spacing, MAX(spacing, 1)};
}

static Footprint footprint_of(const Sampling *sampling, int32_t output) {
    const ResampleScale *scale = &sampling->scale;
    double centre = scale->box_start + (scale->window_start + output + 0.5) * sampling->spacing;
    double reach = sampling->curve->radius * sampling->stretch;
    int32_t first = clamp32((int32_t)(centre - reach + 0.5), 0, scale->source_size - 1);
    int32_t end = clamp32((int32_t)(centre + reach + 0.5), first + 1, scale->source_size);
    return (Footprint){centre, first, end - first};
}

static int32_t count_taps(const Sampling *sampling) {
    int32_t taps = 1;
    for (int32_t output = 0; output < sampling->scale.window_size; output++) {
        int32_t count = footprint_of(sampling, output).count;
        taps = MAX(taps, count);
    }
    return taps;
}

/* Pillow adds up the spacing from the start of the row, rounding as it goes. A row too long to be
 * an image has no such result to match, and is not walked. */
static void pick_nearest(const Sampling *sampling, int32_t bits, int32_t *firsts,
                         int32_t *weights) {
    const ResampleScale *scale = &sampling->scale;
    int32_t start = scale->scaled_size <= IMAGE_MAX_SIDE ? 0 : scale->window_start;
    double position = scale->box_start + sampling->spacing * (start + 0.5);
    for (int32_t output = start - scale->window_start; output < scale->window_size; output++) {
        if (output >= 0) {
            firsts[output] = MIN((int32_t)position, scale->source_size - 1);
            weights[output] = 1 << bits;
        }
        position += sampling->spacing;
    }
}

/* Returns the sum of the weights. `values` has room for a last whole group. */
static double weigh_footprint(const Sampling *sampling, Footprint footprint, double *values) {
    double shrink = 1 / sampling->stretch, sum = 0;
    for (int32_t tap = 0; tap < footprint.count; tap += GROUP) {
        for (int32_t index = 0; index < GROUP; index++)
            values[tap + index] = (footprint.first + tap + index - footprint.centre + 0.5) * shrink;
        sampling->curve->weigh(values + tap);
    }
    for (int32_t tap = 0; tap < footprint.count; tap++)
        sum += values[tap];
    return sum != 0 ? sum : 1;
}

static int32_t round_away(double value) {
    return (int32_t)(value + copysign(0.5, value));
}

/* At 16 bits each weight makes up for the rounding of the one before. Thousands of equal weights,
 * all rounded the same way, would otherwise shift a flat colour. */
static void quantise(const double *values, int32_t count, double sum, int32_t sample_bytes,
                     int32_t *weights) {
    double one = 1 << resample_weight_bits(sample_bytes), owed = 0;
    for (int32_t tap = 0; tap < count; tap++) {
        double exact = values[tap] / sum * one;
        if (sample_bytes == 1) {
            weights[tap] = round_away(exact);
        } else {
            weights[tap] = round_away(exact + owed);
            owed += exact - weights[tap];
        }
    }
}

static void weigh_outputs(const Sampling *sampling, int32_t taps, int32_t sample_bytes,
                          int32_t *firsts, int32_t *weights) {
    g_autofree double *values = g_new(double, (size_t)taps + GROUP);
    for (int32_t output = 0; output < sampling->scale.window_size; output++, weights += taps) {
        Footprint footprint = footprint_of(sampling, output);
        double sum = weigh_footprint(sampling, footprint, values);
        firsts[output] = MIN(footprint.first, sampling->scale.source_size - taps);
        quantise(values, footprint.count, sum, sample_bytes,
                 weights + footprint.first - firsts[output]);
    }
}

/* Takes the axis's share of the table, of which `words` are in use. */
static ResampleAxis reserve_axis(const Sampling *sampling, uint32_t *words) {
    uint32_t outputs = (uint32_t)sampling->scale.window_size;
    ResampleAxis axis = {
        .taps = count_taps(sampling), .firsts_at = *words, .weights_at = *words + outputs};
    *words = axis.weights_at + outputs * (uint32_t)axis.taps;
    return axis;
}

static void fill_axis(const Sampling *sampling, int32_t sample_bytes, ResampleAxis *axis,
                      int32_t *table) {
    int32_t *firsts = table + axis->firsts_at, *weights = table + axis->weights_at;
    if (sampling->curve->weigh)
        weigh_outputs(sampling, axis->taps, sample_bytes, firsts, weights);
    else
        pick_nearest(sampling, resample_weight_bits(sample_bytes), firsts, weights);
    axis->source_first = firsts[0];
    axis->source_count = firsts[sampling->scale.window_size - 1] + axis->taps - firsts[0];
}

GBytes *resample_table_new(const ResampleRequest *request, Resample *resample) {
    Sampling across = sampling_of(request->horizontal, request->filter);
    Sampling down = sampling_of(request->vertical, request->filter);
    uint32_t words = 0;
    resample->horizontal = reserve_axis(&across, &words);
    resample->vertical = reserve_axis(&down, &words);
    int32_t *table = g_new0(int32_t, words);
    fill_axis(&across, request->sample_bytes, &resample->horizontal, table);
    fill_axis(&down, request->sample_bytes, &resample->vertical, table);
    return g_bytes_new_take(table, words * sizeof *table);
}
