#include "ops/float_filter.h"

void float_filter_clear(FloatFilter *filter) {
    prepared_step_clear(&filter->first);
    prepared_step_clear(&filter->last);
}

static PreparedStep prepare(const double *weights, FloatConvolve shape) {
    FloatConvolve padded = shape;
    padded.anchor_x = whole_tap_groups(shape.anchor_x);
    const int32_t indent = padded.anchor_x - shape.anchor_x;
    padded.width = shape.width == 1 ? 1 : whole_tap_groups(indent + shape.width);
    const size_t count = (size_t)padded.width * (size_t)padded.height;
    float *table = g_new0(float, count);
    for (int32_t y = 0; y < shape.height; y++) {
        for (int32_t x = 0; x < shape.width; x++)
            table[y * padded.width + indent + x] = (float)*weights++;
    }
    return (PreparedStep){{.primitive = PRIMITIVE_FLOAT_CONVOLVE, .float_convolve = padded},
                          g_bytes_new_take(table, count * sizeof *table)};
}

FloatFilter float_filter_new(const double *weights, FloatConvolve shape) {
    return (FloatFilter){.last = prepare(weights, shape)};
}

FloatFilter float_filter_separable(RealTaps across, RealTaps down, Borders borders) {
    return (FloatFilter){
        prepare(across.weights,
                (FloatConvolve){across.count, 1, across.anchor, 0, .borders = borders}),
        prepare(down.weights, (FloatConvolve){1, down.count, 0, down.anchor, .borders = borders})};
}

FloatFilter float_filter_gaussian(double sigma, int32_t radius, Borders borders) {
    double weights[SEPARABLE_MAX_TAPS];
    const RealTaps taps = gaussian_taps(sigma, radius, weights);
    return float_filter_separable(taps, taps, borders);
}

FloatFilter float_filter_mean(int32_t radius, Borders borders) {
    return float_filter_gaussian(INFINITY, radius, borders);
}

FloatFilter float_filter_laplacian(Borders borders) {
    static const double WEIGHTS[] = {0, 1, 0, 1, -4, 1, 0, 1, 0};
    return float_filter_new(WEIGHTS, (FloatConvolve){3, 3, 1, 1, .borders = borders});
}

static View run_step(Canvas *canvas, PreparedStep prepared, View source, Meeting meeting,
                     View operand) {
    const Image *image = &source.image;
    prepared.step.float_convolve.meeting = meeting;
    return canvas_run_on(canvas, &prepared, source, operand,
                         image_planar(image->width, image->height, image->channels, SAMPLE_F32));
}

static bool may_fuse(const FloatFilter *filter) {
    const int32_t across = filter->first.step.float_convolve.width;
    const int32_t down = filter->last.step.float_convolve.height;
    return across > 1 && MAX(across, down) <= FUSED_MAX_TAPS;
}

/* One step for both axes, which halves the traffic to memory. */
static PreparedStep fuse(const FloatFilter *filter) {
    const FloatConvolve *down = &filter->last.step.float_convolve;
    Step step = filter->first.step;
    step.float_convolve.bias = down->bias;
    step.float_convolve.column_taps = down->height;
    step.float_convolve.column_anchor = down->anchor_y;
    GByteArray *table = g_bytes_unref_to_array(g_bytes_ref(filter->first.table));
    g_byte_array_append(table, g_bytes_get_data(filter->last.table, NULL),
                        (guint)g_bytes_get_size(filter->last.table));
    return (PreparedStep){step, g_byte_array_free_to_bytes(table)};
}

View float_filter_meet(Canvas *canvas, const FloatFilter *filter, View source, Meeting meeting,
                       View operand) {
    if (filter->first.table && may_fuse(filter)) {
        g_auto(PreparedStep) both = fuse(filter);
        return run_step(canvas, both, source, meeting, operand);
    }
    if (filter->first.table)
        source = run_step(canvas, filter->first, source, MEET_NOT, NO_VIEW);
    return run_step(canvas, filter->last, source, meeting, operand);
}

View float_filter_run(Canvas *canvas, const FloatFilter *filter, View source) {
    return float_filter_meet(canvas, filter, source, MEET_NOT, NO_VIEW);
}

/* The variance within the rows, plus that between their means. The mean of the squares less the
 * squared mean would lose most of a float's digits. */
Moments float_filter_moments(Canvas *canvas, const FloatFilter *filter, View source) {
    const View row_means = run_step(canvas, filter->first, source, MEET_NOT, NO_VIEW);
    const View within = run_step(canvas, filter->first, source, MEET_SPREAD, row_means);
    const View mean = run_step(canvas, filter->last, row_means, MEET_NOT, NO_VIEW);
    const View between = run_step(canvas, filter->last, row_means, MEET_SPREAD, mean);
    return (Moments){mean, run_step(canvas, filter->last, within, MEET_ADD, between)};
}
