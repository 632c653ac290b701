#include "pipeline/plan.h"

#include "pipeline/parsed.h"

#include <inttypes.h>

bool plan_check_size(int64_t width, int64_t height, uint64_t max_pixels, GError **error) {
    if (width > IMAGE_MAX_SIDE || height > IMAGE_MAX_SIDE)
        return fail(error, ERROR_IMAGE_TOO_LARGE,
                    "the image is %" PRId64 "x%" PRId64
                    ", but a side may have at most %d pixels; send a smaller one",
                    width, height, IMAGE_MAX_SIDE);
    if ((uint64_t)(width * height) > max_pixels)
        return fail(error, ERROR_IMAGE_TOO_LARGE,
                    "the image is %" PRId64 "x%" PRId64 ", more than the limit of %" PRIu64
                    " pixels; send a smaller one, or raise max-pixels",
                    width, height, max_pixels);
    return true;
}

static Canvas lower_input(Plan *plan, const PlanOptions *options) {
    const Codec *codec = codec_for(plan->header.format);
    View planes;
    plan->decodes =
        options->file.size > 0 && codec->lower_decode &&
        codec->lower_decode(plan->graph, options->file, &plan->header, plan->reduction, &planes);
    if (plan->decodes)
        return canvas_start(plan->graph, planes, true);
    plan->decoded =
        graph_add_image(plan->graph, SPACE_HOST, header_shape(&plan->header, plan->reduction));
    return canvas_start(plan->graph, plan->decoded, options->backend->memory != NULL);
}

static bool lower_calls(const Pipeline *pipeline, Canvas *canvas, GError **error) {
    for (int32_t i = 0; i < pipeline->call_count; i++) {
        const Call *call = &pipeline->calls[i];
        if (!call->operation->lower(canvas, call->values, error))
            return call_blame(call, error);
    }
    return true;
}

static void lower_result(Canvas *canvas, const PlanOptions *options, PlanResult *result) {
    const Codec *codec = codec_for(result->encoding.format);
    Graph *graph = canvas->graph;
    result->width = canvas->view.image.width;
    result->height = canvas->view.image.height;
    View stream;
    result->encoded = options->encode && codec->lower_encode &&
                      codec->lower_encode(graph, canvas_planes(canvas), &result->encoding,
                                          options->stream_capacity, &stream);
    if (result->encoded) {
        result->output = graph_add_image(graph, SPACE_HOST, stream.image);
        graph_add_step(graph, &(Step){.primitive = PRIMITIVE_DELIVER}, stream, result->output,
                       NULL);
    } else {
        result->output = canvas_host_pixels(canvas);
    }
    graph_keep(graph, result->output);
}

Plan *plan_new(const Pipeline *pipeline, const ImageHeader *header, const PlanOptions *options,
               GError **error) {
    if (!plan_check_size(header->width, header->height, options->max_pixels, error))
        return NULL;
    g_autoptr(Plan) plan = g_new(Plan, 1);
    *plan = (Plan){.header = *header,
                   .graph = graph_new(),
                   .reduction = 1,
                   .results = g_new0(PlanResult, 1),
                   .result_count = 1};
    PlanResult *result = &plan->results[0];
    result->encoding = output_encoding(pipeline->output, header->format);

    Canvas canvas = lower_input(plan, options);
    if (!lower_calls(pipeline, &canvas, error) ||
        !output_lower(&canvas, pipeline->output, codec_for(result->encoding.format), error))
        return NULL;
    lower_result(&canvas, options, result);
    graph_lay_out(plan->graph, options->backend);
    return g_steal_pointer(&plan);
}

void plan_free(Plan *plan) {
    if (!plan)
        return;
    graph_free(plan->graph);
    g_free(plan->results);
    g_free(plan);
}
