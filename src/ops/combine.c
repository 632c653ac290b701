/* combine: arithmetic with a second image. */
#include "ops/expression.h"
#include "ops/operation.h"
#include "ops/second.h"

enum { ADD, SUBTRACT, ABSOLUTE_DIFFERENCE, MULTIPLY, DIVIDE, LEAST, GREATEST, FLATFIELD };

static const char *const MODE_NAMES[] = {
    [ADD] = "add",           [SUBTRACT] = "subtract",   [ABSOLUTE_DIFFERENCE] = "difference",
    [MULTIPLY] = "multiply", [DIVIDE] = "divide",       [LEAST] = "min",
    [GREATEST] = "max",      [FLATFIELD] = "flatfield", NULL,
};

static const Opcode MODE_OPCODES[] = {
    [ADD] = OPCODE_ADD,
    [SUBTRACT] = OPCODE_SUBTRACT,
    [ABSOLUTE_DIFFERENCE] = OPCODE_SUBTRACT,
    [MULTIPLY] = OPCODE_MULTIPLY,
    [DIVIDE] = OPCODE_DIVIDE,
    [LEAST] = OPCODE_MINIMUM,
    [GREATEST] = OPCODE_MAXIMUM,
};

enum { NAME, MODE, DARK };

static const Argument COMBINE_ARGUMENTS[] = {
    [NAME] = {"name", ARGUMENT_IMAGE, .summary = "The second image"},
    [MODE] = {"mode", ARGUMENT_KEYWORD, .keywords = MODE_NAMES,
              .summary = "What is done with each pair of samples"},
    [DARK] = {"dark", ARGUMENT_IMAGE, .optional = true,
              .summary = "For flatfield: a dark frame, which is first subtracted from both"},
};

static bool check_combine(const Value *values, GError **error) {
    return !values[DARK].given || values[MODE].keyword == FLATFIELD ||
           fail(error, ERROR_BAD_PIPELINE, "dark is only for the mode flatfield; leave it out");
}

/* Colour planes, and what their 1 is in the values of their file. */
typedef struct {
    View planes;
    int32_t white;
    bool is_float; /* and has its file's own values */
} Samples;

static Samples samples_of(Canvas *canvas) {
    return (Samples){canvas_colour_planes(canvas), canvas->white,
                     canvas_had_floats(canvas) && canvas->is_unbounded};
}

static bool take_second(const Canvas *canvas, const char *name, Samples *samples, GError **error) {
    Canvas second = *canvas_second(canvas, name);
    *samples = samples_of(&second);
    return (second.width == canvas->width && second.height == canvas->height) ||
           fail(error, ERROR_BAD_PIPELINE,
                "'%s' is %dx%d, but the image is %dx%d at this point; send images of one size, and "
                "put combine before any operation that changes it",
                name, second.width, second.height, canvas->width, canvas->height);
}

/* Data meet value for value, as in NumPy: a camera's 12 bits are as often saved in 16. Pictures
 * meet white to white. */
static double factor_between(int32_t mode, Samples first, Samples second) {
    if (mode == MULTIPLY || mode == DIVIDE)
        return first.is_float ? second.white : 1;
    const bool are_data =
        first.is_float || second.is_float || MIN(first.white, second.white) > UINT8_MAX;
    return are_data ? (double)second.white / first.white : 1;
}

static View apply_mode(Canvas *canvas, int32_t mode, Samples first, Samples second) {
    const double factor = factor_between(mode, first, second);
    const Term *term = BRANCH(MODE_OPCODES[mode], SOURCE, OPERAND_TIMES(factor));
    return compute(canvas, mode == ABSOLUTE_DIFFERENCE ? ABSOLUTE(term) : term, first.planes,
                   second.planes, SAMPLE_F32);
}

static View correct_field(Canvas *canvas, View image, View flat) {
    const View gains = compute(canvas, QUOTIENT(FIGURE(FIGURE_MEAN, OWN_PLANE), SOURCE), flat,
                               canvas_statistics(canvas, flat), SAMPLE_F32);
    return compute(canvas, PRODUCT(SOURCE, OPERAND), image, gains, SAMPLE_F32);
}

static bool lower_combine(Canvas *canvas, const Value *values, GError **error) {
    const int32_t mode = values[MODE].keyword;
    Samples image = samples_of(canvas), second, dark;
    if (!take_second(canvas, values[NAME].name, &second, error))
        return false;
    if (values[DARK].given) {
        if (!take_second(canvas, values[DARK].name, &dark, error))
            return false;
        image.planes = apply_mode(canvas, SUBTRACT, image, dark);
        second.planes = apply_mode(canvas, SUBTRACT, second, dark);
    }
    canvas_adopt_signed(canvas, mode == FLATFIELD
                                    ? correct_field(canvas, image.planes, second.planes)
                                    : apply_mode(canvas, mode, image, second));
    return true;
}

const Operation OPERATION_COMBINE = {
    .name = "combine",
    .summary = "Adds, subtracts, multiplies or otherwise combines the image with a second one",
    .details = "The request brings the [second image](pipelines.md#second-images), which must have "
               "the size that the image has at this point. `difference` is the absolute "
               "difference. `flatfield` is `x * mean(flat) / flat` in each channel, which evens "
               "out the light and keeps the brightness. A grey image meets every channel of a "
               "colour one. Alpha is kept, and the second image's is not used, except that its "
               "fully transparent pixels count as black.\n\nThe result is in floats, so `levels` "
               "may follow to show what is negative or too bright, and `depth=float` keeps it. "
               "Otherwise it is clipped. Samples meet value for value, as in NumPy, with two "
               "exceptions. Integers of 8 bits meet deeper ones white to white. When an image of "
               "integers is multiplied or divided by another, that one's white counts as 1. A "
               "division by 0 gives infinity "
               "or NaN, which a picture shows as white or black.",
    .example = "combine:flat:flatfield",
    .arguments = ARGUMENTS(COMBINE_ARGUMENTS),
    .check = check_combine,
    .takes_floats = always,
    .lower = lower_combine,
};
