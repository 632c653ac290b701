#include "pipeline/output.h"

static const char *const FORMAT_NAMES[] = {"jpeg", "jpg", "png", NULL};
static const Format FORMATS[] = {FORMAT_JPEG, FORMAT_JPEG, FORMAT_PNG};

static const char *const SUBSAMPLING_NAMES[] = {
    [SUBSAMPLING_420] = "420", [SUBSAMPLING_422] = "422", [SUBSAMPLING_444] = "444", NULL};

static const char *const METADATA_NAMES[] = {"strip", NULL};

static const char *const CHANNEL_NAMES[] = {"gray", "rgb", "rgba", NULL};
static const int32_t CHANNEL_COUNTS[] = {1, 3, 4};

static const Argument KEYS[OUTPUT_KEY_COUNT] = {
    [OUTPUT_FORMAT] = {"format", ARGUMENT_KEYWORD, .keywords = FORMAT_NAMES, .optional = true,
                       .summary = "The input's format if left out"},
    [OUTPUT_QUALITY] = {"quality", ARGUMENT_INTEGER, 1, 100, .fallback = "85",
                        .summary = "JPEG quality"},
    [OUTPUT_SUBSAMPLING] = {"subsampling", ARGUMENT_KEYWORD, .keywords = SUBSAMPLING_NAMES,
                            .fallback = "420", .summary = "JPEG chroma subsampling"},
    [OUTPUT_OPTIMIZE] = {"optimize", ARGUMENT_BOOLEAN, .fallback = "false",
                         .summary = "Fits JPEG's Huffman tables to the image"},
    [OUTPUT_PROGRESSIVE] = {"progressive", ARGUMENT_BOOLEAN, .fallback = "false",
                            .summary = "Writes a progressive JPEG or an interlaced PNG"},
    [OUTPUT_EFFORT] = {"effort", ARGUMENT_INTEGER, 1, 9, .fallback = "1",
                       .summary = "PNG compression, from fastest to smallest"},
    [OUTPUT_METADATA] = {"metadata", ARGUMENT_KEYWORD, .keywords = METADATA_NAMES,
                         .fallback = "strip", .summary = "The result carries no metadata"},
    [OUTPUT_BACKGROUND] = {"background", ARGUMENT_COLOUR, .fallback = "ffffff",
                           .summary = "Goes under transparency when the result has no alpha"},
    [OUTPUT_CHANNELS] = {"channels", ARGUMENT_KEYWORD, .keywords = CHANNEL_NAMES, .optional = true,
                         .summary = "As the operations leave them if left out"},
};

const Arguments OUTPUT_KEYS = ARGUMENTS(KEYS);

EncodeOptions output_encoding(const Value *values, Format input_format) {
    const Value *format = &values[OUTPUT_FORMAT];
    return (EncodeOptions){.format = format->given ? FORMATS[format->keyword] : input_format,
                           .quality = values[OUTPUT_QUALITY].integer,
                           .subsampling = (Subsampling)values[OUTPUT_SUBSAMPLING].keyword,
                           .optimize = values[OUTPUT_OPTIMIZE].boolean,
                           .progressive = values[OUTPUT_PROGRESSIVE].boolean,
                           .effort = values[OUTPUT_EFFORT].integer};
}

bool output_lower(Canvas *canvas, const Value *values, const Codec *codec, GError **error) {
    if (MAX(canvas->width, canvas->height) > codec->max_side)
        return fail(error, ERROR_UNENCODABLE,
                    "the result is %dx%d, but %s holds at most %d pixels a side; use format=png",
                    canvas->width, canvas->height, codec->name, codec->max_side);
    const Value *channels = &values[OUTPUT_CHANNELS];
    const int32_t asked = channels->given ? CHANNEL_COUNTS[channels->keyword] : 0;
    if (asked == 4 && !codec->holds_alpha)
        return fail(error, ERROR_UNENCODABLE,
                    "channels is rgba, but %s has no alpha; use format=png or channels=rgb",
                    codec->name);

    if (!codec->holds_alpha || asked % 2 == 1)
        canvas_flatten(canvas, values[OUTPUT_BACKGROUND].colour);
    if (asked == 1)
        canvas_to_grey(canvas);
    canvas_finish(canvas, asked ? asked : canvas->channels,
                  codec->holds_16_bits ? canvas->sample_bytes : 1);
    return true;
}
