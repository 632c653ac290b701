#include "pipeline/output_keys.h"

#include "base/suggest.h"
#include "codec/library.h"
#include "pipeline/quality.h"

/* The names and aliases of the formats that are written, and then "auto". */
static const char *format_names[2 * FORMAT_COUNT + 2];

static void list_format_names(void) {
    const char **next = format_names;
    for (const FormatInfo *format = FORMATS; format < FORMATS + FORMAT_COUNT; format++) {
        if (format->is_written)
            *next++ = format->name;
        if (format->is_written && format->alias)
            *next++ = format->alias;
    }
    *next = "auto";
}

static const char *const SUBSAMPLING_NAMES[] = {
    [SUBSAMPLING_420] = "420", [SUBSAMPLING_422] = "422", [SUBSAMPLING_444] = "444", NULL};

static const char *const METADATA_NAMES[] = {"strip", [CHOICE_KEEP] = "keep", NULL};
static const char *const COLORSPACE_NAMES[] = {"srgb", [CHOICE_KEEP] = "keep", NULL};

static const char *const CHANNEL_NAMES[] = {
    [CHANNELS_GRAY] = "gray", [CHANNELS_RGB] = "rgb", [CHANNELS_RGBA] = "rgba", NULL};

static const char *const DEPTH_NAMES[] = {
    [DEPTH_1] = "1", [DEPTH_8] = "8", [DEPTH_16] = "16", [DEPTH_FLOAT] = "float", NULL};

static const char *const DTYPE_NAMES[] = {[DTYPE_UINT8] = "uint8",
                                          [DTYPE_UINT16] = "uint16",
                                          [DTYPE_FLOAT16] = "float16",
                                          [DTYPE_FLOAT32] = "float32",
                                          NULL};
static const char *const LAYOUT_NAMES[] = {[LAYOUT_HWC] = "hwc", [LAYOUT_CHW] = "chw", NULL};

/* The keys for one format are copies of the plain ones, made at start. */
static Argument keys[OUTPUT_KEY_COUNT] = {
    [OUTPUT_FORMAT] = {"format", ARGUMENT_KEYWORD, .keywords = format_names, .optional = true,
                       .summary =
                           "If left out, the input's, or for a few formats another that suits it"},
    [OUTPUT_QUALITY] = {"quality", ARGUMENT_INTEGER, 1, 100, .optional = true,
                        .summary =
                            "Of the lossy formats; if left out, as good as JPEG at " G_STRINGIFY(
                                DEFAULT_JPEG_QUALITY)},
    [OUTPUT_SUBSAMPLING] = {"subsampling", ARGUMENT_KEYWORD, .keywords = SUBSAMPLING_NAMES,
                            .fallback = "420", .summary = "Of the chroma, in JPEG and AVIF"},
    [OUTPUT_OPTIMIZE] = {"optimize", ARGUMENT_BOOLEAN, .fallback = "false",
                         .summary = "Fits JPEG's Huffman tables to the image"},
    [OUTPUT_PROGRESSIVE] = {"progressive", ARGUMENT_BOOLEAN, .fallback = "false",
                            .summary = "Writes a progressive JPEG or an interlaced PNG"},
    [OUTPUT_LOSSLESS] = {"lossless", ARGUMENT_BOOLEAN, .optional = true,
                         .summary = "Writes a WebP, AVIF or JPEG XL with no loss but that of depth "
                                    "that it cannot hold; if left out, a lossless one stays so"},
    [OUTPUT_EFFORT] =
        {"effort", ARGUMENT_INTEGER, 1, CODEC_MAX_EFFORT, .fallback = "1",
         .summary = "Compression of every image format, JPEG included, from fastest to smallest"},
    [OUTPUT_PALETTE] =
        {"palette", ARGUMENT_BOOLEAN, .optional = true,
         .summary =
             "Quantises a PNG; if left out, an input's palette stays where that loses nothing"},
    [OUTPUT_COLORS] = {"colors", ARGUMENT_INTEGER, 2, PALETTE_MAX_COLOURS, .fallback = "256",
                       .summary = "The most in a GIF or a PNG, which it gives a palette"},
    [OUTPUT_DEPTH] = {"depth", ARGUMENT_KEYWORD, .keywords = DEPTH_NAMES, .optional = true,
                      .summary =
                          "Bits a sample; if left out, the input's where the result can hold it"},
    [OUTPUT_METADATA] =
        {"metadata", ARGUMENT_KEYWORD, .keywords = METADATA_NAMES, .fallback = "strip",
         .summary =
             "Whether EXIF, with any GPS position, XMP, rights and captions go into the result"},
    [OUTPUT_DPI] = {"dpi", ARGUMENT_INTEGER, 0, 65535, .optional = true,
                    .summary = "The resolution to state, or 0 for none; if left out, the input's"},
    [OUTPUT_BACKGROUND] = {"background", ARGUMENT_COLOUR, .fallback = "ffffff",
                           .summary = "Goes under transparency when the result has no alpha"},
    [OUTPUT_CHANNELS] = {"channels", ARGUMENT_KEYWORD, .keywords = CHANNEL_NAMES, .optional = true,
                         .summary = "As the operations leave them if left out"},
    [OUTPUT_COLORSPACE] =
        {"colorspace", ARGUMENT_KEYWORD, .keywords = COLORSPACE_NAMES, .fallback = "srgb",
         .summary = "Converts by the input's profile, or keeps the samples and the profile"},
    [OUTPUT_PAGE] = {"page", ARGUMENT_INTEGER, 0, 65535, .optional = true,
                     .summary = "The one frame or page to read, from 0; if left out, all of them"},
    [OUTPUT_CHANNEL] = {"channel", ARGUMENT_INTEGER, 0, 65535, .optional = true,
                        .summary = "The one channel to read, from 0, as a grey image"},
    [OUTPUT_PARTIAL] = {"partial", ARGUMENT_BOOLEAN, .fallback = "false",
                        .summary =
                            "Gives what a cut-off JPEG, PNG or GIF holds, in place of a 422"},
    [OUTPUT_MAX_BYTES] = {"max_bytes", ARGUMENT_INTEGER, 1, INT32_MAX, .optional = true,
                          .summary =
                              "Lowers the quality or the colours until it fits; 422 if it cannot"},
    [OUTPUT_DTYPE] =
        {"dtype", ARGUMENT_KEYWORD, .keywords = DTYPE_NAMES, .optional = true,
         .summary = "Of npy's samples, or else the input's; integers become floats from 0 to 1"},
    [OUTPUT_LAYOUT] = {"layout", ARGUMENT_KEYWORD, .keywords = LAYOUT_NAMES, .fallback = "hwc",
                       .summary = "The order of npy's axes: height, width and channel"},
    [OUTPUT_MEAN] = {"mean", ARGUMENT_NUMBERS, -1e6, 1e6, .optional = true,
                     .summary = "Subtracted from npy's floats: one value, or one for each channel"},
    [OUTPUT_STD] = {"std", ARGUMENT_NUMBERS, -1e6, 1e6, .optional = true,
                    .summary = "Then divides them: one value, or one for each channel"},
};

const Arguments OUTPUT_KEYS = ARGUMENTS(keys);
const Arguments OUTPUT_PLAIN_KEYS = {keys, OUTPUT_PLAIN_KEY_COUNT};

/* By format and plain key; 0 if the format has no such key of its own. */
static int32_t own_keys[FORMAT_COUNT][OUTPUT_PLAIN_KEY_COUNT];

__attribute__((constructor)) static void complete_table(void) {
    list_format_names();
    for (int32_t key = OUTPUT_PLAIN_KEY_COUNT; key < OUTPUT_KEY_COUNT; key++) {
        const char *name = FORMAT_KEYS[key - OUTPUT_PLAIN_KEY_COUNT];
        const int32_t plain = arguments_find(OUTPUT_PLAIN_KEYS, format_key_plain(name));
        keys[key] = keys[plain];
        keys[key].name = name;
        keys[key].fallback = NULL;
        keys[key].optional = true;
        own_keys[format_key_format(name)][plain] = key;
    }
}

int32_t output_key_for(Format format, int32_t plain) {
    return own_keys[format][plain] ? own_keys[format][plain] : plain;
}

const Value *output_value(const Value *values, Format format, int32_t plain) {
    const Value *own = &values[output_key_for(format, plain)];
    return own->given ? own : &values[plain];
}

int32_t output_key_find(const char *name) {
    if (!strchr(name, '.'))
        return arguments_find(OUTPUT_PLAIN_KEYS, name);
    const int32_t index = format_key_find(name);
    return index < 0 ? -1 : OUTPUT_PLAIN_KEY_COUNT + index;
}

static bool fail_unknown_for_format(GError **error, const char *name, Format format) {
    const char *names[OUTPUT_PLAIN_KEY_COUNT];
    size_t count = 0;
    for (int32_t plain = 0; plain < OUTPUT_PLAIN_KEY_COUNT; plain++) {
        if (own_keys[format][plain])
            names[count++] = keys[own_keys[format][plain]].name;
    }
    return count > 0 ? fail_unknown(error, "key", name, names, count)
                     : fail(error, ERROR_BAD_PIPELINE,
                            "unknown key '%.60s'. The format %s has no keys of its own", name,
                            FORMATS[format].name);
}

static bool is_for_some_format(int32_t plain) {
    for (Format format = 0; format < FORMAT_COUNT; format++) {
        if (own_keys[format][plain])
            return true;
    }
    return false;
}

static bool holds_depth(const FormatInfo *info, int32_t depth) {
    switch (depth) {
    case DEPTH_1:
        return info->holds_1_bit;
    case DEPTH_FLOAT:
        return info->holds_floats;
    default: /* 8 is a choice only where there is another */
        return info->holds_16_bits;
    }
}

bool output_key_applies(Format format, int32_t plain, int32_t keyword) {
    const FormatInfo *info = &FORMATS[format];
    const bool is_tensor = format == FORMAT_NPY;
    if (is_for_some_format(plain))
        return own_keys[format][plain] != 0;
    switch (plain) {
    case OUTPUT_DEPTH:
        return !is_tensor && holds_depth(info, keyword);
    case OUTPUT_METADATA:
    case OUTPUT_DPI:
        return !is_tensor && !info->is_indexed;
    case OUTPUT_CHANNELS:
        return keyword != CHANNELS_RGBA || info->holds_alpha;
    case OUTPUT_DTYPE:
    case OUTPUT_LAYOUT:
    case OUTPUT_MEAN:
    case OUTPUT_STD:
        return is_tensor;
    default:
        return true;
    }
}

bool fail_unknown_output_key(GError **error, const char *name, const char *const *others) {
    const Format format = format_key_format(name);
    const int32_t plain = arguments_find(OUTPUT_PLAIN_KEYS, format_key_plain(name));
    if (plain >= 0 && !is_for_some_format(plain))
        return fail(error, ERROR_BAD_PIPELINE,
                    "unknown key '%.60s'. %s cannot be set for one format alone; use the plain key",
                    name, keys[plain].name);
    if (format != FORMAT_NONE)
        return fail_unknown_for_format(error, name, format);
    if (plain >= 0 || suggest_nearest(name, FORMAT_KEYS, FORMAT_KEY_COUNT))
        return fail_unknown(error, "key", name, FORMAT_KEYS, FORMAT_KEY_COUNT);
    return fail_unknown_argument(error, "key", name, OUTPUT_PLAIN_KEYS, others);
}
