/* imgproxy's stages, in its fixed order. They are one operation, because the sizes of the later
 * ones depend on how far the image was scaled. */
#include "imgproxy/processing.h"

#include "imgproxy/filters.h"
#include "imgproxy/geometry.h"
#include "ops/question.h"
#include "ops/resize.h"
#include "ops/smart.h"
#include "ops/trim.h"
#include "ops/watermark.h"

typedef struct {
    Operation operation;
    Processing processing;
    int32_t orientation;         /* the file's, which the canvas has had undone */
    const FormatInfo *format;    /* of the result */
    const Operation *watermarks; /* may be NULL */
} ProcessingOperation;

static Size size_of(const Canvas *canvas) {
    return (Size){canvas->width, canvas->height};
}

static Interval evened(Interval window, int32_t side) {
    const int32_t margin = MIN(window.start, side - window.start - window.size);
    return (Interval){margin, side - 2 * margin};
}

/* As in libvips, a median hides specks. The search goes by the first pixel, so a given colour
 * becomes a row above the image. */
static bool ask_for_margins(Canvas *canvas, const Trimming *trim, GError **error) {
    static const uint8_t UNLIKELY_COLOUR[3] = {255, 0, 255};
    if (!canvas_check_size(canvas, "the image to trim is", canvas->width,
                           canvas->height + trim->colour.given, error))
        return false;
    canvas_flatten(canvas, UNLIKELY_COLOUR);
    const PreparedStep median = {{.primitive = PRIMITIVE_MEDIAN, .median = {1, BORDER_NEAREST}},
                                 NULL};
    canvas_straighten(canvas);
    canvas_filter(canvas, &median, &median);
    if (trim->colour.given)
        canvas_pad(canvas, (Interval){0, canvas->width}, (Interval){-1, canvas->height + 1},
                   trim->colour.rgba);
    trim_ask(canvas, CLAMP(trim->threshold, 0, UINT8_MAX));
    return true;
}

static bool cut_margins(Canvas *canvas, const Trimming *trim, GError **error) {
    const RowBounds *rows = canvas_take_answer(canvas);
    if (!rows)
        return ask_for_margins(canvas, trim, error);
    Interval x, y;
    trim_read_answer(canvas, rows + trim->colour.given, &x, &y);
    canvas_crop(canvas, trim->equal_across ? evened(x, canvas->width) : x,
                trim->equal_down ? evened(y, canvas->height) : y);
    return true;
}

static int32_t quarter_turns(const Processing *processing) {
    return (int32_t)((processing->degrees / 90 % 4 + 4) % 4);
}

/* imgproxy trims the image as it is stored. */
static bool trim_and_turn(const ProcessingOperation *self, Canvas *canvas, GError **error) {
    static const int32_t INVERSES[] = {1, 1, 2, 3, 4, 5, 8, 7, 6}, TURNS[] = {1, 6, 3, 8};
    const Processing *processing = &self->processing;
    canvas_orient(canvas, INVERSES[self->orientation]);
    if (processing->trim.enabled && !cut_margins(canvas, &processing->trim, error))
        return false;
    if (canvas->asks)
        return true;
    canvas_orient(canvas, processing->auto_rotate ? self->orientation : 1);
    canvas_orient(canvas, TURNS[quarter_turns(processing)]);
    canvas_orient(canvas, processing->flips_across ? 2 : 1);
    canvas_orient(canvas, processing->flips_down ? 4 : 1);
    return true;
}

/* Scales to `scaled`, and keeps `kept` of that, unless smart gravity has to ask first. */
static void scale_and_crop(Canvas *canvas, Size scaled, Size kept, Position position,
                           double density) {
    const Corner corner = geometry_place_inside(position, scaled, kept, density);
    Scaling x = {(int32_t)scaled.width, {(int32_t)corner.x, (int32_t)kept.width}};
    Scaling y = {(int32_t)scaled.height, {(int32_t)corner.y, (int32_t)kept.height}};
    if (position.anchor != ANCHOR_SMART || smart_place_window(canvas, &x, &y))
        canvas_resample(canvas, RESAMPLE_LANCZOS3, x, y);
}

static bool crops(const Geometry *geometry, Size source) {
    return geometry->cropped.width < source.width || geometry->cropped.height < source.height;
}

static bool resize(const Processing *processing, const Geometry *geometry, Canvas *canvas,
                   GError **error) {
    const bool inherits = processing->crop_position.anchor == ANCHOR_NONE;
    if (crops(geometry, size_of(canvas)))
        scale_and_crop(canvas, size_of(canvas), geometry->cropped,
                       inherits ? processing->position : processing->crop_position, 1);
    if (canvas->asks)
        return true;
    if (!resize_check_sizes(canvas, geometry->scaled, geometry->kept, error))
        return false;
    scale_and_crop(canvas, geometry->scaled, geometry->kept, processing->position,
                   geometry->density);
    return true;
}

static void filter(const Processing *processing, Canvas *canvas) {
    blur_like_libvips(canvas, processing->blur);
    sharpen_like_libvips(canvas, processing->sharpen);
    const int64_t block = MIN(processing->pixelate, MAX(canvas->width, canvas->height));
    if (block > 1)
        canvas_pixelate(canvas, (int32_t)block);
}

/* The three kinds of margin share a step. They are transparent, unless the image is flattened. */
static bool flatten_and_pad(const ProcessingOperation *self, const Geometry *geometry,
                            Canvas *canvas, GError **error) {
    static const uint8_t TRANSPARENT[4] = {0};
    const Processing *processing = &self->processing;
    const bool flattens = processing->background.given || !self->format->holds_alpha;
    const uint8_t *colour =
        processing->background.given ? processing->background.rgba : canvas->background;
    canvas->hides_alpha = flattens && !processing->background.given && canvas_has_alpha(canvas);
    if (flattens)
        canvas_flatten(canvas, colour);

    const Size whole = {
        geometry->padding.left + geometry->in_aspect.width + geometry->padding.right,
        geometry->padding.top + geometry->in_aspect.height + geometry->padding.bottom};
    if (whole.width == canvas->width && whole.height == canvas->height)
        return true;
    if (!canvas_check_size(canvas, "the result would be", whole.width, whole.height, error))
        return false;
    const Corner inner = geometry_place_inside(processing->extend.position, geometry->extended,
                                               geometry->kept, geometry->density);
    const Corner outer =
        geometry_place_inside(processing->extend_to_aspect.position, geometry->in_aspect,
                              geometry->extended, geometry->density);
    canvas_pad(
        canvas,
        (Interval){-(int32_t)(inner.x + outer.x + geometry->padding.left), (int32_t)whole.width},
        (Interval){-(int32_t)(inner.y + outer.y + geometry->padding.top), (int32_t)whole.height},
        flattens ? colour : TRANSPARENT);
    return true;
}

static Size fitted(Size size, Size frame) {
    const Processing fit = {.width = frame.width,
                            .height = frame.height,
                            .zoom_x = 1,
                            .zoom_y = 1,
                            .dpr = 1,
                            .enlarge = true};
    return geometry_of(&fit, size).scaled;
}

static void fit_within(int32_t max_side, Canvas *canvas) {
    if (MAX(canvas->width, canvas->height) <= max_side)
        return;
    const Size size = fitted(size_of(canvas), (Size){max_side, max_side});
    scale_and_crop(canvas, size, size, (Position){.anchor = ANCHOR_CENTRE}, 1);
}

/* Each copy has half the gap on either side, and one of them is in the middle. */
static MarkAxis tiled_axis(int32_t side, int64_t size, double offset, double density) {
    const int64_t gap = clamp64(geometry_offset(offset, side, density), 0, 2 * IMAGE_MAX_SIDE);
    const int64_t start = (int64_t)ceil((double)(side - size - gap) / 2) + gap / 2;
    return (MarkAxis){(int32_t)start, (int32_t)size, (int32_t)(size + gap)};
}

/* However far it is moved, its last pixel stays in the image. */
static MarkAxis lone_axis(int32_t side, int64_t size, int64_t start) {
    return (MarkAxis){(int32_t)clamp64(start, 1 - size, side - 1), (int32_t)size, 0};
}

static void mark(const ProcessingOperation *self, Canvas *canvas, double density) {
    const Marking *marking = &self->processing.watermark;
    const int32_t index = marking->opacity > 0 && self->watermarks
                              ? watermark_find(self->watermarks, PROCESSING_WATERMARK)
                              : -1;
    if (index < 0)
        return;
    Size size = watermark_size(self->watermarks, index);
    if (marking->scale > 0)
        size = fitted(size, (Size){MAX(geometry_scale_evenly(canvas->width, marking->scale), 1),
                                   MAX(geometry_scale_evenly(canvas->height, marking->scale), 1)});
    const Position position = marking->position;
    MarkAxis x, y;
    if (position.anchor == ANCHOR_TILES) {
        x = tiled_axis(canvas->width, size.width, position.x, density);
        y = tiled_axis(canvas->height, size.height, position.y, density);
    } else {
        const Corner corner = geometry_place(position, size_of(canvas), size, density);
        x = lone_axis(canvas->width, size.width, corner.x);
        y = lone_axis(canvas->height, size.height, corner.y);
    }
    watermark_lay(self->watermarks, index, canvas, x, y, marking->opacity);
}

static bool lower_processing(const Operation *operation, Canvas *canvas,
                             const Value *values G_GNUC_UNUSED, GError **error) {
    const ProcessingOperation *self = (const ProcessingOperation *)operation;
    const Processing *processing = &self->processing;
    if (!trim_and_turn(self, canvas, error))
        return false;
    if (canvas->asks)
        return true;
    const Geometry geometry = geometry_of(processing, size_of(canvas));
    if (!resize(processing, &geometry, canvas, error))
        return false;
    if (canvas->asks)
        return true;
    filter(processing, canvas);
    if (!flatten_and_pad(self, &geometry, canvas, error))
        return false;
    fit_within(self->format->max_side, canvas);
    mark(self, canvas, geometry.density);
    if (!processing->keeps_depth)
        canvas->type = SAMPLE_U8;
    return true;
}

static Size transposed_if(bool transposes, Size size) {
    return transposes ? (Size){size.height, size.width} : size;
}

/* Trimming and cropping count the source's own pixels. */
static Size processing_scaled(const Operation *operation, const Value *values G_GNUC_UNUSED,
                              Size upright) {
    const ProcessingOperation *self = (const ProcessingOperation *)operation;
    const Processing *processing = &self->processing;
    const bool transposes =
        (!processing->auto_rotate && orientation_transposes(self->orientation)) !=
        (quarter_turns(processing) % 2 == 1);
    const Size source = transposed_if(transposes, upright);
    const Geometry geometry = geometry_of(processing, source);
    if (processing->trim.enabled || crops(&geometry, source))
        return (Size){0, 0};
    return transposed_if(transposes, geometry.scaled);
}

static Size processing_source(const Operation *operation, const Value *values, Size upright) {
    const Size scaled = processing_scaled(operation, values, upright);
    return (Size){SOURCE_MARGIN * scaled.width, SOURCE_MARGIN * scaled.height};
}

static void free_operation(Operation *operation) {
    g_free(operation);
}

Operation *processing_operation_new(const Processing *processing, const ImageHeader *header,
                                    Format format, const Site *site) {
    ProcessingOperation *self = g_new(ProcessingOperation, 1);
    *self = (ProcessingOperation){{.name = "imgproxy",
                                   .least_source = processing_source,
                                   .scaled_source = processing_scaled,
                                   .lower_own = lower_processing,
                                   .free = free_operation},
                                  *processing,
                                  header->orientation,
                                  &FORMATS[format],
                                  site ? site_watermarks(site) : NULL};
    self->processing.enlarge |= FORMATS[header->format].is_vector;
    return &self->operation;
}
