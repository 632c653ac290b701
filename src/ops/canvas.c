#include "ops/canvas.h"

enum { ORIENTATION_TRANSPOSED = 5 }; /* in EXIF's terms */

void prepared_step_clear(PreparedStep *prepared) {
    g_bytes_unref(g_steal_pointer(&prepared->table));
}

void canvas_start(Canvas *canvas, View decoded) {
    canvas->channels = decoded.image.channels;
    canvas->type = decoded.image.type;
    canvas->is_unbounded = canvas->type == SAMPLE_F32;
    canvas->integer_type = canvas->is_unbounded ? SAMPLE_U16 : canvas->type;
    canvas->white = type_white(canvas->type);
    canvas->view = decoded;
    canvas->loaded = !decoded.image.interleaved;
    canvas->place = place_whole(decoded.image.width, decoded.image.height);
}

void canvas_stand_for(Canvas *canvas, int32_t width, int32_t height) {
    canvas->width = width;
    canvas->height = height;
    canvas->reduction = REDUCTION_TO_FIT;
}

bool canvas_has_alpha(const Canvas *canvas) {
    return canvas->channels % 2 == 0;
}

static View add_shape(Canvas *canvas, Image shape) {
    /* A lone plane may turn out to be the result, which the encoder then reads in place. */
    Space space = !canvas->on_device && shape.channels == 1 ? SPACE_HOST : SPACE_WORKSPACE;
    return graph_add_image(canvas->graph, space, shape);
}

static View add_planes(Canvas *canvas, int32_t channels, SampleType type) {
    const Image *image = &canvas->view.image;
    return add_shape(canvas, image_planar(image->width, image->height, channels, type));
}

static void advance(Canvas *canvas, const Step *step, View target) {
    graph_add_step(canvas->graph, step, canvas->view, target, NULL);
    canvas->view = target;
}

static void copy_to(Canvas *canvas, Primitive primitive, Space space, Image shape) {
    advance(canvas, &(Step){.primitive = primitive, .sideways = canvas->sideways},
            graph_add_image(canvas->graph, space, shape));
}

/* With one channel, upright planes and whole pixels are the same bytes. */
static void change_layout(Canvas *canvas, Space space, Image shape) {
    if (shape.channels == 1 && !canvas->sideways)
        canvas->view.image = shape;
    else
        copy_to(canvas, PRIMITIVE_INTERLEAVE, space, shape);
}

/* Up to a row's alignment, the padding would be no less on its side. */
static bool belongs_sideways(const Canvas *canvas, int32_t width, int32_t height) {
    return !canvas->on_device && canvas->view.image.type != SAMPLE_F32 &&
           width <= SIDEWAYS_MAX_HEIGHT && height > IMAGE_ROW_ALIGNMENT;
}

/* The place that gives the stored picture as it is. */
static Place stored_place(const Canvas *canvas) {
    const Image *image = &canvas->view.image;
    return canvas->sideways ? place_whole(image->height, image->width)
                            : place_whole(image->width, image->height);
}

/* Planes like the stored ones, for a picture of this size. */
static Image planes_for(const Canvas *canvas, int32_t width, int32_t height, bool sideways) {
    const Image *image = &canvas->view.image;
    return image_planar(sideways ? height : width, sideways ? width : height, image->channels,
                        image->type);
}

static void load(Canvas *canvas) {
    if (canvas->loaded)
        return;
    const Image image = canvas->view.image;
    if (canvas->on_device)
        copy_to(canvas, PRIMITIVE_UPLOAD, SPACE_WORKSPACE, image);
    canvas->sideways = belongs_sideways(canvas, image.width, image.height);
    change_layout(canvas, SPACE_WORKSPACE,
                  planes_for(canvas, image.width, image.height, canvas->sideways));
    canvas->loaded = true;
}

static void unload(Canvas *canvas) {
    if (!canvas->loaded)
        return;
    const Image image = canvas->view.image;
    const Place whole = stored_place(canvas);
    Image shape = image_interleaved(whole.x.size, whole.y.size, image.channels, image.type);
    change_layout(canvas, canvas->on_device ? SPACE_WORKSPACE : SPACE_HOST, shape);
    if (canvas->on_device)
        copy_to(canvas, PRIMITIVE_DOWNLOAD, SPACE_HOST, shape);
    canvas->loaded = canvas->sideways = false;
}

/* Margins lie only beyond the source, since padding runs the moves before it. */
static Step place_floats(const Place *place) {
    Step step = {.primitive = PRIMITIVE_PROJECT, .projection = {.matrix[2][2] = 1}};
    double(*rows)[3] = step.projection.matrix;
    rows[place->transposes][0] = place->x.direction;
    rows[place->transposes][2] = place->x.origin;
    rows[!place->transposes][1] = place->y.direction;
    rows[!place->transposes][2] = place->y.origin;
    for (int32_t plane = 0; plane < IMAGE_MAX_CHANNELS; plane++)
        step.projection.background[plane] = (float)place->background[plane] / UINT16_MAX;
    return step;
}

static void run_place(Canvas *canvas, Place place, bool sideways) {
    const Image shape = planes_for(canvas, place.x.size, place.y.size, sideways);
    place.transposes ^= canvas->sideways;
    if (sideways)
        place_orient(&place, ORIENTATION_TRANSPOSED);
    const Step step = shape.type == SAMPLE_F32
                          ? place_floats(&place)
                          : (Step){.primitive = PRIMITIVE_PLACE, .place = place};
    advance(canvas, &step, add_shape(canvas, shape));
    canvas->sideways = sideways;
}

static void store_as(Canvas *canvas, bool sideways) {
    load(canvas);
    if (canvas->sideways != sideways)
        run_place(canvas, stored_place(canvas), sideways);
}

static void note_filter(Canvas *canvas, Primitive primitive) {
    canvas->has_new_shades |= primitive != PRIMITIVE_MEDIAN && primitive != PRIMITIVE_EXTREME &&
                              primitive != PRIMITIVE_FOOTPRINT;
}

View canvas_run_on(Canvas *canvas, const PreparedStep *prepared, View source, View operand,
                   Image shape) {
    const View target = add_shape(canvas, shape);
    graph_add_step(canvas->graph, &prepared->step, source, target, prepared->table);
    if (view_exists(operand))
        graph_add_operand(canvas->graph, operand);
    return target;
}

void canvas_adopt(Canvas *canvas, View planes) {
    if (planes.image.type == SAMPLE_F32)
        canvas_to_floats(canvas);
    canvas->view = planes;
    canvas->channels = planes.image.channels;
    canvas->place = place_whole(planes.image.width, planes.image.height);
}

void canvas_run_step(Canvas *canvas, const PreparedStep *prepared, int32_t width, int32_t height) {
    note_filter(canvas, prepared->step.primitive);
    store_as(canvas, false);
    canvas_adopt(canvas, canvas_run_on(canvas, prepared, canvas->view, NO_VIEW,
                                       planes_for(canvas, width, height, false)));
}

void canvas_blend(Canvas *canvas, Canvas *mark, Blend blend) {
    canvas_flush(canvas);
    canvas_flush(mark);
    const View planes = canvas_planes(mark);
    canvas_run_step(canvas, &(PreparedStep){{.primitive = PRIMITIVE_BLEND, .blend = blend}, NULL},
                    canvas->width, canvas->height);
    graph_add_operand(canvas->graph, planes);
}

View canvas_measure(Canvas *canvas, const PreparedStep *prepared, size_t bytes) {
    store_as(canvas, false);
    View target = graph_add_image(canvas->graph, SPACE_WORKSPACE, image_of_bytes(bytes));
    graph_add_step(canvas->graph, &prepared->step, canvas->view, target, prepared->table);
    return target;
}

static bool keeps_axis(const PlaceAxis *axis, int32_t side) {
    return axis->size == side && axis->first == 0 && axis->end == side && axis->direction > 0;
}

/* Runs the pending moves in one step, or in none. */
static void move(Canvas *canvas) {
    const Place place = canvas->place, whole = stored_place(canvas);
    if (!place.transposes && keeps_axis(&place.x, whole.x.size) &&
        keeps_axis(&place.y, whole.y.size))
        return;
    load(canvas);
    run_place(canvas, place, belongs_sideways(canvas, place.x.size, place.y.size));
    canvas->place = place_whole(place.x.size, place.y.size);
}

static uint32_t pending_top(const Canvas *canvas) {
    const Pending *pending = &canvas->pending;
    return pending->stage_count > 0 ? pending->stages[pending->stage_count - 1].top
                                    : (uint32_t)image_max_sample(&canvas->view.image);
}

static MapStage *append_stage(Pending *pending, MapKind kind, uint32_t top) {
    g_assert(pending->stage_count < PENDING_MAX_STAGES);
    MapStage *stage = &pending->stages[pending->stage_count++];
    *stage = (MapStage){.kind = kind, .top = top};
    return stage;
}

/* Makes the pending stages end in straight colour of this depth. */
static void reach_depth(Canvas *canvas, SampleType type) {
    Pending *pending = &canvas->pending;
    if (pending->stage_count == 0 && canvas->premultiplied)
        append_stage(pending, MAP_UNPREMULTIPLY, UINT16_MAX);
    const uint32_t top = type == SAMPLE_U8 ? UINT8_MAX : UINT16_MAX;
    if (top != pending_top(canvas))
        append_stage(pending, type == SAMPLE_U8 ? MAP_NARROW : MAP_WIDEN, top);
}

MapStage *canvas_add_stage(Canvas *canvas, MapKind kind) {
    /* Flattening ends the work that alpha was given 16 bits for, so it keeps them. */
    const bool stays_wide = kind == MAP_FLATTEN && pending_top(canvas) == UINT16_MAX;
    reach_depth(canvas, stays_wide ? SAMPLE_U16 : canvas->type);
    return append_stage(&canvas->pending, kind, pending_top(canvas));
}

static GBytes *write_stages(const Pending *pending) {
    GByteArray *table = g_byte_array_new();
    g_byte_array_append(table, (const guint8 *)pending->stages,
                        (guint)pending->stage_count * sizeof(MapStage));
    const Formula *formula = pending->formulas;
    for (int32_t index = 0; index < pending->stage_count; index++) {
        MapStage *stage = (MapStage *)table->data + index;
        if (stage->kind == MAP_FORMULA) {
            stage->formula_offset = table->len;
            formula_write(formula++, stage->top, table);
        }
    }
    return g_byte_array_free_to_bytes(table);
}

static void run_stages(Canvas *canvas, int32_t channels, SampleType type) {
    Pending *pending = &canvas->pending;
    load(canvas);
    g_autoptr(GBytes) table = write_stages(pending);
    const View target = add_planes(canvas, channels, type);
    graph_add_step(canvas->graph,
                   &(Step){.primitive = PRIMITIVE_MAP, .map = {pending->stage_count}}, canvas->view,
                   target, table);
    if (pending->looks_up)
        graph_add_operand(canvas->graph, pending->tables);
    canvas->view = target;
    pending->stage_count = pending->formula_count = 0;
    pending->looks_up = false;
}

/* Runs the pending moves, and then the pending stages and the change of form in one step, or in
 * none. */
static void convert(Canvas *canvas, int32_t channels, SampleType type, bool premultiplied) {
    move(canvas);
    const Image *image = &canvas->view.image;
    if (canvas->pending.stage_count == 0 && image->channels == channels && image->type == type &&
        canvas->premultiplied == premultiplied)
        return;
    if (type == SAMPLE_F32 || image->type == SAMPLE_F32) {
        canvas_convert_floats(canvas, channels, type, premultiplied);
        return;
    }
    reach_depth(canvas, type);
    if (premultiplied)
        append_stage(&canvas->pending, MAP_PREMULTIPLY, UINT16_MAX);
    run_stages(canvas, channels, type);
    canvas->premultiplied = premultiplied;
}

int32_t canvas_premultiply(Canvas *canvas) {
    bool alpha = canvas_has_alpha(canvas);
    load(canvas);
    convert(canvas, canvas->channels,
            alpha && canvas->type == SAMPLE_U8 ? SAMPLE_U16 : canvas->type, alpha);
    return image_max_sample(&canvas->view.image);
}

int32_t canvas_straighten(Canvas *canvas) {
    if (canvas_has_alpha(canvas) && canvas->type == SAMPLE_F32)
        canvas_clear_hidden_floats(canvas);
    else if (canvas_has_alpha(canvas))
        canvas_add_stage(canvas, MAP_CLEAR_HIDDEN);
    load(canvas);
    convert(canvas, canvas->channels, canvas->type, false);
    return image_max_sample(&canvas->view.image);
}

static PreparedStep identity_filter(void) {
    static const int32_t ONE = 1;
    Convolve convolve = {.weights = {.width = 1, .height = 1, .digits = 1}};
    return (PreparedStep){{.primitive = PRIMITIVE_CONVOLVE, .convolve = convolve},
                          g_bytes_new_static(&ONE, sizeof ONE)};
}

static Border *border_of(Step *step) {
    switch (step->primitive) {
    case PRIMITIVE_SEPARABLE:
        return &step->separable.border;
    case PRIMITIVE_MEDIAN:
        return &step->median.border;
    case PRIMITIVE_EXTREME:
        return &step->extreme.border;
    default:
        g_assert(step->primitive == PRIMITIVE_CONVOLVE);
        return &step->convolve.border;
    }
}

/* Returns whether that changed the step. */
static bool continue_alpha(Step *step) {
    Border *border = border_of(step);
    const Border before = *border;
    *border = border_for_alpha(before);
    return *border != before;
}

static void filter_planes(Canvas *canvas, const PreparedStep *filter, View target, int32_t first,
                          int32_t count) {
    Step step = filter->step;
    step.sideways = canvas->sideways;
    note_filter(canvas, step.primitive);
    graph_add_step(canvas->graph, &step, view_planes(canvas->view, first, count),
                   view_planes(target, first, count), filter->table);
}

static void filter_with_alpha(Canvas *canvas, const PreparedStep *colour, const PreparedStep *alpha,
                              View target) {
    PreparedStep adjusted = *alpha;
    bool apart = continue_alpha(&adjusted.step) || alpha != colour;
    filter_planes(canvas, colour, target, 0, canvas->channels - apart);
    if (apart)
        filter_planes(canvas, &adjusted, target, canvas->channels - 1, 1);
}

/* Returns the planes for the filter's result. */
static View start_filter(Canvas *canvas) {
    store_as(canvas, belongs_sideways(canvas, canvas->width, canvas->height));
    return add_planes(canvas, canvas->channels, canvas->view.image.type);
}

void canvas_run_filter(Canvas *canvas, const PreparedStep *prepared) {
    const View target = start_filter(canvas);
    filter_planes(canvas, prepared, target, 0, canvas->channels);
    canvas->view = target;
}

void canvas_filter(Canvas *canvas, const PreparedStep *colour, const PreparedStep *alpha) {
    const View target = start_filter(canvas);
    if (!canvas_has_alpha(canvas)) {
        filter_planes(canvas, colour, target, 0, canvas->channels);
    } else if (alpha) {
        filter_with_alpha(canvas, colour, alpha, target);
    } else {
        g_auto(PreparedStep) identity = identity_filter();
        filter_with_alpha(canvas, colour, &identity, target);
    }
    canvas->view = target;
}

void canvas_finish(Canvas *canvas, int32_t channels, SampleType type) {
    convert(canvas, channels, type, false);
}

void canvas_flush(Canvas *canvas) {
    canvas_finish(canvas, canvas->channels, canvas->type);
}

void canvas_settle(Canvas *canvas) {
    load(canvas);
    /* A reduced side's last sample is partial, and the place remembers which end that is. Alpha may
     * keep more bits through the pending stages than the canvas's depth. */
    if (canvas->reduction == 1 && canvas->view.image.channels % 2 == 1 && !canvas_has_alpha(canvas))
        canvas_flush(canvas);
}

View canvas_planes(Canvas *canvas) {
    store_as(canvas, false);
    return canvas->view;
}

View canvas_host_pixels(Canvas *canvas) {
    unload(canvas);
    return canvas->view;
}

View canvas_download(const Canvas *canvas, View view) {
    if (!canvas->on_device)
        return view;
    const View copy = graph_add_image(canvas->graph, SPACE_HOST, view.image);
    graph_add_step(canvas->graph, &(Step){.primitive = PRIMITIVE_DOWNLOAD}, view, copy, NULL);
    return copy;
}

void canvas_pick_channel(Canvas *canvas, int32_t channel) {
    canvas->view = view_planes(canvas_planes(canvas), channel, 1);
    canvas->channels = 1;
}
