#include "tests/support/family.h"

#include "cpu/cpu.h"

#include <string.h>

enum { BATCH = 6, CPU_BATCHES = 12, GPU_BATCHES = 150 };
#ifdef SANITIZED
enum { CPU_STRIP_BATCHES = 4 }; /* each takes seconds there */
#else
enum { CPU_STRIP_BATCHES = CPU_BATCHES };
#endif

static Backend *cpu, *gpu;

int32_t between(GRand *random, int32_t low, int32_t high) {
    return g_rand_int_range(random, low, high + 1);
}

double mostly_small(GRand *random, double low, double high) {
    return low * pow(high / low, pow(g_rand_double(random), 1.5));
}

int32_t awkward_side(GRand *random) {
    static const int32_t EDGES[] = {2, 16, 32, 64, 96, 112, 128, 224, 256};
    if (between(random, 0, 2) == 0)
        return between(random, 1, 70);
    return EDGES[between(random, 0, G_N_ELEMENTS(EDGES) - 1)] + between(random, -1, 1);
}

void write_border(GString *query, GRand *random) {
    static const char *const BORDERS[] = {"nearest", "reflect", "mirror", "wrap", "constant"};
    g_string_append_printf(query, ":border=%s", BORDERS[between(random, 0, 4)]);
}

int32_t long_side(GRand *random) {
    if (g_rand_boolean(random))
        return (int32_t)mostly_small(random, 10, IMAGE_MAX_SIDE);
    return g_rand_boolean(random) ? IMAGE_MAX_SIDE : between(random, 1, 3);
}

static void assert_same_pixels(const Rig *actual_rig, const Rig *expected_rig, const char *query) {
    Image actual = rig_result(actual_rig), expected = rig_result(expected_rig);
    const ImageHeader *input = &actual_rig->plan->inputs->header;
    const int32_t planes = expected.interleaved ? 1 : expected.channels;
    const int32_t pixel_bytes = expected.channels / planes * bytes_of_type(expected.type);
    for (int32_t row = 0; row < planes * expected.height; row++) {
        const int32_t plane = row / expected.height, y = row % expected.height;
        const uint8_t *got = image_row(&actual, plane, y), *wanted = image_row(&expected, plane, y);
        for (int32_t byte = 0; byte < expected.width * pixel_bytes; byte++) {
            if (got[byte] != wanted[byte])
                fail_msg("%dx%d, %d channels of %d bits, %.100s...%s: (%d, %d) has %d, not %d",
                         input->width, input->height, input->channels,
                         8 * bytes_of_type(input->type), query, query + MAX(strlen(query), 60) - 60,
                         byte / pixel_bytes, y, got[byte], wanted[byte]);
        }
    }
}

static void assert_same_measures(const Plan *actual, const Plan *expected) {
    g_autofree char *got = measuring_conclude(&actual->measuring, actual->graph);
    g_autofree char *wanted = measuring_conclude(&expected->measuring, expected->graph);
    assert_string_equal(got, wanted);
}

static Rig *filled_rig(PlanOptions options, const char *query, Image shape, uint32_t seed) {
    const ImageHeader header = rig_header(shape);
    Rig *rig = rig_new_with(query, &header, options);
    Image input = rig_input(rig);
    rig_fill(&input, seed);
    return rig;
}

static Image any_shape(const Family *family, GRand *random) {
    const int32_t width = family->strips ? long_side(random) : awkward_side(random);
    const int32_t height = family->strips ? between(random, 1, 5) : awkward_side(random);
    const int32_t channels = between(random, 0, 1) ? between(random, 1, 4) : 1;
    const SampleType type = between(random, 0, 3) ? SAMPLE_U8 : SAMPLE_U16;
    /* A plan for floats with alpha would first ask for its range. */
    const bool has_floats = family->floats && channels % 2 == 1 && g_rand_boolean(random);
    return image_interleaved(width, height, channels, has_floats ? SAMPLE_F32 : type);
}

static void check_batch(Queue *tested, Queue *reference, const Family *family, GRand *random) {
    Rig *actual[BATCH], *expected[BATCH];
    char *queries[BATCH];
    for (int index = 0; index < BATCH; index++) {
        GString *query = g_string_new("op=");
        family->write(query, random);
        g_string_append(query, family->floats ? "&format=tiff&depth=float" : "");
        queries[index] = g_string_free(query, false);
        const Image shape = any_shape(family, random);
        const uint32_t seed = g_rand_int(random);
        PlanOptions options = {tested->backend, .measures = family->measures};
        actual[index] = filled_rig(options, queries[index], shape, seed);
        options.backend = cpu;
        expected[index] = filled_rig(options, queries[index], shape, seed);
        rig_run(reference, &expected[index], 1, 1);
    }
    rig_run(tested, actual, BATCH, mostly_small(random, 1, 40));
    for (int index = 0; index < BATCH; index++) {
        assert_same_pixels(actual[index], expected[index], queries[index]);
        if (family->measures)
            assert_same_measures(actual[index]->plan, expected[index]->plan);
        rig_free(actual[index]);
        rig_free(expected[index]);
        g_free(queries[index]);
    }
}

static void check_family(Backend *backend, const Family *family, int32_t batches) {
    g_autoptr(GRand) random = g_rand_new_with_seed(rig_seed());
    Queue *tested = backend->open_queue(backend, false, NULL);
    Queue *reference = cpu->open_queue(cpu, false, NULL);
    assert_non_null(tested);
    for (int32_t left = rig_batches(batches); left > 0; left--)
        check_batch(tested, reference, family, random);
    backend->close_queue(tested);
    cpu->close_queue(reference);
}

void sliced_equals_whole(void **state) {
    const Family *family = *state;
    check_family(cpu, family, family->strips ? CPU_STRIP_BATCHES : CPU_BATCHES);
}

void gpu_equals_cpu(void **state) {
    if (!gpu)
        skip();
    check_family(gpu, *state, GPU_BATCHES);
}

int family_open_backends(void **state G_GNUC_UNUSED) {
    gpu = rig_open_gpu();
    cpu = cpu_backend_new((int32_t)g_get_num_processors());
    return 0;
}

int family_close_backends(void **state G_GNUC_UNUSED) {
    backend_free(gpu);
    backend_free(cpu);
    return 0;
}
