/* blur, box and sharpen: the operations that average a square. */
#include "ops/blur.h"

#include "ops/expression.h"
#include "ops/float_filter.h"
#include "ops/operation.h"

/* Sharpening works on a blur with this many fraction bits. */
enum { BLURRED_BITS = 8 };

static int32_t radius_of(double sigma) {
    return (int32_t)ceil(3 * sigma);
}

static View blur_floats(Canvas *canvas, double sigma, const Value *border) {
    g_auto(FloatFilter) filter =
        float_filter_gaussian(sigma, radius_of(sigma), borders_of_all(canvas, border));
    return float_filter_run(canvas, &filter, canvas_averaged_planes(canvas));
}

static bool gaussian_filter(double sigma, RealSeparable real, PreparedStep *filter,
                            GError **error) {
    double weights[SEPARABLE_MAX_TAPS];
    real.horizontal = real.vertical = gaussian_taps(sigma, radius_of(sigma), weights);
    return separable_filter(&real, filter) <= real.tolerance ||
           fail(error, ERROR_BAD_PIPELINE, "sigma %g cannot be computed to one level; lower it",
                sigma);
}

enum { BLUR_SIGMA, BLUR_BORDER };

static const Argument BLUR_ARGUMENTS[] = {
    [BLUR_SIGMA] = {"sigma", ARGUMENT_NUMBER, 0.1, 300, .summary = "Standard deviation in pixels"},
    [BLUR_BORDER] = BORDER_ARGUMENT,
};

bool canvas_blur(Canvas *canvas, double sigma, Border border, GError **error) {
    RealSeparable real = {
        .border = border, .max_sample = canvas_premultiply(canvas), .tolerance = FILTER_TOLERANCE};
    g_auto(PreparedStep) filter = {0};
    if (!gaussian_filter(sigma, real, &filter, error))
        return false;
    canvas_filter(canvas, &filter, &filter);
    return true;
}

static bool lower_blur(Canvas *canvas, const Value *values, GError **error) {
    const double sigma = values[BLUR_SIGMA].number;
    if (!canvas_filters_in_floats(canvas))
        return canvas_blur(canvas, sigma, (Border)values[BLUR_BORDER].keyword, error);
    canvas_adopt(canvas, blur_floats(canvas, sigma, &values[BLUR_BORDER]));
    return true;
}

const Operation OPERATION_BLUR = {
    .name = "blur",
    .summary = "Gaussian blur, over a radius of three times sigma, rounded up",
    .example = "blur:3",
    .arguments = ARGUMENTS(BLUR_ARGUMENTS),
    .takes_floats = always,
    .lower = lower_blur,
};

enum { BOX_RADIUS, BOX_BORDER };

static const Argument BOX_ARGUMENTS[] = {
    [BOX_RADIUS] = {"radius", ARGUMENT_INTEGER, 1, 500,
                    .summary = "Pixels on each side of the centre"},
    [BOX_BORDER] = BORDER_ARGUMENT,
};

static bool lower_box(Canvas *canvas, const Value *values, GError **error G_GNUC_UNUSED) {
    if (canvas_filters_in_floats(canvas)) {
        g_auto(FloatFilter) mean = float_filter_mean(values[BOX_RADIUS].integer,
                                                     borders_of_all(canvas, &values[BOX_BORDER]));
        canvas_adopt(canvas, float_filter_run(canvas, &mean, canvas_averaged_planes(canvas)));
        return true;
    }
    g_auto(PreparedStep) filter = separable_mean(
        values[BOX_RADIUS].integer, canvas_premultiply(canvas), (Border)values[BOX_BORDER].keyword);
    canvas_filter(canvas, &filter, &filter);
    return true;
}

const Operation OPERATION_BOX = {
    .name = "box",
    .summary = "The mean of a square around each pixel",
    .example = "box:4",
    .arguments = ARGUMENTS(BOX_ARGUMENTS),
    .takes_floats = always,
    .lower = lower_box,
};

enum { SHARPEN_SIGMA, SHARPEN_AMOUNT, SHARPEN_THRESHOLD, SHARPEN_BORDER };

static const Argument SHARPEN_ARGUMENTS[] = {
    [SHARPEN_SIGMA] = {"sigma", ARGUMENT_NUMBER, 0.1, 300, .fallback = "1",
                       .summary = "Standard deviation of the blur in pixels"},
    [SHARPEN_AMOUNT] = {"amount", ARGUMENT_NUMBER, 0, 100, .fallback = "1",
                        .summary = "How many times the difference is added"},
    [SHARPEN_THRESHOLD] = {"threshold", ARGUMENT_NUMBER, 0, 255, .fallback = "0",
                           .summary = "The least difference that is sharpened, in levels"},
    [SHARPEN_BORDER] = BORDER_ARGUMENT,
};

/* The amount multiplies the blur's error, and a threshold must be judged to 1/16 level. The blur
 * and the threshold are each rounded to BLURRED_BITS on top of that. */
static double sharpen_tolerance(double amount, double threshold) {
    const double rounding = 0.5 / (1 << BLURRED_BITS);
    double tolerance = FILTER_TOLERANCE / MAX(amount, 1);
    if (threshold > 0)
        tolerance = MIN(tolerance, 1.0 / 16 - rounding);
    return tolerance - rounding;
}

static void sharpen_floats(Canvas *canvas, const Value *values) {
    const View blurred = blur_floats(canvas, values[SHARPEN_SIGMA].number, &values[SHARPEN_BORDER]);
    const double threshold = values[SHARPEN_THRESHOLD].number / UINT8_MAX;
    const Term *detail = DIFFERENCE(SOURCE, OPERAND);
    const Term *boost = PRODUCT(detail, NUMBER(values[SHARPEN_AMOUNT].number));
    const Term *large = MASKED(boost, GREATER(ABSOLUTE(detail), NUMBER(threshold)));
    canvas_adopt(canvas, compute(canvas, SUM(threshold > 0 ? large : boost, SOURCE), canvas->view,
                                 blurred, SAMPLE_F32));
}

static bool lower_sharpen(Canvas *canvas, const Value *values, GError **error) {
    const double amount = values[SHARPEN_AMOUNT].number;
    const double threshold = values[SHARPEN_THRESHOLD].number;
    if (amount == 0)
        return true;
    if (canvas_filters_in_floats(canvas)) {
        sharpen_floats(canvas, values);
        return true;
    }
    RealSeparable real = {.border = (Border)values[SHARPEN_BORDER].keyword,
                          .max_sample = canvas_premultiply(canvas),
                          .result_bits = BLURRED_BITS,
                          .tolerance = sharpen_tolerance(amount, threshold)};
    g_auto(PreparedStep) filter = {0};
    if (!gaussian_filter(values[SHARPEN_SIGMA].number, real, &filter, error))
        return false;
    Separable *separable = &filter.step.separable;
    separable->finish = FINISH_SHARPEN;
    separable->amount = (int32_t)lround(amount * (1 << SHARPEN_AMOUNT_BITS));
    separable->threshold = (int32_t)lround(threshold * real.max_sample / 255 * (1 << BLURRED_BITS));
    canvas_filter(canvas, &filter, &filter);
    return true;
}

const Operation OPERATION_SHARPEN = {
    .name = "sharpen",
    .summary = "Unsharp mask: adds the difference between the image and its Gaussian blur",
    .details =
        "The result is `x + amount * (x - blur)` wherever `|x - blur|` reaches `threshold`, and "
        "`x` elsewhere. A difference within 1/16 level of the threshold may fall either way.",
    .example = "sharpen:2:2",
    .arguments = ARGUMENTS(SHARPEN_ARGUMENTS),
    .takes_floats = always,
    .lower = lower_sharpen,
};
