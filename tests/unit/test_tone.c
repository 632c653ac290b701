/* The operations that count a histogram give the same pixels however and wherever they run. */
#include "tests/support/family.h"

/* Noise has a flat histogram over the whole range, which these operations would hardly change. So
 * it is shaped first, and sometimes made large enough for several bands. */
static void write_preparation(GString *query, GRand *random) {
    static const char *const SHAPERS[] = {
        "", "box:1&op=", "convolve:1:3:40&op=", "convolve:1:40:100&op=", "convolve:0:1:77&op="};
    g_string_append(query, SHAPERS[between(random, 0, G_N_ELEMENTS(SHAPERS) - 1)]);
    if (between(random, 0, 5) == 0) {
        const int32_t width = between(random, 300, 600), height = between(random, 300, 400);
        g_string_append_printf(query, "resize:%d:%d:fill:nearest&op=", width, height);
    }
}

static void write_table(GString *query, GRand *random) {
    static const char *const CALLS[] = {"equalize", "autocontrast", "threshold:otsu"};
    write_preparation(query, random);
    g_string_append(query, CALLS[between(random, 0, G_N_ELEMENTS(CALLS) - 1)]);
}

static void write_clahe(GString *query, GRand *random) {
    write_preparation(query, random);
    const int32_t tiles = (int32_t)mostly_small(random, 1, CLAHE_MAX_TILES + 1);
    g_string_append_printf(query, "clahe:%d:%.3f", tiles, mostly_small(random, 0.5, 256));
}

static void write_for_strip(GString *query, GRand *random) {
    g_string_append(query, g_rand_boolean(random) ? "rotate:90&op=" : "");
    (g_rand_boolean(random) ? write_table : write_clahe)(query, random);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FAMILY("tone tables", write_table),
        FAMILY("CLAHE", write_clahe),
        FAMILY("counting strips", write_for_strip, .strips = true),
    };
    return cmocka_run_group_tests(tests, family_open_backends, family_close_backends);
}
