/* From operations to one result, ready for its encoder. */
#include "codec/metadata/exif.h"
#include "pipeline/output_tensor.h"
#include "plan/lowering.h"

#include <float.h>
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
    /* White means nothing among measurements. */
    if (canvas_had_floats(canvas) && !output[OUTPUT_BACKGROUND].given)
        memset(canvas->background, 0, sizeof canvas->background);
    canvas->background[3] = UINT8_MAX;
}

/* A tensor of floats has its channels mixed before a last convolve, so that a detector's response
 * to a transparent image is not laid over the background. */
static bool lower_operations(const Branch *branch, bool is_tensor, Canvas *canvas, GError **error) {
    const int32_t count = branch->call_count;
    const bool mixes_first = count > 0 &&
                             branch->calls[count - 1].operation == &OPERATION_CONVOLVE &&
                             is_tensor && output_has_floats(branch->output);
    if (!lower_calls(branch->calls, count - mixes_first, canvas, error))
        return false;
    if (!mixes_first || canvas->asks)
        return true;
    canvas_to_floats(canvas);
    canvas->channels = output_mix_channels(canvas, branch->output, true);
    return lower_calls(&branch->calls[count - 1], 1, canvas, error);
}

static bool lower_tensor(const Branch *branch, Canvas *canvas, PlanResult *result, GError **error) {
    result->encoding = (EncodeOptions){.format = FORMAT_NPY};
    return output_lower_tensor(canvas, branch->output, &result->output, error);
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

static bool lower_picture(const Lowering *lowering, const Branch *branch, Format frames_format,
                          Canvas *canvas, GError **error) {
    const Input *input = lowering->input;
    PlanResult *result = &lowering->plan->results[branch->index];
    EncodeOptions *encoding = &result->encoding;
    const EncoderHint *hint = &lowering->options->hints[branch->index];
    *encoding = encoding_choose(&(EncodingFacts){
        branch->output, &lowering->pipeline->acceptance, &input->header, input->file.size, canvas,
        frames_format, lowering->options->backend->runs_codecs && !hint->is_declined[FORMAT_AVIF]});
    const bool is_animated = result->joining == JOINING_PIXELS;
    if (!output_lower(canvas, branch->output, encoding, is_animated, error))
        return false;
    encoding->metadata = fitting_metadata(&input->metadata, branch->output, &input->header, canvas,
                                          encoding->format);
    const Value *dpi = &branch->output[OUTPUT_DPI];
    state_resolution(result, dpi, result_resolution(dpi, input->header.resolution, canvas));
    quality_search_apply(&hint->search, encoding);
    if (is_animated) {
        result->tries_palette =
            !canvas->has_new_shades && result->limit.bytes == 0 &&
            encoding_may_keep_palette(branch->output, encoding->format, &input->header);
        result->output = canvas_host_pixels(canvas);
        return true;
    }
    encoding->palette = input->palette;
    result->tries_palette =
        !input->palette && canvas->view.image.type == SAMPLE_U8 &&
        encoding_may_keep_palette(branch->output, encoding->format, &input->header);
    lower_encoding(canvas, lowering->options, branch->index, result);
    return true;
}

static Joining choose_joining(const ImageHeader *header, Format frames_format) {
    if (frames_format != FORMAT_NONE)
        return codec_for(frames_format)->muxer->is_animated ? JOINING_PIXELS : JOINING_PAGE;
    return header_is_of_all_frames(header) && header->page > 0 ? JOINING_UNUSED : JOINING_NONE;
}

static bool drops_depth(const ImageHeader *header, const Value *output, const Canvas *canvas,
                        Format format) {
    if (output[OUTPUT_DEPTH].given || output[OUTPUT_DTYPE].given)
        return false;
    if (header->type == SAMPLE_F32)
        return !FORMATS[format].holds_floats || header->bits > FLT_MANT_DIG;
    return header->type == SAMPLE_U16 && format != FORMAT_NPY &&
           canvas->view.image.type == SAMPLE_U8;
}

/* What was asked for is not dropped. */
static Dropped find_dropped(const Input *input, const Value *output, const Canvas *canvas,
                            const PlanResult *result) {
    const ImageHeader *header = &input->header;
    const bool is_still = result->joining == JOINING_NONE;
    const bool drops[DROPPED_KINDS] = {
        input->is_cut_short || (is_still && header->frames > 1 && !output[OUTPUT_PAGE].given),
        canvas->hides_alpha && header->channels % 2 == 0,
        drops_depth(header, output, canvas, result->encoding.format),
        header->is_hdr,
    };
    Dropped dropped = 0;
    for (uint32_t kind = 0; kind < DROPPED_KINDS; kind++)
        dropped |= (Dropped)drops[kind] << kind;
    return dropped;
}

bool lower_branch(const Lowering *lowering, const Branch *branch, Canvas *canvas, GError **error) {
    const ImageHeader *header = &lowering->input->header;
    const bool is_tensor = output_is_tensor(branch->output, header->format);
    if (!lower_operations(branch, is_tensor, canvas, error))
        return false;
    if (canvas->asks)
        return true;
    const Format frames_format =
        header_is_of_all_frames(header)
            ? encoding_format_for_frames(branch->output, &lowering->pipeline->acceptance,
                                         header->format)
            : FORMAT_NONE;
    PlanResult *result = &lowering->plan->results[branch->index];
    result->joining = choose_joining(header, frames_format);
    result->limit =
        (SizeLimit){(size_t)branch->output[OUTPUT_MAX_BYTES].integer, lowering->pipeline->shrink};
    result->width = canvas->width;
    result->height = canvas->height;
    result->has_new_shades = canvas->has_new_shades;
    if (result->joining == JOINING_UNUSED) {
        result->output = canvas->view;
        return true;
    }
    const uint64_t pixels = (uint64_t)canvas->width * (uint64_t)canvas->height;
    if ((frames_format != FORMAT_NONE && canvas->is_one_of_many &&
         !check_total_pixels("the result's frames would have", pixels * (uint64_t)header->frames,
                             lowering->options, error)) ||
        !(is_tensor ? lower_tensor(branch, canvas, result, error)
                    : lower_picture(lowering, branch, frames_format, canvas, error)))
        return false;
    result->dropped = find_dropped(lowering->input, branch->output, canvas, result);
    return true;
}
