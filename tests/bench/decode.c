/* Times each pass of the GPU's JPEG and PNG decoders, after checking their pixels.
 *
 *   decode [--reduction=N] [--batch=N] FILE... */
#include "cuda/cuda.h"
#include "executor/packer.h"
#include "tests/support/decoder_rig.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { REPEATS = 3, LOWERINGS = 100, MAX_BATCH = 1024 };
static const double BUDGET_MS = 25;

static int reduction = 1, batch = 32;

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
        if (time == 0 || gpu->variants[variant].is_transfer)
            continue;
        printf(" %s %.*f,", gpu->variants[variant].name, time < 10 ? 2 : 0, time);
        total += time;
    }
    printf(" total %.1f us an image\n", total);
}

static double time_lowering(Encoded file) {
    int64_t started = g_get_monotonic_time();
    for (int index = 0; index < LOWERINGS; index++)
        graph_free(decoder_lower(file, reduction).graph);
    return (double)(g_get_monotonic_time() - started) / LOWERINGS;
}

static void time_file(Queue *queue, const char *path) {
    g_autofree char *data = NULL;
    Encoded file;
    if (!g_file_get_contents(path, &data, &file.size, NULL))
        g_error("cannot read %s", path);
    file.data = (const uint8_t *)data;
    Rig *rigs[MAX_BATCH] = {0};
    for (int index = 0; index < batch; index++) {
        DecoderLowering lowering = decoder_lower(file, reduction);
        if (!lowering.graph)
            g_error("the GPU does not take %s", path);
        rigs[index] = decoder_rig_new(queue->backend, lowering);
    }
    rig_run(queue, rigs, 1, 1);
    Image planes = rig_result(rigs[0]);
    uint32_t irregularity = graph_irregularity(rigs[0]->plan->graph);
    if (!irregularity && !decoder_agrees(file, reduction, &planes))
        g_error("%s differs from the library's decoding", path);
    printf("%s, %zu bytes, to %dx%d; header and lowering %.1f us%s\n", path, file.size,
           planes.width, planes.height, time_lowering(file), irregularity ? "; HANDED BACK" : "");
    print_passes(queue, rigs, batch);
    print_passes(queue, rigs, 1);
    for (int index = 0; index < batch; index++)
        rig_free(rigs[index]);
}

static bool parse_options(int *count, char ***arguments, GError **error) {
    const GOptionEntry entries[] = {
        {"reduction", 0, 0, G_OPTION_ARG_INT, &reduction, "Divide the sides by 1, 2, 4 or 8", "N"},
        {"batch", 0, 0, G_OPTION_ARG_INT, &batch, "Copies of each file at once, up to 1024", "N"},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new("FILE...");
    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse(context, count, arguments, error))
        return false;
    if (batch < 1 || batch > MAX_BATCH || reduction < 1 || 8 % reduction != 0)
        return fail(error, ERROR_BAD_SETTING, "an option is out of range; see --help");
    return true;
}

int main(int count, char **arguments) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Backend) gpu =
        parse_options(&count, &arguments, &error) ? cuda_backend_new(0, 1 << 20, &error) : NULL;
    Queue *queue = gpu ? gpu->open_queue(gpu, false, &error) : NULL;
    if (!queue) {
        g_printerr("decode: %s\n", error->message);
        return EXIT_FAILURE;
    }
    printf("%s\n", gpu->device.name);
    for (int index = 1; index < count; index++)
        time_file(queue, arguments[index]);
    gpu->close_queue(queue);
    return EXIT_SUCCESS;
}
