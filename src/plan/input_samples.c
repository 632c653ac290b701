#include "plan/input_samples.h"

#include "ops/range.h"
#include "pipeline/parsed.h"

/* For the rounding of whoever made the file. */
static const double SLACK = 0.001;

/* An operation that takes no floats refuses them itself. */
static bool leaves_white_open(const Pipeline *pipeline) {
    for (const Call *call = pipeline->calls; call < pipeline->calls + pipeline->call_count;
         call++) {
        if (call->operation->sets_white || !operation_takes_floats(call->operation, call->values))
            return false;
    }
    return true;
}

int32_t count_clipping_results(const Pipeline *pipeline, Format input) {
    int32_t count = 0;
    for (int32_t index = 0; index < pipeline_result_count(pipeline); index++) {
        Value output[OUTPUT_KEY_COUNT];
        const Pipeline *own = pipeline_result_output(pipeline, index, output);
        count += pipeline->is_lenient || (!output_holds_floats(output, input) &&
                                          leaves_white_open(pipeline) && leaves_white_open(own));
    }
    return count;
}

static bool is_unit_range(Range range) {
    return range.low > -SLACK && range.high < 1 + SLACK;
}

static bool check_colour(const Range *ranges, int32_t count, GError **error) {
    Range all = ranges[0];
    for (int32_t plane = 1; plane < count; plane++)
        all = (Range){MIN(all.low, ranges[plane].low), MAX(all.high, ranges[plane].high), 0};
    return is_unit_range(all) ||
           fail(
               error, ERROR_UNENCODABLE,
               "the samples run from %.7g to %.7g, and the result can only show 0 to 1; start with "
               "op=levels:%.7g:%.7g, end with op=autocontrast, or keep the values in a TIFF or "
               "npy of floats",
               all.low, all.high, all.low, all.high);
}

/* An array does not name its channels, and filters would weigh the others by one taken for alpha.
 */
static bool alpha_is_in_doubt(const Pipeline *pipeline, Format input, const Canvas *canvas) {
    const bool is_rgba = canvas->channels == 4 && canvas->type == SAMPLE_U8;
    return input == FORMAT_NPY && canvas_has_alpha(canvas) && !is_rgba && !pipeline->is_lenient &&
           pipeline_any_output(pipeline, output_leaves_channels_open);
}

static bool check_alpha(Range alpha, int32_t channels, bool is_in_doubt, GError **error) {
    if (!is_unit_range(alpha))
        return fail(error, ERROR_NO_SUCH_CHANNEL,
                    "the last of the %d channels runs from %.7g to %.7g, so it is no alpha; choose "
                    "one with channel=N, or send the channels as the pages of a stack",
                    channels, alpha.low, alpha.high);
    return !is_in_doubt || alpha.low > 1 - SLACK ||
           fail(error, ERROR_NO_SUCH_CHANNEL,
                "the last of the array's %d channels may be alpha or data; add channels=rgba if it "
                "is alpha, or else choose one with channel=N",
                channels);
}

bool check_input_samples(const Pipeline *pipeline, Format input, Canvas *canvas, GError **error) {
    const bool has_floats = canvas->type == SAMPLE_F32, has_alpha = canvas_has_alpha(canvas),
               is_in_doubt = alpha_is_in_doubt(pipeline, input, canvas),
               clips = has_floats && count_clipping_results(pipeline, input) > 0;
    if (!clips && !is_in_doubt && !(has_floats && has_alpha))
        return true;
    Range ranges[IMAGE_MAX_CHANNELS];
    if (!canvas_find_ranges(canvas, canvas_planes(canvas), ranges))
        return true;
    if (has_alpha &&
        !check_alpha(ranges[canvas->channels - 1], canvas->channels, is_in_doubt, error))
        return false;
    if (clips && !check_colour(ranges, canvas->channels - has_alpha, error))
        return false;
    if (pipeline->is_lenient)
        canvas_to_integers(canvas);
    return true;
}
