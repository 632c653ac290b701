#include "pipeline/output.h"

static const int32_t CHANNEL_COUNTS[] = {
    [CHANNELS_GRAY] = 1, [CHANNELS_RGB] = 3, [CHANNELS_RGBA] = 4};
static const SampleType DTYPES[] = {[DTYPE_UINT8] = SAMPLE_U8,
                                    [DTYPE_UINT16] = SAMPLE_U16,
                                    [DTYPE_FLOAT16] = SAMPLE_F16,
                                    [DTYPE_FLOAT32] = SAMPLE_F32};

Format output_named_format(const Value *values) {
    const Value *format = &values[OUTPUT_FORMAT];
    const char *const *names = OUTPUT_KEYS.items[OUTPUT_FORMAT].keywords;
    return format->given ? format_by_name(names[format->keyword]) : FORMAT_NONE;
}

bool output_negotiates(const Value *values) {
    return values[OUTPUT_FORMAT].given && output_named_format(values) == FORMAT_NONE;
}

bool output_keeps_tags(const Value *values) {
    return values[OUTPUT_METADATA].keyword == CHOICE_KEEP;
}

bool output_leaves_channels_open(const Value *values) {
    return !values[OUTPUT_CHANNELS].given;
}

static Format named_format_or(const Value *values, Format input) {
    return values[OUTPUT_FORMAT].given ? output_named_format(values) : input;
}

bool output_is_tensor(const Value *values, Format input) {
    return named_format_or(values, input) == FORMAT_NPY;
}

SampleType output_dtype(const Value *values, SampleType otherwise) {
    return values[OUTPUT_DTYPE].given ? DTYPES[values[OUTPUT_DTYPE].keyword] : otherwise;
}

bool output_has_floats(const Value *values) {
    return type_is_float(output_dtype(values, SAMPLE_U8)) || output_asks_depth(values, DEPTH_FLOAT);
}

bool output_holds_floats(const Value *values, Format input) {
    const Format format = named_format_or(values, input);
    return output_has_floats(values) ||
           (format != FORMAT_NONE && FORMATS[format].holds_floats && !values[OUTPUT_DEPTH].given &&
            !values[OUTPUT_DTYPE].given);
}

SampleType output_usual_type(const Canvas *canvas) {
    if (canvas_had_floats(canvas))
        return SAMPLE_F32;
    return canvas->type == SAMPLE_F32 ? canvas->integer_type : canvas->type;
}

bool output_asks_depth(const Value *values, int32_t depth) {
    return values[OUTPUT_DEPTH].given && values[OUTPUT_DEPTH].keyword == depth;
}

int32_t output_asked_channels(const Value *values) {
    return values[OUTPUT_CHANNELS].given ? CHANNEL_COUNTS[values[OUTPUT_CHANNELS].keyword] : 0;
}

int32_t output_mix_channels(Canvas *canvas, const Value *values, bool holds_alpha) {
    const int32_t asked = output_asked_channels(values);
    if (!holds_alpha || asked % 2 == 1)
        canvas_flatten(canvas, values[OUTPUT_BACKGROUND].colour);
    if (asked == 1)
        canvas_to_grey(canvas);
    return asked ? asked : canvas->channels;
}

static bool check_holds(const Canvas *canvas, const Value *values, const EncodeOptions *encoding,
                        GError **error) {
    const Format format = encoding->format;
    const FormatInfo *info = &FORMATS[format];
    if (!format_can_write(format))
        return fail(error, ERROR_NOT_IMPLEMENTED,
                    "this build lacks the library for that format; use format=jpeg or format=png");
    if (MAX(canvas->width, canvas->height) > info->max_side)
        return fail(error, ERROR_UNENCODABLE,
                    "the result is %dx%d, but %s holds at most %d pixels a side; use format=png",
                    canvas->width, canvas->height, info->name, info->max_side);
    if (encoding->lossless && info->is_lossy && !info->has_lossless_mode)
        return fail(error, ERROR_UNENCODABLE,
                    "lossless is true, but %s always loses detail; use format=png or format=webp",
                    info->name);
    if (output_asked_channels(values) == 4 && !info->holds_alpha)
        return fail(error, ERROR_UNENCODABLE,
                    "channels is rgba, but %s has no alpha; use format=png or channels=rgb",
                    info->name);
    if (encoding->lossless && encoding->has_palette)
        return fail(error, ERROR_UNENCODABLE,
                    "lossless is true, but a palette may lose colours; use format=png without one");
    if (output_asks_depth(values, DEPTH_1) && !info->holds_1_bit)
        return fail(error, ERROR_UNENCODABLE,
                    "depth is 1, but %s cannot hold that; use format=png or format=tiff",
                    info->name);
    if (output_asks_depth(values, DEPTH_FLOAT) && !info->holds_floats)
        return fail(
            error, ERROR_UNENCODABLE,
            "depth is float, but %s cannot hold that; use format=tiff, or format=npy with dtype",
            info->name);
    if (output_asks_depth(values, DEPTH_16) && (!info->holds_16_bits || encoding->has_palette))
        return fail(error, ERROR_UNENCODABLE,
                    "depth is 16, but %s cannot hold that; use format=png or format=tiff",
                    encoding->has_palette ? "a palette" : info->name);
    return true;
}

static bool check_animation(const Value *values, const EncodeOptions *encoding, GError **error) {
    const bool has_depth =
        output_asks_depth(values, DEPTH_1) || output_asks_depth(values, DEPTH_16);
    return (!has_depth && (!encoding->has_palette || FORMATS[encoding->format].is_indexed)) ||
           fail(error, ERROR_UNENCODABLE,
                "an animated PNG is written at 8 bits and is not quantised; use format=gif for a "
                "palette, format=tiff for a depth, or page=0 for the first frame");
}

static SampleType choose_type(const Canvas *canvas, const Value *values,
                              const EncodeOptions *encoding, bool is_animated) {
    const FormatInfo *info = &FORMATS[encoding->format];
    if (!info->holds_16_bits || encoding->has_palette || is_animated ||
        output_asks_depth(values, DEPTH_8))
        return SAMPLE_U8;
    if (values[OUTPUT_DEPTH].given)
        return output_asks_depth(values, DEPTH_FLOAT) ? SAMPLE_F32 : SAMPLE_U16;
    const SampleType usual = output_usual_type(canvas);
    return usual == SAMPLE_F32 && !info->holds_floats ? SAMPLE_U16 : usual;
}

bool output_lower(Canvas *canvas, const Value *values, const EncodeOptions *encoding,
                  bool is_animated, GError **error) {
    const FormatInfo *info = &FORMATS[encoding->format];
    if (!check_holds(canvas, values, encoding, error) ||
        (is_animated && !check_animation(values, encoding, error)))
        return false;
    if (output_asks_depth(values, DEPTH_1)) {
        canvas_to_integers(canvas);
        canvas_flatten(canvas, values[OUTPUT_BACKGROUND].colour);
        canvas_to_grey(canvas);
        canvas_threshold(canvas, UINT8_MAX / 2.0);
        canvas_finish(canvas, 1, SAMPLE_U8);
        return true;
    }
    canvas->hides_alpha |=
        canvas_has_alpha(canvas) && !info->holds_alpha && !values[OUTPUT_CHANNELS].given;
    const int32_t channels = output_mix_channels(canvas, values, info->holds_alpha);
    const SampleType type = choose_type(canvas, values, encoding, is_animated);
    if (type == SAMPLE_F32)
        canvas_to_floats(canvas);
    canvas_finish(canvas, is_animated && channels < 3 ? channels + 2 : channels, type);
    return true;
}
