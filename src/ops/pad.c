#include "ops/operation.h"

enum { TOP, RIGHT, BOTTOM, LEFT, BACKGROUND };

static const Argument PAD_ARGUMENTS[] = {
    [TOP] = {"top", ARGUMENT_INTEGER, 0, IMAGE_MAX_SIDE, .fallback = "0", .summary = "In pixels"},
    [RIGHT] = {"right", ARGUMENT_INTEGER, 0, IMAGE_MAX_SIDE, .optional = true,
               .summary = "The top if left out"},
    [BOTTOM] = {"bottom", ARGUMENT_INTEGER, 0, IMAGE_MAX_SIDE, .optional = true,
                .summary = "The top if left out"},
    [LEFT] = {"left", ARGUMENT_INTEGER, 0, IMAGE_MAX_SIDE, .optional = true,
              .summary = "The right if left out"},
    [BACKGROUND] = {"background", ARGUMENT_COLOUR, .optional = true,
                    .summary = "Fills the margins"},
};

static bool check_pad(const Value *values, GError **error) {
    return values[TOP].given || values[RIGHT].given || values[BOTTOM].given || values[LEFT].given ||
           fail(error, ERROR_BAD_PIPELINE,
                "top, right, bottom and left are missing; give one or more, from 0 to %d, as in "
                "pad:20",
                IMAGE_MAX_SIDE);
}

static int32_t margin(const Value *value, int32_t otherwise) {
    return value->given ? value->integer : otherwise;
}

static bool lower_pad(Canvas *canvas, const Value *values, GError **error) {
    const int32_t top = values[TOP].integer, bottom = margin(&values[BOTTOM], top);
    const int32_t right = margin(&values[RIGHT], top), left = margin(&values[LEFT], right);
    const Interval x = {-left, left + canvas->width + right};
    const Interval y = {-top, top + canvas->height + bottom};
    if (!canvas_check_size(canvas, "the result would be", x.size, y.size, error))
        return false;
    canvas_pad(canvas, x, y, values[BACKGROUND].given ? values[BACKGROUND].colour : NULL);
    return true;
}

const Operation OPERATION_PAD = {
    .name = "pad",
    .summary = "Adds margins, given in the order of CSS",
    .details = "A side that is left out follows another, whether the rest are given by position or "
               "by name. So `pad:top=20` pads all four sides, and `pad:20:0:0:0` only the top.\n\n"
               "Without a `background`, the margins are transparent if the image has alpha, and "
               "otherwise take the output's `background`. A grey image becomes RGB on a coloured "
               "background, and any image gains alpha on a translucent one.",
    .example = "pad:10:30:background=204080",
    .arguments = ARGUMENTS(PAD_ARGUMENTS),
    .check = check_pad,
    .takes_floats = always,
    .lower = lower_pad,
};
