#include "ops/operation.h"

enum { ROTATE_DEGREES, ROTATE_BACKGROUND };
enum { QUARTER_TURN = 90, FULL_TURN = 360 };

static const Argument ROTATE_ARGUMENTS[] = {
    [ROTATE_DEGREES] = {"degrees", ARGUMENT_NUMBER, -FULL_TURN, FULL_TURN,
                        .summary = "Clockwise; a multiple of 90"},
    [ROTATE_BACKGROUND] = {"background", ARGUMENT_COLOUR, .optional = true,
                           .summary = "For uncovered corners, which quarter turns do not leave"},
};

static bool check_rotate(const Value *values, GError **error) {
    const double degrees = values[ROTATE_DEGREES].number;
    return fmod(degrees, QUARTER_TURN) == 0 ||
           fail(error, ERROR_NOT_IMPLEMENTED,
                "this version turns only by quarters, not by %.9g degrees; use a multiple of 90",
                degrees);
}

static bool lower_rotate(Canvas *canvas, const Value *values, GError **error G_GNUC_UNUSED) {
    static const int32_t ORIENTATIONS[] = {1, 6, 3, 8};
    const int32_t degrees = ((int32_t)values[ROTATE_DEGREES].number + FULL_TURN) % FULL_TURN;
    canvas_orient(canvas, ORIENTATIONS[degrees / QUARTER_TURN]);
    return true;
}

const Operation OPERATION_ROTATE = {
    .name = "rotate",
    .summary = "Turns the image by quarters, exactly",
    .arguments = ARGUMENTS(ROTATE_ARGUMENTS),
    .check = check_rotate,
    .lower = lower_rotate,
};
