/* stats: each channel's mean, deviation, extremes and histogram. */
#include "measure/subject.h"
#include "ops/expression.h"

enum { TALLIES, COUNTS };

/* The planes are counted apart, since a histogram of them all would leave out what alpha hides. */
static View count_all(Canvas *canvas, View planes) {
    const int32_t channels = planes.image.channels, bins = image_max_sample(&planes.image) + 1;
    const View counts = graph_add_image(canvas->graph, SPACE_WORKSPACE,
                                        image_planar(bins, 1, channels, SAMPLE_U32));
    const Step counting = {.primitive = PRIMITIVE_HISTOGRAM, .histogram.method = TONE_COUNTS};
    for (int32_t first = 0, count; first < channels; first += count) {
        count = channels - first >= 3 ? 3 : 1;
        graph_add_step(canvas->graph, &counting, view_planes(planes, first, count),
                       view_planes(counts, first, count), NULL);
    }
    return counts;
}

static void lower_stats(Subject *subject, View *readings) {
    Canvas canvas = *subject->image;
    View planes = canvas_planes(&canvas);
    const View statistics = canvas_statistics(&canvas, planes);
    const Term *low = FIGURE(FIGURE_MINIMUM, OWN_PLANE), *high = FIGURE(FIGURE_MAXIMUM, OWN_PLANE);
    if (canvas.type == SAMPLE_F32)
        planes = compute(&canvas, QUOTIENT(DIFFERENCE(FINITE(SOURCE), low), DIFFERENCE(high, low)),
                         planes, statistics, SAMPLE_U16);
    readings[TALLIES] = canvas_download(&canvas, statistics);
    readings[COUNTS] = canvas_download(&canvas, count_all(&canvas, planes));
}

/* What is not finite was counted as 0. */
static json_t *describe_histogram(const Image *counts, int32_t plane, json_int_t missing) {
    const uint32_t *next = (const uint32_t *)image_row(counts, plane, 0);
    json_t *histogram = json_array();
    for (int32_t bin = 0; bin < COARSE_BINS; bin++) {
        json_int_t count = bin == 0 ? -missing : 0;
        for (int32_t level = 0; level < counts->width / COARSE_BINS; level++)
            count += *next++;
        json_array_append_new(histogram, json_integer(count));
    }
    return histogram;
}

/* From the levels in which the image was decoded to its file's own. */
static double own_scale(const Measuring *measuring) {
    return (double)measuring->white / type_white(measuring->type);
}

static json_t *describe_extreme(const Measuring *measuring, float sample, uint32_t place) {
    const uint32_t width = (uint32_t)measuring->width;
    json_t *value = measuring->type == SAMPLE_F32
                        ? json_real(sample)
                        : json_integer(lround(sample * own_scale(measuring)));
    return value ? json_pack("{so si si}", "value", value, "x", (int)(place % width), "y",
                             (int)(place / width))
                 : NULL;
}

/* A channel with no finite sample has nulls, since jansson makes no NaN. */
static json_t *conclude_stats(const Measuring *measuring, const Image *readings) {
    const double scale = own_scale(measuring);
    json_t *planes = json_array();
    for (int32_t plane = 0; plane < readings[TALLIES].channels; plane++) {
        const Tally *tally = &statistics_of(&readings[TALLIES], plane)->tally;
        const json_int_t missing = (json_int_t)measuring->width * measuring->height - tally->count;
        json_array_append_new(
            planes,
            json_pack("{so? so? so? so? so* so}", "mean",
                      json_real(tally->sum / tally->count * scale), "std",
                      tally->count ? json_real(sqrt(tally_variance(tally)) * scale) : NULL, "min",
                      describe_extreme(measuring, tally->minimum, tally->minimum_at), "max",
                      describe_extreme(measuring, tally->maximum, tally->maximum_at), "missing",
                      measuring->type == SAMPLE_F32 ? json_integer(missing) : NULL, "histogram",
                      describe_histogram(&readings[COUNTS], plane, missing)));
    }
    return planes;
}

const Measure MEASURE_STATS = {"stats", lower_stats, conclude_stats};
