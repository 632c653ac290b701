/* libwebp decodes what the GPU's WebP encoder writes to exactly the encoder's own reconstruction.
 * Its logic runs on the CPU; with TEST_BACKEND=cuda its kernels must also give those bytes,
 * batched, whole and sliced. TEST_SEED and TEST_BATCHES choose other cases, or more of them. */
#include "codec/webp/webp.h"
#include "tests/support/pictures.h"
#include "tests/support/rig.h"
#include "tests/support/vp8_encoder_model.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <webp/decode.h>

#include <cmocka.h>

/* Not the rig's poison, so that a result which depends on it differs from the GPU's. */
enum { GARBAGE = 0x3c, MAX_SIDE = 16383 };

typedef struct {
    int32_t quality;
    size_t capacity;         /* 0 to estimate it */
    uint32_t mode_allowance; /* if not 0, in place of the usual one, as for a huge picture */
} Request;

static Queue *gpu_queue;
static GRand *generator;

static int32_t between(int32_t low, int32_t high) {
    return g_rand_int_range(generator, low, high + 1);
}

static uint8_t *allocate(size_t bytes) {
    return memset(g_malloc(bytes), GARBAGE, bytes);
}

static void tighten(Step *step, Request request) {
    if (step->primitive == PRIMITIVE_VP8_ENCODE && request.mode_allowance > 0) {
        step->vp8_encoding.mode_allowance = request.mode_allowance;
        step->vp8_encoding.is_plain = true;
    }
}

static Step run_model(const Image *pixels, Request request) {
    g_autoptr(Graph) graph = graph_new();
    const Image shape = image_planar(pixels->width, pixels->height, pixels->channels, SAMPLE_U8);
    const EncodeOptions options = {FORMAT_WEBP, request.quality, .effort = 1};
    View stream;
    assert_true(webp_format_lower_encode(graph, graph_add_image(graph, SPACE_WORKSPACE, shape),
                                         &options, request.capacity, &stream));
    Step step = *graph_step(graph, 0);
    tighten(&step, request);
    step.source.data = allocate(image_bytes(&step.source));
    step.target.data = allocate(image_bytes(&step.target));
    step.scratch = allocate(vp8_encoder_model_scratch_bytes(&step));
    picture_split(pixels, &step.source);
    vp8_encoder_model_run(&step);
    return step;
}

static void free_model(Step *step) {
    g_free(step->source.data);
    g_free(step->target.data);
    g_free(step->scratch);
}

static Encoded file_in(const Image *stream) {
    return (Encoded){stream->data + sizeof(StreamHeader),
                     ((const StreamHeader *)stream->data)->bytes};
}

static bool fits(const Image *stream) {
    return file_in(stream).size <= stream_capacity(stream);
}

static void assert_reconstruction(const Step *step) {
    const Encoded file = file_in(&step->target);
    WebPDecoderConfig config;
    assert_true(WebPInitDecoderConfig(&config));
    config.options.bypass_filtering = true;
    config.output.colorspace = MODE_YUV;
    assert_int_equal(WebPDecode(file.data, file.size, &config), VP8_STATUS_OK);
    assert_true(config.output.width == step->source.width &&
                config.output.height == step->source.height);
    const WebPYUVABuffer *yuv = &config.output.u.YUVA;
    const uint8_t *planes[] = {yuv->y, yuv->u, yuv->v};
    for (uint32_t plane = 0; plane < 3; plane++) {
        const size_t stride = (size_t)(plane ? yuv->u_stride : yuv->y_stride);
        for (uint32_t y = 0; y << (plane > 0) < (uint32_t)step->source.height; y++) {
            for (uint32_t x = 0; x << (plane > 0) < (uint32_t)step->source.width; x++) {
                if (planes[plane][y * stride + x] != vp8_encoder_model_sample(step, plane, x, y))
                    fail_msg("%dx%d: plane %u differs at %u, %u", step->source.width,
                             step->source.height, plane, x, y);
            }
        }
    }
    WebPFreeDecBuffer(&config.output);
}

/* The decisions may overflow first, and then the file. */
static void check_model(const Image *pixels, const Step *first, Request request) {
    Step step = *first;
    for (int attempt = 0; !fits(&step.target); attempt++) {
        assert_in_range(attempt, 0, 1);
        request.capacity = file_in(&step.target).size;
        if (attempt > 0)
            free_model(&step);
        step = run_model(pixels, request);
    }
    assert_reconstruction(&step);
    if (step.scratch != first->scratch)
        free_model(&step);
}

static void compare_with_gpu(const Image *pixels, const Step *models, Request request,
                             double rounds) {
    Rig *rigs[PICTURE_COUNT];
    const PlanOptions options = {.backend = gpu_queue->backend,
                                 .encode = true,
                                 .hints[0].stream_capacity = request.capacity};
    g_autofree char *query = g_strdup_printf("format=webp&quality=%d", request.quality);
    for (Picture picture = 0; picture < PICTURE_COUNT; picture++) {
        const ImageHeader header = rig_header(pixels[picture]);
        rigs[picture] = rig_new_with(query, &header, options);
        const Graph *graph = rigs[picture]->plan->graph;
        for (int32_t index = 0; index < graph_step_count(graph); index++)
            tighten((Step *)graph_step(graph, index), request);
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

static void check_shape(int32_t width, int32_t height, int32_t channels, Request request) {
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

static void every_quality_is_reconstructed(void **state G_GNUC_UNUSED) {
    const int32_t batches = rig_batches(100);
    for (int32_t batch = 0; batch < batches; batch++)
        check_shape(between(1, 50), between(1, 50), between(1, 4),
                    (Request){.quality = 100 - batch * 37 % 100});
}

static void every_count_of_partitions_and_runs_is_reconstructed(void **state G_GNUC_UNUSED) {
    static const int32_t SIZES[][2] = {{1, 1},    {16, 16},   {17, 2},
                                       {257, 97}, {130, 370}, {530, 190}};
    for (size_t index = 0; index < G_N_ELEMENTS(SIZES); index++)
        check_shape(SIZES[index][0], SIZES[index][1], 3, (Request){.quality = between(40, 95)});
}

static void the_longest_sides_are_reconstructed(void **state G_GNUC_UNUSED) {
    check_shape(MAX_SIDE, 1, 1, (Request){.quality = 50});
    check_shape(1, MAX_SIDE, 4, (Request){.quality = 50});
}

static void a_stream_that_overflows_names_a_capacity_that_fits(void **state G_GNUC_UNUSED) {
    check_shape(90, 70, 3, (Request){90, .capacity = 16});
    check_shape(90, 70, 3, (Request){90, .capacity = 3000});
}

/* The least allowance is that of the largest picture. */
static void modes_keep_to_their_allowance(void **state G_GNUC_UNUSED) {
    enum {
        WIDTH = 640,
        HEIGHT = 256,
        MACROBLOCKS = WIDTH * HEIGHT / 256,
        MOST_HEADER_BYTES = 1300
    };
    for (uint32_t allowance = 992; allowance < 12 * VP8_BIT_COST; allowance *= 3) {
        const Request request = {90, .capacity = 1 << 18, .mode_allowance = allowance};
        check_shape(100, 40, 3, request);
        const Image noise =
            picture_draw(image_interleaved(WIDTH, HEIGHT, 3, SAMPLE_U8), PICTURE_NOISE, 1);
        Step step = run_model(&noise, request);
        const uint8_t *tag = file_in(&step.target).data + 20;
        assert_in_range((tag[0] | tag[1] << 8 | tag[2] << 16) >> VP8_TAG_FLAG_BITS, 1,
                        MACROBLOCKS * allowance / VP8_BIT_COST / 8 + MOST_HEADER_BYTES);
        free_model(&step);
        g_free(noise.data);
    }
}

static void check_alpha(int32_t width, int32_t height, Picture picture) {
    const Image alpha = picture_draw(image_interleaved(width, height, 1, SAMPLE_U8), picture,
                                     g_rand_int(generator));
    Step step = run_model(&alpha, (Request){1, .capacity = image_bytes(&alpha) + 4096});
    g_autoptr(GBytes) part = webp_format_encode_alpha(&alpha, NULL);
    g_autoptr(GBytes) file = webp_format_complete(file_in(&step.target), part, &(Metadata){0});
    uint8_t *rgba = WebPDecodeRGBA(encoded_part(file).data, encoded_part(file).size, NULL, NULL);
    assert_non_null(rgba);
    for (int32_t at = 0; at < width * height; at++) {
        if (rgba[4 * at + 3] != image_row(&alpha, 0, at / width)[at % width])
            fail_msg("picture %d, %dx%d: alpha differs at %d", picture, width, height, at);
    }
    WebPFree(rgba);
    free_model(&step);
    g_free(alpha.data);
}

static void alpha_is_exact(void **state G_GNUC_UNUSED) {
    for (Picture picture = 0; picture < PICTURE_COUNT; picture++) {
        check_alpha(300, 200, picture);
        for (int32_t batch = rig_batches(12); batch > 0; batch--)
            check_alpha(between(1, batch % 2 ? 4 : 70), between(1, 70), picture);
    }
}

int main(void) {
    g_autoptr(Backend) gpu = rig_open_gpu();
    if (gpu && !(gpu_queue = gpu->open_queue(gpu, false, NULL)))
        g_error("cannot open a queue on the GPU");
    generator = g_rand_new_with_seed(rig_seed());
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_quality_is_reconstructed),
        cmocka_unit_test(every_count_of_partitions_and_runs_is_reconstructed),
        cmocka_unit_test(the_longest_sides_are_reconstructed),
        cmocka_unit_test(a_stream_that_overflows_names_a_capacity_that_fits),
        cmocka_unit_test(modes_keep_to_their_allowance),
        cmocka_unit_test(alpha_is_exact),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    if (gpu)
        gpu->close_queue(gpu_queue);
    g_rand_free(generator);
    return failures;
}
