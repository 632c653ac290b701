/* Morphology gives the same pixels however and wherever it runs. */
#include "tests/support/family.h"

static void write_operation(GString *query, GRand *random, int32_t radius) {
    static const char *const NAMES[] = {"erode", "dilate", "open", "close"};
    g_string_append_printf(query, "%s:%d", NAMES[between(random, 0, G_N_ELEMENTS(NAMES) - 1)],
                           radius);
    write_border(query, random);
}

static void write_small(GString *query, GRand *random) {
    write_operation(query, random, (int32_t)mostly_small(random, 1, 24));
}

/* Blurred noise has slopes. In plain noise nearly every large window holds both extreme levels. */
static void write_large(GString *query, GRand *random) {
    g_string_append(query, "box:9&op=");
    write_operation(query, random,
                    between(random, 0, 9) ? (int32_t)mostly_small(random, 12, EXTREME_MAX_RADIUS)
                                          : EXTREME_MAX_RADIUS);
}

/* An upright strip is shortened, since each of its rows costs as much as a wide one. */
static void write_strip(GString *query, GRand *random) {
    g_string_append(query, g_rand_boolean(random) ? "crop:2500:5&op=rotate:90&op=" : "");
    (g_rand_boolean(random) ? write_large : write_small)(query, random);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FAMILY("small squares", write_small),
        FAMILY("large squares", write_large),
        FAMILY("long images", write_strip, .strips = true),
    };
    return cmocka_run_group_tests(tests, family_open_backends, family_close_backends);
}
