/* Each rendition goes on from a copy of the shared canvas. Thumbnails are made from the largest
 * down, so that a small one can start from a larger one and not read the whole picture again. */
#include "plan/drawing.h"
#include "plan/lowering.h"

typedef struct {
    int32_t index;
    Size least; /* as least_source gives */
} Turn;

static int compare_turns(const void *left, const void *right) {
    const Turn *one = left, *other = right;
    const int64_t excess = other->least.width - one->least.width;
    return excess ? (excess > 0 ? 1 : -1) : one->index - other->index;
}

/* `copies` has the shared canvas, and then ever smaller ones. */
static const Canvas *smallest_source(const GArray *copies, Size least) {
    for (guint index = copies->len - 1; index > 0 && least.width > 0; index--) {
        const Canvas *copy = &g_array_index(copies, Canvas, index);
        if (copy->view.image.width >= least.width && copy->view.image.height >= least.height)
            return copy;
    }
    return &g_array_index(copies, Canvas, 0);
}

/* A thumbnail serves others if it is the whole picture made smaller, neither cropped nor padded. */
static void offer_thumbnail(GArray *copies, const Canvas *thumbnail, Size least) {
    const Canvas *whole = &g_array_index(copies, Canvas, 0);
    const Image *stored = &thumbnail->view.image;
    const int32_t width = whole->width, height = whole->height;
    if (thumbnail->asks || thumbnail->channels != whole->channels || thumbnail->width >= width ||
        thumbnail->width != stored->width || thumbnail->height != stored->height ||
        SOURCE_MARGIN * stored->width != least.width ||
        SOURCE_MARGIN * stored->height != least.height)
        return;
    g_array_append_vals(copies, thumbnail, 1);
    canvas_stand_for(&g_array_index(copies, Canvas, copies->len - 1), width, height);
}

/* `start` is the canvas before the shared operations. Their filters are run again for a rendition
 * of floats, if they have rounded for the others. */
static bool lower_turn(const Lowering *lowering, Turn turn, const Canvas *start, GArray *copies,
                       Canvas *canvas, GError **error) {
    const Pipeline *pipeline = lowering->pipeline;
    const Rendition *rendition = pipeline_rendition(pipeline, (guint)turn.index);
    const Pipeline *own = rendition->pipeline;
    Value output[OUTPUT_KEY_COUNT];
    rendition_output(pipeline, own, output);
    lowering->plan->results[turn.index].name = rendition->name;

    const GSList *answers = canvas->answers;
    const Canvas *whole = &g_array_index(copies, Canvas, 0);
    const bool has_floats = output_has_floats(output);
    const bool starts_anew = has_floats && whole->has_filtered && !whole->keeps_floats;
    *canvas = starts_anew ? *start : *smallest_source(copies, turn.least);
    canvas->answers = answers;
    canvas->keeps_floats = has_floats;
    if (starts_anew && !lower_calls(pipeline->calls, pipeline->call_count, canvas, error))
        return rendition_blame(rendition->name, error);
    set_background(canvas, output);
    if (!canvas->asks)
        drawing_prepare(own, canvas);
    const int32_t first = turn.least.width > 0;
    if (!lower_calls(own->calls, first, canvas, error))
        return rendition_blame(rendition->name, error);
    if (!starts_anew)
        offer_thumbnail(copies, canvas, turn.least);
    const Branch rest = {own->calls + first, own->call_count - first, output, turn.index};
    return lower_branch(lowering, &rest, canvas, error) || rendition_blame(rendition->name, error);
}

static bool has_integers(const Value *output) {
    return !output_has_floats(output);
}

bool lower_renditions(const Lowering *lowering, Canvas *shared, GError **error) {
    const Plan *plan = lowering->plan;
    const Pipeline *pipeline = lowering->pipeline;
    const Canvas start = *shared;
    shared->keeps_floats = !pipeline_any_output(pipeline, has_integers);
    if (!lower_calls(pipeline->calls, pipeline->call_count, shared, error))
        return false;
    if (shared->asks)
        return true;
    Turn turns[PIPELINE_MAX_RENDITIONS];
    for (int32_t index = 0; index < plan->result_count; index++) {
        const Pipeline *own = pipeline_rendition(pipeline, (guint)index)->pipeline;
        turns[index] = (Turn){index, least_source(own, shared->width, shared->height)};
    }
    qsort(turns, (size_t)plan->result_count, sizeof *turns, compare_turns);

    canvas_settle(shared);
    g_autoptr(GArray) copies = g_array_new(false, false, sizeof(Canvas));
    g_array_append_vals(copies, shared, 1);
    for (int32_t turn = 0; turn < plan->result_count && !shared->asks; turn++) {
        if (!lower_turn(lowering, turns[turn], &start, copies, shared, error))
            return false;
    }
    return true;
}
