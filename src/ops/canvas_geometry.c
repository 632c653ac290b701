/* The changes to a canvas's size and orientation. */
#include "ops/canvas.h"

#include <inttypes.h>
#include <math.h>

bool check_size_limits(const char *subject, const char *mend, int64_t width, int64_t height,
                       uint64_t max_pixels, GError **error) {
    if (width > IMAGE_MAX_SIDE || height > IMAGE_MAX_SIDE)
        return fail(error, ERROR_IMAGE_TOO_LARGE,
                    "%s %" PRId64 "x%" PRId64 ", but a side may have at most %d pixels; %s",
                    subject, width, height, IMAGE_MAX_SIDE, mend);
    if ((uint64_t)(width * height) > max_pixels)
        return fail(error, ERROR_IMAGE_TOO_LARGE,
                    "%s %" PRId64 "x%" PRId64 ", more than the limit of %" PRIu64
                    " pixels; %s, or raise max-pixels",
                    subject, width, height, max_pixels, mend);
    return true;
}

bool canvas_check_size(const Canvas *canvas, const char *subject, int64_t width, int64_t height,
                       GError **error) {
    return check_size_limits(subject, "ask for a smaller size", width, height, canvas->max_pixels,
                             error);
}

void canvas_orient(Canvas *canvas, int32_t orientation) {
    const bool transposed = canvas->place.transposes;
    place_orient(&canvas->place, orientation);
    if (canvas->place.transposes != transposed) {
        const int32_t width = canvas->width;
        canvas->width = canvas->height;
        canvas->height = width;
        canvas->swaps_axes = !canvas->swaps_axes;
    }
}

void canvas_crop(Canvas *canvas, Interval x, Interval y) {
    place_window(&canvas->place.x, x.start, x.size);
    place_window(&canvas->place.y, y.start, y.size);
    canvas->width = x.size;
    canvas->height = y.size;
}

static int32_t channels_to_show(const Canvas *canvas, const uint8_t colour[4]) {
    const bool coloured = canvas->channels >= 3 || !colour_is_grey(colour);
    return (coloured ? 3 : 1) + (canvas_has_alpha(canvas) || colour[3] < UINT8_MAX);
}

static const uint8_t *margin_colour(const Canvas *canvas, const uint8_t *asked) {
    static const uint8_t TRANSPARENT[4] = {0};
    return asked ? asked : canvas_has_alpha(canvas) ? TRANSPARENT : canvas->background;
}

/* An RGBA colour as a sample for each plane, in the form that is stored. */
static void store_colour(const Canvas *canvas, const uint8_t colour[4], uint16_t samples[4]) {
    for (int32_t plane = 0; plane < canvas->channels; plane++) {
        const bool is_alpha = canvas_has_alpha(canvas) && plane == canvas->channels - 1;
        uint32_t level = colour[is_alpha ? 3 : plane];
        if (canvas->view.image.type == SAMPLE_U16)
            level = map_widen(level);
        if (canvas->premultiplied && !is_alpha)
            level = map_premultiply(level, map_widen(colour[3]), UINT16_MAX);
        samples[plane] = (uint16_t)level;
    }
}

void canvas_pad(Canvas *canvas, Interval x, Interval y, const uint8_t *colour) {
    colour = margin_colour(canvas, colour);
    /* Even without a margin, so that the result's channels do not depend on the image's shape. */
    const int32_t channels = channels_to_show(canvas, colour);
    if (x.size == canvas->width && y.size == canvas->height && channels == canvas->channels)
        return;
    canvas->channels = channels;
    /* This also runs the moves so far, whose margins and cut edges a new margin must not undo. */
    canvas_flush(canvas);
    store_colour(canvas, colour, canvas->place.background);
    canvas_crop(canvas, x, y);
}

static void reshape(Canvas *canvas, const PreparedStep *prepared, int32_t width, int32_t height) {
    canvas_run_step(canvas, prepared, width, height);
    canvas->width = width;
    canvas->height = height;
}

/* The centre of a frame of this size shows the centre of the source's side. */
static WarpAxis centred_axis(int32_t side, double across, double down, int32_t width,
                             int32_t height) {
    const double origin = ((side - 1) - across * (width - 1) - down * (height - 1)) / 2;
    return (WarpAxis){llround(ldexp(origin, WARP_BITS)), llround(ldexp(across, WARP_BITS)),
                      llround(ldexp(down, WARP_BITS))};
}

void canvas_turn(Canvas *canvas, double radians, int32_t width, int32_t height,
                 const uint8_t *colour) {
    colour = margin_colour(canvas, colour);
    canvas->channels = channels_to_show(canvas, colour);
    canvas_premultiply(canvas);
    Warp warp = {.x = centred_axis(canvas->width, cos(radians), sin(radians), width, height),
                 .y = centred_axis(canvas->height, -sin(radians), cos(radians), width, height)};
    store_colour(canvas, colour, warp.background);
    reshape(canvas, &(PreparedStep){{.primitive = PRIMITIVE_WARP, .warp = warp}, NULL}, width,
            height);
}

static void run_resampling(Canvas *canvas, ResampleFilter filter, ResampleScale horizontal,
                           ResampleScale vertical) {
    const ResampleRequest request = {filter, bytes_of_type(canvas->view.image.type), horizontal,
                                     vertical};
    g_auto(PreparedStep) resampling = {{.primitive = PRIMITIVE_RESAMPLE}, NULL};
    resampling.table = resample_prepare(&request, &resampling.step.resample);
    const bool had_new_shades = canvas->has_new_shades;
    reshape(canvas, &resampling, horizontal.window_size, vertical.window_size);
    canvas->has_new_shades = had_new_shades || filter != RESAMPLE_NEAREST;
}

/* A reduced side is rounded up, so the picture ends inside its last sample. On a mirrored axis that
 * sample comes first. */
static ResampleScale scale_of(const PlaceAxis *axis, int32_t side, int32_t reduction,
                              Scaling scaling) {
    const float extent =
        reduction == REDUCTION_TO_FIT ? (float)axis->size : (float)side / (float)reduction;
    const float start = axis->direction < 0 ? (float)axis->size - extent : 0;
    return (ResampleScale){
        axis->size, start, start + extent, scaling.size, scaling.window.start, scaling.window.size};
}

void canvas_resample(Canvas *canvas, ResampleFilter filter, Scaling x, Scaling y) {
    if (x.size == canvas->width && y.size == canvas->height &&
        canvas->reduction != REDUCTION_TO_FIT) {
        canvas_crop(canvas, x.window, y.window);
        return;
    }
    const ResampleScale horizontal =
        scale_of(&canvas->place.x, canvas->width, canvas->reduction, x);
    const ResampleScale vertical = scale_of(&canvas->place.y, canvas->height, canvas->reduction, y);
    /* Either one turns the picture first. Turning the smaller result instead would swap the two
     * passes, which changes pixels. */
    if (filter == RESAMPLE_NEAREST)
        canvas_flush(canvas);
    else
        canvas_premultiply(canvas);
    run_resampling(canvas, filter, horizontal, vertical);
    canvas->reduction = 1;
}

/* To one sample for each block. The last block overhangs the source, and weighs what it holds. */
static ResampleScale to_blocks(int32_t size, int32_t side) {
    const int32_t blocks = divide_up(size, side);
    return (ResampleScale){size, 0, (float)(blocks * side), blocks, 0, blocks};
}

static ResampleScale from_blocks(int32_t size, int32_t side) {
    const int32_t blocks = divide_up(size, side);
    return (ResampleScale){blocks, 0, (float)blocks, blocks * side, 0, size};
}

void canvas_pixelate(Canvas *canvas, int32_t side) {
    /* This many equal 22-bit weights, all rounded the same way, cost a quarter of a level. */
    const int32_t most_narrow_taps = 8192;
    const int32_t width = canvas->width, height = canvas->height;
    if (canvas_premultiply(canvas) == UINT8_MAX && MIN(side, MAX(width, height)) > most_narrow_taps)
        canvas_finish(canvas, canvas->channels, SAMPLE_U16);
    run_resampling(canvas, RESAMPLE_BOX, to_blocks(width, side), to_blocks(height, side));
    run_resampling(canvas, RESAMPLE_NEAREST, from_blocks(width, side), from_blocks(height, side));
}
