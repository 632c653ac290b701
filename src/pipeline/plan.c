#include "pipeline/plan.h"

#include "image/statistics.h"
#include "ops/convolve.h"
#include "ops/question.h"
#include "pipeline/output_tensor.h"
#include "pipeline/parsed.h"

#include <string.h>

static int32_t choose_reduction(const Pipeline *pipeline, const ImageHeader *header) {
    const Call *first = &pipeline->calls[0];
    if (pipeline->call_count == 0 || !first->operation->most_reduction)
        return 1;
    const int32_t most = first->operation->most_reduction(
        first->values, header_upright_width(header), header_upright_height(header));
    int32_t reduction = 1;
    while (2 * reduction <= MIN(most, codec_for(header->format)->max_reduction))
        reduction *= 2;
    return reduction;
}

static View lower_input(Plan *plan, const PlanOptions *options) {
    const Codec *codec = codec_for(plan->header.format);
    Profile *profile = options->metadata.profile;
    plan->cpu_profile = profile && profile->kind == PROFILE_TABLES ? profile : NULL;
    const bool as_steps = options->file.size > 0 && !plan->cpu_profile;
    View planes;
    if (as_steps && codec->lower_decode &&
        codec->lower_decode(plan->graph, options->file, &plan->header, plan->reduction, &planes)) {
        plan->decoding = DECODING_ON_DEVICE;
        return planes;
    }
    if (as_steps && codec->lower_transform &&
        codec->lower_transform(plan->graph, options->file, &plan->header, plan->reduction,
                               &plan->decoded, &planes)) {
        plan->decoding = DECODING_SHARED;
        return planes;
    }
    plan->decoded =
        graph_add_image(plan->graph, SPACE_HOST, header_shape(&plan->header, plan->reduction));
    return plan->decoded;
}

static Canvas upright_canvas(Plan *plan, const PlanOptions *options) {
    const View decoded = lower_input(plan, options);
    Canvas canvas = {.graph = plan->graph,
                     .on_device = plan->decoding != DECODING_ON_CPU || options->backend->memory,
                     .device = options->backend->index,
                     .max_pixels = options->max_pixels,
                     .answers = options->answers,
                     .width = plan->header.width,
                     .height = plan->header.height,
                     .reduction = plan->reduction};
    canvas_start(&canvas, decoded);
    canvas_orient(&canvas, plan->header.orientation);
    const Profile *profile = options->metadata.profile;
    if (profile && profile->kind == PROFILE_MATRIX)
        canvas_to_srgb(&canvas, profile->exponent, profile->matrix);
    return canvas;
}

/* A last convolve is left to a tensor of floats, which neither rounds nor clips it. */
static const Call *call_left_to_tensor(const Pipeline *pipeline) {
    if (pipeline->call_count == 0 || !output_has_floats(pipeline->output))
        return NULL;
    const Call *last = &pipeline->calls[pipeline->call_count - 1];
    return last->operation == &OPERATION_CONVOLVE ? last : NULL;
}

static bool lower_calls(const Pipeline *pipeline, Canvas *canvas, GError **error) {
    const int32_t count = pipeline->call_count - (call_left_to_tensor(pipeline) != NULL);
    for (int32_t i = 0; i < count && !canvas->asks; i++) {
        const Call *call = &pipeline->calls[i];
        if (!operation_lower(call->operation, canvas, call->values, error))
            return call_blame(call, error);
    }
    return true;
}

/* A profile no longer fits once grey has become colour, or the reverse. WebP stores grey as RGB. */
static Metadata fitting_metadata(Metadata kept, const ImageHeader *header, const Canvas *canvas,
                                 Format format) {
    const ColourModel written =
        format == FORMAT_WEBP ? MODEL_RGB : colour_model(canvas->view.image.channels);
    if (written != colour_model(header->channels))
        kept.profile = NULL;
    return kept;
}

static void lower_result(Canvas *canvas, const PlanOptions *options, PlanResult *result) {
    const Codec *codec = codec_for(result->encoding.format);
    Graph *graph = canvas->graph;
    result->width = canvas->width;
    result->height = canvas->height;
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
}

static bool lower_tensor(const Pipeline *pipeline, Canvas *canvas, PlanResult *result,
                         GError **error) {
    const Call *last = call_left_to_tensor(pipeline);
    const Correlation correlation = last ? convolve_correlation(last->values) : (Correlation){0};
    result->width = canvas->width;
    result->height = canvas->height;
    result->encoding = output_encoding(pipeline->output, FORMAT_NPY);
    return output_lower_tensor(canvas, pipeline->output, last ? &correlation : NULL,
                               &result->output, error);
}

static Plan *start_plan(const ImageHeader *header, const PlanOptions *options, GError **error) {
    if (!check_size_limits("the image is", "send a smaller one", header->width, header->height,
                           options->max_pixels, error))
        return NULL;
    Plan *plan = g_new(Plan, 1);
    *plan = (Plan){.header = *header,
                   .graph = graph_new(),
                   .reduction = 1,
                   .results = g_new0(PlanResult, 1),
                   .result_count = 1};
    return plan;
}

static Plan *finish_plan(Plan *plan, const Canvas *canvas, const Backend *backend) {
    plan->asks = canvas->asks;
    if (plan->asks)
        plan->results[0].output = canvas->view;
    graph_keep(plan->graph, plan->results[0].output);
    graph_lay_out(plan->graph, backend);
    return plan;
}

Plan *plan_new(const Pipeline *pipeline, const ImageHeader *header, const PlanOptions *options,
               GError **error) {
    if (!output_check_tensor(pipeline->output, error))
        return NULL;
    g_autoptr(Plan) plan = start_plan(header, options, error);
    if (!plan)
        return NULL;
    plan->reduction = choose_reduction(pipeline, header);
    PlanResult *result = &plan->results[0];

    Canvas canvas = upright_canvas(plan, options);
    memcpy(canvas.background, pipeline->output[OUTPUT_BACKGROUND].colour, sizeof canvas.background);
    canvas.background[3] = UINT8_MAX;
    if (!lower_calls(pipeline, &canvas, error))
        return NULL;
    if (!canvas.asks && output_is_tensor(pipeline->output)) {
        if (!lower_tensor(pipeline, &canvas, result, error))
            return NULL;
    } else if (!canvas.asks) {
        const Format format =
            output_format(pipeline->output, &pipeline->acceptance, header->format, &canvas);
        if (!output_lower(&canvas, pipeline->output, codec_for(format), error))
            return NULL;
        result->encoding = output_encoding(pipeline->output, format);
        result->encoding.metadata =
            fitting_metadata(options->metadata.kept, header, &canvas, format);
        lower_result(&canvas, options, result);
    }
    return finish_plan(g_steal_pointer(&plan), &canvas, options->backend);
}

Plan *plan_statistics(const ImageHeader *header, const PlanOptions *options, GError **error) {
    Plan *plan = start_plan(header, options, error);
    if (!plan)
        return NULL;
    Canvas canvas = upright_canvas(plan, options);
    canvas_finish(&canvas, canvas.channels, canvas.sample_bytes);
    canvas_planes(&canvas);
    const Filter counting = {{.primitive = PRIMITIVE_STATISTICS}, NULL};
    canvas_ask(&canvas, canvas_measure(&canvas, &counting, sizeof(Statistics)));
    return finish_plan(plan, &canvas, options->backend);
}

GBytes *plan_answer(const Plan *plan) {
    const Image answer = graph_image(plan->graph, plan->results[0].output);
    return g_bytes_new(answer.data, image_bytes(&answer));
}

bool plan_decode_on_cpu(const Plan *plan, Encoded input, GError **error) {
    const Codec *codec = codec_for(plan->header.format);
    Image target = graph_image(plan->graph, plan->decoded);
    if (plan->decoding == DECODING_SHARED)
        return codec->decode_entropy(input, &target, error);
    return codec->decode(input, &plan->header, plan->reduction, &target, error) &&
           (!plan->cpu_profile || profile_convert(plan->cpu_profile, &target, error));
}

void plan_free(Plan *plan) {
    if (!plan)
        return;
    graph_free(plan->graph);
    g_free(plan->results);
    g_free(plan);
}
