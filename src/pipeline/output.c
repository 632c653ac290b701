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

bool output_is_tensor(const Value *values) {
    return output_named_format(values) == FORMAT_NPY;
}

SampleType output_dtype(const Value *values) {
    return DTYPES[values[OUTPUT_DTYPE].keyword];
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

bool output_lower(Canvas *canvas, const Value *values, const EncodeOptions *encoding,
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

    const int32_t channels = output_mix_channels(canvas, values, info->holds_alpha);
    canvas_finish(canvas, channels, info->holds_16_bits ? canvas->type : SAMPLE_U8);
    return true;
}
