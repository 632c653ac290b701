/* The statistics primitive agrees with plain loops, however and wherever it runs. */
#include "cpu/cpu.h"
#include "image/floats.h"
#include "ops/canvas.h"
#include "tests/support/family.h"

enum { BATCH = 4, BATCHES = 24 };

typedef enum { FILL_NOISE, FILL_WHITE, FILL_BLACK, FILL_SPECKS, FILL_COUNT } Fill;

/* Its result has a Statistics for each plane. */
static Rig *measuring_rig(const Backend *backend, Image shape) {
    Plan *plan = g_new(Plan, 1);
    *plan = (Plan){.graph = graph_new(), .results = g_new0(PlanResult, 1), .result_count = 1};
    plan->inputs->decoded = graph_add_image(plan->graph, SPACE_HOST, shape);
    graph_keep(plan->graph, plan->inputs->decoded);
    Canvas canvas = {.graph = plan->graph, .on_device = backend->memory != NULL};
    canvas_start(&canvas, plan->inputs->decoded);
    const View answer =
        canvas_download(&canvas, canvas_statistics(&canvas, canvas_planes(&canvas)));
    plan->results[0].output = answer;
    graph_keep(plan->graph, answer);
    graph_lay_out(plan->graph, backend);
    return rig_new_for(backend, plan);
}

static Image any_shape(GRand *random) {
    const int32_t kind = between(random, 0, 3);
    int32_t width = awkward_side(random), height = awkward_side(random);
    if (kind == 1) {
        width = long_side(random);
        height = between(random, 1, 3);
    } else if (kind == 2) {
        width = between(random, 1, 3);
        height = long_side(random) / 4 + 1;
    } else if (kind == 3) {
        width += 256;
        height += 256;
    }
    return image_interleaved(width, height, between(random, 1, 4), between(random, 1, 2));
}

/* Specks put the extremes far from the start, and more than once. */
static void fill(const Image *image, GRand *random) {
    const Fill kind = (Fill)between(random, 0, FILL_COUNT - 1);
    if (kind == FILL_NOISE) {
        rig_fill(image, g_rand_int(random));
        return;
    }
    memset(image->data,
           kind == FILL_WHITE   ? 0xff
           : kind == FILL_BLACK ? 0
                                : 0x80,
           image_bytes(image));
    const int32_t row_length = image->width * image->channels * bytes_of_type(image->type);
    for (int speck = 0; kind == FILL_SPECKS && speck < 20; speck++) {
        uint8_t *row = image_row(image, 0, between(random, 0, image->height - 1));
        row[between(random, 0, row_length - 1)] = speck % 2 ? 0x10 : 0xf0;
    }
}

static Tally plain_tally(const Image *image, int32_t channel) {
    Tally found = {.minimum = INFINITY, .maximum = -INFINITY};
    for (int32_t y = 0; y < image->height; y++) {
        const uint8_t *row = image_row(image, 0, y);
        for (int32_t x = 0; x < image->width; x++, found.count++) {
            const int32_t index = x * image->channels + channel;
            const float level =
                image->type == SAMPLE_U8 ? row[index] : ((const uint16_t *)row)[index];
            found.sum += level;
            found.squares += (double)level * level;
            found.minimum_at = level < found.minimum ? found.count : found.minimum_at;
            found.maximum_at = level > found.maximum ? found.count : found.maximum_at;
            found.minimum = MIN(found.minimum, level);
            found.maximum = MAX(found.maximum, level);
        }
    }
    return found;
}

static void assert_measured(const Rig *rig) {
    const Image input = rig_input(rig), result = rig_result(rig);
    for (int32_t channel = 0; channel < input.channels; channel++) {
        const Tally actual = statistics_of(&result, channel)->tally;
        const Tally expected = plain_tally(&input, channel);
        assert_int_equal(actual.count, expected.count);
        assert_true(actual.sum == expected.sum && actual.squares == expected.squares);
        assert_true(actual.minimum == expected.minimum && actual.maximum == expected.maximum);
        assert_int_equal(actual.minimum_at, expected.minimum_at);
        assert_int_equal(actual.maximum_at, expected.maximum_at);
    }
}

static void check_backend(Backend *backend) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Queue *queue = backend->open_queue(backend, false, NULL);
    for (int batch = 0; batch < BATCHES; batch++) {
        Rig *rigs[BATCH];
        for (int index = 0; index < BATCH; index++) {
            rigs[index] = measuring_rig(backend, any_shape(random));
            const Image input = rig_input(rigs[index]);
            fill(&input, random);
        }
        rig_run(queue, rigs, BATCH, mostly_small(random, 1, 40));
        for (int index = 0; index < BATCH; index++) {
            assert_measured(rigs[index]);
            rig_free(rigs[index]);
        }
    }
    backend->close_queue(queue);
}

static void cpu_equals_plain_loops(void **state G_GNUC_UNUSED) {
    g_autoptr(Backend) cpu = cpu_backend_new(4);
    check_backend(cpu);
}

static void gpu_equals_plain_loops(void **state G_GNUC_UNUSED) {
    g_autoptr(Backend) gpu = rig_open_gpu();
    if (!gpu)
        skip();
    check_backend(gpu);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cpu_equals_plain_loops),
        cmocka_unit_test(gpu_equals_plain_loops),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
