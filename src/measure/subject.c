#include "measure/subject.h"

#include "ops/expression.h"
#include "ops/gravity.h"

#define OF_ALL_COLOURS(CHOOSE, figure)                                                             \
    CHOOSE(CHOOSE(FIGURE(figure, 0), FIGURE(figure, 1)), FIGURE(figure, 2))

static void stretch_to_integers(Canvas *canvas) {
    const View colour = canvas_colour_planes(canvas);
    const Term *low = OF_ALL_COLOURS(MINIMUM, FIGURE_MINIMUM),
               *high = OF_ALL_COLOURS(MAXIMUM, FIGURE_MAXIMUM);
    canvas_adopt_colour(canvas,
                        compute(canvas, QUOTIENT(DIFFERENCE(SOURCE, low), DIFFERENCE(high, low)),
                                colour, canvas_statistics(canvas, colour), SAMPLE_F32));
    canvas_to_integers(canvas);
}

const Canvas *subject_picture(Subject *subject) {
    if (subject->image->type != SAMPLE_F32)
        return subject->image;
    if (!subject->has_picture) {
        subject->picture = *subject->image;
        stretch_to_integers(&subject->picture);
        subject->has_picture = true;
    }
    return &subject->picture;
}

const Canvas *subject_grey(Subject *subject) {
    Canvas *grey = &subject->grey;
    if (!subject->has_grey) {
        *grey = *subject_picture(subject);
        canvas_to_grey(grey);
        grey->channels = 1;
        canvas_flush(grey);
        subject->has_grey = true;
    }
    return grey;
}

View subject_shrink(Subject *subject, ResampleFilter filter) {
    Canvas canvas = *subject_picture(subject);
    const int32_t longer = MAX(canvas.width, canvas.height), side = MIN(longer, MINIATURE_SIDE);
    const int32_t width = (int32_t)scale_side(canvas.width, side, longer);
    const int32_t height = (int32_t)scale_side(canvas.height, side, longer);
    canvas_resample(&canvas, filter, (Scaling){width, {0, width}}, (Scaling){height, {0, height}});
    canvas_finish(&canvas, IMAGE_MAX_CHANNELS, SAMPLE_U8);
    return canvas_download(&canvas, canvas_planes(&canvas));
}

View subject_miniature(Subject *subject) {
    if (!view_exists(subject->miniature))
        subject->miniature = subject_shrink(subject, RESAMPLE_BOX);
    return subject->miniature;
}
