/* Times each pass of a request on the GPU, after checking the decoder's pixels.
 *
 *   passes [--query=QUERY]... [--batch=N] FILE... */
#include "cuda/cuda.h"
#include "executor/packer.h"
#include "kernels/kernel.h"
#include "tests/support/decoder_rig.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { REPEATS = 2, PLANNINGS = 100, MAX_BATCH = 1024 };
static const double BUDGET_MS = 25;

static int batch = 32;
static char **queries;

/* Adds each variant's milliseconds. Ordinary passes are cut only by their worst cases. */
static void time_run(Queue *queue, Rig *const *rigs, int32_t count, double *times) {
    static Cursor cursors[MAX_BATCH], *pointers[MAX_BATCH];
    static Round round;
    Backend unlimited = *queue->backend;
    unlimited.work_per_ms = INFINITY;
    CostModel *costs = cost_model_new(&unlimited, BUDGET_MS);
    for (int32_t index = 0; index < count; index++) {
        cursors[index] = cursor_start(rigs[index]->plan->graph);
        pointers[index] = &cursors[index];
    }
    for (GError *error = NULL;
         pack_round(&round, pointers, count, costs, BUDGET_MS), round.launch_count > 0;
         round_finish(&round)) {
        if (!queue->backend->run(queue, round.launches, round.launch_count, &error))
            g_error("%s", error->message);
        for (int32_t index = 0; index < round.launch_count; index++)
            times[round.launches[index].variant] += round.launches[index].elapsed_ms;
    }
    cost_model_free(costs);
}

static void print_passes(Queue *queue, Rig *const *rigs, int32_t count) {
    const Backend *gpu = queue->backend;
    g_autofree double *times = g_new0(double, (size_t)gpu->variant_count);
    for (int repeat = 0; repeat < REPEATS; repeat++)
        time_run(queue, rigs, count, times);
    printf("  %4d at once:", count);
    double total = 0;
    for (int32_t variant = 0; variant < gpu->variant_count; variant++) {
        const double time = 1000 * times[variant] / REPEATS / count;
        if (time == 0 || variant / PRIMITIVE_MAX_KERNELS == PRIMITIVE_DELIVER ||
            gpu->variants[variant].is_transfer)
            continue;
        printf(" %s %.*f,", gpu->variants[variant].name, time < 10 ? 2 : 0, time);
        total += time;
    }
    printf(" total %.1f us an image\n", total);
}

static void check_decoder(Queue *queue, const char *path, Encoded file) {
    const DecoderLowering lowering = decoder_lower(file, 1);
    if (!lowering.graph)
        g_error("the GPU does not take %s", path);
    g_autoptr(Rig) rig = decoder_rig_new(queue->backend, lowering);
    rig_run(queue, &rig, 1, 1);
    const Image planes = rig_result(rig);
    if (graph_irregularity(rig->plan->graph) || !decoder_agrees(file, 1, &planes))
        g_error("%s is handed back, or differs from the library's decoding", path);
}

static Plan *plan_file(const Backend *gpu, const Pipeline *pipeline, Encoded file) {
    GError *error = NULL;
    Input input = {.file = file};
    const PlanOptions options = {gpu, UINT64_MAX, .encode = true};
    Plan *plan = codec_read_header(file, &input.header, &error)
                     ? plan_new(pipeline, &input, 1, &options, &error)
                     : NULL;
    if (!plan)
        g_error("%s", error->message);
    return plan;
}

static void time_query(Queue *queue, const char *path, Encoded file, const char *query) {
    GError *error = NULL;
    g_autoptr(Pipeline) pipeline = pipeline_parse(query, NULL, 0, NULL, &error);
    if (!pipeline)
        g_error("%s", error->message);
    const int64_t started = g_get_monotonic_time();
    for (int index = 0; index < PLANNINGS; index++)
        plan_free(plan_file(queue->backend, pipeline, file));
    printf("%s, %zu bytes, %s; planning %.1f us\n", path, file.size, query,
           (double)(g_get_monotonic_time() - started) / PLANNINGS);
    Rig *rigs[MAX_BATCH] = {0};
    for (int index = 0; index < batch; index++)
        rigs[index] = rig_new_for(queue->backend, plan_file(queue->backend, pipeline, file));
    print_passes(queue, rigs, batch);
    print_passes(queue, rigs, 1);
    for (int index = 0; index < batch; index++)
        rig_free(rigs[index]);
}

static void time_file(Queue *queue, const char *path) {
    g_autofree char *data = NULL;
    Encoded file;
    if (!g_file_get_contents(path, &data, &file.size, NULL))
        g_error("cannot read %s", path);
    file.data = (const uint8_t *)data;
    check_decoder(queue, path, file);
    for (char **query = queries ? queries : (char *[]){"", NULL}; *query; query++)
        time_query(queue, path, file, *query);
}

static bool parse_options(int *count, char ***arguments, GError **error) {
    const GOptionEntry entries[] = {
        {"query", 0, 0, G_OPTION_ARG_STRING_ARRAY, &queries, "As for /v1/process; may be repeated",
         "QUERY"},
        {"batch", 0, 0, G_OPTION_ARG_INT, &batch, "Copies of each file at once, up to 1024", "N"},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new("FILE...");
    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse(context, count, arguments, error))
        return false;
    if (batch < 1 || batch > MAX_BATCH)
        return fail(error, ERROR_BAD_SETTING, "an option is out of range; see --help");
    return true;
}

int main(int count, char **arguments) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Backend) gpu =
        parse_options(&count, &arguments, &error) ? cuda_backend_new(0, 1 << 20, &error) : NULL;
    Queue *queue = gpu ? gpu->open_queue(gpu, false, &error) : NULL;
    if (!queue) {
        g_printerr("passes: %s\n", error->message);
        return EXIT_FAILURE;
    }
    printf("%s\n", gpu->device.name);
    for (int index = 1; index < count; index++)
        time_file(queue, arguments[index]);
    gpu->close_queue(queue);
    return EXIT_SUCCESS;
}
