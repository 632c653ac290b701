/* dog and laplace: the filters that find blobs, and whose results have both signs. */
#include "ops/float_filter.h"
#include "ops/operation.h"

enum { MAX_SIGMA = 200 };

#define BIAS_ARGUMENT                                                                              \
    {                                                                                              \
        "bias", ARGUMENT_NUMBER, -1e6, 1e6, .fallback = "0",                                       \
                                            .summary = "Added to the result, in levels"            \
    }
#define SIGNED_DETAILS                                                                             \
    " The result is in floats, and has both signs. A file of integers clips what is negative, "    \
    "so give `bias=128`, put `levels` or `autocontrast` after it, or keep the values with "        \
    "`depth=float` or a float `dtype`. Alpha is kept."

static void set_bias(FloatFilter *filter, const Value *bias) {
    filter->last.step.float_convolve.bias = (float)(bias->number / UINT8_MAX);
}

enum { DOG_SIGMA1, DOG_SIGMA2, DOG_BIAS, DOG_BORDER };

static const Argument DOG_ARGUMENTS[] = {
    [DOG_SIGMA1] = {"sigma1", ARGUMENT_NUMBER, 0, MAX_SIGMA,
                    .summary = "Of the first Gaussian, in pixels; 0 takes the image itself"},
    [DOG_SIGMA2] = {"sigma2", ARGUMENT_NUMBER, 0, MAX_SIGMA, .optional = true,
                    .summary = "Of the one that is subtracted; 1.6 times the first if left out"},
    [DOG_BIAS] = BIAS_ARGUMENT,
    [DOG_BORDER] = BORDER_ARGUMENT,
};

static double second_sigma(const Value *values) {
    return values[DOG_SIGMA2].given ? values[DOG_SIGMA2].number : 1.6 * values[DOG_SIGMA1].number;
}

static bool check_dog(const Value *values, GError **error) {
    const double second = second_sigma(values);
    return (second != values[DOG_SIGMA1].number && second <= MAX_SIGMA) ||
           fail(error, ERROR_BAD_PIPELINE,
                "sigma2 must differ from sigma1 and be at most %d, as in dog:1:2", MAX_SIGMA);
}

static bool lower_dog(Canvas *canvas, const Value *values, GError **error G_GNUC_UNUSED) {
    const Borders borders = borders_of_colour(&values[DOG_BORDER]);
    const double narrow = values[DOG_SIGMA1].number, wide = second_sigma(values);
    double weights[SEPARABLE_MAX_TAPS], negated[SEPARABLE_MAX_TAPS];
    const RealTaps taps = gaussian_taps(wide, scipy_radius(wide), weights);
    for (int32_t tap = 0; tap < taps.count; tap++)
        negated[tap] = -weights[tap];
    g_auto(FloatFilter) first = float_filter_gaussian(narrow, scipy_radius(narrow), borders);
    g_auto(FloatFilter) second =
        float_filter_separable(taps, (RealTaps){negated, taps.count, taps.anchor}, borders);
    set_bias(&second, &values[DOG_BIAS]);
    const View colour = canvas_colour_planes(canvas);
    canvas_adopt_signed(canvas, float_filter_meet(canvas, &second, colour, MEET_ADD,
                                                  float_filter_run(canvas, &first, colour)));
    return true;
}

const Operation OPERATION_DOG = {
    .name = "dog",
    .summary = "A difference of Gaussians, which keeps the details between two sizes",
    .details = "Each Gaussian is that of `scipy.ndimage.gaussian_filter`, which ends at four times "
               "sigma." SIGNED_DETAILS,
    .example = "dog:0.5:4:128",
    .arguments = ARGUMENTS(DOG_ARGUMENTS),
    .check = check_dog,
    .takes_floats = always,
    .lower = lower_dog,
};

enum { LAPLACE_SIGMA, LAPLACE_BIAS, LAPLACE_BORDER };

static const Argument LAPLACE_ARGUMENTS[] = {
    [LAPLACE_SIGMA] = {"sigma", ARGUMENT_NUMBER, 0, MAX_SIGMA, .fallback = "0",
                       .summary = "Of the Gaussian, in pixels; 0 for none"},
    [LAPLACE_BIAS] = BIAS_ARGUMENT,
    [LAPLACE_BORDER] = BORDER_ARGUMENT,
};

static View laplace_of_gaussian(Canvas *canvas, View colour, const Value *values) {
    const Borders borders = borders_of_colour(&values[LAPLACE_BORDER]);
    const double sigma = values[LAPLACE_SIGMA].number, variance = sigma * sigma;
    double weights[SEPARABLE_MAX_TAPS], second_derivative[SEPARABLE_MAX_TAPS];
    const RealTaps smooth = gaussian_taps(sigma, scipy_radius(sigma), weights);
    const RealTaps curved = {second_derivative, smooth.count, smooth.anchor};
    for (int32_t tap = 0; tap < smooth.count; tap++) {
        const double offset = tap - smooth.anchor;
        second_derivative[tap] = weights[tap] * (offset * offset / variance - 1) / variance;
    }
    g_auto(FloatFilter) across = float_filter_separable(curved, smooth, borders);
    g_auto(FloatFilter) down = float_filter_separable(smooth, curved, borders);
    set_bias(&down, &values[LAPLACE_BIAS]);
    return float_filter_meet(canvas, &down, colour, MEET_ADD,
                             float_filter_run(canvas, &across, colour));
}

static bool lower_laplace(Canvas *canvas, const Value *values, GError **error G_GNUC_UNUSED) {
    const View colour = canvas_colour_planes(canvas);
    if (scipy_radius(values[LAPLACE_SIGMA].number) > 0) {
        canvas_adopt_signed(canvas, laplace_of_gaussian(canvas, colour, values));
        return true;
    }
    g_auto(FloatFilter) filter = float_filter_laplacian(borders_of_colour(&values[LAPLACE_BORDER]));
    set_bias(&filter, &values[LAPLACE_BIAS]);
    canvas_adopt_signed(canvas, float_filter_run(canvas, &filter, colour));
    return true;
}

const Operation OPERATION_LAPLACE = {
    .name = "laplace",
    .summary = "The Laplacian of a Gaussian, which is negative in bright blobs",
    .details = "This is `scipy.ndimage.gaussian_laplace`, or with a sigma under 1/8 "
               "`scipy.ndimage.laplace`." SIGNED_DETAILS,
    .example = "laplace:0.8:128",
    .arguments = ARGUMENTS(LAPLACE_ARGUMENTS),
    .takes_floats = always,
    .lower = lower_laplace,
};
