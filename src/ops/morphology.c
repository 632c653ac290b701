/* erode, dilate, open and close: the operations that take the extremes of a square. */
#include "ops/operation.h"

enum { MORPHOLOGY_RADIUS, MORPHOLOGY_BORDER };

static const Argument MORPHOLOGY_ARGUMENTS[] = {
    [MORPHOLOGY_RADIUS] = {"radius", ARGUMENT_INTEGER, 1, EXTREME_MAX_RADIUS,
                           .summary = "Pixels on each side of the centre"},
    [MORPHOLOGY_BORDER] = BORDER_ARGUMENT,
};

typedef enum { SMALLEST, LARGEST } Choice;

static void take_extreme(Canvas *canvas, const Value *values, Choice choice) {
    const Extreme extreme = {.radius = values[MORPHOLOGY_RADIUS].integer,
                             .border = (Border)values[MORPHOLOGY_BORDER].keyword,
                             .largest = choice == LARGEST};
    const PreparedStep filter = {{.primitive = PRIMITIVE_EXTREME, .extreme = extreme}, NULL};
    canvas_filter(canvas, &filter, &filter);
}

static bool lower_erode(Canvas *canvas, const Value *values, GError **error G_GNUC_UNUSED) {
    canvas_straighten(canvas);
    take_extreme(canvas, values, SMALLEST);
    return true;
}

static bool lower_dilate(Canvas *canvas, const Value *values, GError **error G_GNUC_UNUSED) {
    canvas_straighten(canvas);
    take_extreme(canvas, values, LARGEST);
    return true;
}

static bool lower_open(Canvas *canvas, const Value *values, GError **error G_GNUC_UNUSED) {
    canvas_straighten(canvas);
    take_extreme(canvas, values, SMALLEST);
    take_extreme(canvas, values, LARGEST);
    return true;
}

static bool lower_close(Canvas *canvas, const Value *values, GError **error G_GNUC_UNUSED) {
    canvas_straighten(canvas);
    take_extreme(canvas, values, LARGEST);
    take_extreme(canvas, values, SMALLEST);
    return true;
}

#define CHANNEL_DETAILS                                                                            \
    " Each channel is filtered alone, alpha too, and fully transparent pixels count as black."

const Operation OPERATION_ERODE = {
    .name = "erode",
    .summary = "The smallest value in a square around each pixel, so that dark areas grow",
    .details = "Exactly `scipy.ndimage.grey_erosion`." CHANNEL_DETAILS,
    .example = "erode:2",
    .arguments = ARGUMENTS(MORPHOLOGY_ARGUMENTS),
    .lower = lower_erode,
};

const Operation OPERATION_DILATE = {
    .name = "dilate",
    .summary = "The largest value in a square around each pixel, so that bright areas grow",
    .details = "Exactly `scipy.ndimage.grey_dilation`." CHANNEL_DETAILS,
    .example = "dilate:2",
    .arguments = ARGUMENTS(MORPHOLOGY_ARGUMENTS),
    .lower = lower_dilate,
};

const Operation OPERATION_OPEN = {
    .name = "open",
    .summary = "Erodes and then dilates, which removes bright details smaller than the square",
    .details = "Exactly `scipy.ndimage.grey_opening`." CHANNEL_DETAILS,
    .example = "open:2",
    .arguments = ARGUMENTS(MORPHOLOGY_ARGUMENTS),
    .lower = lower_open,
};

const Operation OPERATION_CLOSE = {
    .name = "close",
    .summary = "Dilates and then erodes, which fills dark details smaller than the square",
    .details = "Exactly `scipy.ndimage.grey_closing`." CHANNEL_DETAILS,
    .example = "close:4",
    .arguments = ARGUMENTS(MORPHOLOGY_ARGUMENTS),
    .lower = lower_close,
};
