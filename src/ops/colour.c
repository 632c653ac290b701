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
    .details = "The result is that of Pillow's `convert(\"L\")`. A grey image stays as it is.",
    .example = "grayscale",
    .takes_floats = always,
    .lower = lower_grayscale,
};

enum { ADJUST_BRIGHTNESS, ADJUST_CONTRAST, ADJUST_SATURATION, ADJUST_HUE, ADJUST_GAMMA };

static const Argument ADJUST_ARGUMENTS[] = {
    [ADJUST_BRIGHTNESS] = {"brightness", ARGUMENT_NUMBER, 0, 10, .fallback = "1",
                           .summary = "Multiplies each sample; 0 gives black"},
    [ADJUST_CONTRAST] = {"contrast", ARGUMENT_NUMBER, 0, 10, .fallback = "1",
                         .summary = "Multiplies the distance from middle grey"},
    [ADJUST_SATURATION] = {"saturation", ARGUMENT_NUMBER, 0, 10, .fallback = "1",
                           .summary = "0 gives grey, and above 1 colours get stronger"},
    [ADJUST_HUE] = {"hue", ARGUMENT_NUMBER, -360, 360, .fallback = "0",
                    .summary = "Degrees round the colour wheel, from red towards green"},
    [ADJUST_GAMMA] = {"gamma", ARGUMENT_NUMBER, 0.1, 10, .fallback = "1",
                      .summary = "Above 1 brightens the middle tones"},
};

/* CSS's saturate and hue-rotate both keep luminance, scale the rest by `along`, and add `across`
 * times the rest turned by a quarter. The figures are those of the Filter Effects standard. */
static ColourMatrix chroma_matrix(double along, double across) {
    static const double LUMINANCE[MAP_COLOURS] = {0.213, 0.715, 0.072};
    static const double QUARTER_TURN[MAP_COLOURS][MAP_COLOURS] = {
        {-0.213, -0.715, 0.928}, {0.143, 0.140, -0.283}, {-0.787, 0.715, 0.072}};
    ColourMatrix matrix = colour_matrix_uniform(along, 0);
    for (int32_t row = 0; row < MAP_COLOURS; row++) {
        for (int32_t column = 0; column < MAP_COLOURS; column++)
            matrix.rows[row][column] +=
                (1 - along) * LUMINANCE[column] + across * QUARTER_TURN[row][column];
    }
    return matrix;
}

static bool lower_adjust(Canvas *canvas, const Value *values, GError **error G_GNUC_UNUSED) {
    const double brightness = values[ADJUST_BRIGHTNESS].number;
    const double contrast = values[ADJUST_CONTRAST].number;
    const double hue = fmod(values[ADJUST_HUE].number, 360) * G_PI / 180;
    const double gamma = values[ADJUST_GAMMA].number;
    /* Raising the contrast clamps all that the brightness would have, so one matrix does both. */
    const bool together = contrast >= 1;
    Formula formula = {.curve = {gamma == 1 ? CURVE_NONE : CURVE_POWER, 1 / gamma}};
    formula_add_matrix(&formula, colour_matrix_uniform(together ? 1 : brightness, 0));
    formula_add_matrix(&formula, colour_matrix_uniform(contrast * (together ? brightness : 1),
                                                       (1 - contrast) / 2));
    if (canvas->channels >= 3) {
        formula_add_matrix(&formula, chroma_matrix(values[ADJUST_SATURATION].number, 0));
        formula_add_matrix(&formula, chroma_matrix(cos(hue), sin(hue)));
    }
    canvas_apply_formula(canvas, &formula);
    return true;
}

const Operation OPERATION_ADJUST = {
    .name = "adjust",
    .summary = "Changes brightness, contrast, saturation, hue and gamma",
    .details = "Applies CSS's `brightness()`, `contrast()`, `saturate()` and `hue-rotate()` in "
               "that order, to sRGB values, and clamps after each. Then it raises each sample, on "
               "a scale of 0 to 1, to the power 1/`gamma`. It rounds only once. Above a gamma of "
               "2.5, a sample that the earlier stages leave within a millionth of black may count "
               "as black. Alpha stays as it is, and a grey image stays grey.",
    .example = "adjust:contrast=1.2:saturation=1.5:hue=90",
    .arguments = ARGUMENTS(ADJUST_ARGUMENTS),
    .lower = lower_adjust,
};

enum { MATRIX_MAX_WEIGHT = 100, MATRIX_MAX_OFFSET = 100000 };

static const Argument MATRIX_ARGUMENTS[] = {
    {"matrix", ARGUMENT_KERNEL,
     .summary = "A row each for red, green and blue: three weights, and perhaps an offset",
     .takes = "3 rows of 3 or 4 numbers, such as 0,0,1/0,1,0/1,0,0, with weights from -100 to 100 "
              "and offsets from -100000 to 100000"},
};

static bool check_matrix(const Value *values, GError **error) {
    const Kernel *kernel = values[0].kernel;
    if (kernel->height != MAP_COLOURS || kernel->width < 3 || kernel->width > 4)
        return fail(error, ERROR_BAD_PIPELINE,
                    "matrix must have 3 rows of 3 or 4 numbers, as in 1,0,0/0,1,0/0,0,1, but has "
                    "%d %s of %d",
                    kernel->height, kernel->height == 1 ? "row" : "rows", kernel->width);
    for (int32_t index = 0; index < kernel->width * kernel->height; index++) {
        const bool is_offset = index % kernel->width == MAP_OFFSET;
        const int32_t most = is_offset ? MATRIX_MAX_OFFSET : MATRIX_MAX_WEIGHT;
        if (fabs(kernel->weights[index]) > most)
            return fail(error, ERROR_BAD_PIPELINE, "matrix %s must be from %d to %d, but one is %g",
                        is_offset ? "offsets" : "weights", -most, most, kernel->weights[index]);
    }
    return true;
}

static ColourMatrix matrix_of(const Kernel *kernel) {
    ColourMatrix matrix = {0};
    for (int32_t index = 0; index < kernel->width * kernel->height; index++) {
        const int32_t row = index / kernel->width, column = index % kernel->width;
        matrix.rows[row][column] = kernel->weights[index] / (column == MAP_OFFSET ? UINT8_MAX : 1);
    }
    return matrix;
}

static double row_sum(const double row[4]) {
    return row[0] + row[1] + row[2];
}

static bool keeps_grey(const ColourMatrix *matrix) {
    /* Decimal weights with equal sums differ by far less than this once they are added. */
    const double tolerance = 1e-9;
    const double *first = matrix->rows[0];
    for (int32_t row = 1; row < MAP_COLOURS; row++) {
        if (fabs(row_sum(matrix->rows[row]) - row_sum(first)) > tolerance ||
            matrix->rows[row][MAP_OFFSET] != first[MAP_OFFSET])
            return false;
    }
    return true;
}

static bool lower_matrix(Canvas *canvas, const Value *values, GError **error G_GNUC_UNUSED) {
    ColourMatrix matrix = matrix_of(values[0].kernel);
    if (canvas->channels < 3 && keeps_grey(&matrix))
        matrix = colour_matrix_uniform(row_sum(matrix.rows[0]), matrix.rows[0][MAP_OFFSET]);
    else
        canvas_to_colour(canvas);
    Formula formula = {0};
    formula_add_matrix(&formula, matrix);
    canvas_apply_formula(canvas, &formula);
    return true;
}

const Operation OPERATION_MATRIX = {
    .name = "matrix",
    .summary = "Mixes the colour channels by a 3x3 or 3x4 matrix",
    .details = "Each row gives one channel of the result from red, green and blue. A fourth "
               "column is added, on a scale where white is 255. Alpha stays as it is. A grey image "
               "becomes RGB, unless the matrix keeps every grey grey.",
    .example = "matrix:0.393,0.769,0.189/0.349,0.686,0.168/0.272,0.534,0.131",
    .arguments = ARGUMENTS(MATRIX_ARGUMENTS),
    .check = check_matrix,
    .lower = lower_matrix,
};

static bool lower_invert(Canvas *canvas, const Value *values G_GNUC_UNUSED,
                         GError **error G_GNUC_UNUSED) {
    canvas_invert(canvas);
    return true;
}

const Operation OPERATION_INVERT = {
    .name = "invert",
    .summary = "Makes a negative",
    .details = "Each colour sample is subtracted from the largest. Alpha stays as it is.",
    .example = "invert",
    .lower = lower_invert,
};

static const Argument FLATTEN_ARGUMENTS[] = {
    {"background", ARGUMENT_COLOUR, .optional = true,
     .summary = "The output key background if left out"},
};

static bool lower_flatten(Canvas *canvas, const Value *values, GError **error G_GNUC_UNUSED) {
    canvas_flatten(canvas, values[0].given ? values[0].colour : canvas->background);
    return true;
}

const Operation OPERATION_FLATTEN = {
    .name = "flatten",
    .summary = "Lays the image over a colour, and removes alpha",
    .details = "The background counts as opaque, whatever its own alpha. A grey image becomes RGB "
               "on a coloured background. An image without alpha stays as it is.",
    .example = "flatten:ff8000",
    .arguments = ARGUMENTS(FLATTEN_ARGUMENTS),
    .takes_floats = always,
    .lower = lower_flatten,
};
