/* resize and thumbnail. Each scales the picture, and then may crop or pad it to a frame. */
#include "ops/resize.h"

#include "ops/gravity.h"
#include "ops/smart.h"

enum { FIT_INSIDE, FIT_OUTSIDE, FIT_COVER, FIT_CONTAIN, FIT_FILL };

static const char *const FIT_NAMES[] = {
    [FIT_INSIDE] = "inside",   [FIT_OUTSIDE] = "outside", [FIT_COVER] = "cover",
    [FIT_CONTAIN] = "contain", [FIT_FILL] = "fill",       NULL,
};

const char *const FILTER_NAMES[] = {
    [RESAMPLE_LANCZOS3] = "lanczos3", [RESAMPLE_BICUBIC] = "bicubic",
    [RESAMPLE_BILINEAR] = "bilinear", [RESAMPLE_BOX] = "box",
    [RESAMPLE_NEAREST] = "nearest",   NULL,
};

enum { WIDTH, HEIGHT, FIT, FILTER, GRAVITY, ENLARGE, LINEAR, BACKGROUND };

/* clang-format off */
#define SCALING_ARGUMENTS(height_summary, enlarge_fallback) {                                      \
    [WIDTH] = {"width", ARGUMENT_INTEGER, 1, IMAGE_MAX_SIDE, .optional = true,                     \
               .summary = "Follows the height if left out"},                                       \
    [HEIGHT] = {"height", ARGUMENT_INTEGER, 1, IMAGE_MAX_SIDE, .optional = true,                   \
                .summary = (height_summary)},                                                      \
    [FIT] = {"fit", ARGUMENT_KEYWORD, .keywords = FIT_NAMES, .fallback = "inside",                 \
             .summary = "How the image meets a frame of another shape"},                           \
    [FILTER] = {"filter", ARGUMENT_KEYWORD, .keywords = FILTER_NAMES, .fallback = "lanczos3",      \
                .summary = "How neighbouring pixels are weighed"},                                 \
    [GRAVITY] = {"gravity", ARGUMENT_POINT, .keywords = GRAVITY_NAMES, .fallback = "center",       \
                 .summary = "What cover keeps, and where contain puts the image"},                 \
    [ENLARGE] = {"enlarge", ARGUMENT_BOOLEAN, .fallback = (enlarge_fallback),                      \
                 .summary = "Whether a small image may grow"},                                     \
    [LINEAR] = {"linear", ARGUMENT_BOOLEAN, .fallback = "false",                                   \
                .summary = "Averages in linear light, which keeps fine bright detail bright"},                       \
    [BACKGROUND] = {"background", ARGUMENT_COLOUR, .optional = true,                               \
                    .summary = "Fills the margins of contain"},                                    \
}
/* clang-format on */

static const Argument RESIZE_ARGUMENTS[] =
    SCALING_ARGUMENTS("Follows the width if left out", "true");
static const Argument THUMBNAIL_ARGUMENTS[] = SCALING_ARGUMENTS("The width if left out", "false");

static Size resize_frame(const Value *values) {
    return (Size){values[WIDTH].integer, values[HEIGHT].integer};
}

static Size thumbnail_frame(const Value *values) {
    return (Size){values[WIDTH].integer, values[values[HEIGHT].given ? HEIGHT : WIDTH].integer};
}

static bool check_scaling(const Value *values, GError **error) {
    return values[WIDTH].given || values[HEIGHT].given ||
           fail(error, ERROR_BAD_PIPELINE,
                "width and height are missing; give one or both, as in width=800");
}

static bool has_both_sides(Size frame) {
    return frame.width > 0 && frame.height > 0;
}

static bool width_leads(Size source, Size frame, int32_t fit) {
    if (!has_both_sides(frame))
        return frame.width > 0;
    bool width_is_tighter = frame.width * source.height <= frame.height * source.width;
    return width_is_tighter == (fit == FIT_INSIDE || fit == FIT_CONTAIN);
}

/* Of the whole picture, before it is cropped or padded. */
static Size scaled_size(Size source, Size frame, const Value *values) {
    const int32_t fit = values[FIT].keyword;
    Size scaled = frame;
    if (fit != FIT_FILL || !has_both_sides(frame)) {
        if (width_leads(source, frame, fit))
            scaled.height = scale_side(source.height, frame.width, source.width);
        else
            scaled.width = scale_side(source.width, frame.height, source.height);
    }
    if (values[ENLARGE].boolean)
        return scaled;
    return (Size){MIN(scaled.width, source.width), MIN(scaled.height, source.height)};
}

static Scaling scaling_to(int64_t scaled, int64_t kept, Alignment alignment) {
    return (Scaling){(int32_t)scaled,
                     {align_start(alignment, (int32_t)scaled, (int32_t)kept), (int32_t)kept}};
}

static Interval window_around(int32_t side, int64_t frame, Alignment alignment) {
    return (Interval){-align_start(alignment, (int32_t)frame, side), (int32_t)frame};
}

static bool pad_to(Canvas *canvas, Size frame, const Value *values, GError **error) {
    if (!canvas_check_size(canvas, "the result would be", frame.width, frame.height, error))
        return false;
    const Gravity gravity = gravity_of(&values[GRAVITY]);
    canvas_pad(canvas, window_around(canvas->width, frame.width, gravity.x),
               window_around(canvas->height, frame.height, gravity.y),
               values[BACKGROUND].given ? values[BACKGROUND].colour : NULL);
    return true;
}

/* Rows are scaled first, so they wait at their new width for the columns. */
bool resize_check_sizes(const Canvas *canvas, Size scaled, Size kept, GError **error) {
    const char *const halfway = "the image halfway through scaling would be";
    if (!canvas_check_size(canvas, "the result would be", kept.width, kept.height, error))
        return false;
    if (MAX(scaled.width, scaled.height) > INT32_MAX)
        return canvas_check_size(canvas, halfway, scaled.width, scaled.height, error);
    const int64_t rows = scale_side(canvas->height, kept.height, scaled.height);
    return canvas_check_size(canvas, halfway, kept.width, rows, error);
}

static void resample(Canvas *canvas, const Value *values, Scaling x, Scaling y) {
    const ResampleFilter filter = (ResampleFilter)values[FILTER].keyword;
    const bool averages =
        filter != RESAMPLE_NEAREST && (x.size != canvas->width || y.size != canvas->height);
    const bool linear = averages && values[LINEAR].boolean;
    if (linear)
        canvas_to_linear(canvas);
    canvas_resample(canvas, filter, x, y);
    if (linear)
        canvas_from_linear(canvas);
}

static bool lower_scaling(Canvas *canvas, Size frame, const Value *values, GError **error) {
    const int32_t fit = has_both_sides(frame) ? values[FIT].keyword : FIT_INSIDE;
    const Size scaled = scaled_size((Size){canvas->width, canvas->height}, frame, values);
    Size kept = scaled;
    if (fit == FIT_COVER)
        kept = (Size){MIN(scaled.width, frame.width), MIN(scaled.height, frame.height)};
    if (!resize_check_sizes(canvas, scaled, kept, error))
        return false;
    const Gravity gravity = gravity_of(&values[GRAVITY]);
    Scaling x = scaling_to(scaled.width, kept.width, gravity.x);
    Scaling y = scaling_to(scaled.height, kept.height, gravity.y);
    if (gravity_is_smart(&values[GRAVITY]) && !smart_place_window(canvas, &x, &y))
        return true;
    resample(canvas, values, x, y);
    return fit != FIT_CONTAIN || pad_to(canvas, frame, values, error);
}

static bool scaling_only_moves(const Value *values) {
    return values[FILTER].keyword == RESAMPLE_NEAREST && values[FIT].keyword != FIT_CONTAIN &&
           !gravity_is_smart(&values[GRAVITY]);
}

static bool scaling_takes_floats(const Value *values) {
    return !values[LINEAR].boolean && !gravity_is_smart(&values[GRAVITY]);
}

static bool lower_resize(Canvas *canvas, const Value *values, GError **error) {
    return lower_scaling(canvas, resize_frame(values), values, error);
}

/* Nearest promises the source's own pixels. */
static Size scaled_source(Size source, Size frame, const Value *values) {
    return values[FILTER].keyword == RESAMPLE_NEAREST ? (Size){0, 0}
                                                      : scaled_size(source, frame, values);
}

static Size resize_scaled(const Operation *self G_GNUC_UNUSED, const Value *values, Size source) {
    return scaled_source(source, resize_frame(values), values);
}

const Operation OPERATION_RESIZE = {
    .name = "resize",
    .summary = "Scales the image, antialiased, as Pillow's Image.resize does",
    .details =
        "Give `width`, `height` or both. A side that follows the other is rounded to the nearest "
        "pixel, and is at least 1. With both, `inside` gives the largest size within the frame, "
        "and `contain` pads that to the frame; `outside` gives the smallest size that covers the "
        "frame, and `cover` crops that to the frame; `fill` stretches. With `enlarge=false` no "
        "side is scaled up, so only `contain` is sure to fill the frame.\n\nWithout a "
        "`background`, the margins of `contain` are transparent if the image has alpha, and "
        "otherwise take the output key `background`. A coloured background makes a grey image RGB, "
        "and a translucent one adds alpha, even when the image fills the frame. `gravity=smart` "
        "chooses what `cover` keeps as it does for `crop`.\n\nOpaque 8-bit results equal Pillow's. "
        "`linear=true` takes the samples as sRGB and works in 16 bits of linear light, which can "
        "move the darkest samples of a 16-bit image by up to 20 levels of 65,535.",
    .example = "resize:120:160:contain:background=404040",
    .arguments = ARGUMENTS(RESIZE_ARGUMENTS),
    .check = check_scaling,
    .scaled_source = resize_scaled,
    .only_moves = scaling_only_moves,
    .takes_floats = scaling_takes_floats,
    .lower = lower_resize,
};

static bool lower_thumbnail(Canvas *canvas, const Value *values, GError **error) {
    return lower_scaling(canvas, thumbnail_frame(values), values, error);
}

static Size thumbnail_scaled(const Operation *self G_GNUC_UNUSED, const Value *values,
                             Size source) {
    return scaled_source(source, thumbnail_frame(values), values);
}

/* A scaled copy has not been averaged in linear light. */
static Size thumbnail_source(const Operation *self, const Value *values, Size source) {
    if (values[LINEAR].boolean)
        return (Size){0, 0};
    const Size scaled = thumbnail_scaled(self, values, source);
    return (Size){SOURCE_MARGIN * scaled.width, SOURCE_MARGIN * scaled.height};
}

const Operation OPERATION_THUMBNAIL = {
    .name = "thumbnail",
    .summary = "Shrinks the image into a square; as a first step, faster than resize on JPEG",
    .details =
        "This is `resize` with other defaults for `height` and `enlarge`. As the first operation "
        "on a JPEG, it decodes at 1/2, 1/4 or 1/8 size where that still leaves the filter a factor "
        "of 2 on both axes; `filter=nearest` and `linear=true` decode in full. On photographs the "
        "mean difference from `resize` is about a level. Stripes that repeat about every two "
        "pixels can leave a faint beat, so use `resize` for screenshots and line art.",
    .example = "thumbnail:100:100:cover",
    .arguments = ARGUMENTS(THUMBNAIL_ARGUMENTS),
    .check = check_scaling,
    .least_source = thumbnail_source,
    .scaled_source = thumbnail_scaled,
    .only_moves = scaling_only_moves,
    .takes_floats = scaling_takes_floats,
    .lower = lower_thumbnail,
};
