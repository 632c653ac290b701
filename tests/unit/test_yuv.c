/* PRIMITIVE_YUV gives each pixel as image/yuv.h states it, however it is batched and sliced. */
#include "codec/video/matrix.h"
#include "cpu/cpu.h"
#include "tests/support/rig.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { BATCH = 6 };

static View transfer(Graph *graph, const Backend *backend, Primitive primitive, View view) {
    if (!backend->memory)
        return view;
    const View copy = graph_add_image(
        graph, primitive == PRIMITIVE_UPLOAD ? SPACE_WORKSPACE : SPACE_HOST, view.image);
    graph_add_step(graph, &(Step){.primitive = primitive}, view, copy, NULL);
    return copy;
}

static Rig *random_case(const Backend *backend, GRand *random, Yuv *yuv) {
    const Video video = {.format.depth = g_rand_boolean(random) ? 8 : 10,
                         .width = g_rand_int_range(random, 1, g_rand_boolean(random) ? 9 : 400),
                         .height = g_rand_int_range(random, 1, 100)};
    const bool crops = g_rand_boolean(random);
    *yuv = (Yuv){.depth = video.format.depth,
                 .left = crops ? g_rand_int_range(random, 0, video.width) : 0,
                 .top = crops ? g_rand_int_range(random, 0, video.height) : 0,
                 .interpolates = g_rand_boolean(random)};
    assert_true(yuv_matrix((YuvCoding){9, g_rand_boolean(random)}, yuv->depth, &yuv->matrix));

    Plan *plan = g_new0(Plan, 1);
    Graph *graph = plan->graph = graph_new();
    PlanInput *input = plan->inputs;
    input->luma = graph_add_image(graph, SPACE_HOST, video_planes(&video).luma);
    input->chroma = graph_add_image(graph, SPACE_HOST, video_planes(&video).chroma);
    const View luma = transfer(graph, backend, PRIMITIVE_UPLOAD, input->luma);
    const View chroma = transfer(graph, backend, PRIMITIVE_UPLOAD, input->chroma);
    const View planes =
        graph_add_image(graph, SPACE_WORKSPACE,
                        image_planar(video.width - yuv->left, video.height - yuv->top, 3,
                                     video_sample_type(&video)));
    graph_add_step(graph, &(Step){.primitive = PRIMITIVE_YUV, .yuv = *yuv}, luma, planes, NULL);
    graph_add_operand(graph, chroma);
    plan->results = g_new0(PlanResult, 1);
    plan->results->output = transfer(graph, backend, PRIMITIVE_DOWNLOAD, planes);
    graph_keep(graph, input->luma);
    graph_keep(graph, input->chroma);
    graph_keep(graph, plan->results->output);
    graph_lay_out(graph, backend);
    Rig *rig = rig_new_for(backend, plan);
    const Image images[] = {graph_image(graph, input->luma), graph_image(graph, input->chroma)};
    for (size_t index = 0; index < G_N_ELEMENTS(images); index++)
        rig_fill(&images[index], g_rand_int(random));
    return rig;
}

static void check_case(const Rig *rig, const Yuv *yuv) {
    const Plan *plan = rig->plan;
    const Image luma = graph_image(plan->graph, plan->inputs->luma);
    const Image chroma = graph_image(plan->graph, plan->inputs->chroma), result = rig_result(rig);
    for (int32_t y = 0; y < result.height; y++) {
        for (int32_t x = 0; x < result.width; x++) {
            const Rgb rgb = yuv_pixel(yuv, &luma, &chroma, x, y);
            for (int32_t channel = 0; channel < 3; channel++) {
                const uint8_t *row = image_row(&result, channel, y);
                assert_int_equal(result.type == SAMPLE_U8 ? row[x] : ((const uint16_t *)row)[x],
                                 rgb.channels[channel]);
            }
        }
    }
}

static void check_backend(Backend *taken) {
    g_autoptr(Backend) backend = taken;
    g_autoptr(GRand) random = g_rand_new_with_seed(rig_seed());
    Queue *queue = backend->open_queue(backend, false, NULL);
    for (int32_t batch = 0; batch < rig_batches(20); batch++) {
        Rig *rigs[BATCH];
        Yuv parameters[BATCH];
        for (int32_t index = 0; index < BATCH; index++)
            rigs[index] = random_case(backend, random, &parameters[index]);
        rig_run(queue, rigs, BATCH, batch % 2 ? 1 : 30);
        for (int32_t index = 0; index < BATCH; index++) {
            check_case(rigs[index], &parameters[index]);
            rig_free(rigs[index]);
        }
    }
    backend->close_queue(queue);
}

static void on_the_cpu(void **state G_GNUC_UNUSED) {
    check_backend(cpu_backend_new(2));
}

static void on_the_gpu(void **state G_GNUC_UNUSED) {
    Backend *gpu = rig_open_gpu();
    if (!gpu)
        skip();
    check_backend(gpu);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(on_the_cpu), cmocka_unit_test(on_the_gpu)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
