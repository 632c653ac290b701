/* The bilateral filter gives the same pixels however and wherever it runs. */
#include "tests/support/family.h"

static void write_filter(GString *query, GRand *random, double sigma_space) {
    g_string_append_printf(query, "bilateral:%.3f:%.3f", sigma_space,
                           10000 / mostly_small(random, 1, 1000000));
    write_border(query, random);
}

static void write_small(GString *query, GRand *random) {
    write_filter(query, random, mostly_small(random, 0.1, 5));
}

/* Cropped, since these cost thousands of taps a pixel. */
static void write_large(GString *query, GRand *random) {
    int32_t width = between(random, 1, 70), height = between(random, 1, 40);
    g_string_append_printf(query, "crop:%d:%d&op=", width, height);
    write_filter(query, random, between(random, 10, BILATERAL_MAX_RADIUS) / 2.0);
}

static void likeness_is_a_gaussian(void **state G_GNUC_UNUSED) {
    const float falloff = 5e-10f;
    for (int32_t distance = 0; distance <= IMAGE_MAX_CHANNELS * UINT16_MAX; distance += 7) {
        double expected = exp2(-(double)falloff * distance * distance);
        double error = fabs(bilateral_likeness((float)distance, falloff) - expected);
        assert_true(error <= 6e-6 * expected);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(likeness_is_a_gaussian),
        FAMILY("small squares", write_small),
        FAMILY("large squares", write_large),
    };
    return cmocka_run_group_tests(tests, family_open_backends, family_close_backends);
}
