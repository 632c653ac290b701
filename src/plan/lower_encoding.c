/* From a finished canvas to a file: the steps of a GPU's encoder, or what the CPU's takes. */
#include "image/stream.h"
#include "plan/lowering.h"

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

void lower_encoding(Canvas *canvas, const PlanOptions *options, int32_t index, PlanResult *result) {
    const EncoderHint *hint = &options->hints[index];
    EncodeOptions *encoding = &result->encoding;
    if (encoding->has_palette) {
        const bool is_indexed = FORMATS[encoding->format].is_indexed;
        encoding->names_transparent = is_indexed && image_has_alpha(&canvas->view.image);
        result->indexed = canvas_index(
            canvas, (Indexing){(uint32_t)encoding->quality, .has_binary_alpha = is_indexed}, true);
        result->output = result->indexed.indices;
        return;
    }
    /* Only the CPU writes a palette, and without new shades there will be one. */
    const bool expects_palette =
        encoding->palette || (result->tries_palette && !canvas->has_new_shades);
    if (options->encode && !hint->needs_cpu && !hint->is_declined[encoding->format] &&
        !expects_palette && codec_for(encoding->format)->lower_encode)
        lower_stream(canvas->graph, canvas_planes(canvas), hint->stream_capacity, result);
    if (result->tries_palette)
        result->indexed = canvas_index(canvas, (Indexing){PALETTE_MAX_COLOURS, .only_exact = true},
                                       !result->encoded);
    if (!result->encoded)
        result->output = canvas_host_pixels(canvas);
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

const Palette *plan_palette(const Plan *plan, const PlanResult *result) {
    return (const Palette *)graph_image(plan->graph, result->indexed.palette).data;
}

bool plan_found_palette(const Plan *plan, const PlanResult *result) {
    return result->tries_palette && plan_palette(plan, result)->is_exact;
}

GBytes *plan_encode_on_cpu(const Plan *plan, const PlanResult *result, GError **error) {
    EncodeOptions encoding = result->encoding;
    const bool is_indexed = encoding.has_palette || plan_found_palette(plan, result);
    if (is_indexed)
        encoding.palette = plan_palette(plan, result);
    encoding.has_palette = encoding.palette != NULL;
    const Image pixels =
        graph_image(plan->graph, is_indexed ? result->indexed.indices : result->output);
    return codec_encode(&pixels, &encoding, error);
}
