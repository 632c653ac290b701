#include "tests/support/encoder_rig.h"

/* Not the rig's poison, so that a result which depends on it differs from the GPU's. */
enum { GARBAGE = 0x3c };

static const EncoderUnderTest *encoder;
static Queue *gpu_queue;
static GRand *generator;

int32_t between(int32_t low, int32_t high) {
    return g_rand_int_range(generator, low, high + 1);
}

static uint8_t *allocate(size_t bytes) {
    return memset(g_malloc(bytes), GARBAGE, bytes);
}

Step run_model(const Image *pixels, Request request) {
    g_autoptr(Graph) graph = graph_new();
    const Image shape = image_planar(pixels->width, pixels->height, pixels->channels, SAMPLE_U8);
    const EncodeOptions options = {encoder->format, request.quality, request.subsampling,
                                   .effort = 1};
    View stream;
    assert_true(codec_for(encoder->format)
                    ->lower_encode(graph, graph_add_image(graph, SPACE_WORKSPACE, shape), &options,
                                   request.capacity, &stream));
    Step step = *graph_step(graph, 0);
    encoder->adjust(&step, request);
    step.source.data = allocate(image_bytes(&step.source));
    step.target.data = allocate(image_bytes(&step.target));
    step.scratch = allocate(encoder->scratch_bytes(&step));
    picture_split(pixels, &step.source);
    encoder->run(&step);
    return step;
}

void free_model(Step *step) {
    g_free(step->source.data);
    g_free(step->target.data);
    g_free(step->scratch);
}

Encoded file_in(const Image *stream) {
    return (Encoded){stream->data + sizeof(StreamHeader),
                     ((const StreamHeader *)stream->data)->bytes};
}

static bool fits(const Image *stream) {
    return file_in(stream).size <= stream_capacity(stream);
}

/* The symbols may overflow first, and then the file. */
static void check_model(const Image *pixels, const Step *first, Request request) {
    Step step = *first;
    for (int attempt = 0; !fits(&step.target); attempt++) {
        assert_in_range(attempt, 0, 1);
        request.capacity = file_in(&step.target).size;
        if (attempt > 0)
            free_model(&step);
        step = run_model(pixels, request);
    }
    encoder->assert_reconstruction(&step);
    if (step.scratch != first->scratch)
        free_model(&step);
}

static void compare_with_gpu(const Image *pixels, const Step *models, Request request,
                             double rounds) {
    Rig *rigs[PICTURE_COUNT];
    const PlanOptions options = {.backend = gpu_queue->backend,
                                 .encode = true,
                                 .hints[0].stream_capacity = request.capacity};
    g_autofree char *query =
        g_strdup_printf("format=%s&quality=%d%s", FORMATS[encoder->format].name, request.quality,
                        request.subsampling == SUBSAMPLING_444 ? "&subsampling=444" : "");
    for (Picture picture = 0; picture < PICTURE_COUNT; picture++) {
        const ImageHeader header = rig_header(pixels[picture]);
        rigs[picture] = rig_new_with(query, &header, options);
        const Graph *graph = rigs[picture]->plan->graph;
        for (int32_t index = 0; index < graph_step_count(graph); index++)
            encoder->adjust((Step *)graph_step(graph, index), request);
        memcpy(rig_input(rigs[picture]).data, pixels[picture].data, image_bytes(&pixels[picture]));
    }
    rig_run(gpu_queue, rigs, PICTURE_COUNT, rounds);
    for (Picture picture = 0; picture < PICTURE_COUNT; picture++) {
        const Image stream = rig_result(rigs[picture]);
        const Encoded actual = file_in(&stream), expected = file_in(&models[picture].target);
        if (actual.size != expected.size ||
            (fits(&stream) && memcmp(actual.data, expected.data, actual.size) != 0))
            fail_msg("picture %d, %dx%dx%d, %s: the GPU's %zu bytes differ from the model's %zu",
                     picture, pixels->width, pixels->height, pixels->channels, query, actual.size,
                     expected.size);
        rig_free(rigs[picture]);
    }
}

void check_shape(int32_t width, int32_t height, int32_t channels, Request request) {
    Image pixels[PICTURE_COUNT];
    Step models[PICTURE_COUNT];
    for (Picture picture = 0; picture < PICTURE_COUNT; picture++) {
        pixels[picture] = picture_draw(image_interleaved(width, height, channels, SAMPLE_U8),
                                       picture, g_rand_int(generator));
        models[picture] = run_model(&pixels[picture], request);
        check_model(&pixels[picture], &models[picture], request);
    }
    if (gpu_queue)
        compare_with_gpu(pixels, models, request, between(0, 1) ? 1 : between(2, 60));
    for (Picture picture = 0; picture < PICTURE_COUNT; picture++) {
        g_free(pixels[picture].data);
        free_model(&models[picture]);
    }
}

int encoder_rig_run(const EncoderUnderTest *subject, const struct CMUnitTest *tests, size_t count) {
    encoder = subject;
    g_autoptr(Backend) gpu = rig_open_gpu();
    if (gpu && !(gpu_queue = gpu->open_queue(gpu, false, NULL)))
        g_error("cannot open a queue on the GPU");
    generator = g_rand_new_with_seed(rig_seed());
    const int failures = _cmocka_run_group_tests("tests", tests, count, NULL, NULL);
    if (gpu)
        gpu->close_queue(gpu_queue);
    g_rand_free(generator);
    return failures;
}
