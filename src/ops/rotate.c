#include "ops/operation.h"

enum { DEGREES, BACKGROUND, EXPAND };
enum { QUARTER_TURN = 90, FULL_TURN = 360 };

static const Argument ROTATE_ARGUMENTS[] = {
    [DEGREES] = {"degrees", ARGUMENT_NUMBER, -FULL_TURN, FULL_TURN, .summary = "Clockwise"},
    [BACKGROUND] = {"background", ARGUMENT_COLOUR, .optional = true,
                    .summary = "For uncovered corners"},
    [EXPAND] = {"expand", ARGUMENT_BOOLEAN, .fallback = "true",
                .summary =
                    "Whether the frame grows; if not, it keeps its size and cuts the corners off"},
};

static void turn_by_quarters(Canvas *canvas, int32_t degrees) {
    static const int32_t ORIENTATIONS[] = {1, 6, 3, 8};
    canvas_orient(canvas, ORIENTATIONS[(degrees + FULL_TURN) % FULL_TURN / QUARTER_TURN]);
}

/* A side grows or shrinks by the same whole number of pixels at either end, as in Pillow. */
static int32_t turned_side(int32_t side, int32_t other_side, double radians) {
    const double extent = side * fabs(cos(radians)) + other_side * fabs(sin(radians));
    return side + 2 * (int32_t)ceil((extent - side) / 2);
}

static bool turns_by_quarters(const Value *values) {
    return fmod(values[DEGREES].number, values[EXPAND].boolean ? QUARTER_TURN : 2 * QUARTER_TURN) ==
           0;
}

static bool lower_rotate(Canvas *canvas, const Value *values, GError **error) {
    const double degrees = values[DEGREES].number, radians = degrees * (G_PI / 180);
    const bool is_square = canvas->width == canvas->height, expands = values[EXPAND].boolean;
    if (turns_by_quarters(values) || (is_square && fmod(degrees, QUARTER_TURN) == 0)) {
        turn_by_quarters(canvas, (int32_t)degrees);
        return true;
    }
    const int32_t width =
        expands ? turned_side(canvas->width, canvas->height, radians) : canvas->width;
    const int32_t height =
        expands ? turned_side(canvas->height, canvas->width, radians) : canvas->height;
    if (!canvas_check_size(canvas, "the result would be", width, height, error))
        return false;
    canvas_turn(canvas, radians, width, height,
                values[BACKGROUND].given ? values[BACKGROUND].colour : NULL);
    return true;
}

const Operation OPERATION_ROTATE = {
    .name = "rotate",
    .summary = "Turns the image by any angle, and exactly by quarters",
    .details =
        "With `expand`, the frame grows to hold the whole picture, to the size that Pillow's "
        "`rotate(expand=True)` gives. Between quarter turns, pixels are interpolated "
        "bilinearly with colour weighed by alpha, and the edges fade into the background "
        "over one pixel. The background's default, and the channels that it adds, are those "
        "of `pad`.",
    .example = "rotate:20:204080",
    .arguments = ARGUMENTS(ROTATE_ARGUMENTS),
    .only_moves = turns_by_quarters,
    .takes_floats = always,
    .lower = lower_rotate,
};
