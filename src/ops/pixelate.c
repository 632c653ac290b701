#include "ops/operation.h"

static const Argument PIXELATE_ARGUMENTS[] = {
    {"size", ARGUMENT_INTEGER, 1, IMAGE_MAX_SIDE, .summary = "The side of a block, in pixels"},
};

static bool lower_pixelate(Canvas *canvas, const Value *values, GError **error G_GNUC_UNUSED) {
    if (values[0].integer > 1)
        canvas_pixelate(canvas, values[0].integer);
    return true;
}

const Operation OPERATION_PIXELATE = {
    .name = "pixelate",
    .summary = "Replaces each square block by its mean",
    .details = "The grid starts at the top left. A block that the right or bottom edge cuts short "
               "is the mean of the pixels that it holds. Colour is weighed by alpha.",
    .example = "pixelate:12",
    .arguments = ARGUMENTS(PIXELATE_ARGUMENTS),
    .takes_floats = always,
    .lower = lower_pixelate,
};
