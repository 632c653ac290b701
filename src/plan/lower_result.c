/* From operations to one result, ready for its encoder. */
#include "codec/metadata/exif.h"
#include "ops/convolve.h"
#include "pipeline/output_tensor.h"
#include "plan/lowering.h"

#include <string.h>

bool lower_calls(const Call *calls, int32_t count, Canvas *canvas, GError **error) {
    for (const Call *call = calls; call < calls + count && !canvas->asks; call++) {
        if (!operation_lower(call->operation, canvas, call->values, error))
            return call_blame(call, error);
    }
    return true;
}

void set_background(Canvas *canvas, const Value *output) {
    memcpy(canvas->background, output[OUTPUT_BACKGROUND].colour, sizeof canvas->background);
    canvas->background[3] = UINT8_MAX;
}

/* A last convolve is left to a tensor of floats, which neither rounds nor clips it. */
static const Call *call_left_to_tensor(const Branch *branch) {
    if (branch->call_count == 0 || !type_is_float(output_dtype(branch->output)))
        return NULL;
    const Call *last = &branch->calls[branch->call_count - 1];
    return last->operation == &OPERATION_CONVOLVE ? last : NULL;
}

static bool lower_tensor(const Branch *branch, Canvas *canvas, PlanResult *result, GError **error) {
    const Call *last = call_left_to_tensor(branch);
    const Correlation correlation = last ? convolve_correlation(last->values) : (Correlation){0};
    result->encoding = (EncodeOptions){.format = FORMAT_NPY};
    return output_lower_tensor(canvas, branch->output, last ? &correlation : NULL, &result->output,
                               error);
}

/* A profile no longer fits once grey has become colour, or the reverse. */
static Metadata fitting_metadata(const InputMetadata *source, const Value *output,
                                 const ImageHeader *header, const Canvas *canvas, Format format) {
    Metadata kept = source->kept;
    const ColourModel written =
        FORMATS[format].stores_grey_as_rgb ? MODEL_RGB : colour_model(canvas->view.image.channels);
    if (written != colour_model(header->channels))
        kept.profile = NULL;
    return output_keeps_tags(output) ? kept
                                     : (Metadata){.profile = kept.profile,
                                                  .exif = source->rights.exif,
                                                  .xmp = source->rights.xmp};
}

static Resolution result_resolution(const Value *dpi, Resolution stored, const Canvas *canvas) {
    if (dpi->given)
        return resolution_from(dpi->integer, dpi->integer, UNIT_INCH);
    return canvas->swaps_axes ? resolution_from(stored.y, stored.x, resolution_unit(stored))
                              : stored;
}

/* A format that has no field for it gains EXIF only on request, or for pixels that are not square,
 * since most files of such formats are small and meant for screens. */
static void state_resolution(PlanResult *result, const Value *dpi, Resolution resolution) {
    Metadata *metadata = &result->encoding.metadata;
    const bool has_field = codec_for(result->encoding.format)->holds_resolution;
    if (has_field)
        metadata->resolution = resolution;
    const bool needs_exif = !has_field && (dpi->given || resolution.x != resolution.y);
    if (metadata->exif || (needs_exif && resolution_is_known(resolution)))
        metadata->exif = result->exif =
            exif_with_resolution(encoded_part(metadata->exif), resolution);
}

static void deliver(Graph *graph, View stream, const PlanResult *result) {
    graph_add_step(graph, &(Step){.primitive = PRIMITIVE_DELIVER}, stream, result->output, NULL);
}

static View add_delivered(Graph *graph, Image stream, const Metadata *metadata) {
    const size_t headroom = resolution_is_known(metadata->resolution) ? CODEC_HEADROOM : 0;
    Image whole = stream;
    whole.row_bytes = whole.plane_bytes = stream.row_bytes + headroom;
    return (View){graph_add_image(graph, SPACE_HOST, whole).buffer, headroom, stream};
}

static void lower_stream(Graph *graph, View planes, size_t capacity, PlanResult *result) {
    const Codec *codec = codec_for(result->encoding.format);
    View stream;
    result->encoded = codec->lower_encode(graph, planes, &result->encoding, capacity, &stream);
    if (!result->encoded)
        return;
    result->planes = planes;
    result->output = add_delivered(graph, stream.image, &result->encoding.metadata);
    deliver(graph, stream, result);
    if (result->limit.bytes > 0)
        graph_pin(graph, planes);
    result->lacks_alpha = codec->encode_alpha && image_has_alpha(&planes.image);
    if (result->lacks_alpha) {
        const View alpha = view_planes(planes, planes.image.channels - 1, 1);
        result->alpha = graph_add_image(graph, SPACE_HOST, alpha.image);
        graph_add_step(graph, &(Step){.primitive = PRIMITIVE_DOWNLOAD}, alpha, result->alpha, NULL);
        graph_keep(graph, result->alpha);
    }
}

static bool lower_picture(const Lowering *lowering, const Branch *branch, Canvas *canvas,
                          GError **error) {
    Plan *plan = lowering->plan;
    const Input *input = lowering->input;
    PlanResult *result = &plan->results[branch->index];
    const EncoderHint *hint = &lowering->options->hints[branch->index];
    result->encoding = encoding_choose(&(EncodingFacts){
        branch->output, &lowering->pipeline->acceptance, &input->header, input->file.size, canvas});
    const Format format = result->encoding.format;
    const Codec *codec = codec_for(format);
    if (!output_lower(canvas, branch->output, &result->encoding, error))
        return false;
    result->encoding.metadata =
        fitting_metadata(&input->metadata, branch->output, &input->header, canvas, format);
    const Value *dpi = &branch->output[OUTPUT_DPI];
    state_resolution(result, dpi, result_resolution(dpi, input->header.resolution, canvas));
    quality_search_apply(&hint->search, &result->encoding);

    if (lowering->options->encode && !hint->needs_cpu && codec->lower_encode)
        lower_stream(plan->graph, canvas_planes(canvas), hint->stream_capacity, result);
    if (!result->encoded)
        result->output = canvas_host_pixels(canvas);
    return true;
}

bool plan_encode_again(Plan *plan, const bool *is_chosen, const Backend *backend) {
    Graph *graph = plan->graph;
    const size_t workspace_bytes = graph_space_bytes(graph, SPACE_WORKSPACE);
    graph_restart(graph);
    for (int32_t index = 0; index < plan->result_count; index++) {
        const PlanResult *result = &plan->results[index];
        View stream;
        if (!is_chosen[index])
            continue;
        if (!codec_for(result->encoding.format)
                 ->lower_encode(graph, result->planes, &result->encoding,
                                stream_capacity(&result->output.image), &stream))
            return false;
        deliver(graph, stream, result);
    }
    graph_lay_out(graph, backend);
    return graph_space_bytes(graph, SPACE_WORKSPACE) == workspace_bytes;
}

bool lower_branch(const Lowering *lowering, const Branch *branch, Canvas *canvas, GError **error) {
    const int32_t count = branch->call_count - (call_left_to_tensor(branch) != NULL);
    if (!lower_calls(branch->calls, count, canvas, error))
        return false;
    if (canvas->asks)
        return true;
    PlanResult *result = &lowering->plan->results[branch->index];
    result->limit =
        (SizeLimit){(size_t)branch->output[OUTPUT_MAX_BYTES].integer, lowering->pipeline->shrink};
    result->width = canvas->width;
    result->height = canvas->height;
    return output_is_tensor(branch->output) ? lower_tensor(branch, canvas, result, error)
                                            : lower_picture(lowering, branch, canvas, error);
}
