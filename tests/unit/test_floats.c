/* The primitives that compute in floats give the same bits however and wherever they run. */
#include "image/floats.h"
#include "tests/support/family.h"

#define ANY_OF(random, ...)                                                                        \
    ((const char *const[]){                                                                        \
        __VA_ARGS__})[between(random, 0, G_N_ELEMENTS(((const char *const[]){__VA_ARGS__})) - 1)]

static void write_linear(GString *query, GRand *random) {
    g_string_append_printf(query, "%s:%.2f",
                           ANY_OF(random, "blur", "sharpen", "laplace", "dog:0.2"),
                           mostly_small(random, 0.3, 30));
    write_border(query, random);
}

static void write_kernel(GString *query, GRand *random) {
    const int32_t width = (int32_t)mostly_small(random, 1, 40);
    const int32_t height = (int32_t)mostly_small(random, 1, 20);
    g_string_append(query, "convolve:1");
    for (int32_t index = 1; index < width * height; index++)
        g_string_append_printf(query, "%c%d", index % width ? ',' : '/', between(random, -2, 2));
    write_border(query, random);
    g_string_append(query, ANY_OF(random, "", "&op=edges", "&op=grayscale"));
}

static void write_restoring(GString *query, GRand *random) {
    if (g_rand_boolean(random))
        g_string_append_printf(query, "guided:%d:0.01", (int32_t)mostly_small(random, 1, 40));
    else
        g_string_append_printf(query, "deconvolve:%.2f:2", mostly_small(random, 0.3, 4));
}

static void write_ranks(GString *query, GRand *random) {
    if (between(random, 0, 2) == 0)
        g_string_append_printf(query, "box:1&op=median:%d", (int32_t)mostly_small(random, 1, 6));
    else
        g_string_append_printf(query, "%s:%d:shape=%s:height=%d",
                               ANY_OF(random, "erode", "dilate", "tophat", "gradient"),
                               (int32_t)mostly_small(random, 1, 70),
                               ANY_OF(random, "square", "disc", "cross"),
                               (int32_t)mostly_small(random, 1, 30));
    write_border(query, random);
}

static void write_geometry(GString *query, GRand *random) {
    g_string_append_printf(query, "box:1&op=resize:%d:%d:fill&op=%s", awkward_side(random),
                           awkward_side(random),
                           ANY_OF(random, "rotate:90", "rotate:33", "flip", "pad:3", "levels:9:99",
                                  "perspective:-3,2,90,-7,70,80,5,61"));
}

static void write_binarize(GString *query, GRand *random) {
    g_string_append_printf(query, "binarize:%s:%d", ANY_OF(random, "sauvola", "mean", "gaussian"),
                           (int32_t)mostly_small(random, 1, 60));
}

/* Most edges are weak, so that they hang on a few strong ones. */
static void write_canny(GString *query, GRand *random) {
    g_string_append_printf(query, "canny:1:%d:%.2f", between(random, 20, 200),
                           mostly_small(random, 0.5, 4));
}

static void write_denoise(GString *query, GRand *random) {
    g_string_append_printf(query, "crop:%d:%d&op=denoise:%d:%d", between(random, 1, 260),
                           between(random, 1, 70), between(random, 5, 120),
                           (int32_t)mostly_small(random, 1, DENOISE_MAX_RADIUS + 0.9));
}

static void write_flip(GString *query, GRand *random G_GNUC_UNUSED) {
    g_string_append(query, "flip");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FAMILY("linear filters", write_linear, .floats = true),
        FAMILY("long images", write_linear, .floats = true, .strips = true),
        FAMILY("kernels", write_kernel, .floats = true),
        FAMILY("guided and deconvolve", write_restoring, .floats = true),
        FAMILY("ranks", write_ranks, .floats = true),
        FAMILY("shapes on integers", write_ranks),
        FAMILY("geometry", write_geometry, .floats = true),
        FAMILY("binarize", write_binarize),
        FAMILY("canny", write_canny),
        FAMILY("denoise", write_denoise),
        FAMILY("measures", write_flip, .measures = (1 << MEASURE_COUNT) - 1),
        FAMILY("statistics of floats", write_flip, .floats = true, .measures = MEASURES_STATS),
    };
    return cmocka_run_group_tests(tests, family_open_backends, family_close_backends);
}
