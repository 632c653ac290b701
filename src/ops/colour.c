/* The operations that change each pixel alone. */
#include "ops/operation.h"

static bool lower_grayscale(Canvas *canvas, const Value *values G_GNUC_UNUSED,
                            GError **error G_GNUC_UNUSED) {
    canvas_to_grey(canvas);
    return true;
}

const Operation OPERATION_GRAYSCALE = {
    .name = "grayscale",
    .summary = "Turns colour into one channel of BT.601 luma, and keeps alpha",
    .lower = lower_grayscale,
};

const Operation OPERATION_ADJUST = {.name = "adjust", .summary = ""};

const Operation OPERATION_MATRIX = {.name = "matrix", .summary = ""};

const Operation OPERATION_INVERT = {.name = "invert", .summary = ""};

const Operation OPERATION_FLATTEN = {.name = "flatten", .summary = ""};
