/* The perceptual hash of Python's imagehash: which of the lowest 8x8 cosine terms of a grey 32x32
 * miniature are above their median. */
#include "measure/cosines.h"

#include <inttypes.h>
#include <stdlib.h>

enum { SIDE = 32, BITS = COSINES_MAX * COSINES_MAX };

/* A term that would be 0 but for rounding must not set a bit. */
static const double ROUNDING = 1e-10;

static void lower(Subject *subject, View *readings) {
    Canvas grey = *subject_grey(subject);
    const Scaling scaling = {SIDE, {0, SIDE}};
    canvas_resample(&grey, RESAMPLE_LANCZOS3, scaling, scaling);
    canvas_finish(&grey, 1, SAMPLE_U8);
    readings[0] = canvas_download(&grey, canvas_planes(&grey));
}

static int compare_doubles(const void *left, const void *right) {
    const double one = *(const double *)left, other = *(const double *)right;
    return (one > other) - (one < other);
}

static json_t *conclude(const Measuring *measuring G_GNUC_UNUSED, const Image *readings) {
    g_autofree SmallPlane *plane = g_new(SmallPlane, 1);
    plane->width = plane->height = SIDE;
    for (int32_t y = 0; y < SIDE; y++) {
        for (int32_t x = 0; x < SIDE; x++)
            plane->samples[y * SIDE + x] = image_row(readings, 0, y)[x];
    }
    const Cosines cosines = cosines_of(plane, 0.5);
    double sorted[BITS];
    memcpy(sorted, cosines.terms, sizeof sorted);
    qsort(sorted, BITS, sizeof *sorted, compare_doubles);
    const double median = (sorted[BITS / 2 - 1] + sorted[BITS / 2]) / 2;
    uint64_t hash = 0;
    for (int32_t bit = 0; bit < BITS; bit++)
        hash =
            hash << 1 | (cosines.terms[bit / COSINES_MAX][bit % COSINES_MAX] > median + ROUNDING);
    return json_sprintf("%016" PRIx64, hash);
}

const Measure MEASURE_PHASH = {"phash", lower, conclude};
