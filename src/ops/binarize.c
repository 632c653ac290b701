/* binarize: a threshold that follows the light. */
#include "ops/expression.h"
#include "ops/float_filter.h"
#include "ops/operation.h"

enum { SAUVOLA, MEAN, GAUSSIAN };

static const char *const METHOD_NAMES[] = {
    [SAUVOLA] = "sauvola", [MEAN] = "mean", [GAUSSIAN] = "gaussian", NULL};

enum { METHOD, RADIUS, OFFSET, K };

static const Argument BINARIZE_ARGUMENTS[] = {
    [METHOD] = {"method", ARGUMENT_KEYWORD, .keywords = METHOD_NAMES, .fallback = "sauvola",
                .summary = "How a pixel's neighbours set its threshold"},
    [RADIUS] = {"radius", ARGUMENT_INTEGER, 1, 500, .fallback = "15",
                .summary = "Pixels on each side of the centre; more than a stroke is wide"},
    [OFFSET] = {"offset", ARGUMENT_NUMBER, -255, 255, .fallback = "10",
                .summary = "For mean and gaussian: how many levels the threshold lies below that"},
    [K] = {"k", ARGUMENT_NUMBER, 0, 1, .fallback = "0.2",
           .summary = "For sauvola: more makes fewer pixels black"},
};

/* Generated clients send every default. */
static bool check_binarize(const Value *values, GError **error) {
    const bool is_sauvola = values[METHOD].keyword == SAUVOLA;
    const int32_t unused = is_sauvola ? OFFSET : K;
    return values[unused].number == g_ascii_strtod(BINARIZE_ARGUMENTS[unused].fallback, NULL) ||
           fail(error, ERROR_BAD_PIPELINE, "the method %s takes %s, and not %s",
                METHOD_NAMES[values[METHOD].keyword], is_sauvola ? "k" : "offset",
                is_sauvola ? "offset" : "k");
}

/* The deviation counts against its greatest, which is half of white. */
static View sauvola_threshold(Canvas *canvas, View grey, const Value *values) {
    const double k = values[K].number;
    g_auto(FloatFilter) mean =
        float_filter_mean(values[RADIUS].integer, (Borders){.border = BORDER_MIRROR});
    const Moments local = float_filter_moments(canvas, &mean, grey);
    return compute(canvas,
                   PRODUCT(SUM(PRODUCT(ROOT(OPERAND), NUMBER(2 * k)), NUMBER(1 - k)), SOURCE),
                   local.mean, local.variance, SAMPLE_F32);
}

static View local_threshold(Canvas *canvas, View grey, const Value *values) {
    const int32_t radius = values[RADIUS].integer;
    const double sigma = radius / 3.0;
    const Borders borders = {.border = BORDER_REFLECT};
    g_auto(FloatFilter) mean = values[METHOD].keyword == MEAN
                                   ? float_filter_mean(radius, borders)
                                   : float_filter_gaussian(sigma, scipy_radius(sigma), borders);
    mean.last.step.float_convolve.bias = (float)(-values[OFFSET].number / UINT8_MAX);
    return float_filter_run(canvas, &mean, grey);
}

static bool lower_binarize(Canvas *canvas, const Value *values, GError **error G_GNUC_UNUSED) {
    canvas_to_grey(canvas);
    const View grey = canvas_colour_planes(canvas);
    const View threshold =
        (values[METHOD].keyword == SAUVOLA ? sauvola_threshold : local_threshold)(canvas, grey,
                                                                                  values);
    canvas_adopt_colour(canvas,
                        compute(canvas, GREATER(SOURCE, OPERAND), grey, threshold, canvas->type));
    return true;
}

const Operation OPERATION_BINARIZE = {
    .name = "binarize",
    .summary =
        "Turns each pixel black or white against its neighbours, so that shadows do not matter",
    .details =
        "A colour image becomes grey, and a pixel is white if it is above its threshold. "
        "`sauvola` is scikit-image's `threshold_sauvola`, and the others are its "
        "`threshold_local`, each with a window of twice the radius plus one and with its own "
        "border. The default `offset` of scikit-image is 0, which turns blank paper into noise. "
        "Alpha is kept. For "
        "a file of one bit, add the output key `depth=1`.",
    .example = "binarize:sauvola:8",
    .arguments = ARGUMENTS(BINARIZE_ARGUMENTS),
    .check = check_binarize,
    .lower = lower_binarize,
};
