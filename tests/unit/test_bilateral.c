/* The bilateral filter gives the same pixels however and wherever it runs. */
#include "tests/support/family.h"

/* Cropped to a few tiles, since a large square costs thousands of taps a pixel. */
static void write_bilateral(GString *query, GRand *random) {
    bool large = between(random, 0, 4) == 0;
    int32_t radius = large ? between(random, 7, BILATERAL_MAX_RADIUS) : between(random, 1, 6);
    int32_t height = (int32_t)mostly_small(random, large ? 1 : 5, large ? 20 : 80);
    double sigma_space = radius / 2.0 - g_rand_double_range(random, 0, 0.4);
    double sigma_color = 10000 / mostly_small(random, 1, 1000000);
    g_string_append_printf(query, "crop:%d:%d&op=bilateral:%.3f:%.3f", large ? 40 : 100, height,
                           sigma_space, sigma_color);
    write_border(query, random);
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
        FAMILY("bilateral", write_bilateral),
    };
    return cmocka_run_group_tests(tests, family_open_backends, family_close_backends);
}
