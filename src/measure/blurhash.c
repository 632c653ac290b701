/* BlurHash: the mean colour and a few cosine terms of linear light, as digits in base 83. */
#include "measure/cosines.h"

enum { LONG_TERMS = 4, SHORT_TERMS = 3, COLOURS = 3 };
enum { BASE = 83, PEAK_STEPS = 166, TERM_LEVELS = 19 };

static void lower(Subject *subject, View *readings) {
    readings[0] = subject_miniature(subject);
}

static void append_digits(GString *text, int32_t value, int32_t count) {
    static const char DIGITS[] = G_CSET_DIGITS G_CSET_A_2_Z G_CSET_a_2_z "#$%*+,-.:;=?@[]^_{|}~";
    if (count > 1)
        append_digits(text, value / BASE, count - 1);
    g_string_append_c(text, DIGITS[value % BASE]);
}

/* The format has no alpha, so the picture lies on white. */
static void transform(const Image *miniature, Cosines cosines[COLOURS]) {
    double light[UINT8_MAX + 1];
    for (int32_t level = 0; level <= UINT8_MAX; level++)
        light[level] = curve_at((Curve){.shape = CURVE_SRGB_TO_LINEAR}, level / 255.0);
    g_autofree SmallPlane *plane = g_new(SmallPlane, 1);
    plane->width = miniature->width;
    plane->height = miniature->height;
    for (int32_t colour = 0; colour < COLOURS; colour++) {
        for (int32_t y = 0; y < plane->height; y++) {
            const uint8_t *levels = image_row(miniature, colour, y),
                          *alpha = image_row(miniature, COLOURS, y);
            for (int32_t x = 0; x < plane->width; x++)
                plane->samples[y * plane->width + x] =
                    light[map_flatten(levels[x], alpha[x], UINT8_MAX, UINT8_MAX)];
        }
        cosines[colour] = cosines_of(plane, 0);
    }
}

static json_t *conclude(const Measuring *measuring, const Image *readings) {
    Cosines cosines[COLOURS];
    transform(readings, cosines);
    const int32_t across = measuring->width >= measuring->height ? LONG_TERMS : SHORT_TERMS;
    const int32_t count = LONG_TERMS * SHORT_TERMS;
    double terms[LONG_TERMS * SHORT_TERMS][COLOURS], largest = 0;
    int32_t mean = 0;
    for (int32_t colour = 0; colour < COLOURS; colour++) {
        const double light = CLAMP(cosines[colour].terms[0][0], 0, 1);
        mean = mean << 8 |
               (int32_t)lround(curve_at((Curve){.shape = CURVE_LINEAR_TO_SRGB}, light) * 255);
        for (int32_t index = 1; index < count; index++) {
            terms[index][colour] = 2 * cosines[colour].terms[index / across][index % across];
            largest = MAX(largest, fabs(terms[index][colour]));
        }
    }
    const int32_t peak = clamp32((int32_t)floor(largest * PEAK_STEPS - 0.5), 0, BASE - 1);
    g_autoptr(GString) text = g_string_new(NULL);
    append_digits(text, across - 1 + (count / across - 1) * 9, 1);
    append_digits(text, peak, 1);
    append_digits(text, mean, 4);
    for (int32_t index = 1; index < count; index++) {
        int32_t packed = 0;
        for (int32_t colour = 0; colour < COLOURS; colour++) {
            const double share = terms[index][colour] * PEAK_STEPS / (peak + 1);
            const double level = floor(copysign(sqrt(fabs(share)), share) * 9 + 9.5);
            packed = packed * TERM_LEVELS + clamp32((int32_t)level, 0, TERM_LEVELS - 1);
        }
        append_digits(text, packed, 2);
    }
    return json_string(text->str);
}

const Measure MEASURE_BLURHASH = {"blurhash", lower, conclude};
