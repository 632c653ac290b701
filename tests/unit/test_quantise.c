/* Integer weights against the real ones that they stand for. */
#include "ops/quantise.h"

#include <glib.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { MOST_WEIGHTS = 400 };
static const double TOLERANCE = 0.49;

/* The error is linear in the samples, so it peaks where each of them is black or white. */
static double worst_error(const RealSum *sum, const int32_t *table, const Weights *weights) {
    const long double scale = ldexpl(1, weights->shift);
    const int64_t half = ((int64_t)1 << weights->shift) / 2;
    long double high = (long double)(weights->bias - half) / scale - sum->bias, low = high;
    for (int32_t i = 0; i < sum->count; i++) {
        long double error = (table[i] / scale - sum->weights[i]) * sum->max_sample;
        *(error > 0 ? &high : &low) += error;
    }
    return (double)MAX(high, -low);
}

static void assert_within_contract(const RealSum *sum, const int32_t *table,
                                   const Weights *weights) {
    int64_t high = MAX(weights->bias, 0), low = MIN(weights->bias, 0);
    for (int32_t i = 0; i < sum->count; i++) {
        assert_true(ABS(table[i]) <= weight_limit(weights->digits));
        *(table[i] > 0 ? &high : &low) += (int64_t)table[i] * sum->max_sample;
    }
    assert_in_range(weights->digits, 1, 4);
    assert_in_range(weights->shift, 0, weights->wide ? 62 : 31);
    assert_true(MAX(high, -low) <= (weights->wide ? (int64_t)1 << 62 : INT32_MAX));
}

static void random_weights_stay_within_the_reported_error(void **state G_GNUC_UNUSED) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int trial = 0; trial < 4000; trial++) {
        double real[MOST_WEIGHTS];
        const double size = pow(10, g_rand_double_range(random, -12, 9));
        const double least = trial % 3 ? -size : 0;
        RealSum sum = {real, g_rand_int_range(random, 1, MOST_WEIGHTS),
                       trial % 5 ? 0 : g_rand_double_range(random, -1e4, 1e4),
                       trial % 2 ? 255 : 65535};
        for (int32_t i = 0; i < sum.count; i++)
            real[i] = i && trial % 7 == 0 ? real[0] : g_rand_double_range(random, least, size);

        int32_t table[MOST_WEIGHTS];
        Weights weights = {0};
        double reported = quantise(&sum, TOLERANCE, table, &weights);
        assert_within_contract(&sum, table, &weights);
        double actual = worst_error(&sum, table, &weights);
        if (actual > reported * (1 + 1e-9) + 1e-9 || (size < 100 && reported > TOLERANCE))
            fail_msg("trial %d: the error is %g, reported as %g", trial, actual, reported);
        assert_true(reported <= TOLERANCE || weights.digits == 4);
    }
}

static void small_integer_and_dyadic_weights_are_exact_in_one_digit(void **state G_GNUC_UNUSED) {
    static const double KERNELS[][3] = {
        {-1, 5, -1}, {127, 0, -127}, {0.25, 0.5, 0.25}, {1.0 / 128, 127.0 / 128, 0}, {0, 0, 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(KERNELS); i++) {
        int32_t table[3];
        Weights weights = {0};
        assert_true(quantise(&(RealSum){KERNELS[i], 3, 128, 65535}, TOLERANCE, table, &weights) ==
                    0);
        assert_int_equal(weights.digits, 1);
        assert_false(weights.wide);
    }
}

static void a_mean_keeps_its_total(void **state G_GNUC_UNUSED) {
    for (int32_t count = 1; count <= MOST_WEIGHTS; count++) {
        double real[MOST_WEIGHTS];
        for (int32_t i = 0; i < count; i++)
            real[i] = 1.0 / count;
        int32_t table[MOST_WEIGHTS];
        Weights weights = {0};
        quantise(&(RealSum){real, count, 0, 255}, TOLERANCE, table, &weights);
        int64_t total = 0;
        for (int32_t i = 0; i < count; i++)
            total += table[i];
        assert_int_equal(total, (int64_t)1 << weights.shift);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_weights_stay_within_the_reported_error),
        cmocka_unit_test(small_integer_and_dyadic_weights_are_exact_in_one_digit),
        cmocka_unit_test(a_mean_keeps_its_total),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
