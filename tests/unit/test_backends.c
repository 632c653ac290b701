/* The convolutions, resizing, moves and tensors are the same however and wherever they run. */
#include "tests/support/family.h"

static void write_separable(GString *query, GRand *random) {
    int32_t kind = between(random, 0, 3);
    if (kind <= 1)
        g_string_append_printf(query, "blur:%.3f", mostly_small(random, 0.3, kind ? 300 : 14));
    else if (kind == 2)
        g_string_append_printf(query, "box:%d", (int)mostly_small(random, 1, 500));
    else
        g_string_append_printf(query, "sharpen:%.3f:%.3f:%d", mostly_small(random, 0.3, 20),
                               mostly_small(random, 0.3, 100), between(random, 0, 1) * 9);
    write_border(query, random);
}

static void write_kernel(GString *query, GRand *random) {
    int32_t width = (int32_t)mostly_small(random, 2, KERNEL_MAX_SIDE + 1) - between(random, 0, 1);
    int32_t height = (int32_t)mostly_small(random, 2, KERNEL_MAX_SIDE + 1) - between(random, 0, 1);
    bool rank_one = between(random, 0, 3) == 0, is_signed = g_rand_boolean(random);
    int32_t largest = rank_one ? 9 : (int32_t)mostly_small(random, 3, 100000);
    int32_t factors[KERNEL_MAX_SIDE];
    g_string_append(query, "convolve:");
    for (int32_t row = 0; row < height; row++) {
        int32_t scale = rank_one ? between(random, 1, 9) : 1;
        for (int32_t column = 0; column < width; column++) {
            if (row == 0 || !rank_one)
                factors[column] = between(random, is_signed ? -largest : 1, largest);
            const char *separator = column > 0 ? "," : row > 0 ? "/" : "";
            g_string_append_printf(query, "%s%d", separator, scale * factors[column]);
        }
    }
    /* Scaled so that few results clip, which would hide errors. */
    if (is_signed)
        g_string_append_printf(query, ":%.1f:128",
                               largest * sqrt(width * height) * (rank_one ? 9 : 1));
    else
        g_string_append(query, ":sum");
    g_string_append_printf(query, ":flip=%s", g_rand_boolean(random) ? "true" : "false");
    write_border(query, random);
}

static void write_named_kernel(GString *query, GRand *random) {
    static const char *const NAMED[] = {"edges:sobel", "edges:scharr", "edges:prewitt",
                                        "edges:laplacian", "emboss"};
    int32_t choice = between(random, 0, G_N_ELEMENTS(NAMED) + 1);
    if (choice < (int32_t)G_N_ELEMENTS(NAMED))
        g_string_append(query, NAMED[choice]);
    else
        g_string_append_printf(query, "motion:%d:%d", (int)mostly_small(random, 2, 127),
                               between(random, 0, 359));
    write_border(query, random);
}

static const char *any_gravity(GRand *random) {
    static const char *const GRAVITIES[] = {"center", "northwest", "east", "south"};
    return GRAVITIES[between(random, 0, G_N_ELEMENTS(GRAVITIES) - 1)];
}

static void write_scaling(GString *query, GRand *random, int32_t width, int32_t height,
                          const char *fit) {
    static const char *const FILTERS[] = {"lanczos3", "bicubic", "bilinear", "box", "nearest"};
    g_string_append_printf(query, "%s:%d:%d:%s", between(random, 0, 3) ? "resize" : "thumbnail",
                           width, height, fit);
    g_string_append_printf(query, ":%s", FILTERS[between(random, 0, G_N_ELEMENTS(FILTERS) - 1)]);
    g_string_append_printf(query, ":%s", any_gravity(random));
}

static void write_resize(GString *query, GRand *random) {
    static const char *const FITS[] = {"inside", "cover", "contain", "fill"};
    int32_t width = awkward_side(random), height = awkward_side(random);
    write_scaling(query, random, width, height, FITS[between(random, 0, G_N_ELEMENTS(FITS) - 1)]);
}

/* Several tiles high, at ratios on both sides of those where the GPU changes its method. */
static void write_shrinking(GString *query, GRand *random) {
    const int32_t width = awkward_side(random), height = awkward_side(random);
    const double across = g_rand_double_range(random, 1, 6);
    const double down = g_rand_boolean(random) ? across : g_rand_double_range(random, 1, 6);
    g_string_append_printf(query, "resize:%d:%d:fill:nearest&op=", (int)(width * across),
                           (int)(height * down));
    write_scaling(query, random, width, height, g_rand_boolean(random) ? "fill" : "cover");
}

static void write_strip_resize(GString *query, GRand *random) {
    bool upright = g_rand_boolean(random);
    int32_t length = long_side(random), breadth = between(random, 1, 5);
    g_string_append(query, upright ? "rotate:90&op=" : "");
    write_scaling(query, random, upright ? breadth : length, upright ? length : breadth, "fill");
}

/* Runs of these become one step. Without enlarging, contain mostly just pads. */
static void write_placing(GString *query, GRand *random) {
    static const char *const TURNS[] = {"flip", "flip:vertical", "rotate:90", "rotate:180",
                                        "rotate:270"};
    for (int32_t left = between(random, 1, 4); left > 0; left--) {
        int32_t kind = between(random, 0, 3);
        int32_t width = awkward_side(random), height = awkward_side(random);
        if (kind == 0)
            g_string_append_printf(query, "crop:%d:%d:gravity=%s", width, height,
                                   any_gravity(random));
        else if (kind == 1)
            g_string_append_printf(query, "thumbnail:%d:%d:contain:gravity=%s:background=20c0f0",
                                   width + 128, height + 128, any_gravity(random));
        else
            g_string_append(query, TURNS[between(random, 0, G_N_ELEMENTS(TURNS) - 1)]);
        g_string_append(query, left > 1 ? "&op=" : "");
    }
}

/* The plan ends with the bounds of each row. Few samples of noise pass a high threshold. */
static void write_trim(GString *query, GRand *random) {
    g_string_append_printf(query, "trim:%d", between(random, 100, 255));
}

/* With floats, the tensor's own step does a last convolution. */
static void write_tensor(GString *query, GRand *random) {
    static const char *const TYPES[] = {"uint8", "uint16", "float16", "float32"};
    const int32_t type = between(random, 0, 3);
    if (between(random, 0, 2) == 0)
        write_kernel(query, random);
    else
        g_string_append(query, "flip");
    g_string_append_printf(query, "&format=npy&dtype=%s&layout=%s", TYPES[type],
                           g_rand_boolean(random) ? "chw" : "hwc");
    if (type >= 2 && g_rand_boolean(random))
        g_string_append_printf(query, "&mean=%.3f&std=%.3f", g_rand_double(random),
                               mostly_small(random, 0.01, 10));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FAMILY("separable filters", write_separable),
        FAMILY("custom kernels", write_kernel),
        FAMILY("named kernels", write_named_kernel),
        FAMILY("resizing", write_resize),
        FAMILY("shrinking", write_shrinking),
        FAMILY("resizing by extreme ratios", write_strip_resize, .strips = true),
        FAMILY("crops, flips and turns", write_placing),
        FAMILY("tensors", write_tensor),
        FAMILY("margins", write_trim),
        FAMILY("margins of strips", write_trim, .strips = true),
    };
    return cmocka_run_group_tests(tests, family_open_backends, family_close_backends);
}
