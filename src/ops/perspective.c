#include "ops/operation.h"

enum { CORNERS, WIDTH, HEIGHT, BACKGROUND };
enum { CORNER_COUNT = 4, FARTHEST = 1000000 };

#define CORNERS_TAKE                                                                               \
    "x and y of 4 corners, clockwise from the top left, such as 10,5,90,8,95,60,4,55"

static const Argument PERSPECTIVE_ARGUMENTS[] = {
    [CORNERS] = {"corners", ARGUMENT_KERNEL,
                 .summary = "Of the part that becomes a rectangle, in pixels",
                 .takes = CORNERS_TAKE},
    [WIDTH] = {"width", ARGUMENT_INTEGER, 1, IMAGE_MAX_SIDE, .optional = true,
               .summary = "If left out, as the top and bottom sides are on average"},
    [HEIGHT] = {"height", ARGUMENT_INTEGER, 1, IMAGE_MAX_SIDE, .optional = true,
                .summary = "If left out, in the proportion that the sides have"},
    [BACKGROUND] = {"background", ARGUMENT_COLOUR, .optional = true,
                    .summary = "For what lies beyond the image, as in pad"},
};

typedef struct {
    double x, y;
} Point;

static Point corner_at(const Value *values, int32_t index) {
    const double *pair = values[CORNERS].kernel->weights + (ptrdiff_t)(index % CORNER_COUNT) * 2;
    return (Point){pair[0], pair[1]};
}

/* From one corner to the next. */
static Point side_at(const Value *values, int32_t index) {
    const Point from = corner_at(values, index), to = corner_at(values, index + 1);
    return (Point){to.x - from.x, to.y - from.y};
}

static double cross(Point one, Point other) {
    return one.x * other.y - one.y * other.x;
}

static bool check_perspective(const Value *values, GError **error) {
    const Kernel *kernel = values[CORNERS].kernel;
    if (kernel->width * kernel->height != 2 * CORNER_COUNT ||
        (kernel->height > 1 && kernel->width != 2))
        return fail(error, ERROR_BAD_PIPELINE,
                    "corners has %d numbers in %d row%s; give " CORNERS_TAKE,
                    kernel->width * kernel->height, kernel->height, kernel->height == 1 ? "" : "s");
    if (kernel_largest_magnitude(kernel) > FARTHEST)
        return fail(error, ERROR_BAD_PIPELINE, "corners must be from %d to %d", -FARTHEST,
                    FARTHEST);
    for (int32_t index = 0; index < CORNER_COUNT; index++) {
        if (cross(side_at(values, index), side_at(values, index + 1)) < 1e-6)
            return fail(error, ERROR_BAD_PIPELINE,
                        "corners do not go clockwise round a convex shape; give the top left, top "
                        "right, bottom right and bottom left, each as x and then y");
    }
    return true;
}

/* In pixels, with those at both ends. */
static double mean_side(const Value *values, int32_t index) {
    const Point one = side_at(values, index), opposite = side_at(values, index + 2);
    return (hypot(one.x, one.y) + hypot(opposite.x, opposite.y)) / 2 + 1;
}

static Size result_size(const Value *values) {
    const double across = mean_side(values, 0), down = mean_side(values, 1);
    const double scale = values[WIDTH].given    ? values[WIDTH].integer / across
                         : values[HEIGHT].given ? values[HEIGHT].integer / down
                                                : 1;
    return (Size){values[WIDTH].given ? values[WIDTH].integer : MAX(llround(across * scale), 1),
                  values[HEIGHT].given ? values[HEIGHT].integer : MAX(llround(down * scale), 1)};
}

/* From the unit square in closed form, after Heckbert (1989), and then scaled to the frame. */
static void find_matrix(const Value *values, Size size, double matrix[3][3]) {
    const Point origin = corner_at(values, 0), right = corner_at(values, 1),
                below = corner_at(values, 3);
    const Point top = side_at(values, 0), east = side_at(values, 1), bottom = side_at(values, 2);
    const Point excess = {-top.x - bottom.x, -top.y - bottom.y};
    const double turn = cross(bottom, east);
    const double g = cross(excess, bottom) / turn, h = cross(excess, east) / turn;
    const double across = (double)MAX(size.width - 1, 1), down = (double)MAX(size.height - 1, 1);
    const double found[3][3] = {
        {(right.x * (1 + g) - origin.x) / across, (below.x * (1 + h) - origin.x) / down, origin.x},
        {(right.y * (1 + g) - origin.y) / across, (below.y * (1 + h) - origin.y) / down, origin.y},
        {g / across, h / down, 1}};
    memcpy(matrix, found, sizeof found);
}

static bool lower_perspective(Canvas *canvas, const Value *values, GError **error) {
    const Size size = result_size(values);
    if (!canvas_check_size(canvas, "the result would be", size.width, size.height, error))
        return false;
    double matrix[3][3];
    find_matrix(values, size, matrix);
    canvas_project(canvas, matrix, (int32_t)size.width, (int32_t)size.height,
                   values[BACKGROUND].given ? values[BACKGROUND].colour : NULL);
    return true;
}

const Operation OPERATION_PERSPECTIVE = {
    .name = "perspective",
    .summary = "Makes a rectangle of four corners, such as those of a photographed page",
    .details =
        "The corners become the centres of the result's corner pixels, and the centre of the "
        "image's first pixel is 0,0. Pixels are interpolated bilinearly, as in OpenCV's "
        "`warpPerspective`. That does not antialias, so for a much smaller result leave out the "
        "size, and put `resize` after it. In JSON, `corners` may also be four pairs.",
    .example = "perspective:48,14,206,30,226,150,16,128:240:160",
    .arguments = ARGUMENTS(PERSPECTIVE_ARGUMENTS),
    .check = check_perspective,
    .takes_floats = always,
    .lower = lower_perspective,
};
