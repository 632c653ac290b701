/* round: multiplies the premultiplied pixels by their share of a rounded rectangle. */
#include "ops/expression.h"
#include "ops/operation.h"

static const char *const RADIUS_NAMES[] = {"max", NULL};

static const Argument ROUND_ARGUMENTS[] = {
    {"radius", ARGUMENT_NUMBER, 0, IMAGE_MAX_SIDE, .keywords = RADIUS_NAMES,
     .summary = "Of the corners in pixels, up to half the shorter side, which max stands for"},
};

/* How far a pixel's centre lies beyond those of the corners' circles, along one axis. */
#define BEYOND(origin, side, radius)                                                               \
    MAXIMUM(DIFFERENCE(ABSOLUTE(DIFFERENCE(POSITION(origin), NUMBER(((side)-1) / 2.0))),           \
                       NUMBER((side) / 2.0 - (radius))),                                           \
            NUMBER(0))

static bool lower_round(Canvas *canvas, const Value *values, GError **error G_GNUC_UNUSED) {
    const double most = MIN(canvas->width, canvas->height) / 2.0;
    const double radius = values->keyword == NO_KEYWORD ? CLAMP(values->number, 0.5, most) : most;
    const Term *distance = ROOT(SUM(SQUARE(BEYOND(FROM_COLUMN, canvas->width, radius)),
                                    SQUARE(BEYOND(FROM_ROW, canvas->height, radius))));
    const Term *cover = CLIPPED(DIFFERENCE(NUMBER(radius + 0.5), distance));
    canvas->channels += !canvas_has_alpha(canvas);
    canvas_premultiply(canvas);
    const View planes = canvas_planes(canvas);
    const View mask = compute(canvas, cover, view_planes(planes, 0, 1), NO_VIEW, SAMPLE_U16);
    canvas_adopt(canvas,
                 compute(canvas, PRODUCT(SOURCE, OPERAND), planes, mask, planes.image.type));
    return true;
}

const Operation OPERATION_ROUND = {
    .name = "round",
    .summary = "Rounds the corners, or cuts out a circle",
    .details = "The corners become transparent, with a smooth edge, and keep none of their colour. "
               "`round:max` makes a circle of a square image, and a pill of any other. JPEG has no "
               "transparency, so its corners take the output's `background`. For an avatar, write "
               "`op=resize:128:128:cover&op=round:max&format=webp`.",
    .example = "round:40",
    .arguments = ARGUMENTS(ROUND_ARGUMENTS),
    .lower = lower_round,
};
