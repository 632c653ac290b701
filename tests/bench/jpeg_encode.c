/* Times each pass of the GPU's JPEG encoder, for a batch and for a lone image.
 *
 *   jpeg_encode QUERY FILE...     such as: jpeg_encode 'quality=85&op=blur:3' photo.jpg */
#include "cuda/cuda.h"
#include "image/stream.h"
#include "tests/support/rig.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BATCH = 64, REPEATS = 9 };

static void require(bool succeeded, GError *const *error) {
    if (!succeeded) {
        g_printerr("jpeg_encode: %s\n", (*error)->message);
        exit(EXIT_FAILURE);
    }
}

static int compare_doubles(const void *left, const void *right) {
    double difference = *(const double *)left - *(const double *)right;
    return (difference > 0) - (difference < 0);
}

/* Each with memory of its own, so that the cache does not hold a batch. */
static void prepare(Queue *queue, const char *query, const char *path, Rig **rigs) {
    GError *error = NULL;
    g_autoptr(GMappedFile) mapped = g_mapped_file_new(path, false, &error);
    require(mapped, &error);
    Encoded file = {(uint8_t *)g_mapped_file_get_contents(mapped),
                    g_mapped_file_get_length(mapped)};
    ImageHeader header;
    require(codec_read_header(file, &header, &error), &error);
    for (int index = 0; index < BATCH; index++)
        rigs[index] =
            rig_new_with(query, &header, (PlanOptions){.backend = queue->backend, .encode = true});
    Image pixels = rig_input(rigs[0]);
    require(codec_decode(file, &header, rigs[0]->plan->inputs->reduction, &pixels, &error), &error);
    for (int index = 1; index < BATCH; index++)
        memcpy(rig_input(rigs[index]).data, pixels.data, image_bytes(&pixels));
    rig_run(queue, rigs, BATCH, 1);
}

/* The median microseconds an image of each of the step's passes. */
static void time_passes(Queue *queue, Rig *const *rigs, int32_t count, int32_t step,
                        double *medians) {
    const StepWork *work = graph_step_work(rigs[0]->plan->graph, step);
    Slice slices[STEP_MAX_PASSES][BATCH];
    Launch launches[REPEATS * STEP_MAX_PASSES];
    for (int32_t launch = 0; launch < REPEATS * work->pass_count; launch++) {
        const int32_t pass = launch % work->pass_count;
        for (int32_t index = 0; index < count; index++)
            slices[pass][index] = (Slice){graph_step(rigs[index]->plan->graph, step), pass,
                                          .unit_count = work->passes[pass].units};
        launches[launch] = (Launch){work->passes[pass].variant, count, slices[pass], 0, 0};
    }
    GError *error = NULL;
    require(queue->backend->run(queue, launches, REPEATS * work->pass_count, &error), &error);
    for (int32_t pass = 0; pass < work->pass_count; pass++) {
        double times[REPEATS];
        for (int repeat = 0; repeat < REPEATS; repeat++)
            times[repeat] = 1000 * launches[repeat * work->pass_count + pass].elapsed_ms / count;
        qsort(times, REPEATS, sizeof *times, compare_doubles);
        medians[pass] = times[REPEATS / 2];
    }
}

static void report(Queue *queue, const char *path, Rig *const *rigs) {
    const Plan *plan = rigs[0]->plan;
    if (!plan->results[0].encoded) {
        printf("%s: the GPU does not encode this result\n", path);
        return;
    }
    const Image stream = rig_result(rigs[0]);
    printf("%s: %dx%d, %u bytes in a capacity of %zu\n", path, plan->results[0].width,
           plan->results[0].height, ((const StreamHeader *)stream.data)->bytes,
           stream_capacity(&stream));
    const int32_t step = graph_step_count(plan->graph) - 2; /* the last one delivers */
    const StepWork *work = graph_step_work(plan->graph, step);
    double batched[STEP_MAX_PASSES], alone[STEP_MAX_PASSES], batched_sum = 0, alone_sum = 0;
    time_passes(queue, rigs, BATCH, step, batched);
    time_passes(queue, rigs, 1, step, alone);
    for (int32_t index = 0; index < work->pass_count; index++) {
        const Pass *pass = &work->passes[index];
        printf("  %-18s %8.2f %8.1f %12.0f\n", queue->backend->variants[pass->variant].name,
               batched[index], alone[index],
               (double)pass->units * pass->unit_work / batched[index]);
        batched_sum += batched[index];
        alone_sum += alone[index];
    }
    printf("  %-18s %8.2f %8.1f\n", "total", batched_sum, alone_sum);
}

int main(int argument_count, char **arguments) {
    if (argument_count < 3) {
        g_printerr("usage: jpeg_encode QUERY FILE...\n");
        return EXIT_FAILURE;
    }
    GError *error = NULL;
    g_autoptr(Backend) gpu = cuda_backend_new(0, 1 << 20, &error);
    Queue *queue = gpu ? gpu->open_queue(gpu, false, &error) : NULL;
    require(queue, &error);
    printf("%s, %s\nus an image in a batch of %d, us alone, estimated work a us\n",
           gpu->device.name, arguments[1], BATCH);
    for (int index = 2; index < argument_count; index++) {
        Rig *rigs[BATCH];
        prepare(queue, arguments[1], arguments[index], rigs);
        report(queue, arguments[index], rigs);
        for (int rig = 0; rig < BATCH; rig++)
            rig_free(rigs[rig]);
    }
    gpu->close_queue(queue);
    return EXIT_SUCCESS;
}
