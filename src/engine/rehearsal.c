/* Sample work that runs outside the lanes: calibration at start, and the self-test. */
#include "engine/internal.h"
#include "pipeline/plan.h"

#include <string.h>

typedef struct {
    const char *query;
    int32_t channels;
    int32_t sample_bytes;
} Sample;

/* Together these reach every variant of both back ends. */
static const Sample SAMPLES[] = {
    {"op=blur:1", 3, 1},
    {"op=blur:3", 3, 1},
    {"op=blur:10", 1, 1},
    {"op=blur:20", 1, 1},
    {"op=sharpen:1&op=sharpen:3&op=sharpen:10", 1, 1},
    {"op=box:3&op=box:50", 1, 1},
    {"op=motion:15:30&op=grayscale", 3, 1},
    {"op=edges&op=blur:2", 2, 1},
    {"op=motion:25:45", 1, 2},
};

/* Large enough to fill the device, and small enough not to delay the start. */
enum { GPU_SIDE = 2048, CPU_SIDE = 256, SELF_TEST_SIDE = 157, CALIBRATION_RUNS = 2 };
static const double SELF_TEST_BUDGET_MS = 0.02;

typedef struct {
    Executor *executor;
    HostPool *pool;
    Plan *plan;
    uint8_t *host, *device;
    size_t host_bytes, device_bytes;
} Rehearsal;

static void rehearsal_clear(Rehearsal *rehearsal) {
    if (rehearsal->device)
        arena_give(rehearsal->executor->arena, rehearsal->device, rehearsal->device_bytes);
    if (rehearsal->host)
        host_pool_give(rehearsal->pool, rehearsal->host, rehearsal->host_bytes);
    plan_free(rehearsal->plan);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rehearsal, rehearsal_clear)

static Plan *plan_sample(const Sample *sample, int32_t side, const Backend *backend,
                         GError **error) {
    g_autoptr(Pipeline) pipeline = pipeline_parse(sample->query, NULL, 0, NULL, error);
    ImageHeader header = {.format = FORMAT_PNG,
                          .width = side,
                          .height = side,
                          .channels = sample->channels,
                          .sample_bytes = sample->sample_bytes,
                          .orientation = 1,
                          .frames = 1};
    PlanOptions options = {.backend = backend, .max_pixels = UINT64_MAX};
    return pipeline ? plan_new(pipeline, &header, &options, error) : NULL;
}

static bool rehearsal_prepare(Rehearsal *rehearsal, const Sample *sample, int32_t side,
                              GError **error) {
    rehearsal->plan = plan_sample(sample, side, rehearsal->executor->backend, error);
    if (!rehearsal->plan)
        return false;
    Graph *graph = rehearsal->plan->graph;
    Arena *arena = rehearsal->executor->arena;
    size_t pixel_bytes = graph_space_bytes(graph, SPACE_HOST);
    rehearsal->device_bytes = graph_space_bytes(graph, SPACE_WORKSPACE);
    rehearsal->host_bytes = pixel_bytes + (arena ? 0 : rehearsal->device_bytes);
    rehearsal->host = host_pool_take(rehearsal->pool, rehearsal->host_bytes);
    rehearsal->device = arena ? arena_take(arena, rehearsal->device_bytes) : NULL;
    if (!rehearsal->host || (arena && !rehearsal->device))
        return fail(error, ERROR_BAD_SETTING, "no memory for a %dx%d sample image; raise %s", side,
                    side, rehearsal->host ? "device-memory" : "host-memory");
    graph_bind(graph, rehearsal->host, arena ? rehearsal->device : rehearsal->host + pixel_bytes);
    return true;
}

static bool rehearsal_run(const Rehearsal *rehearsal, double budget_ms, GError **error) {
    Backend *backend = rehearsal->executor->backend;
    CostModel *costs = rehearsal->executor->costs;
    Queue *queue = backend->open_queue(backend, false, error);
    if (!queue)
        return false;
    g_autofree Round *round = g_new(Round, 1);
    Cursor cursor = cursor_start(rehearsal->plan->graph);
    bool succeeded = true;
    while (succeeded && !cursor_finished(&cursor)) {
        pack_round(round, (Cursor *[]){&cursor}, 1, costs, budget_ms);
        succeeded = backend->run(queue, round->launches, round->launch_count, error);
        for (int32_t index = 0; succeeded && index < round->launch_count; index++)
            cost_model_calibrate(costs, &round->launches[index]);
    }
    backend->close_queue(queue);
    return succeeded;
}

static int32_t calibration_side(const Executor *executor) {
    enum { MOST_BYTES_PER_PIXEL = 32 };
    if (!executor->arena)
        return CPU_SIDE;
    size_t side = GPU_SIDE;
    while (side > 1 && side * side * MOST_BYTES_PER_PIXEL > arena_capacity(executor->arena))
        side /= 2;
    return (int32_t)side;
}

bool calibrate(Executor *executor, HostPool *pool, GError **error) {
    for (size_t index = 0; index < G_N_ELEMENTS(SAMPLES); index++) {
        g_auto(Rehearsal) rehearsal = {.executor = executor, .pool = pool};
        if (!rehearsal_prepare(&rehearsal, &SAMPLES[index], calibration_side(executor), error))
            return false;
        for (int run = 0; run < CALIBRATION_RUNS; run++) {
            if (!rehearsal_run(&rehearsal, executor->budget_ms, error))
                return false;
        }
    }
    return true;
}

static bool filter_noise(Rehearsal *rehearsal, const Sample *sample, double budget_ms,
                         Image *result, GError **error) {
    if (!rehearsal_prepare(rehearsal, sample, SELF_TEST_SIDE, error))
        return false;
    const Plan *plan = rehearsal->plan;
    Image input = graph_image(plan->graph, plan->decoded);
    g_autoptr(GRand) noise = g_rand_new_with_seed(1);
    for (size_t index = 0; index < image_bytes(&input); index++)
        input.data[index] = (uint8_t)g_rand_int(noise);
    *result = graph_image(plan->graph, plan->results[0].output);
    return rehearsal_run(rehearsal, budget_ms, error);
}

static bool check_sample(Engine *engine, const Sample *sample, GError **error) {
    g_auto(Rehearsal)
        sliced = {.executor = engine->gpu ? engine->gpu : engine->cpu, .pool = engine->pool};
    g_auto(Rehearsal) whole = {.executor = engine->cpu, .pool = engine->pool};
    Image actual, expected;
    if (!filter_noise(&sliced, sample, SELF_TEST_BUDGET_MS, &actual, error) ||
        !filter_noise(&whole, sample, INFINITY, &expected, error))
        return false;
    size_t row_length = (size_t)actual.width * (size_t)(actual.channels * actual.sample_bytes);
    for (int32_t y = 0; y < actual.height; y++) {
        if (memcmp(image_row(&actual, 0, y), image_row(&expected, 0, y), row_length) != 0)
            return fail(error, ERROR_DEVICE, "%s gives wrong pixels in row %d on %s", sample->query,
                        y, sliced.executor->backend->device.name);
    }
    return true;
}

bool engine_self_test(Engine *engine, GError **error) {
    for (size_t index = 0; index < G_N_ELEMENTS(SAMPLES); index++) {
        if (!check_sample(engine, &SAMPLES[index], error))
            return false;
    }
    return true;
}
