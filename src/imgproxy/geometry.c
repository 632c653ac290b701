#include "imgproxy/geometry.h"

#include "ops/gravity.h"

#include <math.h>

/* Far past any size that is allowed, and far from overflowing in sums. */
static const double HUGE_SIDE = 0x1p40;

static int64_t bounded(double whole) {
    return (int64_t)fmax(fmin(whole, HUGE_SIDE), -HUGE_SIDE);
}

int64_t geometry_scale(int64_t size, double factor) {
    return bounded(round((double)size * factor));
}

int64_t geometry_scale_evenly(int64_t size, double factor) {
    return bounded(nearbyint((double)size * factor));
}

static double ratio(int64_t side, int64_t other) {
    return (double)side / (double)other;
}

static int64_t at_most(int64_t side, int64_t limit_or_zero) {
    return limit_or_zero > 0 ? MIN(side, limit_or_zero) : side;
}

static int64_t cropped_side(int64_t side, double asked) {
    if (asked > 0 && asked < 1)
        return MAX(geometry_scale(side, asked), 1);
    return at_most(side, (int64_t)asked);
}

/* What each side is divided by. */
typedef struct {
    double x, y;
} Shrink;

static Shrink divided(Shrink shrink, double divisor) {
    return (Shrink){shrink.x / divisor, shrink.y / divisor};
}

static Shrink shrink_to_frame(const Processing *processing, Size source) {
    const Shrink each = {processing->width ? ratio(source.width, processing->width) : 1,
                         processing->height ? ratio(source.height, processing->height) : 1};
    if (processing->resizing == RESIZING_FORCE)
        return each;
    const bool alike = (source.width >= source.height) == (processing->width >= processing->height);
    const bool fits =
        processing->resizing == RESIZING_FIT || (processing->resizing == RESIZING_AUTO && !alike);
    const double both = !processing->width    ? each.y
                        : !processing->height ? each.x
                        : fits                ? fmax(each.x, each.y)
                                              : fmin(each.x, each.y);
    return (Shrink){both, both};
}

/* Returns the density that is left. An image that falls short of its frame is not made smaller
 * still by a dpr under 1, unless it is extended, and so must keep its place in the frame. */
static double forbid_enlarging(const Processing *processing, Shrink *shrink) {
    const double least = fmin(shrink->x, shrink->y);
    if (least >= 1)
        return fmin(processing->dpr, least);
    *shrink = divided(*shrink, least);
    return fmin(processing->extend.enabled ? processing->dpr : processing->dpr / least, 1);
}

/* Lessens both shrinks alike, until `side` would be at least `least`. */
static void reach_side(int64_t side, int64_t least, double *own, double *other) {
    if (least > 0 && ratio(side, least) < *own) {
        *other /= *own / ratio(side, least);
        *own = ratio(side, least);
    }
}

/* The largest part of `size` that has the frame's shape. */
static Size cut_to_shape(Size size, Size frame) {
    if (ratio(frame.width, size.width) > ratio(frame.height, size.height))
        return (Size){size.width, geometry_scale(size.width, ratio(frame.height, frame.width))};
    return (Size){geometry_scale(size.height, ratio(frame.width, frame.height)), size.height};
}

/* The smallest size of the frame's shape that holds `size`. */
static Size grow_to_shape(Size size, Size frame) {
    if (ratio(frame.height, size.height) > ratio(frame.width, size.width))
        return (Size){size.width, geometry_scale(size.width, ratio(frame.height, frame.width))};
    return (Size){geometry_scale(size.height, ratio(frame.width, frame.height)), size.height};
}

static Size at_least(Size size, Size least) {
    return (Size){MAX(size.width, least.width), MAX(size.height, least.height)};
}

static Geometry lay_out(const Processing *processing, Size cropped, double scale_x, double scale_y,
                        double density) {
    const Size scaled = {MAX(geometry_scale(cropped.width, scale_x), 1),
                         MAX(geometry_scale(cropped.height, scale_y), 1)};
    const Size frame = {geometry_scale(processing->width, density * processing->zoom_x),
                        geometry_scale(processing->height, density * processing->zoom_y)};
    const bool has_shape = frame.width > 0 && frame.height > 0;
    const bool falls_short = frame.width > scaled.width || frame.height > scaled.height;
    const bool keeps_shape = processing->resizing == RESIZING_FILL_DOWN && !processing->enlarge;
    const Size window =
        keeps_shape && has_shape && falls_short ? cut_to_shape(scaled, frame) : frame;
    const Size kept = {at_most(scaled.width, window.width), at_most(scaled.height, window.height)};
    const Size extended = processing->extend.enabled ? at_least(kept, frame) : kept;
    const Size in_aspect = processing->extend_to_aspect.enabled && has_shape
                               ? at_least(extended, grow_to_shape(kept, frame))
                               : extended;
    return (Geometry){cropped,
                      scaled,
                      kept,
                      extended,
                      in_aspect,
                      {geometry_scale_evenly(processing->padding.top, density),
                       geometry_scale_evenly(processing->padding.right, density),
                       geometry_scale_evenly(processing->padding.bottom, density),
                       geometry_scale_evenly(processing->padding.left, density)},
                      density};
}

static int64_t longest_side(const Geometry *geometry) {
    return MAX(geometry->padding.left + geometry->in_aspect.width + geometry->padding.right,
               geometry->padding.top + geometry->in_aspect.height + geometry->padding.bottom);
}

Geometry geometry_of(const Processing *processing, Size source) {
    const Size cropped = {cropped_side(source.width, processing->crop_width),
                          cropped_side(source.height, processing->crop_height)};
    Shrink shrink = shrink_to_frame(processing, cropped);
    shrink = (Shrink){shrink.x / processing->zoom_x, shrink.y / processing->zoom_y};
    const double density =
        processing->enlarge ? processing->dpr : forbid_enlarging(processing, &shrink);
    reach_side(cropped.width, processing->min_width, &shrink.x, &shrink.y);
    reach_side(cropped.height, processing->min_height, &shrink.y, &shrink.x);
    shrink = divided(shrink, density);

    const double scale_x = 1 / fmin(shrink.x, (double)cropped.width);
    const double scale_y = 1 / fmin(shrink.y, (double)cropped.height);
    const Geometry geometry = lay_out(processing, cropped, scale_x, scale_y, density);
    if (processing->max_side <= 0 || longest_side(&geometry) <= processing->max_side)
        return geometry;
    const double share = ratio(processing->max_side, longest_side(&geometry));
    return lay_out(processing, cropped, scale_x * share, scale_y * share, density * share);
}

int64_t geometry_offset(double offset, int64_t outer, double density) {
    return fabs(offset) < 1 ? geometry_scale_evenly(outer, offset)
                            : geometry_scale_evenly(1, offset * density);
}

static int64_t align(Alignment alignment, int64_t spare, int64_t offset) {
    return alignment.kind == ALIGN_START ? offset
           : alignment.kind == ALIGN_END ? spare - offset
                                         : geometry_scale_evenly(spare + 1, 0.5) + offset;
}

Corner geometry_place(Position position, Size outer, Size inner, double density) {
    if (position.anchor == ANCHOR_FOCUS)
        return (Corner){geometry_scale_evenly(outer.width, position.x) - inner.width / 2,
                        geometry_scale_evenly(outer.height, position.y) - inner.height / 2};
    const Gravity gravity = gravity_of(&(Value){.keyword = position.anchor});
    return (Corner){align(gravity.x, outer.width - inner.width,
                          geometry_offset(position.x, outer.width, density)),
                    align(gravity.y, outer.height - inner.height,
                          geometry_offset(position.y, outer.height, density))};
}

Corner geometry_place_inside(Position position, Size outer, Size inner, double density) {
    const Corner corner = geometry_place(position, outer, inner, density);
    return (Corner){clamp64(corner.x, 0, outer.width - inner.width),
                    clamp64(corner.y, 0, outer.height - inner.height)};
}
