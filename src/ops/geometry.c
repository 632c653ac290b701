/* crop and flip: the operations that move pixels without changing them. */
#include "ops/gravity.h"
#include "ops/operation.h"
#include "ops/smart.h"

enum { CROP_WIDTH, CROP_HEIGHT, CROP_X, CROP_Y, CROP_GRAVITY };

static const Argument CROP_ARGUMENTS[] = {
    [CROP_WIDTH] = {"width", ARGUMENT_INTEGER, 1, IMAGE_MAX_SIDE, .optional = true,
                    .summary = "The image's width if left out"},
    [CROP_HEIGHT] = {"height", ARGUMENT_INTEGER, 1, IMAGE_MAX_SIDE, .optional = true,
                     .summary = "The image's height if left out"},
    [CROP_X] = {"x", ARGUMENT_INTEGER, 0, IMAGE_MAX_SIDE, .optional = true,
                .summary = "Moves the window right, or left from an eastern gravity"},
    [CROP_Y] = {"y", ARGUMENT_INTEGER, 0, IMAGE_MAX_SIDE, .optional = true,
                .summary = "Moves the window down, or up from a southern gravity"},
    [CROP_GRAVITY] = {"gravity", ARGUMENT_POINT, .keywords = GRAVITY_NAMES, .optional = true,
                      .summary = "Where the window starts: center, or northwest with x or y"},
};

static bool check_crop(const Value *values, GError **error) {
    if (!values[CROP_WIDTH].given && !values[CROP_HEIGHT].given)
        return fail(error, ERROR_BAD_PIPELINE,
                    "width and height are missing; give one or both, as in crop:400:300");
    if (gravity_is_smart(&values[CROP_GRAVITY]) &&
        (values[CROP_X].integer || values[CROP_Y].integer))
        return fail(error, ERROR_BAD_PIPELINE,
                    "gravity smart chooses the position; leave out x and y");
    return true;
}

static Gravity crop_gravity(const Value *values) {
    if (values[CROP_GRAVITY].given)
        return gravity_of(&values[CROP_GRAVITY]);
    const Alignment both = {.kind = values[CROP_X].given || values[CROP_Y].given ? ALIGN_START
                                                                                 : ALIGN_CENTRE};
    return (Gravity){both, both};
}

/* The part of the window that lies in the image, which may be empty. */
static Interval crop_window(int32_t side, const Value *asked, int32_t offset, Alignment alignment) {
    const int32_t size = asked->given ? MIN(asked->integer, side) : side;
    const int32_t start = align_moved(alignment, side, size, offset);
    return (Interval){MAX(start, 0), MIN(start + size, side) - MAX(start, 0)};
}

static bool lower_crop(Canvas *canvas, const Value *values, GError **error) {
    const Gravity gravity = crop_gravity(values);
    Interval x = crop_window(canvas->width, &values[CROP_WIDTH], values[CROP_X].integer, gravity.x);
    Interval y =
        crop_window(canvas->height, &values[CROP_HEIGHT], values[CROP_Y].integer, gravity.y);
    if (x.size <= 0 || y.size <= 0)
        return fail(error, ERROR_BAD_PIPELINE,
                    "the window lies outside the image, which is %dx%d; lower %s", canvas->width,
                    canvas->height, x.size <= 0 ? "x" : "y");
    Scaling across = {canvas->width, x}, down = {canvas->height, y};
    if (!gravity_is_smart(&values[CROP_GRAVITY]) || smart_place_window(canvas, &across, &down))
        canvas_crop(canvas, across.window, down.window);
    return true;
}

static bool crop_only_moves(const Value *values) {
    return !gravity_is_smart(&values[CROP_GRAVITY]);
}

const Operation OPERATION_CROP = {
    .name = "crop",
    .summary = "Keeps a window of the image",
    .details = "`crop:400:300` keeps the centre, `crop:400:300:10:20` starts 10 pixels from the "
               "left and 20 from the top, and `crop:400:300:10:20:southeast` ends that far from "
               "the right and the bottom. Centring rounds towards the top left. A window that "
               "passes an edge is cut there, and one that misses the image is a "
               "400.\n\n`gravity=0.3,0.25` is a focal point, in fractions of the width and the "
               "height. The window is "
               "centred on it, as far as the edges allow.\n\n`gravity=smart` puts the window where "
               "it holds people's heads, and otherwise where a miniature of the image has the most "
               "detail, unusual colour and skin tones. It can miss a face that is small, tilted or "
               "in profile. Earlier operations are run once more to make the miniature.",
    .example = "crop:110:110:gravity=smart",
    .arguments = ARGUMENTS(CROP_ARGUMENTS),
    .check = check_crop,
    .only_moves = crop_only_moves,
    .takes_floats = crop_only_moves,
    .lower = lower_crop,
};

static const char *const AXIS_NAMES[] = {"horizontal", "vertical", "both", NULL};

static const Argument FLIP_ARGUMENTS[] = {
    {"axis", ARGUMENT_KEYWORD, .keywords = AXIS_NAMES, .fallback = "horizontal",
     .summary = "horizontal swaps left and right, and vertical top and bottom"},
};

static bool lower_flip(Canvas *canvas, const Value *values, GError **error G_GNUC_UNUSED) {
    static const int32_t ORIENTATIONS[] = {2, 4, 3};
    canvas_orient(canvas, ORIENTATIONS[values[0].keyword]);
    return true;
}

const Operation OPERATION_FLIP = {
    .name = "flip",
    .summary = "Mirrors the image",
    .example = "flip",
    .arguments = ARGUMENTS(FLIP_ARGUMENTS),
    .only_moves = always,
    .takes_floats = always,
    .lower = lower_flip,
};
