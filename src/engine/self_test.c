#include "engine/internal.h"
#include "engine/sample_run.h"
#include "image/stream.h"

#include <stdlib.h>

enum { SIDE = 157 };
static const double SLICING_BUDGET_MS = 0.02;

/* Two lossy encoders at the default quality differ by less than this, on average. */
static const double LOSSY_LEVELS = 6;

/* The caller frees the data. */
static bool decode(GBytes *file, Image *picture) {
    ImageHeader header;
    if (!codec_read_header(encoded_part(file), &header, NULL))
        return false;
    *picture = header_shape(&header, 1);
    picture->data = g_malloc0(image_bytes(picture));
    return codec_decode(encoded_part(file), &header, 1, picture, NULL);
}

static double mean_difference(const Image *one, const Image *other) {
    if (image_bytes(one) != image_bytes(other))
        return INFINITY;
    const int32_t row_bytes = one->width * one->channels * bytes_of_type(one->type);
    double sum = 0;
    for (int32_t y = 0; y < one->height; y++) {
        for (int32_t byte = 0; byte < row_bytes; byte++)
            sum += abs(image_row(one, 0, y)[byte] - image_row(other, 0, y)[byte]);
    }
    return sum / row_bytes / one->height;
}

/* Where the back ends' files differ, their pixels are compared. */
static bool files_agree(GBytes *tested, GBytes *expected) {
    Format format;
    if (g_bytes_equal(tested, expected))
        return true;
    if (!format_identify(encoded_part(expected), &format, NULL) ||
        codec_for(format)->has_equal_bytes)
        return false;
    Image one = {0}, other = {0};
    const bool agree =
        decode(tested, &one) && decode(expected, &other) &&
        mean_difference(&one, &other) <= (FORMATS[format].is_lossy ? LOSSY_LEVELS : 0);
    g_free(one.data);
    g_free(other.data);
    return agree;
}

static GBytes *encoded_result(const Plan *plan, GError **error) {
    if (plan->asks)
        return plan_answer(plan);
    const PlanResult *result = &plan->results[0];
    Image output = graph_image(plan->graph, result->output);
    if (!result->encoded)
        return plan_encode_on_cpu(plan, result, error);
    const Codec *codec = codec_for(result->encoding.format);
    const size_t bytes = ((const StreamHeader *)output.data)->bytes;
    const Encoded stream = {output.data + sizeof(StreamHeader),
                            bytes <= stream_capacity(&output) ? bytes : 0};
    return codec->stream_is_bare && stream.size > 0
               ? codec->complete(stream, NULL, &result->encoding.metadata)
               : g_bytes_new(stream.data, stream.size);
}

static bool fill_input(const Plan *plan, Encoded file, GError **error) {
    if (file.size > 0)
        return !plan_input_needs_cpu(plan->inputs) ||
               plan_decode_on_cpu(plan, plan->inputs, 0, error);
    const Image pixels = graph_image(plan->graph, plan->inputs->decoded);
    sample_paint(&pixels);
    return true;
}

static GBytes *process(Engine *engine, Executor *executor, const Sample *sample, GBytes *file,
                       double budget_ms, GError **error) {
    Backend *backend = executor->backend;
    g_auto(SampleRun)
        run = {executor, engine->pool, .queue = backend->open_queue(backend, false, error)};
    if (!run.queue)
        return NULL;
    bool succeeded = sample_run_prepare(&run, sample, SIDE, file, error) &&
                     fill_input(run.plan, encoded_part(file), error) &&
                     sample_run_steps(&run, budget_ms, error);
    backend->close_queue(run.queue);
    return succeeded ? encoded_result(run.plan, error) : NULL;
}

static bool check_sample(Engine *engine, Executor *tested, const Sample *sample, GError **error) {
    g_autoptr(GBytes) file = sample_file(sample, SIDE, error);
    g_autoptr(GBytes) sliced =
        file ? process(engine, tested, sample, file, SLICING_BUDGET_MS, error) : NULL;
    g_autoptr(GBytes) whole =
        sliced ? process(engine, engine->cpu, sample, file, INFINITY, error) : NULL;
    return whole &&
           (files_agree(sliced, whole) || fail(error, ERROR_DEVICE, "%s gives a wrong result on %s",
                                               sample->query, tested->backend->device.name));
}

bool engine_self_test(Engine *engine, GError **error) {
    for (int32_t device = 0; device < engine->device_count; device++) {
        Executor *tested = engine->devices[device];
        for (const Sample *sample = SAMPLES; sample->query; sample++) {
            if (sample_suits(sample, tested->backend) &&
                !check_sample(engine, tested, sample, error))
                return false;
        }
    }
    return true;
}
