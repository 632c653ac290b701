/* The operations that take the extremes under a shape. */
#include "ops/expression.h"
#include "ops/float_filter.h"
#include "ops/operation.h"

enum { SQUARE, DISC, CROSS };

/* A disc's cost grows with the square of its radius. */
enum { DISC_MAX_RADIUS = 100 };

/* A larger one costs less as a row and then a column. */
enum { LARGEST_WHOLE_RECTANGLE = 3 };

static const char *const SHAPE_NAMES[] = {
    [SQUARE] = "square", [DISC] = "disc", [CROSS] = "cross", NULL};

enum { RADIUS, BORDER, SHAPE, HEIGHT };

static const Argument MORPHOLOGY_ARGUMENTS[] = {
    [RADIUS] = {"radius", ARGUMENT_INTEGER, 0, EXTREME_MAX_RADIUS,
                .summary = "Pixels on each side of the centre"},
    [BORDER] = BORDER_ARGUMENT,
    [SHAPE] = {"shape", ARGUMENT_KEYWORD, .keywords = SHAPE_NAMES, .fallback = "square",
               .summary = "Of the pixels that count"},
    [HEIGHT] = {"height", ARGUMENT_INTEGER, 0, EXTREME_MAX_RADIUS, .optional = true,
                .summary = "Pixels above and below the centre; the radius if left out"},
};

static int32_t height_of(const Value *values) {
    return values[values[HEIGHT].given ? HEIGHT : RADIUS].integer;
}

static bool check_shape(const Value *values, GError **error) {
    const int32_t reach = MAX(values[RADIUS].integer, height_of(values));
    if (reach == 0)
        return fail(error, ERROR_BAD_PIPELINE,
                    "radius must be from 1 to %d, or 0 beside a height for an upright line",
                    EXTREME_MAX_RADIUS);
    return values[SHAPE].keyword != DISC || reach <= DISC_MAX_RADIUS ||
           fail(error, ERROR_BAD_PIPELINE,
                "a disc's radius and height are at most %d; use a square, or resize first",
                DISC_MAX_RADIUS);
}

typedef enum { SMALLEST, LARGEST } Choice;

/* How far the shape reaches up and down in a column. */
static int32_t reach_in_column(int32_t shape, int32_t radius, int32_t height, int32_t column) {
    if (shape == SQUARE || column == 0)
        return height;
    const double room = (double)(height * height) * (radius * radius - column * column);
    return shape == CROSS ? 0 : (int32_t)sqrt(room / (radius * radius));
}

static void run_footprint(Canvas *canvas, Footprint footprint, int32_t shape) {
    const int32_t radius = footprint.radius, middle = whole_tap_groups(radius);
    const int32_t count = middle + whole_tap_groups(radius + 1);
    int32_t *reaches = g_new(int32_t, (size_t)count);
    for (int32_t index = 0; index < count; index++) {
        const int32_t column = abs(index - middle);
        reaches[index] =
            column > radius ? -1 : reach_in_column(shape, radius, footprint.height, column);
        const int32_t rows = MAX(2 * reaches[index] + 1, 0);
        footprint.area += rows;
        footprint.strip_rows += column % FOOTPRINT_STRIP == 0 ? rows : 0;
    }
    g_auto(PreparedStep) filter = {{.primitive = PRIMITIVE_FOOTPRINT, .footprint = footprint},
                                   g_bytes_new_take(reaches, (size_t)count * sizeof *reaches)};
    canvas_run_step(canvas, &filter, canvas->width, canvas->height);
}

static void take_extreme(Canvas *canvas, const Value *values, Choice choice) {
    const int32_t radius = values[RADIUS].integer, height = height_of(values);
    const int32_t shape = values[SHAPE].keyword;
    const Borders borders = borders_of_all(canvas, &values[BORDER]);
    const bool largest = choice == LARGEST;
    if (shape == SQUARE && height == radius && canvas->type != SAMPLE_F32) {
        const PreparedStep filter = {
            {.primitive = PRIMITIVE_EXTREME, .extreme = {radius, borders.border, largest}}, NULL};
        canvas_filter(canvas, &filter, &filter);
    } else if (shape == SQUARE && MIN(radius, height) > LARGEST_WHOLE_RECTANGLE) {
        run_footprint(canvas, (Footprint){radius, 0, .borders = borders, largest}, shape);
        run_footprint(canvas, (Footprint){0, height, .borders = borders, largest}, shape);
    } else {
        run_footprint(canvas, (Footprint){radius, height, .borders = borders, largest}, shape);
    }
}

/* The choices to take in turn. */
typedef struct {
    int32_t count;
    Choice choices[2];
} Sequence;

static const Sequence NOTHING = {0}, EROSION = {1, {SMALLEST}}, DILATION = {1, {LARGEST}};
static const Sequence OPENING = {2, {SMALLEST, LARGEST}}, CLOSING = {2, {LARGEST, SMALLEST}};

static void take_in_turn(Canvas *canvas, const Value *values, Sequence sequence) {
    for (int32_t index = 0; index < sequence.count; index++)
        take_extreme(canvas, values, sequence.choices[index]);
}

static bool lower_sequence(Canvas *canvas, const Value *values, Sequence sequence) {
    canvas_straighten(canvas);
    take_in_turn(canvas, values, sequence);
    canvas_end_exact_filter(canvas);
    return true;
}

static View colour_after(const Canvas *canvas, View colour, const Value *values,
                         Sequence sequence) {
    Canvas copy = *canvas;
    canvas_adopt(&copy, colour);
    take_in_turn(&copy, values, sequence);
    return canvas_planes(&copy);
}

static bool lower_difference(Canvas *canvas, const Value *values, Sequence upper, Sequence lower) {
    const View colour = canvas_colour_planes(canvas);
    const View high = colour_after(canvas, colour, values, upper);
    const View low = colour_after(canvas, colour, values, lower);
    canvas_adopt_colour(canvas,
                        compute(canvas, DIFFERENCE(SOURCE, OPERAND), high, low, canvas->type));
    canvas_end_exact_filter(canvas);
    return true;
}

static bool lower_erode(Canvas *canvas, const Value *values, GError **error G_GNUC_UNUSED) {
    return lower_sequence(canvas, values, EROSION);
}

static bool lower_dilate(Canvas *canvas, const Value *values, GError **error G_GNUC_UNUSED) {
    return lower_sequence(canvas, values, DILATION);
}

static bool lower_open(Canvas *canvas, const Value *values, GError **error G_GNUC_UNUSED) {
    return lower_sequence(canvas, values, OPENING);
}

static bool lower_close(Canvas *canvas, const Value *values, GError **error G_GNUC_UNUSED) {
    return lower_sequence(canvas, values, CLOSING);
}

static bool lower_tophat(Canvas *canvas, const Value *values, GError **error G_GNUC_UNUSED) {
    return lower_difference(canvas, values, NOTHING, OPENING);
}

static bool lower_blackhat(Canvas *canvas, const Value *values, GError **error G_GNUC_UNUSED) {
    return lower_difference(canvas, values, CLOSING, NOTHING);
}

static bool lower_gradient(Canvas *canvas, const Value *values, GError **error G_GNUC_UNUSED) {
    return lower_difference(canvas, values, DILATION, EROSION);
}

#define MORPHOLOGY                                                                                 \
    .arguments = ARGUMENTS(MORPHOLOGY_ARGUMENTS), .check = check_shape, .takes_floats = always
#define SHAPES " The shapes are those of `erode`."
#define ALPHA_TOO                                                                                  \
    " Each channel is filtered alone, alpha too, and fully transparent pixels count as black."
#define ALPHA_KEPT " Each colour channel is filtered alone, and alpha is kept."

const Operation OPERATION_ERODE = {
    .name = "erode",
    .summary = "The smallest value in a shape around each pixel, so that dark areas grow",
    .details =
        "Exactly `scipy.ndimage.grey_erosion`." ALPHA_TOO
        "\n\nA disc is scikit-image's `disk`, up to 100 in radius and height, and a cross has arms "
        "of one pixel's width. With `height`, a square becomes a rectangle and a disc an ellipse. "
        "So `erode:20:height=0` uses a level line of 41 pixels, and `erode:0:height=20` an upright "
        "one.",
    .example = "erode:2",
    MORPHOLOGY,
    .lower = lower_erode,
};

const Operation OPERATION_DILATE = {
    .name = "dilate",
    .summary = "The largest value in a shape around each pixel, so that bright areas grow",
    .details = "Exactly `scipy.ndimage.grey_dilation`." SHAPES ALPHA_TOO,
    .example = "dilate:3:shape=disc",
    MORPHOLOGY,
    .lower = lower_dilate,
};

const Operation OPERATION_OPEN = {
    .name = "open",
    .summary = "Erodes and then dilates, which removes bright details smaller than the shape",
    .details = "Exactly `scipy.ndimage.grey_opening`." SHAPES ALPHA_TOO,
    .example = "open:2",
    MORPHOLOGY,
    .lower = lower_open,
};

const Operation OPERATION_CLOSE = {
    .name = "close",
    .summary = "Dilates and then erodes, which fills dark details smaller than the shape",
    .details = "Exactly `scipy.ndimage.grey_closing`." SHAPES ALPHA_TOO,
    .example = "close:4",
    MORPHOLOGY,
    .lower = lower_close,
};

const Operation OPERATION_TOPHAT = {
    .name = "tophat",
    .summary = "The image less its opening: small bright details, without their background",
    .details = "Exactly `scipy.ndimage.white_tophat`." SHAPES ALPHA_KEPT,
    .example = "tophat:8:shape=disc",
    MORPHOLOGY,
    .lower = lower_tophat,
};

const Operation OPERATION_BLACKHAT = {
    .name = "blackhat",
    .summary = "The closing less the image: small dark details, without their background",
    .details = "Exactly `scipy.ndimage.black_tophat`." SHAPES ALPHA_KEPT,
    .example = "blackhat:8:shape=disc",
    MORPHOLOGY,
    .lower = lower_blackhat,
};

const Operation OPERATION_GRADIENT = {
    .name = "gradient",
    .summary = "The dilation less the erosion, which outlines objects",
    .details = "Exactly `scipy.ndimage.morphological_gradient`." SHAPES ALPHA_KEPT,
    .example = "gradient:1",
    MORPHOLOGY,
    .lower = lower_gradient,
};
