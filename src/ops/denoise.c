#include "ops/operation.h"

enum { STRENGTH, RADIUS };

static const Argument DENOISE_ARGUMENTS[] = {
    [STRENGTH] = {"strength", ARGUMENT_NUMBER, 0.001, 255, .fallback = "10",
                  .summary = "About the noise's standard deviation, in levels"},
    [RADIUS] = {"radius", ARGUMENT_INTEGER, 1, DENOISE_MAX_RADIUS, .fallback = "10",
                .summary = "How many pixels away similar patches are sought"},
};

/* At 16 bits differences are scaled to this strength, so that faint ones survive as integers. */
static const double DEEP_STRENGTH = 20;

static bool lower_denoise(Canvas *canvas, const Value *values, GError **error G_GNUC_UNUSED) {
    const int32_t white = canvas_premultiply(canvas), side = 2 * DENOISE_PATCH_RADIUS + 1;
    const double asked = values[STRENGTH].number * white / UINT8_MAX;
    const double strength = white == UINT8_MAX ? asked : DEEP_STRENGTH;
    const int32_t samples = side * side * (canvas->channels - canvas_has_alpha(canvas));
    const Denoise denoise = {values[RADIUS].integer, (float)pow(strength / asked, 2),
                             (float)(64 / (samples * strength * strength * G_LN2))};
    canvas_run_step(canvas,
                    &(PreparedStep){{.primitive = PRIMITIVE_DENOISE, .denoise = denoise}, NULL},
                    canvas->width, canvas->height);
    return true;
}

const Operation OPERATION_DENOISE = {
    .name = "denoise",
    .summary = "Non-local means: averages the pixels whose surroundings look alike",
    .details =
        "At 8 bits this is OpenCV's `fastNlMeansDenoising`, within 1 level, with patches of "
        "7x7 that are compared in all colour channels together. `strength` is on the scale of "
        "0 to 255 at both depths, so noise of 50 in 16-bit data wants about 0.2. With alpha, "
        "colour is premultiplied and alpha is compared and averaged too. The time grows with "
        "the square of `radius`.",
    .example = "denoise:10",
    .arguments = ARGUMENTS(DENOISE_ARGUMENTS),
    .lower = lower_denoise,
};
