#include "ops/tone_table.h"

#include "ops/question.h"

static Image tables_shape(View planes, ToneMethod method) {
    const Binning binning = histogram_binning(&planes.image);
    return image_planar(binning.bins, 1, binning.planes,
                        method == TONE_COUNTS ? SAMPLE_U32 : planes.image.type);
}

View tone_tables(Canvas *canvas, View planes, Histogram histogram) {
    const PreparedStep counting = {{.primitive = PRIMITIVE_HISTOGRAM, .histogram = histogram},
                                   NULL};
    return canvas_run_on(canvas, &counting, planes, NO_VIEW,
                         tables_shape(planes, histogram.method));
}

void merge_counts(const Image *total, const Image *answer) {
    uint32_t *counts = (uint32_t *)total->data;
    const uint32_t *more = (const uint32_t *)answer->data;
    for (size_t bin = 0; bin < image_bytes(total) / sizeof *counts; bin++)
        counts[bin] += MIN(more[bin], UINT32_MAX - counts[bin]);
}

static View tables_from_counts(Canvas *canvas, Histogram histogram, const uint32_t *counts,
                               Image shape) {
    const View tables = graph_add_constant(canvas->graph, shape);
    const Image filled = graph_image(canvas->graph, tables);
    for (int32_t plane = 0; plane < shape.channels; plane++, counts += shape.width)
        tone_make_table(histogram, counts, (uint32_t)shape.width, image_row(&filled, plane, 0));
    if (!canvas->on_device)
        return tables;
    const View uploaded = graph_add_image(canvas->graph, SPACE_WORKSPACE, shape);
    graph_add_step(canvas->graph, &(Step){.primitive = PRIMITIVE_UPLOAD}, tables, uploaded, NULL);
    return uploaded;
}

static View counted_planes(Canvas *canvas, bool by_luma) {
    /* Unlike canvas_straighten, this spends no step on hidden colour, which is not counted. */
    canvas_flush(canvas);
    const View planes = canvas_planes(canvas);
    if (!by_luma)
        return planes;
    Canvas grey = *canvas;
    canvas_to_grey(&grey);
    return counted_planes(&grey, false);
}

/* With tables of its own for each frame, an animation would flicker. */
void canvas_apply_tones(Canvas *canvas, Histogram histogram, bool by_luma) {
    const View planes = counted_planes(canvas, by_luma);
    if (!canvas->is_one_of_many) {
        canvas_look_up(canvas, tone_tables(canvas, planes, histogram));
        return;
    }
    const uint32_t *counts = canvas_take_answer(canvas);
    const Image shape = tables_shape(planes, histogram.method);
    if (counts)
        canvas_look_up(canvas, tables_from_counts(canvas, histogram, counts, shape));
    else
        canvas_ask(canvas, tone_tables(canvas, planes, (Histogram){.method = TONE_COUNTS}),
                   merge_counts);
}
