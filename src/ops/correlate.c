#include "ops/correlate.h"

#include "ops/expression.h"
#include "ops/quantise.h"

#include <float.h>

/* A kernel averages if its sum is at least this share of its weights' magnitudes. Below that it is
 * a detector whose sum is 0 but for the rounding of whoever typed it. */
static const double LEAST_AVERAGING_SUM = 0.01;

/* A sum this near to 1 moves no 16-bit sample by a hundredth of a level. */
static const double SUM_SLACK = 1e-7;

/* Two passes cost more for each tap than one does. They break even at about 5x5. */
static const double SEPARABLE_TAP_COST = 2.5;

/* Drops outer rows and columns of zeros, but never the anchor's. */
Window correlation_window(const Correlation *correlation) {
    const Kernel *whole = correlation->kernel;
    const int32_t centre_x = whole->width / 2, centre_y = whole->height / 2;
    int32_t left = centre_x, right = centre_x, top = centre_y, bottom = centre_y;
    for (int32_t y = 0; y < whole->height; y++) {
        for (int32_t x = 0; x < whole->width; x++) {
            if (whole->weights[y * whole->width + x] == 0)
                continue;
            left = MIN(left, x);
            right = MAX(right, x);
            top = MIN(top, y);
            bottom = MAX(bottom, y);
        }
    }
    Kernel *kernel = kernel_new(right - left + 1, bottom - top + 1);
    const bool flip = correlation->flip;
    for (int32_t y = 0; y < kernel->height; y++) {
        const double *row =
            &whole->weights[(ptrdiff_t)(flip ? bottom - y : top + y) * whole->width];
        for (int32_t x = 0; x < kernel->width; x++)
            kernel->weights[y * kernel->width + x] =
                row[flip ? right - x : left + x] / correlation->divisor;
    }
    return (Window){.kernel = kernel,
                    .anchor_x = flip ? right - centre_x : centre_x - left,
                    .anchor_y = flip ? bottom - centre_y : centre_y - top,
                    .border = correlation->border};
}

/* Splits the kernel at its largest weight. Returns the magnitude of what the product misses. */
static double factorise(const Kernel *kernel, double *row, double *column) {
    const int32_t width = kernel->width;
    const double *weights = kernel->weights;
    int32_t pivot = 0;
    for (int32_t i = 1; i < width * kernel->height; i++)
        pivot = fabs(weights[i]) > fabs(weights[pivot]) ? i : pivot;
    const int32_t pivot_x = pivot % width;

    double magnitude = 0;
    for (int32_t x = 0; x < width; x++)
        magnitude += fabs(weights[pivot - pivot_x + x]);
    magnitude = copysign(magnitude, weights[pivot]);
    for (int32_t x = 0; x < width; x++)
        row[x] = weights[pivot - pivot_x + x] / magnitude;

    double residue = 0;
    for (int32_t y = 0; y < kernel->height; y++) {
        column[y] = weights[y * width + pivot_x] / weights[pivot] * magnitude;
        for (int32_t x = 0; x < width; x++)
            residue += fabs(weights[y * width + x] - column[y] * row[x]);
    }
    return residue;
}

static bool try_two_passes(const Window *window, PreparedStep *filter) {
    const int32_t width = window->kernel->width, height = window->kernel->height;
    if (width * height < SEPARABLE_TAP_COST * (width + height))
        return false;
    double row[KERNEL_MAX_SIDE], column[KERNEL_MAX_SIDE];
    double missed = factorise(window->kernel, row, column) * window->max_sample;
    if (missed > FILTER_TOLERANCE / 2)
        return false;
    RealSeparable real = {.horizontal = {row, width, window->anchor_x},
                          .vertical = {column, height, window->anchor_y},
                          .bias = window->bias,
                          .border = window->border,
                          .max_sample = window->max_sample,
                          .tolerance = FILTER_TOLERANCE - missed};
    if (separable_filter(&real, filter) <= real.tolerance)
        return true;
    prepared_step_clear(filter);
    return false;
}

/* Returns the worst error. */
static double one_pass(const Window *window, PreparedStep *filter) {
    const Kernel *kernel = window->kernel;
    RealSum sum = {kernel->weights, kernel->width * kernel->height, window->bias,
                   window->max_sample};
    Convolve convolve = {.weights = {.width = kernel->width,
                                     .height = kernel->height,
                                     .anchor_x = window->anchor_x,
                                     .anchor_y = window->anchor_y},
                         .border = window->border};
    int32_t *table = g_new(int32_t, (size_t)sum.count);
    double error = quantise(&sum, FILTER_TOLERANCE, table, &convolve.weights);
    *filter = (PreparedStep){{.primitive = PRIMITIVE_CONVOLVE, .convolve = convolve},
                             g_bytes_new_take(table, (size_t)sum.count * sizeof *table)};
    return error;
}

/* Where the widest weights miss the tolerance, they still do while the rounded result is within a
 * level at the image's own depth. */
static bool build_filter(const Canvas *canvas, const Window *window, PreparedStep *filter,
                         GError **error) {
    double level = canvas->type == SAMPLE_U8 ? window->max_sample / 255.0 : 1;
    return try_two_passes(window, filter) || one_pass(window, filter) <= level ||
           fail(error, ERROR_BAD_PIPELINE,
                "kernel has weights up to %g, too large to compute to one level at %d bits; "
                "raise divisor, or use whole numbers",
                kernel_largest_magnitude(window->kernel), 8 * bytes_of_type(canvas->type));
}

static bool is_identity(const Kernel *kernel) {
    return kernel->width == 1 && kernel->height == 1 && kernel->weights[0] == 1;
}

FloatFilter window_float_filter(const Window *window, bool has_alpha) {
    const Kernel *kernel = window->kernel;
    const int32_t width = kernel->width, height = kernel->height;
    const Borders borders = {window->border, has_alpha};
    const double magnitude = kernel_absolute_sum(kernel);
    double row[KERNEL_MAX_SIDE], column[KERNEL_MAX_SIDE];
    const bool splits = width * height >= SEPARABLE_TAP_COST * (width + height) && magnitude > 0 &&
                        factorise(kernel, row, column) < FLT_EPSILON * magnitude;
    FloatFilter filter =
        splits ? float_filter_separable((RealTaps){row, width, window->anchor_x},
                                        (RealTaps){column, height, window->anchor_y}, borders)
               : float_filter_new(kernel->weights,
                                  (FloatConvolve){width, height, window->anchor_x, window->anchor_y,
                                                  .borders = borders});
    filter.last.step.float_convolve.bias = (float)window->bias;
    return filter;
}

/* If so, the kernel runs on premultiplied colour and on alpha; otherwise alpha stays as it is. */
static bool correlation_averages_alpha(const Correlation *correlation, const Canvas *canvas) {
    const Kernel *kernel = correlation->kernel;
    return canvas_has_alpha(canvas) && !correlation->keep_alpha && correlation->bias == 0 &&
           kernel_sum(kernel) / correlation->divisor >
               LEAST_AVERAGING_SUM * kernel_absolute_sum(kernel) / fabs(correlation->divisor);
}

/* The kernel's gain brightens or darkens colour, and leaves opacity alone. */
static void average_floats(Canvas *canvas, Window *window, double gain) {
    kernel_divide(window->kernel, gain);
    g_auto(FloatFilter) filter = window_float_filter(window, true);
    canvas_adopt(canvas, float_filter_run(canvas, &filter, canvas_averaged_planes(canvas)));
    const View colour = view_planes(canvas->view, 0, canvas->channels - 1);
    if (fabs(gain - 1) > SUM_SLACK)
        canvas_adopt_colour(canvas,
                            compute(canvas, SOURCE_TIMES(gain), colour, NO_VIEW, SAMPLE_F32));
}

static void correlate_floats(Canvas *canvas, Window *window, double bias) {
    window->bias = bias / UINT8_MAX;
    g_auto(FloatFilter) filter = window_float_filter(window, false);
    canvas_adopt_colour(canvas, float_filter_run(canvas, &filter, canvas_colour_planes(canvas)));
}

bool canvas_correlate(Canvas *canvas, const Correlation *correlation, GError **error) {
    g_auto(Window) window = correlation_window(correlation);
    Kernel *kernel = window.kernel;
    if (is_identity(kernel) && correlation->bias == 0)
        return true;
    const double sum = kernel_sum(kernel);
    const bool averages_alpha = correlation_averages_alpha(correlation, canvas);
    if (canvas_filters_in_floats(canvas)) {
        if (averages_alpha)
            average_floats(canvas, &window, sum);
        else
            correlate_floats(canvas, &window, correlation->bias);
        return true;
    }
    window.max_sample = averages_alpha ? canvas_premultiply(canvas) : canvas_straighten(canvas);
    window.bias = correlation->bias * window.max_sample / 255;

    g_auto(PreparedStep) colour = {0};
    if (!build_filter(canvas, &window, &colour, error))
        return false;
    if (!averages_alpha || fabs(sum - 1) <= SUM_SLACK) {
        canvas_filter(canvas, &colour, averages_alpha ? &colour : NULL);
        return true;
    }
    /* The kernel's gain brightens or darkens colour, and leaves opacity alone. */
    kernel_divide(kernel, sum);
    g_auto(PreparedStep) alpha = {0};
    if (!build_filter(canvas, &window, &alpha, error))
        return false;
    canvas_filter(canvas, &colour, &alpha);
    return true;
}
