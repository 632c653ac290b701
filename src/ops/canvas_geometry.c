/* The changes to a canvas's size and orientation. */
#include "ops/canvas.h"

#include <inttypes.h>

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

void canvas_pad(Canvas *canvas, Interval x, Interval y, const uint8_t *colour) {
    static const uint8_t TRANSPARENT[4] = {0};
    if (!colour)
        colour = canvas_has_alpha(canvas) ? TRANSPARENT : canvas->background;
    /* Even without a margin, so that the result's channels do not depend on the image's shape. */
    const int32_t channels = channels_to_show(canvas, colour);
    if (x.size == canvas->width && y.size == canvas->height && channels == canvas->channels)
        return;
    canvas->channels = channels;
    canvas_finish(canvas, canvas->channels, canvas->sample_bytes);
    for (int32_t plane = 0; plane < canvas->channels; plane++) {
        const bool is_alpha = canvas_has_alpha(canvas) && plane == canvas->channels - 1;
        const uint32_t level = colour[is_alpha ? 3 : plane];
        canvas->place.background[plane] =
            (uint16_t)(canvas->sample_bytes == 1 ? level : map_widen(level));
    }
    canvas_crop(canvas, x, y);
}

/* A reduced side is rounded up, so the picture ends inside its last sample. On a mirrored axis that
 * sample comes first. */
static ResampleScale scale_of(const PlaceAxis *axis, int32_t side, int32_t reduction,
                              Scaling scaling) {
    const float extent = (float)side / (float)reduction;
    const float start = axis->direction < 0 ? (float)axis->size - extent : 0;
    return (ResampleScale){
        axis->size, start, start + extent, scaling.size, scaling.window.start, scaling.window.size};
}

void canvas_resample(Canvas *canvas, ResampleFilter filter, Scaling x, Scaling y) {
    if (x.size == canvas->width && y.size == canvas->height) {
        canvas_crop(canvas, x.window, y.window);
        return;
    }
    ResampleRequest request = {
        .filter = filter,
        .horizontal = scale_of(&canvas->place.x, canvas->width, canvas->reduction, x),
        .vertical = scale_of(&canvas->place.y, canvas->height, canvas->reduction, y)};
    /* Either one turns the picture first. Turning the smaller result instead would swap the two
     * passes, which changes pixels. */
    if (filter == RESAMPLE_NEAREST)
        canvas_finish(canvas, canvas->channels, canvas->sample_bytes);
    else
        canvas_premultiply(canvas);
    request.sample_bytes = canvas->view.image.sample_bytes;

    g_auto(Filter) resampling = {{.primitive = PRIMITIVE_RESAMPLE}, NULL};
    resampling.table = resample_prepare(&request, &resampling.step.resample);
    canvas_reshape(canvas, &resampling, x.window.size, y.window.size);
    canvas->width = x.window.size;
    canvas->height = y.window.size;
    canvas->reduction = 1;
}
