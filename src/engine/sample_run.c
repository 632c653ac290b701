#include "engine/sample_run.h"

#include <stdlib.h>

void sample_paint(const Image *picture) {
    uint32_t noise = 1;
    for (int32_t y = 0; y < picture->height; y++) {
        uint8_t *row = image_row(picture, 0, y);
        for (int32_t byte = 0; byte < (int32_t)picture->row_bytes; byte++) {
            noise = noise * 1664525 + 1013904223;
            row[byte] = (uint8_t)(abs((byte / 3 + 2 * y) % 448 - 224) + (int32_t)(noise >> 27));
        }
    }
}

GBytes *sample_file(const Sample *sample, int32_t side, GError **error) {
    if (sample->format == FORMAT_NPY)
        return g_bytes_new(NULL, 0);
    Image picture = image_interleaved(side, side, sample->channels, sample->type);
    g_autofree uint8_t *pixels = picture.data = g_malloc(image_bytes(&picture));
    sample_paint(&picture);
    EncodeOptions options = {.format = sample->format,
                             .quality = 90,
                             .progressive = sample->is_progressive,
                             .effort = 1};
    return codec_encode(&picture, &options, error);
}

static Plan *plan_sample(const Sample *sample, int32_t side, Encoded file, const Backend *backend,
                         GError **error) {
    Input input = {.file = file,
                   .header = {.format = sample->format,
                              .width = side,
                              .height = side,
                              .channels = sample->channels,
                              .type = sample->type,
                              .orientation = 1,
                              .frames = 1}};
    if (file.size > 0 && !codec_read_header(file, &input.header, error))
        return NULL;
    const PlanOptions options = {backend, UINT64_MAX, .encode = backend->runs_codecs};
    g_autoptr(Pipeline) pipeline = pipeline_parse(sample->query, NULL, 0, NULL, error);
    return pipeline ? plan_new(pipeline, &input, 1, &options, error) : NULL;
}

bool sample_run_prepare(SampleRun *run, const Sample *sample, int32_t side, GBytes *file,
                        GError **error) {
    run->plan = plan_sample(sample, side, encoded_part(file), run->executor->backend, error);
    if (!run->plan)
        return false;
    Graph *graph = run->plan->graph;
    Arena *arena = run->executor->arena;
    size_t pixel_bytes = graph_space_bytes(graph, SPACE_HOST);
    run->device_bytes = graph_space_bytes(graph, SPACE_WORKSPACE);
    run->host_bytes = pixel_bytes + (arena ? 0 : run->device_bytes);
    run->host = host_pool_take(run->pool, run->host_bytes);
    run->device = arena ? arena_take(arena, run->device_bytes) : NULL;
    if (!run->host || (arena && !run->device))
        return fail(error, ERROR_BAD_SETTING, "no memory for a %dx%d sample image; raise %s", side,
                    side, run->host ? "device-memory" : "host-memory");
    graph_bind(graph, run->host, arena ? run->device : run->host + pixel_bytes);
    return true;
}

bool sample_run_steps(const SampleRun *run, double budget_ms, GError **error) {
    Backend *backend = run->executor->backend;
    CostModel *costs = run->executor->costs;
    g_autofree Round *round = g_new(Round, 1);
    Cursor cursor = cursor_start(run->plan->graph);
    bool succeeded = true;
    while (succeeded && !cursor_finished(&cursor)) {
        pack_round(round, (Cursor *[]){&cursor}, 1, costs, budget_ms);
        succeeded = backend->run(run->queue, round->launches, round->launch_count, error);
        for (int32_t index = 0; succeeded && index < round->launch_count; index++)
            cost_model_calibrate(costs, &round->launches[index]);
        round_finish(round);
    }
    return succeeded;
}

void sample_run_clear(SampleRun *run) {
    if (run->device)
        arena_give(run->executor->arena, run->device, run->device_bytes);
    if (run->host)
        host_pool_give(run->pool, run->host, run->host_bytes);
    plan_free(run->plan);
}
