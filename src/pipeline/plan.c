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

static bool lower(const Pipeline *pipeline, Canvas *canvas, Format input_format, PlanResult *result,
                  GError **error) {
    for (int32_t i = 0; i < pipeline->call_count; i++) {
        const Call *call = &pipeline->calls[i];
        if (!call->operation->lower(canvas, call->values, error))
            return call_blame(call, error);
    }
    result->encoding = output_encoding(pipeline->output, input_format);
    return output_lower(canvas, pipeline->output, codec_for(result->encoding.format),
                        &result->pixels, error);
}

Plan *plan_new(const Pipeline *pipeline, const ImageHeader *header, const Backend *backend,
               uint64_t max_pixels, GError **error) {
    if (!plan_check_size(header->width, header->height, max_pixels, error))
        return NULL;
    g_autoptr(Plan) plan = g_new(Plan, 1);
    *plan = (Plan){.header = *header,
                   .graph = graph_new(),
                   .results = g_new0(PlanResult, 1),
                   .result_count = 1};
    plan->decoded = graph_add_image(
        plan->graph, SPACE_HOST,
        image_interleaved(header->width, header->height, header->channels, header->sample_bytes));

    Canvas canvas = canvas_start(plan->graph, plan->decoded, backend->memory != NULL);
    if (!lower(pipeline, &canvas, header->format, &plan->results[0], error))
        return NULL;
    graph_lay_out(plan->graph, backend);
    return g_steal_pointer(&plan);
}

void plan_free(Plan *plan) {
    if (!plan)
        return;
    graph_free(plan->graph);
    g_free(plan->results);
    g_free(plan);
}
