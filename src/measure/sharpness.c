/* sharpness: the variance of the Laplacian. */
#include "measure/subject.h"
#include "ops/expression.h"
#include "ops/float_filter.h"

static void lower_sharpness(Subject *subject, View *readings) {
    Canvas grey = *subject_grey(subject);
    g_auto(FloatFilter) laplacian = float_filter_laplacian((Borders){.border = BORDER_MIRROR});
    const View curvature = float_filter_run(&grey, &laplacian, canvas_planes(&grey));
    readings[0] = canvas_download(&grey, canvas_statistics(&grey, curvature));
}

/* To a thousandth, which also hides the floats' rounding on a flat image. */
static json_t *conclude_sharpness(const Measuring *measuring G_GNUC_UNUSED, const Image *readings) {
    const double variance =
        tally_variance(&statistics_of(readings, 0)->tally) * UINT8_MAX * UINT8_MAX;
    return json_real(round(variance * 1000) / 1000);
}

const Measure MEASURE_SHARPNESS = {"sharpness", lower_sharpness, conclude_sharpness};
