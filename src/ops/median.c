#include "ops/float_filter.h"
#include "ops/operation.h"

enum { MEDIAN_RADIUS, MEDIAN_BORDER };

static const Argument MEDIAN_ARGUMENTS[] = {
    [MEDIAN_RADIUS] = {"radius", ARGUMENT_INTEGER, 1, MEDIAN_MAX_RADIUS,
                       .summary = "Pixels on each side of the centre"},
    [MEDIAN_BORDER] = BORDER_ARGUMENT,
};

static bool median_takes_floats(const Value *values) {
    return values[MEDIAN_RADIUS].integer <= FLOAT_MEDIAN_MAX_RADIUS;
}

static bool lower_median(Canvas *canvas, const Value *values, GError **error G_GNUC_UNUSED) {
    const Median median = {values[MEDIAN_RADIUS].integer, (Border)values[MEDIAN_BORDER].keyword};
    const PreparedStep filter = {.step = {.primitive = PRIMITIVE_MEDIAN, .median = median}};
    canvas_straighten(canvas);
    if (canvas->type == SAMPLE_F32) {
        const FloatMedian floats = {median.radius, borders_of_all(canvas, &values[MEDIAN_BORDER])};
        canvas_run_step(
            canvas,
            &(PreparedStep){{.primitive = PRIMITIVE_FLOAT_MEDIAN, .float_median = floats}, NULL},
            canvas->width, canvas->height);
    } else {
        canvas_filter(canvas, &filter, &filter);
    }
    canvas_end_exact_filter(canvas);
    return true;
}

const Operation OPERATION_MEDIAN = {
    .name = "median",
    .summary = "The median of a square around each pixel, which removes specks and keeps edges",
    .details = "The square's side is twice the radius plus one. The result is exact, as from "
               "SciPy's `median_filter`. Each channel is filtered alone, alpha too, and the colour "
               "of a fully transparent pixel counts as black. On floats the radius is at most 16.",
    .example = "median:2",
    .arguments = ARGUMENTS(MEDIAN_ARGUMENTS),
    .takes_floats = median_takes_floats,
    .lower = lower_median,
};
