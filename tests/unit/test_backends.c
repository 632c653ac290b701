/* Seeded pipelines over awkward sizes: batched and sliced work equals the CPU's whole result.
 * TEST_SEED and TEST_BATCHES choose other cases, or more of them. */
#include "cpu/cpu.h"
#include "tests/support/rig.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { BATCH = 6, CPU_BATCHES = 12, GPU_BATCHES = 150 };

typedef struct {
    void (*write)(GString *query, GRand *random);
    bool strips; /* the images are thin, and up to IMAGE_MAX_SIDE long */
} Family;

static Backend *cpu, *gpu;

static int32_t between(GRand *random, int32_t low, int32_t high) {
    return g_rand_int_range(random, low, high + 1);
}

/* Mostly small, since those are the sizes with special paths, and sometimes up to `high`. */
static double mostly_small(GRand *random, double low, double high) {
    return low * pow(high / low, pow(g_rand_double(random), 1.5));
}

static int32_t awkward_side(GRand *random) {
    static const int32_t EDGES[] = {2, 16, 32, 64, 96, 112, 128, 224, 256};
    if (between(random, 0, 2) == 0)
        return between(random, 1, 70);
    return EDGES[between(random, 0, G_N_ELEMENTS(EDGES) - 1)] + between(random, -1, 1);
}

static void write_border(GString *query, GRand *random) {
    static const char *const BORDERS[] = {"nearest", "reflect", "mirror", "wrap", "constant"};
    g_string_append_printf(query, ":border=%s", BORDERS[between(random, 0, 4)]);
}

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

static void write_map(GString *query, GRand *random) {
    static const char *const MAPS[] = {"grayscale", "grayscale&channels=rgba",
                                       "box:1&format=jpeg&background=20c0f0", "box:1&channels=gray",
                                       "grayscale&op=blur:1&channels=rgb"};
    g_string_append(query, MAPS[between(random, 0, G_N_ELEMENTS(MAPS) - 1)]);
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

/* A strip's length: half of them the longest or a few pixels, for the most extreme ratios. */
static int32_t long_side(GRand *random) {
    if (g_rand_boolean(random))
        return (int32_t)mostly_small(random, 10, IMAGE_MAX_SIDE);
    return g_rand_boolean(random) ? IMAGE_MAX_SIDE : between(random, 1, 3);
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

static void assert_same_pixels(const Rig *actual_rig, const Rig *expected_rig, const char *query) {
    Image actual = rig_result(actual_rig), expected = rig_result(expected_rig);
    const ImageHeader *input = &actual_rig->plan->header;
    int32_t pixel_bytes = expected.channels * expected.sample_bytes;
    for (int32_t y = 0; y < expected.height; y++) {
        const uint8_t *got = image_row(&actual, 0, y), *wanted = image_row(&expected, 0, y);
        for (int32_t byte = 0; byte < expected.width * pixel_bytes; byte++) {
            if (got[byte] != wanted[byte])
                fail_msg("%dx%d, %d channels of %d bits, %.100s...%s: (%d, %d) has %d, not %d",
                         input->width, input->height, input->channels, 8 * input->sample_bytes,
                         query, query + MAX(strlen(query), 60) - 60, byte / pixel_bytes, y,
                         got[byte], wanted[byte]);
        }
    }
}

static Rig *filled_rig(const Backend *backend, const char *query, Image shape, uint32_t seed) {
    Rig *rig = rig_new(backend, query, shape);
    Image input = rig_input(rig);
    rig_fill(&input, seed);
    return rig;
}

static void check_batch(Queue *tested, Queue *reference, const Family *family, GRand *random) {
    Rig *actual[BATCH], *expected[BATCH];
    char *queries[BATCH];
    for (int index = 0; index < BATCH; index++) {
        GString *query = g_string_new("op=");
        family->write(query, random);
        queries[index] = g_string_free(query, false);
        int32_t width = family->strips ? long_side(random) : awkward_side(random);
        int32_t height = family->strips ? between(random, 1, 5) : awkward_side(random);
        int32_t channels = between(random, 0, 1) ? between(random, 1, 4) : 1;
        Image shape = image_interleaved(width, height, channels, between(random, 0, 3) ? 1 : 2);
        uint32_t seed = g_rand_int(random);
        actual[index] = filled_rig(tested->backend, queries[index], shape, seed);
        expected[index] = filled_rig(cpu, queries[index], shape, seed);
        rig_run(reference, &expected[index], 1, 1);
    }
    rig_run(tested, actual, BATCH, mostly_small(random, 1, 40));
    for (int index = 0; index < BATCH; index++) {
        assert_same_pixels(actual[index], expected[index], queries[index]);
        rig_free(actual[index]);
        rig_free(expected[index]);
        g_free(queries[index]);
    }
}

static uint32_t number_from_environment(const char *name, uint32_t otherwise) {
    return g_getenv(name) ? (uint32_t)g_ascii_strtoull(g_getenv(name), NULL, 10) : otherwise;
}

static void check_family(Backend *backend, const Family *family, uint32_t batches) {
    g_autoptr(GRand) random = g_rand_new_with_seed(number_from_environment("TEST_SEED", 1));
    Queue *tested = backend->open_queue(backend, false, NULL);
    Queue *reference = cpu->open_queue(cpu, false, NULL);
    assert_non_null(tested);
    for (uint32_t left = number_from_environment("TEST_BATCHES", batches); left > 0; left--)
        check_batch(tested, reference, family, random);
    backend->close_queue(tested);
    cpu->close_queue(reference);
}

static void sliced_equals_whole(void **state) {
    check_family(cpu, *state, CPU_BATCHES);
}

static void gpu_equals_cpu(void **state) {
    if (!gpu)
        skip();
    check_family(gpu, *state, GPU_BATCHES);
}

#define FAMILY(name, ...)                                                                          \
    {name ": sliced equals whole", sliced_equals_whole, NULL, NULL,                                \
     &(Family){.write = __VA_ARGS__}},                                                             \
    {                                                                                              \
        name ": GPU equals CPU", gpu_equals_cpu, NULL, NULL, &(Family) {                           \
            .write = __VA_ARGS__                                                                   \
        }                                                                                          \
    }

int main(void) {
    gpu = rig_open_gpu();
    cpu = cpu_backend_new((int32_t)g_get_num_processors());
    const struct CMUnitTest tests[] = {
        FAMILY("separable filters", write_separable),
        FAMILY("custom kernels", write_kernel),
        FAMILY("named kernels", write_named_kernel),
        FAMILY("maps", write_map),
        FAMILY("resizing", write_resize),
        FAMILY("resizing by extreme ratios", write_strip_resize, .strips = true),
        FAMILY("crops, flips and turns", write_placing),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    backend_free(gpu);
    backend_free(cpu);
    return failures;
}
