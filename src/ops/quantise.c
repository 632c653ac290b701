#include "ops/quantise.h"

#include <glib.h>

enum { MAX_DIGITS = 4, NARROW_MAX_SHIFT = 31, WIDE_MAX_SHIFT = 60 };

/* Half of what a wide sum may reach, which leaves room for the rounding of the weights. */
static const double WIDE_LIMIT = 0x1p61;

typedef struct {
    double above, below; /* both are magnitudes */
} Spread;

static void spread_add(Spread *spread, double value) {
    spread->above += MAX(value, 0);
    spread->below += MAX(-value, 0);
}

/* How far from zero a sum gets, in whatever order its terms are added. */
static double reach_of(Spread weights, double max_sample, double bias) {
    return MAX(weights.above * max_sample + MAX(bias, 0),
               weights.below * max_sample + MAX(-bias, 0));
}

/* The largest shift up to `most` that keeps `value` within `limit`; negative if there is none. */
static int32_t largest_shift(double value, double limit, int32_t most) {
    return value * (double)((int64_t)1 << most) <= limit ? most : ilogb(limit / value);
}

static int64_t nearest(double value) {
    return (int64_t)(value + copysign(0.5, value));
}

/* Rounds the weights so that their total is rounded too, which keeps flat areas flat and balances
 * the errors above and below. The weights that were nearest to a tie give way first. */
static void round_weights(const RealSum *sum, double scale, int32_t *table) {
    static const double LEAST_ERRORS[] = {0.45, 0.35, 0.2, 0};
    double total_error = 0;
    for (int32_t i = 0; i < sum->count; i++) {
        table[i] = (int32_t)nearest(sum->weights[i] * scale);
        total_error += table[i] - sum->weights[i] * scale;
    }
    int64_t excess = nearest(total_error);
    const int32_t sign = excess > 0 ? 1 : -1;
    for (size_t round = 0; round < G_N_ELEMENTS(LEAST_ERRORS); round++) {
        for (int32_t i = 0; i < sum->count && excess != 0; i++) {
            if (sign * (table[i] - sum->weights[i] * scale) > LEAST_ERRORS[round]) {
                table[i] -= sign;
                excess -= sign;
            }
        }
    }
}

/* Returns the worst error. */
static double quantise_at(const RealSum *sum, int32_t shift, int32_t *table, Weights *weights) {
    const int64_t one = (int64_t)1 << shift;
    const double scale = (double)one;
    round_weights(sum, scale, table);
    Spread rounded = {0}, errors = {0};
    for (int32_t i = 0; i < sum->count; i++) {
        spread_add(&rounded, table[i]);
        spread_add(&errors, table[i] - sum->weights[i] * scale);
    }
    int64_t bias = nearest(sum->bias * scale);
    weights->shift = shift;
    weights->bias = bias + one / 2;
    weights->wide = shift > NARROW_MAX_SHIFT ||
                    reach_of(rounded, sum->max_sample, (double)weights->bias) > INT32_MAX;
    return reach_of(errors, sum->max_sample, (double)bias - sum->bias * scale) / scale;
}

double quantise(const RealSum *sum, double tolerance, int32_t *table, Weights *weights) {
    Spread spread = {0};
    double largest = 0;
    for (int32_t i = 0; i < sum->count; i++) {
        spread_add(&spread, sum->weights[i]);
        largest = MAX(largest, fabs(sum->weights[i]));
    }
    const double reach = reach_of(spread, sum->max_sample, sum->bias) + 0.5;
    const int32_t narrow_shift = largest_shift(reach, INT32_MAX, NARROW_MAX_SHIFT);
    const int32_t wide_shift = MAX(largest_shift(reach, WIDE_LIMIT, WIDE_MAX_SHIFT), 0);

    double error = INFINITY;
    for (int32_t digits = 1; digits <= MAX_DIGITS && error > tolerance; digits++) {
        int32_t shift = largest_shift(largest, weight_limit(digits), wide_shift);
        weights->digits = digits;
        if (narrow_shift >= 0 && narrow_shift < shift)
            error = quantise_at(sum, narrow_shift, table, weights);
        if (shift >= 0 && error > tolerance)
            error = quantise_at(sum, shift, table, weights);
    }
    return error;
}
