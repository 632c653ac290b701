#include "ops/blur.h"
#include "ops/operation.h"

enum { LOW, HIGH, SIGMA };

/* The steepest that Sobel's gradient can be, in levels. */
enum { MAX_GRADIENT = 1200 };

static const Argument CANNY_ARGUMENTS[] = {
    [LOW] = {"low", ARGUMENT_NUMBER, 0, MAX_GRADIENT, .fallback = "50",
             .summary = "An edge goes on while its gradient is above this, in levels"},
    [HIGH] = {"high", ARGUMENT_NUMBER, 0, MAX_GRADIENT, .fallback = "150",
              .summary = "An edge needs a pixel whose gradient is above this"},
    [SIGMA] = {"sigma", ARGUMENT_NUMBER, 0, 300, .fallback = "1",
               .summary = "Of the blur that comes first, in pixels; 0 for none"},
};

static bool check_canny(const Value *values, GError **error) {
    return values[LOW].number <= values[HIGH].number ||
           fail(error, ERROR_BAD_PIPELINE,
                "low is %g, which is above high, %g; give both, as in canny:50:150",
                values[LOW].number, values[HIGH].number);
}

static float squared_level(const Value *value, View planes) {
    const double level = value->number * image_max_sample(&planes.image) / UINT8_MAX;
    return (float)floor(level * level);
}

static bool lower_canny(Canvas *canvas, const Value *values, GError **error) {
    const View colour = canvas_colour_planes(canvas);
    Canvas smooth = *canvas;
    canvas_adopt(&smooth, colour);
    if (values[SIGMA].number > 0 &&
        !canvas_blur(&smooth, values[SIGMA].number, BORDER_NEAREST, error))
        return false;
    const Canny canny = {squared_level(&values[LOW], colour), squared_level(&values[HIGH], colour)};
    canvas_adopt_colour(
        canvas,
        canvas_run_on(canvas, &(PreparedStep){{.primitive = PRIMITIVE_CANNY, .canny = canny}, NULL},
                      canvas_planes(&smooth), NO_VIEW,
                      image_planar(canvas->width, canvas->height, 1, SAMPLE_U8)));
    return true;
}

const Operation OPERATION_CANNY = {
    .name = "canny",
    .summary = "Canny's edges, as thin white lines on black",
    .details =
        "At 8 bits this is `blur`, and then exactly OpenCV's `Canny` with `L2gradient=True`. "
        "The gradient is Sobel's, unscaled, in the colour channel where it is steepest. Weak "
        "edges are followed however far they lead. The result is grey, and alpha is kept.",
    .example = "canny:20:60",
    .arguments = ARGUMENTS(CANNY_ARGUMENTS),
    .check = check_canny,
    .lower = lower_canny,
};
