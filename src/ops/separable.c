#include "ops/separable.h"

#include "ops/quantise.h"

enum { USUAL_MIDDLE_BITS = 8 };

/* Of the tolerance. The vertical pass gets most, since its larger samples leave fewer bits of a
 * 32-bit sum for the weights. */
static const double HORIZONTAL_SHARE = 0.25, ROUNDING_SHARE = 0.25;

RealTaps gaussian_taps(double sigma, int32_t radius, double *weights) {
    double total = weights[radius] = 1;
    for (int32_t i = 1; i <= radius; i++) {
        weights[radius - i] = weights[radius + i] = exp(-0.5 * i * i / (sigma * sigma));
        total += 2 * weights[radius + i];
    }
    for (int32_t i = 0; i <= 2 * radius; i++)
        weights[i] /= total;
    return (RealTaps){weights, 2 * radius + 1, radius};
}

static int32_t bytes_to_hold(int64_t largest) {
    return largest < 1 << 16 ? 2 : largest < 1 << 24 ? 3 : 4;
}

static Weights row_of(RealTaps taps, int32_t offset) {
    return (Weights){.offset = offset, .width = taps.count, .height = 1, .anchor_x = taps.anchor};
}

static double magnitude_of(RealTaps taps) {
    double sum = 0;
    for (int32_t i = 0; i < taps.count; i++)
        sum += fabs(taps.weights[i]);
    return sum;
}

/* What the first pass hands to the second. */
typedef struct {
    double scale; /* of a level */
    double lift;  /* what a black row gives; it keeps negative weights above zero */
    int32_t largest;
    double error; /* in levels, rounding included */
} Middle;

static Middle quantise_horizontal(const RealSeparable *real, double scale, double tolerance,
                                  int32_t *table, Weights *weights) {
    const RealTaps taps = real->horizontal;
    double scaled[SEPARABLE_MAX_TAPS];
    double below = 0;
    for (int32_t i = 0; i < taps.count; i++) {
        scaled[i] = taps.weights[i] * scale;
        below += MAX(-scaled[i], 0);
    }
    double lift = below > 0 ? ceil(below * real->max_sample + tolerance * scale) : 0;
    RealSum sum = {scaled, taps.count, lift, real->max_sample};
    double error = quantise(&sum, tolerance * scale, table, weights);
    if (error > tolerance * scale)
        error = INFINITY;

    int64_t largest = weights->bias;
    for (int32_t i = 0; i < taps.count; i++)
        largest += (int64_t)MAX(table[i], 0) * real->max_sample;
    return (Middle){scale, lift, (int32_t)(largest >> weights->shift), (error + 0.5) / scale};
}

/* The tolerance and the returned error are in levels. */
static double quantise_vertical(const RealSeparable *real, Middle middle, double tolerance,
                                int32_t *table, Weights *weights) {
    const RealTaps taps = real->vertical;
    const double result_scale = 1 << real->result_bits;
    double scaled[SEPARABLE_MAX_TAPS];
    double bias = real->bias * result_scale;
    for (int32_t i = 0; i < taps.count; i++) {
        scaled[i] = taps.weights[i] * (result_scale / middle.scale);
        bias -= scaled[i] * middle.lift;
    }
    RealSum sum = {scaled, taps.count, bias, middle.largest};
    return quantise(&sum, tolerance * result_scale, table, weights) / result_scale;
}

double separable_filter(const RealSeparable *real, PreparedStep *filter) {
    /* The second pass multiplies the errors of the first. */
    const double gain = MAX(magnitude_of(real->vertical), 1);
    double scale = 1 << USUAL_MIDDLE_BITS;
    while (gain * 0.5 / scale > real->tolerance * ROUNDING_SHARE)
        scale *= 2;
    if (scale * real->max_sample > 1 << 30)
        return INFINITY;

    const int32_t across = real->horizontal.count;
    const size_t count = (size_t)across + (size_t)real->vertical.count;
    g_autofree int32_t *table = g_new(int32_t, count);
    Separable separable = {.horizontal = row_of(real->horizontal, 0),
                           .vertical = row_of(real->vertical, across),
                           .border = real->border};
    Middle middle = quantise_horizontal(real, scale, real->tolerance * HORIZONTAL_SHARE / gain,
                                        table, &separable.horizontal);
    double error = middle.error * gain;
    if (isinf(error))
        return error;
    error += quantise_vertical(real, middle, real->tolerance - error, table + across,
                               &separable.vertical);
    separable.middle_bytes = bytes_to_hold(middle.largest);
    *filter = (PreparedStep){{.primitive = PRIMITIVE_SEPARABLE, .separable = separable},
                             g_bytes_new_take(g_steal_pointer(&table), count * sizeof(int32_t))};
    return error;
}

PreparedStep separable_mean(int32_t radius, int32_t max_sample, Border border) {
    const int32_t side = 2 * radius + 1;
    const int64_t area = (int64_t)side * side;
    int32_t *table = g_new(int32_t, (size_t)side);
    for (int32_t i = 0; i < side; i++)
        table[i] = 1;
    const Weights ones = {.width = side, .height = 1, .anchor_x = radius, .digits = 1};
    Separable separable = {.horizontal = ones,
                           .vertical = ones,
                           .middle_bytes = bytes_to_hold((int64_t)side * max_sample),
                           .border = border,
                           .finish = FINISH_MEAN,
                           .reciprocal = UINT64_MAX / (uint64_t)area + 1};
    separable.vertical.bias = area / 2;
    separable.vertical.wide = area * max_sample + area / 2 > INT32_MAX;
    return (PreparedStep){{.primitive = PRIMITIVE_SEPARABLE, .separable = separable},
                          g_bytes_new_take(table, (size_t)side * sizeof *table)};
}
