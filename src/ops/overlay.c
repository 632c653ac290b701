#include "ops/overlay.h"

#include <string.h>

bool placement_check(const Value *values, GError **error) {
    if (values[PLACEMENT_TILE].boolean &&
        MIN(values[PLACEMENT_X].integer, values[PLACEMENT_Y].integer) < 0)
        return fail(error, ERROR_BAD_PIPELINE,
                    "with tile, x and y are the gaps between copies; give them from 0 to %d",
                    IMAGE_MAX_SIDE);
    return true;
}

static MarkAxis align(int32_t side, int32_t size, Alignment alignment, int32_t offset, bool tiles) {
    return (MarkAxis){align_moved(alignment, side, size, tiles ? 0 : offset), size,
                      tiles ? size + offset : 0};
}

MarkArea placement_find(const Canvas *canvas, Size size, Gravity gravity, const Value *values) {
    const bool tiles = values[PLACEMENT_TILE].boolean;
    return (MarkArea){
        align(canvas->width, (int32_t)size.width, gravity.x, values[PLACEMENT_X].integer, tiles),
        align(canvas->height, (int32_t)size.height, gravity.y, values[PLACEMENT_Y].integer, tiles)};
}

Canvas overlay_borrow(const Canvas *picture, Image pixels) {
    Canvas canvas = {.graph = picture->graph,
                     .on_device = picture->on_device,
                     .device = picture->device,
                     .max_pixels = picture->max_pixels,
                     .width = pixels.width,
                     .height = pixels.height,
                     .reduction = 1};
    canvas_start(&canvas, graph_borrow(canvas.graph, pixels));
    return canvas;
}

/* Along one axis. The window is the part of the mark that shows, which may be empty. */
typedef struct {
    Scaling scaling;
    BlendAxis axis;
} Layout;

static Layout lay_out(int32_t side, MarkAxis asked) {
    const int32_t first = MAX(asked.start, 0), end = MIN(asked.start + asked.size, side);
    const int32_t period = asked.period > 0 && asked.size < side ? asked.period : side;
    return (Layout){{asked.size, {first - asked.start, end - first}},
                    {period - first % period, period}};
}

void overlay_lay(Canvas *canvas, Canvas *mark, MarkArea placement, double opacity,
                 const uint8_t *colour) {
    /* Even if nothing shows, so that the result's channels do not depend on the image's shape. */
    if (canvas->channels < 3 && (colour ? !colour_is_grey(colour) : mark->channels >= 3)) {
        canvas_to_colour(canvas);
        canvas_flush(canvas);
    }
    const Layout x = lay_out(canvas->width, placement.across);
    const Layout y = lay_out(canvas->height, placement.down);
    if (x.scaling.window.size <= 0 || y.scaling.window.size <= 0)
        return;
    Blend blend = {x.axis, y.axis, blend_strength(opacity), .is_mask = colour != NULL};
    if (colour)
        memcpy(blend.colour, colour, sizeof blend.colour);
    canvas_resample(mark, RESAMPLE_LANCZOS3, x.scaling, y.scaling);
    canvas_blend(canvas, mark, blend);
}
