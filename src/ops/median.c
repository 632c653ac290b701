#include "ops/operation.h"

enum { MEDIAN_RADIUS, MEDIAN_BORDER };

static const Argument MEDIAN_ARGUMENTS[] = {
    [MEDIAN_RADIUS] = {"radius", ARGUMENT_INTEGER, 1, MEDIAN_MAX_RADIUS,
                       .summary = "Pixels on each side of the centre"},
    [MEDIAN_BORDER] = BORDER_ARGUMENT,
};

static bool lower_median(Canvas *canvas, const Value *values, GError **error G_GNUC_UNUSED) {
    const Median median = {values[MEDIAN_RADIUS].integer, (Border)values[MEDIAN_BORDER].keyword};
    const PreparedStep filter = {.step = {.primitive = PRIMITIVE_MEDIAN, .median = median}};
    canvas_straighten(canvas);
    canvas_filter(canvas, &filter, &filter);
    return true;
}

const Operation OPERATION_MEDIAN = {
    .name = "median",
    .summary = "The median of a square around each pixel, which removes specks and keeps edges",
    .details = "The square's side is twice the radius plus one. The result is exact, as from "
               "SciPy's `median_filter`. Each channel is filtered alone, alpha too, and the colour "
               "of a fully transparent pixel counts as black.",
    .example = "median:2",
    .arguments = ARGUMENTS(MEDIAN_ARGUMENTS),
    .lower = lower_median,
};
