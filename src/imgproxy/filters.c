#include "imgproxy/filters.h"

#include "ops/separable.h"

/* A Gaussian ends where it falls under these shares of its peak, which counts as PEAK_WEIGHT. */
static const double BLUR_CUT = 0.2, SHARPEN_CUT = 0.1, PEAK_WEIGHT = 20;

/* On lightness from 0 to 1: a difference from the blur counts from KNEE on, SLOPE times over. */
static const double KNEE = 0.02, SLOPE = 3, MOST_BRIGHTENING = 0.1, MOST_DARKENING = 0.2;

static int32_t radius_of(double sigma, double cut) {
    return (int32_t)(sigma * sqrt(-2 * log(cut)));
}

static PreparedStep gaussian(Canvas *canvas, double sigma, double cut, int32_t result_bits) {
    const int32_t radius = radius_of(sigma, cut);
    double weights[SEPARABLE_MAX_TAPS], total = 0;
    for (int32_t tap = -radius; tap <= radius; tap++)
        total += weights[radius + tap] =
            rint(PEAK_WEIGHT * exp(-0.5 * tap * tap / (sigma * sigma)));
    for (int32_t tap = -radius; tap <= radius; tap++)
        weights[radius + tap] /= total;
    const RealTaps taps = {weights, 2 * radius + 1, radius};
    PreparedStep filter = {0};
    separable_filter(&(RealSeparable){taps, taps, .border = BORDER_NEAREST,
                                      .max_sample = canvas_premultiply(canvas),
                                      .result_bits = result_bits, .tolerance = FILTER_TOLERANCE},
                     &filter);
    return filter;
}

static void blur(Canvas *canvas, double sigma, double cut) {
    g_auto(PreparedStep) filter = gaussian(canvas, sigma, cut, 0);
    canvas_filter(canvas, &filter, &filter);
}

void blur_like_libvips(Canvas *canvas, double sigma) {
    if (radius_of(sigma, BLUR_CUT) > 0)
        blur(canvas, sigma, BLUR_CUT);
}

static void average(Canvas *canvas, Canvas *other) {
    canvas_blend(canvas, other,
                 (Blend){{0, canvas->width}, {0, canvas->height}, .strength = blend_strength(0.5)});
}

/* From half the difference to the whole boost, each with zero at middle grey. Red holds the
 * brightening and green the darkening, as shares of their limits, so that clamping applies those.
 */
static Formula boost_curve(void) {
    const double up = SLOPE / MOST_BRIGHTENING, down = SLOPE / MOST_DARKENING;
    const ColourMatrix apart = {
        {{2 * up, 0, 0, -up * (1 + KNEE)}, {-2 * down, 0, 0, down * (1 - KNEE)}}};
    ColourMatrix together;
    for (int32_t row = 0; row < MAP_COLOURS; row++)
        memcpy(together.rows[row], (double[]){MOST_BRIGHTENING, -MOST_DARKENING, 0, 0.5},
               sizeof together.rows[row]);
    return (Formula){2, {apart, together}, .is_mild = true};
}

/* No primitive adds two images, so each sum is a blend of halves, at 16 bits. */
static void sharpen_lightness(Canvas *canvas, double sigma) {
    const SampleType type = canvas->type;
    canvas_premultiply(canvas);
    Canvas boost = *canvas;
    boost.type = SAMPLE_U16;
    canvas_to_grey(&boost);
    canvas_premultiply(&boost);
    Canvas blurred = boost;
    blur(&blurred, sigma, SHARPEN_CUT);
    canvas_invert(&blurred);
    average(&boost, &blurred);
    const Formula curve = boost_curve();
    canvas_apply_formula(&boost, &curve);

    canvas->type = SAMPLE_U16;
    average(canvas, &boost);
    canvas_apply_formula(canvas, &(Formula){1, {colour_matrix_uniform(2, -0.5)}, .is_mild = true});
    canvas->type = type;
}

/* A blend would weigh by alpha, so this is the plain unsharp mask that comes nearest. */
static void sharpen_channels(Canvas *canvas, double sigma) {
    enum { BLURRED_BITS = 8 };
    g_auto(PreparedStep) filter = gaussian(canvas, sigma, SHARPEN_CUT, BLURRED_BITS);
    Separable *separable = &filter.step.separable;
    separable->finish = FINISH_SHARPEN;
    separable->amount = 1 << SHARPEN_AMOUNT_BITS;
    separable->threshold = (int32_t)(KNEE * (UINT16_MAX << BLURRED_BITS));
    canvas_filter(canvas, &filter, &filter);
}

void sharpen_like_libvips(Canvas *canvas, double sigma) {
    if (radius_of(sigma, SHARPEN_CUT) == 0)
        return;
    if (canvas_has_alpha(canvas))
        sharpen_channels(canvas, sigma);
    else
        sharpen_lightness(canvas, sigma);
}
