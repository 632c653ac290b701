/* Pipelines run on the CPU back end, against their definitions in double precision. */
#include "base/arena.h"
#include "cpu/cpu.h"
#include "plan/plan.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { WIDTH = 13, HEIGHT = 11, MOST_SIDE = 9 };

static const char *const BORDERS[] = {"nearest", "reflect", "mirror", "wrap", "constant"};

typedef struct {
    int32_t channels, top;
    int32_t samples[HEIGHT][WIDTH][IMAGE_MAX_CHANNELS];
} Picture;

/* Two thirds of the samples are black or white, where errors peak. Any alpha is opaque. */
static Picture noise(GRand *random, int32_t channels, int32_t top) {
    Picture picture = {.channels = channels, .top = top};
    for (int i = 0; i < WIDTH * HEIGHT * IMAGE_MAX_CHANNELS; i++) {
        int32_t sample = clamp32(g_rand_int_range(random, -top, 2 * top), 0, top);
        picture.samples[i / 4 / WIDTH][i / 4 % WIDTH][i % 4] = i % 4 == 3 ? top : sample;
    }
    return picture;
}

static void exchange(Picture *picture, Image image, bool store) {
    for (int32_t y = 0; y < HEIGHT; y++) {
        uint8_t *narrow = image_row(&image, 0, y);
        uint16_t *wide = (uint16_t *)narrow;
        for (int32_t i = 0; i < WIDTH * image.channels; i++) {
            int32_t *sample = &picture->samples[y][i / image.channels][i % image.channels];
            if (!store)
                *sample = image.type == SAMPLE_U8 ? narrow[i] : wide[i];
            else if (image.type == SAMPLE_U8)
                narrow[i] = (uint8_t)*sample;
            else
                wide[i] = (uint16_t)*sample;
        }
    }
}

static void run_steps(Backend *backend, const Graph *graph) {
    Queue *queue = backend->open_queue(backend, false, NULL);
    for (int32_t i = 0; i < graph_step_count(graph); i++) {
        const StepWork *work = graph_step_work(graph, i);
        for (int32_t pass = 0; pass < work->pass_count; pass++) {
            Slice slice = {graph_step(graph, i), pass, .unit_count = work->passes[pass].units};
            Launch launch = {work->passes[pass].variant, 1, .slices = &slice};
            assert_true(backend->run(queue, &launch, 1, NULL));
        }
    }
    backend->close_queue(queue);
}

static Picture process(const char *query, Picture picture) {
    g_autoptr(Backend) backend = cpu_backend_new(1);
    g_autoptr(Pipeline) pipeline = pipeline_parse(query, NULL, 0, NULL, NULL);
    assert_non_null(pipeline);
    ImageHeader header = {FORMAT_PNG, WIDTH, HEIGHT, picture.channels,
                          .type = picture.top == 255 ? 1 : 2};
    g_autoptr(Plan) plan =
        plan_new(pipeline, &(Input){.header = header}, 1,
                 &(PlanOptions){.backend = backend, .max_pixels = UINT32_MAX}, NULL);
    assert_non_null(plan);
    const size_t host_bytes = graph_space_bytes(plan->graph, SPACE_HOST);
    uint8_t *memory = g_aligned_alloc0(
        1, host_bytes + graph_space_bytes(plan->graph, SPACE_WORKSPACE), ARENA_ALIGNMENT);
    graph_bind(plan->graph, memory, memory + host_bytes);
    exchange(&picture, graph_image(plan->graph, plan->inputs->decoded), true);
    run_steps(backend, plan->graph);
    exchange(&picture, graph_image(plan->graph, plan->results[0].output), false);
    g_aligned_free(memory);
    return picture;
}

/* own * sample + bias + the weighted neighbours, which `flip` takes from the opposite side. */
typedef struct {
    const double *weights;
    int32_t width, height;
    Border border;
    double own, bias;
    bool flip;
} Definition;

static double defined_at(const Definition *definition, const Picture *picture, int32_t x, int32_t y,
                         int32_t channel) {
    const int32_t way = definition->flip ? -1 : 1, width = definition->width;
    double sum =
        definition->own * picture->samples[y][x][channel] + definition->bias * picture->top / 255;
    for (int32_t i = 0; i < width * definition->height; i++) {
        int32_t across = i % width - width / 2, down = i / width - definition->height / 2;
        int32_t column = border_index(definition->border, x + way * across, WIDTH);
        int32_t row = border_index(definition->border, y + way * down, HEIGHT);
        if (column >= 0 && row >= 0)
            sum += definition->weights[i] * picture->samples[row][column][channel];
    }
    return CLAMP(sum, 0, picture->top);
}

/* Tries opaque RGBA beside grey, at both depths. */
static void assert_defined(const char *start, const Definition *definition, GRand *random) {
    g_autofree char *query = g_strconcat(start, ":border=", BORDERS[definition->border], NULL);
    for (int kind = 0; kind < 4; kind++) {
        const Picture source = noise(random, kind % 2 ? 4 : 1, kind / 2 ? 65535 : 255);
        const Picture result = process(query, source);
        for (int32_t i = 0; i < WIDTH * HEIGHT * source.channels; i++) {
            const int32_t x = i % WIDTH, y = i / WIDTH % HEIGHT, channel = i / WIDTH / HEIGHT;
            double expected =
                channel == 3 ? source.top : defined_at(definition, &source, x, y, channel);
            if (fabs(result.samples[y][x][channel] - expected) >= 1)
                fail_msg("kind %d, channel %d at %d,%d is %d, not %.3f: %s", kind, channel, x, y,
                         result.samples[y][x][channel], expected, query);
        }
    }
}

static void custom_kernels_are_within_a_level(void **state G_GNUC_UNUSED) {
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int trial = 0; trial < 300; trial++) {
        double weights[MOST_SIDE * MOST_SIDE];
        const int32_t width = g_rand_int_range(random, 1, MOST_SIDE + 1);
        const Definition definition = {weights,
                                       width,
                                       g_rand_int_range(random, 1, MOST_SIDE + 1),
                                       (Border)(trial % 5),
                                       .bias = trial % 3 ? 0 : 100.3,
                                       .flip = g_rand_boolean(random)};
        const bool rank_one = trial % 2;
        const double size = pow(10, g_rand_double_range(random, -2, 1));
        g_autoptr(GString) query = g_string_new(NULL);
        g_string_printf(query, "op=convolve:bias=%g:flip=%d:kernel", definition.bias,
                        definition.flip);
        for (int32_t i = 0; i < width * definition.height; i++) {
            weights[i] = size * g_rand_double_range(random, trial % 7 ? -1 : 0, 1);
            if (trial % 11 == 0 && i % width == width - 1 && width > 1)
                weights[i] = 0;
            if (rank_one && i > width && i % width)
                weights[i] = weights[i % width] * weights[i - i % width] / weights[0];
            g_string_append_printf(query, "%c%.17g", i % width ? ',' : (i ? '/' : '='), weights[i]);
        }
        assert_defined(query->str, &definition, random);
    }
}

/* A Gaussian whose weights add up to `total`; a box if sigma is infinite. */
static double *square_weights(int32_t radius, double sigma, double total) {
    const int32_t side = 2 * radius + 1;
    double *weights = g_new(double, (size_t)(side * side)), sum = 0;
    for (int32_t i = 0; i < side * side; i++) {
        const int32_t across = i % side - radius, down = i / side - radius;
        sum += weights[i] = exp(-(across * across + down * down) / (2 * sigma * sigma));
    }
    for (int32_t i = 0; i < side * side; i++)
        weights[i] *= total / sum;
    return weights;
}

static void blurs_and_sharpening_are_within_a_level(void **state G_GNUC_UNUSED) {
    static const struct {
        const char *query;
        int32_t radius;
        double sigma, total;
    } CASES[] = {{"op=blur:0.1", 1, 0.1, 1},
                 {"op=blur:0.7", 3, 0.7, 1},
                 {"op=blur:2", 6, 2, 1},
                 {"op=blur:9", 27, 9, 1},
                 {"op=box:1", 1, INFINITY, 1},
                 {"op=box:20", 20, INFINITY, 1},
                 {"op=sharpen:1", 3, 1, -1},
                 {"op=sharpen:3:0.75", 9, 3, -0.75},
                 {"op=sharpen:0.3:100", 1, 0.3, -100}};
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        const int32_t side = 2 * CASES[i].radius + 1;
        g_autofree double *weights =
            square_weights(CASES[i].radius, CASES[i].sigma, CASES[i].total);
        for (Border border = BORDER_NEAREST; border <= BORDER_CONSTANT; border++) {
            Definition definition = {weights, side, side, border, .own = 1 - CASES[i].total};
            assert_defined(CASES[i].query, &definition, random);
        }
    }
}

static void the_extremes_of_each_range_keep_white_white(void **state G_GNUC_UNUSED) {
    static const char *const QUERIES[] = {"op=blur:300",        "op=box:500",
                                          "op=sharpen:300:100", "op=sharpen:0.1:100:255",
                                          "op=motion:127:33",   "op=convolve:1e+09"};
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(QUERIES); i++) {
        Picture white = {.channels = 1, .top = i % 2 ? 65535 : 255};
        for (int j = 0; j < WIDTH * HEIGHT; j++)
            white.samples[j / WIDTH][j % WIDTH][0] = white.top;
        const Picture result = process(QUERIES[i / 2], white);
        assert_memory_equal(&result, &white, sizeof white);
    }
}

static void hidden_colour_changes_nothing(void **state G_GNUC_UNUSED) {
    static const char *const QUERIES[] = {"op=blur:1",         "op=sharpen",
                                          "op=edges",          "op=emboss",
                                          "op=convolve:1,2,1", "op=convolve:-1,1::128"};
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    Picture first = noise(random, 2, 255), second = first;
    for (int i = 0; i < WIDTH * HEIGHT; i++) {
        int32_t *pixel = second.samples[i / WIDTH][i % WIDTH];
        pixel[0] = pixel[1] ? pixel[0] : 255 - pixel[0];
    }
    for (size_t i = 0; i < G_N_ELEMENTS(QUERIES); i++) {
        const Picture one = process(QUERIES[i], first), other = process(QUERIES[i], second);
        assert_memory_equal(&one, &other, sizeof one);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(custom_kernels_are_within_a_level),
        cmocka_unit_test(blurs_and_sharpening_are_within_a_level),
        cmocka_unit_test(the_extremes_of_each_range_keep_white_white),
        cmocka_unit_test(hidden_colour_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
