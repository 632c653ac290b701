/* guided: the filter of He, Sun and Tang (2010), with each channel as its own guide. */
#include "ops/expression.h"
#include "ops/float_filter.h"
#include "ops/operation.h"

enum { RADIUS, EPSILON, BORDER };

static const Argument GUIDED_ARGUMENTS[] = {
    [RADIUS] = {"radius", ARGUMENT_INTEGER, 1, 500, .fallback = "4",
                .summary = "Pixels on each side of the centre"},
    [EPSILON] = {"epsilon", ARGUMENT_NUMBER, 1e-20, 1e20, .fallback = "0.01",
                 .summary = "The variance below which a window is smoothed, with 1 for white"},
    [BORDER] = BORDER_ARGUMENT,
};

static bool lower_guided(Canvas *canvas, const Value *values, GError **error G_GNUC_UNUSED) {
    g_auto(FloatFilter) mean =
        float_filter_mean(values[RADIUS].integer, borders_of_colour(&values[BORDER]));
    const View colour = canvas_colour_planes(canvas);
    const Moments local = float_filter_moments(canvas, &mean, colour);
    const Term *epsilon = NUMBER(values[EPSILON].number), *damped = SUM(SOURCE, epsilon);
    const View slopes =
        compute(canvas, QUOTIENT(SOURCE, damped), local.variance, NO_VIEW, SAMPLE_F32);
    const View offsets = compute(canvas, PRODUCT(QUOTIENT(epsilon, damped), OPERAND),
                                 local.variance, local.mean, SAMPLE_F32);
    const View scaled = float_filter_meet(canvas, &mean, slopes, MEET_MULTIPLY, colour);
    canvas_adopt_colour(canvas, float_filter_meet(canvas, &mean, offsets, MEET_ADD, scaled));
    return true;
}

const Operation OPERATION_GUIDED = {
    .name = "guided",
    .summary = "The guided filter, which smooths faint detail and keeps edges",
    .details = "Each colour channel guides itself. In each square, `a = variance / (variance + "
               "epsilon)` and `b = (1 - a) * mean`, and the result is `mean(a) * x + mean(b)`. An "
               "`epsilon` of 0.01 smooths detail below about a tenth of the range. For an input of "
               "floats it is in the square of their own unit. Alpha is kept.",
    .example = "guided:4:0.01",
    .arguments = ARGUMENTS(GUIDED_ARGUMENTS),
    .takes_floats = always,
    .lower = lower_guided,
};
