/* Margins, turns and blocks give the same pixels however and wherever they run. */
#include "tests/support/family.h"

static void write_background(GString *query, GRand *random) {
    static const char *const COLOURS[] = {"", "", ":background=777", ":background=f02010",
                                          ":background=2060f080"};
    g_string_append(query, COLOURS[between(random, 0, G_N_ELEMENTS(COLOURS) - 1)]);
}

static void write_padding(GString *query, GRand *random) {
    g_string_append(query, g_rand_boolean(random) ? "rotate:90&op=pad" : "pad");
    for (int32_t sides = between(random, 1, 4); sides > 0; sides--)
        g_string_append_printf(query, ":%d", (int)mostly_small(random, 1, 200) - 1);
    write_background(query, random);
    g_string_append(query, g_rand_boolean(random) ? "&op=flip" : "&op=rotate:270");
}

/* A tile's window is widest at the diagonals, and least aligned next to the quarters. */
static void write_rotation(GString *query, GRand *random) {
    const double degrees = g_rand_boolean(random)
                               ? g_rand_double_range(random, -360, 360)
                               : 45 * between(random, -7, 7) + 0.01 * between(random, -1, 1);
    g_string_append_printf(query, "rotate:%.4f", degrees);
    write_background(query, random);
}

/* The crop leaves the frame room to grow, and keeps the test quick. */
static void write_strip_rotation(GString *query, GRand *random) {
    const int32_t halves = between(random, -1, 1);
    g_string_append_printf(query, "crop:9000&op=rotate:%.5f",
                           180 * halves + g_rand_double_range(random, -0.1, 0.1));
}

static void write_pixelation(GString *query, GRand *random) {
    g_string_append_printf(query, "pixelate:%d", (int)mostly_small(random, 2, 400));
}

static void write_strip_pixelation(GString *query, GRand *random) {
    g_string_append_printf(query, "pixelate:%d", long_side(random));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FAMILY("padding", write_padding),
        FAMILY("rotation", write_rotation),
        FAMILY("rotation of strips", write_strip_rotation, .strips = true),
        FAMILY("pixelation", write_pixelation),
        FAMILY("pixelation of strips", write_strip_pixelation, .strips = true),
    };
    return cmocka_run_group_tests(tests, family_open_backends, family_close_backends);
}
