/* Times each pass of the GPU's JPEG decoder, after checking its pixels against libjpeg's.
 *
 *   jpeg_decode [--reduction=N] [--batch=N] FILE... */
#include "cuda/cuda.h"
#include "tests/support/jpeg_rig.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { DECODING_STEP = 1, REPEATS = 5, LOWERINGS = 1000 };

static int reduction = 1, batch = 32;

/* The least of several runs, in microseconds an image. */
static void time_passes(Queue *queue, Rig *const *rigs, int32_t count, double *times) {
    const StepWork *work = graph_step_work(rigs[0]->plan->graph, DECODING_STEP);
    g_autofree Slice *slices = g_new(Slice, (size_t)(count * work->pass_count));
    Launch launches[STEP_MAX_PASSES];
    for (int32_t pass = 0; pass < work->pass_count; pass++) {
        for (int32_t index = 0; index < count; index++)
            slices[pass * count + index] =
                (Slice){graph_step(rigs[index]->plan->graph, DECODING_STEP), pass, 0,
                        work->passes[pass].units};
        launches[pass] = (Launch){work->passes[pass].variant, count, &slices[pass * count], 0, 0};
        times[pass] = INFINITY;
    }
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        GError *error = NULL;
        if (!queue->backend->run(queue, launches, work->pass_count, &error))
            g_error("%s", error->message);
        for (int32_t pass = 0; pass < work->pass_count; pass++)
            times[pass] = MIN(times[pass], 1000 * launches[pass].elapsed_ms / count);
    }
}

static void print_passes(Queue *queue, Rig *const *rigs, int32_t count) {
    const StepWork *work = graph_step_work(rigs[0]->plan->graph, DECODING_STEP);
    double times[STEP_MAX_PASSES], total = 0;
    time_passes(queue, rigs, count, times);
    printf("  %3d at once:", count);
    for (int32_t pass = 0; pass < work->pass_count; pass++) {
        const char *name = queue->backend->variants[work->passes[pass].variant].name;
        printf(" %s %.*f,", name + sizeof "jpeg", times[pass] < 10 ? 2 : 0, times[pass]);
        total += times[pass];
    }
    printf(" total %.1f us\n", total);
}

static double time_lowering(Encoded file) {
    int64_t started = g_get_monotonic_time();
    for (int index = 0; index < LOWERINGS; index++)
        graph_free(jpeg_model_lower(file, reduction).graph);
    return (double)(g_get_monotonic_time() - started) / LOWERINGS;
}

static void time_file(Queue *queue, const char *path) {
    g_autofree char *data = NULL;
    Encoded file;
    if (!g_file_get_contents(path, &data, &file.size, NULL))
        g_error("cannot read %s", path);
    file.data = (const uint8_t *)data;
    Rig *rigs[LAUNCH_MAX_SLICES] = {0};
    for (int index = 0; index < batch; index++) {
        JpegLowering lowering = jpeg_model_lower(file, reduction);
        if (!lowering.graph)
            g_error("the GPU does not take %s", path);
        rigs[index] = jpeg_rig_new(queue->backend, lowering);
    }
    rig_run(queue, rigs, batch, 1);
    Image planes = rig_result(rigs[0]);
    uint32_t irregularity = graph_irregularity(rigs[0]->plan->graph);
    if (!irregularity && !jpeg_model_agrees(file, reduction, &planes))
        g_error("%s differs from libjpeg's decoding", path);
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
        {"batch", 0, 0, G_OPTION_ARG_INT, &batch, "Copies of each file at once, up to 128", "N"},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new("FILE...");
    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse(context, count, arguments, error))
        return false;
    if (batch < 1 || batch > LAUNCH_MAX_SLICES || reduction < 1 || 8 % reduction != 0)
        return fail(error, ERROR_BAD_SETTING, "an option is out of range; see --help");
    return true;
}

int main(int count, char **arguments) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Backend) gpu =
        parse_options(&count, &arguments, &error) ? cuda_backend_new(0, 1 << 20, &error) : NULL;
    Queue *queue = gpu ? gpu->open_queue(gpu, false, &error) : NULL;
    if (!queue) {
        g_printerr("jpeg_decode: %s\n", error->message);
        return EXIT_FAILURE;
    }
    printf("%s\n", gpu->device.name);
    for (int index = 1; index < count; index++)
        time_file(queue, arguments[index]);
    gpu->close_queue(queue);
    return EXIT_SUCCESS;
}
