/* A canvas's way into floats and out of them, and its changes of colour there. */
#include "ops/expression.h"

/* What 16 bits would call transparent. Colour is divided by anything more. */
static const double LEAST_ALPHA = 0.5 / UINT16_MAX;

/* The stored integers stay as they are until a step needs more. */
void canvas_to_floats(Canvas *canvas) {
    if (canvas->type == SAMPLE_F32)
        return;
    if (canvas->pending.stage_count > 0)
        canvas_flush(canvas);
    canvas->integer_type = canvas->type;
    canvas->type = SAMPLE_F32;
}

void canvas_to_integers(Canvas *canvas) {
    if (canvas->type != SAMPLE_F32)
        return;
    if (canvas->view.image.type == SAMPLE_F32)
        canvas_finish(canvas, canvas->channels, canvas->integer_type);
    canvas->type = canvas->integer_type;
    canvas->is_unbounded = false;
}

bool canvas_filters_in_floats(Canvas *canvas) {
    canvas->has_filtered = true;
    if (canvas->keeps_floats)
        canvas_to_floats(canvas);
    return canvas->type == SAMPLE_F32;
}

static int32_t count_colours(int32_t channels) {
    return channels < 3 ? 1 : 3;
}

void canvas_convert_floats(Canvas *canvas, int32_t channels, SampleType type, bool premultiplied) {
    g_assert(canvas->pending.stage_count == 0);
    Program program = {.source = canvas_planes(canvas)};
    const int32_t stored = program.source.image.channels;
    const Term *alpha = stored % 2 ? NUMBER(1) : SOURCE_PLANE(stored - 1);
    const Term *shows = GREATER(alpha, NUMBER(LEAST_ALPHA));
    const bool divides = canvas->premultiplied && !premultiplied;
    const bool multiplies = premultiplied && !canvas->premultiplied;
    for (int32_t plane = 0; plane < count_colours(channels); plane++) {
        const Term *colour = SOURCE_PLANE(MIN(plane, count_colours(stored) - 1));
        program_add_plane(&program, divides      ? MASKED(QUOTIENT(colour, alpha), shows)
                                    : multiplies ? MASKED(PRODUCT(colour, alpha), alpha)
                                                 : colour);
    }
    if (channels % 2 == 0)
        program_add_plane(&program, divides ? MASKED(MINIMUM(alpha, NUMBER(1)), shows) : alpha);
    canvas->view = program_run(canvas, &program, type);
    canvas->premultiplied = premultiplied;
}

/* Straight colour, in whichever type needs no step. */
static View stored_planes(Canvas *canvas) {
    const bool is_lazy = canvas->type == SAMPLE_F32 && !canvas->premultiplied;
    canvas_finish(canvas, canvas->channels, is_lazy ? canvas->view.image.type : canvas->type);
    return canvas_planes(canvas);
}

void canvas_floats_to_grey(Canvas *canvas) {
    Program program = {.source = stored_planes(canvas)};
    program_add_plane(&program, SUM(PRODUCT(SOURCE_PLANE(0), NUMBER(0.299)),
                                    SUM(PRODUCT(SOURCE_PLANE(1), NUMBER(0.587)),
                                        PRODUCT(SOURCE_PLANE(2), NUMBER(0.114)))));
    if (canvas_has_alpha(canvas))
        program_add_plane(&program, SOURCE_PLANE(3));
    canvas_adopt(canvas, program_run(canvas, &program, SAMPLE_F32));
}

void canvas_flatten_floats(Canvas *canvas, const uint8_t background[3]) {
    Program program = {.source = stored_planes(canvas)};
    const int32_t colours = count_colours(canvas->channels);
    const Term *alpha = SOURCE_PLANE(colours);
    for (int32_t plane = 0; plane < (colour_is_grey(background) ? colours : 3); plane++) {
        const Term *colour = SOURCE_PLANE(MIN(plane, colours - 1));
        program_add_plane(&program, SUM(MASKED(PRODUCT(colour, alpha), alpha),
                                        PRODUCT(DIFFERENCE(NUMBER(1), alpha),
                                                NUMBER(background[plane] / 255.0))));
    }
    canvas_adopt(canvas, program_run(canvas, &program, SAMPLE_F32));
}

void canvas_clear_hidden_floats(Canvas *canvas) {
    const View planes = stored_planes(canvas);
    canvas_adopt(canvas, compute(canvas, MASKED(SOURCE, SOURCE_PLANE(canvas->channels - 1)), planes,
                                 NO_VIEW, SAMPLE_F32));
}

View canvas_averaged_planes(Canvas *canvas) {
    canvas->has_new_shades = true;
    canvas_to_floats(canvas);
    if (!canvas_has_alpha(canvas))
        return stored_planes(canvas);
    canvas_premultiply(canvas);
    return canvas_planes(canvas);
}

View canvas_colour_planes(Canvas *canvas) {
    if (canvas_has_alpha(canvas))
        canvas_straighten(canvas);
    return view_planes(stored_planes(canvas), 0, count_colours(canvas->channels));
}

void canvas_adopt_colour(Canvas *canvas, View colour) {
    canvas->has_new_shades = true;
    if (!canvas_has_alpha(canvas)) {
        canvas_adopt(canvas, colour);
        return;
    }
    Program program = {.source = colour, .operand = canvas->view};
    while (program.planes < colour.image.channels)
        program_add_plane(&program, SOURCE);
    program_add_plane(&program, OPERAND_PLANE(canvas->channels - 1));
    const SampleType type = colour.image.type == SAMPLE_F32 ? SAMPLE_F32 : canvas->type;
    canvas_adopt(canvas, program_run(canvas, &program, type));
}

void canvas_adopt_signed(Canvas *canvas, View colour) {
    canvas_adopt_colour(canvas, colour);
    canvas->has_filtered = true;
    canvas->is_unbounded |= canvas->keeps_floats;
}

View canvas_statistics(Canvas *canvas, View planes) {
    return canvas_run_on(canvas, &(PreparedStep){.step.primitive = PRIMITIVE_STATISTICS}, planes,
                         NO_VIEW, statistics_shape(planes.image.channels));
}
