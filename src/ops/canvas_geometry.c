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

/* An RGBA colour as a sample for each plane, in the form that is stored, with 16 bits for
 * floats. */
static void store_colour(const Canvas *canvas, const uint8_t colour[4], uint16_t samples[4]) {
    for (int32_t plane = 0; plane < canvas->channels; plane++) {
        const bool is_alpha = canvas_has_alpha(canvas) && plane == canvas->channels - 1;
        uint32_t level = colour[is_alpha ? 3 : plane];
        if (canvas->view.image.type != SAMPLE_U8)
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

static void prepare_to_warp(Canvas *canvas, const uint8_t *colour, uint16_t background[4]) {
    colour = margin_colour(canvas, colour);
    canvas->channels = channels_to_show(canvas, colour);
    canvas_premultiply(canvas);
    store_colour(canvas, colour, background);
}

void canvas_project(Canvas *canvas, const double matrix[3][3], int32_t width, int32_t height,
                    const uint8_t *colour) {
    uint16_t background[IMAGE_MAX_CHANNELS] = {0};
    prepare_to_warp(canvas, colour, background);
    const float white = canvas->view.image.type == SAMPLE_U8 ? UINT8_MAX : UINT16_MAX;
    PreparedStep prepared = {.step.primitive = PRIMITIVE_PROJECT};
    memcpy(prepared.step.projection.matrix, matrix, sizeof prepared.step.projection.matrix);
    for (int32_t plane = 0; plane < IMAGE_MAX_CHANNELS; plane++)
        prepared.step.projection.background[plane] = (float)background[plane] / white;
    reshape(canvas, &prepared, width, height);
}

/* The centre of a frame of this size shows the centre of the source's side. */
static void centre_axis(double row[3], int32_t side, int32_t width, int32_t height) {
    row[2] = ((side - 1) - row[0] * (width - 1) - row[1] * (height - 1)) / 2;
}

static WarpAxis warp_axis(const double row[3]) {
    return (WarpAxis){llround(ldexp(row[2], WARP_BITS)), llround(ldexp(row[0], WARP_BITS)),
                      llround(ldexp(row[1], WARP_BITS))};
}

void canvas_turn(Canvas *canvas, double radians, int32_t width, int32_t height,
                 const uint8_t *colour) {
    double matrix[3][3] = {{cos(radians), sin(radians)}, {-sin(radians), cos(radians)}, {0, 0, 1}};
    centre_axis(matrix[0], canvas->width, width, height);
    centre_axis(matrix[1], canvas->height, width, height);
    if (canvas->type == SAMPLE_F32) {
        canvas_project(canvas, matrix, width, height, colour);
        return;
    }
    Warp warp = {.x = warp_axis(matrix[0]), .y = warp_axis(matrix[1])};
    prepare_to_warp(canvas, colour, warp.background);
    reshape(canvas, &(PreparedStep){{.primitive = PRIMITIVE_WARP, .warp = warp}, NULL}, width,
            height);
}

static PreparedStep one_axis_of(const PreparedStep *whole, bool is_vertical, int32_t outputs) {
    const Resample *both = &whole->step.resample;
    PreparedStep half = {
        {.primitive = PRIMITIVE_FLOAT_RESAMPLE, .float_resample.is_vertical = is_vertical}, NULL};
    half.table = float_resample_prepare(is_vertical ? &both->vertical : &both->horizontal,
                                        g_bytes_get_data(whole->table, NULL), outputs,
                                        &half.step.float_resample);
    return half;
}

/* Rows that no output reads are left out. Across costs more than down, so it has the fewer rows. */
static void resample_floats(Canvas *canvas, const PreparedStep *whole, int32_t width,
                            int32_t height) {
    g_auto(PreparedStep) across = one_axis_of(whole, false, width);
    g_auto(PreparedStep) down = one_axis_of(whole, true, height);
    View rows = canvas_planes(canvas);
    rows.offset += (size_t)whole->step.resample.vertical.source_first * rows.image.row_bytes;
    rows.image.height = whole->step.resample.vertical.source_count;
    const bool is_down_first = height < rows.image.height;
    const Image between =
        image_planar(is_down_first ? rows.image.width : width, MIN(height, rows.image.height),
                     canvas->channels, SAMPLE_F32);
    canvas_adopt(canvas,
                 canvas_run_on(canvas, is_down_first ? &down : &across, rows, NO_VIEW, between));
    reshape(canvas, is_down_first ? &across : &down, width, height);
}

static void run_resampling(Canvas *canvas, ResampleFilter filter, ResampleScale horizontal,
                           ResampleScale vertical) {
    const ResampleRequest request = {filter, MIN(bytes_of_type(canvas->view.image.type), 2),
                                     horizontal, vertical};
    g_auto(PreparedStep) resampling = {{.primitive = PRIMITIVE_RESAMPLE}, NULL};
    resampling.table = resample_prepare(&request, &resampling.step.resample);
    const bool had_new_shades = canvas->has_new_shades;
    (canvas->type == SAMPLE_F32 ? resample_floats : reshape)(
        canvas, &resampling, horizontal.window_size, vertical.window_size);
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
