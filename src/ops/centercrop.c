/* centercrop: the transform with which torchvision's models are evaluated. */
#include "ops/resize.h"

enum { SIZE, SHORT, FILTER };

static const Argument CENTERCROP_ARGUMENTS[] = {
    [SIZE] = {"size", ARGUMENT_INTEGER, 1, IMAGE_MAX_SIDE,
              .summary = "The side of the square that is kept"},
    [SHORT] = {"short", ARGUMENT_INTEGER, 1, IMAGE_MAX_SIDE, .optional = true,
               .summary = "What the shorter side is first scaled to; if left out, it stays"},
    [FILTER] = {"filter", ARGUMENT_KEYWORD, .keywords = FILTER_NAMES, .fallback = "bilinear",
                .summary = "How neighbouring pixels are weighed"},
};

static Size scaled_size(const Operation *self G_GNUC_UNUSED, const Value *values, Size source) {
    const int64_t shorter = MIN(source.width, source.height), asked = values[SHORT].integer;
    return values[SHORT].given
               ? (Size){source.width * asked / shorter, source.height * asked / shorter}
               : source;
}

/* Python rounds a half to the even number. */
static Scaling keep_centre(int64_t scaled, int32_t size) {
    const int32_t kept = (int32_t)MIN(scaled, size);
    return (Scaling){(int32_t)scaled, {(int32_t)lrint((double)(scaled - kept) / 2), kept}};
}

static bool lower_centercrop(Canvas *canvas, const Value *values, GError **error) {
    static const uint8_t BLACK[4] = {0, 0, 0, UINT8_MAX};
    const int32_t size = values[SIZE].integer;
    const Size scaled = scaled_size(NULL, values, (Size){canvas->width, canvas->height});
    if (!canvas_check_size(canvas, "the result would be", size, size, error) ||
        !resize_check_sizes(canvas, scaled,
                            (Size){MIN(scaled.width, size), MIN(scaled.height, size)}, error))
        return false;
    canvas_resample(canvas, (ResampleFilter)values[FILTER].keyword, keep_centre(scaled.width, size),
                    keep_centre(scaled.height, size));
    canvas_pad(canvas, (Interval){(canvas->width - size) / 2, size},
               (Interval){(canvas->height - size) / 2, size},
               canvas_has_alpha(canvas) ? NULL : BLACK);
    return true;
}

const Operation OPERATION_CENTERCROP = {
    .name = "centercrop",
    .summary = "Scales the shorter side and keeps the central square, as torchvision does",
    .details = "`centercrop:224:256` is `Resize(256)` and then `CenterCrop(224)`, with their "
               "roundings. On opaque images of 8 bits it gives exactly what they give for a Pillow "
               "image. CLIP's transform is `centercrop:224:224:bicubic`. An image that is smaller "
               "than the square is padded with black, or with transparency if it has alpha.",
    .example = "centercrop:112:128",
    .arguments = ARGUMENTS(CENTERCROP_ARGUMENTS),
    .scaled_source = scaled_size,
    .takes_floats = always,
    .lower = lower_centercrop,
};
