/* deconvolve: the method of Richardson and Lucy. */
#include "ops/correlate.h"
#include "ops/expression.h"
#include "ops/operation.h"

enum { SIGMA, ITERATIONS, KERNEL, BORDER };
enum { MAX_ITERATIONS = 200, STEPS_IN_AN_ITERATION = 4 };

/* A plan's steps lie outside host-memory, so a pipeline cannot have any number. */
enum { MAX_STEPS = (MAX_ITERATIONS + 100) * STEPS_IN_AN_ITERATION };

static const Argument DECONVOLVE_ARGUMENTS[] = {
    [SIGMA] = {"sigma", ARGUMENT_NUMBER, 0.2, 50, .optional = true,
               .summary = "Of the Gaussian blur to undo, in pixels"},
    [ITERATIONS] = {"iterations", ARGUMENT_INTEGER, 1, MAX_ITERATIONS, .fallback = "10",
                    .summary = "More give more detail, and more noise"},
    [KERNEL] = {"kernel", ARGUMENT_KERNEL, .optional = true,
                .summary = "The blur's point spread function, in place of sigma"},
    [BORDER] = BORDER_ARGUMENT,
};

static bool check_deconvolve(const Value *values, GError **error) {
    if (values[SIGMA].given == values[KERNEL].given)
        return fail(error, ERROR_BAD_PIPELINE,
                    "give either sigma or kernel, as in deconvolve:2 or deconvolve:kernel=1,2,1");
    const Kernel *kernel = values[KERNEL].kernel;
    return !kernel ||
           (kernel_sum(kernel) > 0 && kernel_sum(kernel) == kernel_absolute_sum(kernel)) ||
           fail(error, ERROR_BAD_PIPELINE, "kernel must have a weight above 0, and none below");
}

static FloatFilter spread_filter(const Canvas *canvas, const Value *values, bool flip) {
    const Borders borders = borders_of_all(canvas, &values[BORDER]);
    const Kernel *kernel = values[KERNEL].kernel;
    if (!kernel)
        return float_filter_gaussian(values[SIGMA].number, scipy_radius(values[SIGMA].number),
                                     borders);
    g_auto(Window) window = correlation_window(
        &(Correlation){kernel, kernel_sum(kernel), .flip = flip, .border = borders.border});
    return window_float_filter(&window, borders.has_alpha);
}

static bool lower_deconvolve(Canvas *canvas, const Value *values, GError **error) {
    const int32_t iterations = values[ITERATIONS].integer;
    if (graph_step_count(canvas->graph) + iterations * STEPS_IN_AN_ITERATION > MAX_STEPS)
        return fail(error, ERROR_BAD_PIPELINE,
                    "the pipeline has too many steps; keep to %d iterations in all",
                    MAX_ITERATIONS);
    g_auto(FloatFilter) blur = spread_filter(canvas, values, true);
    g_auto(FloatFilter) mirrored = spread_filter(canvas, values, false);
    blur.last.step.float_convolve.bias = 1e-12f; /* so that nothing is divided by 0 */
    View observed = canvas_averaged_planes(canvas);
    if (observed.image.type == SAMPLE_F32)
        observed = compute(canvas, MAXIMUM(SOURCE, NUMBER(0)), observed, NO_VIEW, SAMPLE_F32);
    View estimate = compute(canvas, NUMBER(0.5), observed, NO_VIEW, SAMPLE_F32);
    for (int32_t iteration = 0; iteration < iterations; iteration++) {
        const View ratios = float_filter_meet(canvas, &blur, estimate, MEET_DIVIDE, observed);
        estimate = float_filter_meet(canvas, &mirrored, ratios, MEET_MULTIPLY, estimate);
    }
    canvas_adopt(canvas, estimate);
    return true;
}

const Operation OPERATION_DECONVOLVE = {
    .name = "deconvolve",
    .summary = "Undoes a known blur, by the method of Richardson and Lucy",
    .details =
        "With `border=constant` this is scikit-image's `richardson_lucy`, whose edges ring. A "
        "Gaussian ends at four times sigma. A kernel is divided by its sum, and its weight at "
        "index `size / 2`, rounded down, lies on the pixel. Samples below 0 count as 0. Colour "
        "is weighed by alpha.",
    .example = "deconvolve:1.5:40",
    .arguments = ARGUMENTS(DECONVOLVE_ARGUMENTS),
    .check = check_deconvolve,
    .takes_floats = always,
    .lower = lower_deconvolve,
};
