#include "plan/float_input.h"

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
           fail(error, ERROR_UNENCODABLE,
                "the samples run from %.7g to %.7g, and the result can only show 0 to 1; add "
                "op=levels:%.7g:%.7g or op=autocontrast, or keep the values in a TIFF or npy of "
                "floats",
                all.low, all.high, all.low, all.high);
}

bool check_float_input(const Pipeline *pipeline, Format input, Canvas *canvas, GError **error) {
    if (canvas->type != SAMPLE_F32)
        return true;
    const bool has_alpha = canvas_has_alpha(canvas),
               clips = count_clipping_results(pipeline, input) > 0;
    if (!clips && !has_alpha)
        return true;
    Range ranges[IMAGE_MAX_CHANNELS];
    if (!canvas_find_ranges(canvas, canvas_planes(canvas), ranges))
        return true;
    const Range alpha = ranges[canvas->channels - 1];
    if (has_alpha && !is_unit_range(alpha))
        return fail(
            error, ERROR_NO_SUCH_CHANNEL,
            "the last of the %d channels runs from %.7g to %.7g, so it is no alpha; choose one "
            "with channel=N, or send the channels as the pages of a stack",
            canvas->channels, alpha.low, alpha.high);
    if (clips && !check_colour(ranges, canvas->channels - has_alpha, error))
        return false;
    if (pipeline->is_lenient)
        canvas_to_integers(canvas);
    return true;
}
