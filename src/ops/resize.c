/* resize and thumbnail. Each scales the picture, and then may crop or pad it to a frame. */
#include "ops/gravity.h"
#include "ops/operation.h"
#include "ops/smart.h"

enum { FIT_INSIDE, FIT_OUTSIDE, FIT_COVER, FIT_CONTAIN, FIT_FILL };

static const char *const FIT_NAMES[] = {
    [FIT_INSIDE] = "inside",   [FIT_OUTSIDE] = "outside", [FIT_COVER] = "cover",
    [FIT_CONTAIN] = "contain", [FIT_FILL] = "fill",       NULL,
};

static const char *const FILTER_NAMES[] = {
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
    [GRAVITY] = {"gravity", ARGUMENT_KEYWORD, .keywords = GRAVITY_NAMES, .fallback = "center",     \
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

/* A side that is left out is 0. */
typedef struct {
    int64_t width, height;
} Size;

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
static bool check_sizes(const Canvas *canvas, Size scaled, Size kept, GError **error) {
    const char *const halfway = "the image halfway through scaling would be";
    if (!canvas_check_size(canvas, "the result would be", kept.width, kept.height, error))
        return false;
    if (MAX(scaled.width, scaled.height) > INT32_MAX)
        return canvas_check_size(canvas, halfway, scaled.width, scaled.height, error);
    const int64_t rows = scale_side(canvas->height, kept.height, scaled.height);
    return canvas_check_size(canvas, halfway, kept.width, rows, error);
}

static bool lower_scaling(Canvas *canvas, Size frame, const Value *values, GError **error) {
    const int32_t fit = has_both_sides(frame) ? values[FIT].keyword : FIT_INSIDE;
    const Size scaled = scaled_size((Size){canvas->width, canvas->height}, frame, values);
    Size kept = scaled;
    if (fit == FIT_COVER)
        kept = (Size){MIN(scaled.width, frame.width), MIN(scaled.height, frame.height)};
    if (!check_sizes(canvas, scaled, kept, error))
        return false;
    const Gravity gravity = gravity_of(&values[GRAVITY]);
    Scaling x = scaling_to(scaled.width, kept.width, gravity.x);
    Scaling y = scaling_to(scaled.height, kept.height, gravity.y);
    if (gravity_is_smart(&values[GRAVITY]) && !smart_place_window(canvas, &x, &y))
        return true;
    canvas_resample(canvas, (ResampleFilter)values[FILTER].keyword, x, y);
    return fit != FIT_CONTAIN || pad_to(canvas, frame, values, error);
}

static bool lower_resize(Canvas *canvas, const Value *values, GError **error) {
    return lower_scaling(canvas, resize_frame(values), values, error);
}

const Operation OPERATION_RESIZE = {
    .name = "resize",
    .summary = "Scales the image, antialiased, as Pillow's Image.resize does",
    .arguments = ARGUMENTS(RESIZE_ARGUMENTS),
    .check = check_scaling,
    .lower = lower_resize,
};

static bool lower_thumbnail(Canvas *canvas, const Value *values, GError **error) {
    return lower_scaling(canvas, thumbnail_frame(values), values, error);
}

/* A decoder's reduction aliases, so the resampler keeps a factor of two in which to remove that.
 * Nearest promises the source's own pixels, which a reduction would average. */
static int32_t thumbnail_reduction(const Value *values, int32_t width, int32_t height) {
    if (values[FILTER].keyword == RESAMPLE_NEAREST)
        return 1;
    const Size scaled = scaled_size((Size){width, height}, thumbnail_frame(values), values);
    return (int32_t)MIN(width / (2 * scaled.width), height / (2 * scaled.height));
}

const Operation OPERATION_THUMBNAIL = {
    .name = "thumbnail",
    .summary = "Shrinks the image into a square; as a first step, faster than resize on JPEG",
    .arguments = ARGUMENTS(THUMBNAIL_ARGUMENTS),
    .check = check_scaling,
    .most_reduction = thumbnail_reduction,
    .lower = lower_thumbnail,
};
