/* convolve, emboss and motion: the operations that are one kernel of real weights. */
#include "ops/correlate.h"
#include "ops/operation.h"
#include "ops/quantise.h"

#include <string.h>

enum { CONVOLVE_KERNEL, CONVOLVE_DIVISOR, CONVOLVE_BIAS, CONVOLVE_FLIP, CONVOLVE_BORDER };

static const char *const DIVISOR_NAMES[] = {"sum", NULL};

static const Argument CONVOLVE_ARGUMENTS[] = {
    [CONVOLVE_KERNEL] = {"kernel", ARGUMENT_KERNEL, .summary = "The weights"},
    [CONVOLVE_DIVISOR] = {"divisor", ARGUMENT_NUMBER, -1e30, 1e30, DIVISOR_NAMES, .fallback = "1",
                          .summary = "Divides every weight; sum makes them add up to 1"},
    [CONVOLVE_BIAS] = {"bias", ARGUMENT_NUMBER, -1e6, 1e6, .fallback = "0",
                       .summary = "Added to the result, in levels"},
    [CONVOLVE_FLIP] = {"flip", ARGUMENT_BOOLEAN, .fallback = "false",
                       .summary = "Turns the kernel half round, for a true convolution"},
    [CONVOLVE_BORDER] = BORDER_ARGUMENT,
};

static double divisor_of(const Value *values) {
    const Value *divisor = &values[CONVOLVE_DIVISOR];
    return divisor->keyword == NO_KEYWORD ? divisor->number
                                          : kernel_sum(values[CONVOLVE_KERNEL].kernel);
}

static bool check_convolve(const Value *values, GError **error) {
    /* Decimal weights that cancel, such as 0.1,0.2,-0.3, leave about this much of their size. */
    const double cancelled = 1e-12;
    const Kernel *kernel = values[CONVOLVE_KERNEL].kernel;
    const double divisor = fabs(divisor_of(values));
    if (values[CONVOLVE_DIVISOR].keyword != NO_KEYWORD &&
        divisor <= cancelled * kernel_absolute_sum(kernel))
        return fail(error, ERROR_BAD_PIPELINE,
                    "divisor is sum, but the kernel adds up to 0; give a number, or leave it out");
    if (divisor == 0)
        return fail(error, ERROR_BAD_PIPELINE,
                    "divisor must not be 0; give another number, or sum");
    const double largest = kernel_largest_magnitude(kernel) / divisor;
    return largest <= QUANTISE_MAX_WEIGHT ||
           fail(error, ERROR_BAD_PIPELINE,
                "kernel weights over divisor must be from %g to %g, but one reaches %g",
                -(double)QUANTISE_MAX_WEIGHT, (double)QUANTISE_MAX_WEIGHT, largest);
}

static Correlation convolve_correlation(const Value *values) {
    return (Correlation){.kernel = values[CONVOLVE_KERNEL].kernel,
                         .divisor = divisor_of(values),
                         .bias = values[CONVOLVE_BIAS].number,
                         .flip = values[CONVOLVE_FLIP].boolean,
                         .border = (Border)values[CONVOLVE_BORDER].keyword};
}

static bool lower_convolve(Canvas *canvas, const Value *values, GError **error) {
    const Correlation correlation = convolve_correlation(values);
    return canvas_correlate(canvas, &correlation, error);
}

const Operation OPERATION_CONVOLVE = {
    .name = "convolve",
    .summary = "Applies your own kernel, as scipy.ndimage.correlate does",
    .details = "The weight at index `size / 2`, rounded down, lies on the pixel. With `flip=true` "
               "the result is that of `scipy.ndimage.convolve`, for even sizes too. Results are "
               "clipped unless they are floats, so use `bias=128` to see negative ones. A kernel "
               "of about 5x5 or more that is a row times a column runs as two passes, which is "
               "faster.\n\n`divisor` cannot be 0, and no weight may pass 1e9 after it. Fractional "
               "weights so large that 32 bits cannot keep the result within one level are refused "
               "with a 400.",
    .example = "convolve:-1,0,1/-2,0,2/-1,0,1:2:128",
    .arguments = ARGUMENTS(CONVOLVE_ARGUMENTS),
    .check = check_convolve,
    .takes_floats = always,
    .lower = lower_convolve,
};

enum { EMBOSS_BORDER };

static const Argument EMBOSS_ARGUMENTS[] = {[EMBOSS_BORDER] = BORDER_ARGUMENT};

static bool lower_emboss(Canvas *canvas, const Value *values, GError **error) {
    static const double WEIGHTS[] = {-2, -1, 0, -1, 1, 1, 0, 1, 2};
    g_autoptr(Kernel) kernel = kernel_new(3, 3);
    memcpy(kernel->weights, WEIGHTS, sizeof WEIGHTS);
    Correlation correlation = {.kernel = kernel,
                               .divisor = 1,
                               .keep_alpha = true,
                               .border = (Border)values[EMBOSS_BORDER].keyword};
    return canvas_correlate(canvas, &correlation, error);
}

const Operation OPERATION_EMBOSS = {
    .name = "emboss",
    .summary = "A relief, by the kernel -2,-1,0/-1,1,1/0,1,2",
    .example = "emboss",
    .arguments = ARGUMENTS(EMBOSS_ARGUMENTS),
    .takes_floats = always,
    .lower = lower_emboss,
};

enum { MOTION_LENGTH, MOTION_ANGLE, MOTION_BORDER };

static const Argument MOTION_ARGUMENTS[] = {
    [MOTION_LENGTH] = {"length", ARGUMENT_NUMBER, 1, KERNEL_MAX_SIDE,
                       .summary = "Of the line, in pixels"},
    [MOTION_ANGLE] = {"angle", ARGUMENT_NUMBER, -360, 360, .fallback = "0",
                      .summary = "Degrees anticlockwise from horizontal"},
    [MOTION_BORDER] = BORDER_ARGUMENT,
};

/* Walks the axis that the line follows most. Each pixel's length of the line is shared between the
 * two pixels that it passes between. */
static Kernel *line_kernel(double length, double degrees) {
    const double right = cos(degrees * G_PI / 180), down = -sin(degrees * G_PI / 180);
    const bool steep = fabs(down) > fabs(right);
    /* Rounded so that multiples of 45 degrees meet pixel centres exactly. */
    const double slope = round((steep ? right / down : down / right) * 1e9) / 1e9;
    const double half = length / 2 * fabs(steep ? down : right);
    const int32_t along = (int32_t)ceil(half - 0.5), aside = (int32_t)ceil(along * fabs(slope));

    Kernel *kernel = kernel_new(2 * (steep ? aside : along) + 1, 2 * (steep ? along : aside) + 1);
    double *centre = &kernel->weights[kernel->width * kernel->height / 2];
    const ptrdiff_t along_stride = steep ? kernel->width : 1;
    const ptrdiff_t aside_stride = steep ? 1 : kernel->width;
    for (int32_t i = -along; i <= along; i++) {
        const double covered = MIN(i + 0.5, half) - MAX(i - 0.5, -half);
        const double before = floor(i * slope), share = i * slope - before;
        double *weight = centre + i * along_stride + (ptrdiff_t)before * aside_stride;
        weight[0] = covered * (1 - share);
        if (share > 0)
            weight[aside_stride] = covered * share;
    }
    return kernel;
}

static bool lower_motion(Canvas *canvas, const Value *values, GError **error) {
    g_autoptr(Kernel) kernel =
        line_kernel(values[MOTION_LENGTH].number, values[MOTION_ANGLE].number);
    Correlation correlation = {.kernel = kernel,
                               .divisor = kernel_sum(kernel),
                               .border = (Border)values[MOTION_BORDER].keyword};
    return canvas_correlate(canvas, &correlation, error);
}

const Operation OPERATION_MOTION = {
    .name = "motion",
    .summary = "Blurs along a line through each pixel",
    .details = "The line is centred on the pixel and antialiased. At angle 0, length 5 is "
               "`1,1,1,1,1` over 5, and length 4 is `0.5,1,1,1,0.5` over 4.",
    .example = "motion:15:20",
    .arguments = ARGUMENTS(MOTION_ARGUMENTS),
    .takes_floats = always,
    .lower = lower_motion,
};
