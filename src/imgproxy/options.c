#include "imgproxy/options.h"

#include "base/base64url.h"
#include "imgproxy/filters.h"

#include <string.h>

enum { MOST_FIELDS = 6, MOST_NAMES = 3, MOST_PRESET_USES = 256 };

UrlOptions options_default(void) {
    const Position centre = {.anchor = ANCHOR_CENTRE};
    return (UrlOptions){
        .processing = {.auto_rotate = true,
                       .crop_position.anchor = ANCHOR_NONE,
                       .zoom_x = 1,
                       .zoom_y = 1,
                       .dpr = 1,
                       .position = centre,
                       .extend.position = centre,
                       .extend_to_aspect.position = centre,
                       .watermark.position = centre},
        .format = FORMAT_NONE,
        .max_frames = 1,
        .strips_metadata = true,
        .keeps_copyright = true,
        .strips_profile = true,
        .max_source_megapixels = 50,
    };
}

void options_clear(UrlOptions *options) {
    g_clear_pointer(&options->file_name, g_free);
    g_clear_pointer(&options->native_preset, g_free);
}

static bool is_given(char **arguments, guint position) {
    return position < g_strv_length(arguments) && *arguments[position];
}

static bool finish_zoom(UrlOptions *options, char **arguments) {
    if (!is_given(arguments, 1))
        options->processing.zoom_y = options->processing.zoom_x;
    return true;
}

static bool finish_trim(UrlOptions *options, char **arguments) {
    options->processing.trim.enabled = is_given(arguments, 0);
    options->processing.trim.colour.given = is_given(arguments, 1);
    return true;
}

static bool finish_padding(UrlOptions *options, char **arguments) {
    Processing *processing = &options->processing;
    if (!is_given(arguments, 1))
        processing->padding.right = processing->padding.top;
    if (!is_given(arguments, 2))
        processing->padding.bottom = processing->padding.top;
    if (!is_given(arguments, 3))
        processing->padding.left = processing->padding.right;
    return true;
}

static bool finish_rotate(UrlOptions *options, char **arguments G_GNUC_UNUSED) {
    return options->processing.degrees % 90 == 0;
}

static bool read_background(UrlOptions *options, char **arguments) {
    Paint *paint = &options->processing.background;
    *paint = (Paint){.given = arguments[1] != NULL, .rgba[3] = UINT8_MAX};
    if (!arguments[1])
        return !*arguments[0] || argument_read_hex(arguments[0], paint);
    for (int32_t colour = 0; colour < MAP_COLOURS; colour++) {
        int64_t level = 0;
        if (!arguments[colour] || !argument_read_integer(arguments[colour], 0, UINT8_MAX, &level))
            return false;
        paint->rgba[colour] = (uint8_t)level;
    }
    return !arguments[MAP_COLOURS];
}

static bool read_qualities(UrlOptions *options, char **arguments) {
    for (Format format = 0; *arguments; arguments += 2) {
        if (!arguments[1] || !argument_read_format(arguments[0], &format) ||
            !argument_read_integer(arguments[1], 0, 100, &options->format_qualities[format]))
            return false;
    }
    return true;
}

static bool read_skips(UrlOptions *options, char **arguments) {
    for (Format format = 0; *arguments; arguments++) {
        if (!argument_read_format(*arguments, &format))
            return false;
        options->skips[format] = true;
    }
    return true;
}

static bool read_cachebuster(UrlOptions *options G_GNUC_UNUSED, char **arguments) {
    return !arguments[1];
}

static bool read_file_name(UrlOptions *options, char **arguments) {
    g_free(options->file_name);
    options->file_name = arguments[1] && argument_is_true(arguments[1])
                             ? base64url_decode_text(arguments[0])
                             : g_uri_unescape_string(arguments[0], NULL);
    return options->file_name && g_strv_length(arguments) <= 2;
}

static bool read_native(UrlOptions *options, char **arguments) {
    g_free(options->native_preset);
    options->native_preset = *arguments[0] ? g_strdup(arguments[0]) : NULL;
    return !arguments[1];
}

typedef struct {
    const char *names[MOST_NAMES + 1];
    const char *takes;
    Field fields[MOST_FIELDS + 1];
    /* Runs after the fields are read, or in their place. With neither, the arguments are presets.
     */
    bool (*read)(UrlOptions *options, char **arguments);
    bool is_limit;
} Option;

/* clang-format off */
#define AT(member) offsetof(UrlOptions, member)
#define BOOLEAN(member) {FIELD_BOOLEAN, AT(member), 0, 0}
#define COUNT(member) {FIELD_INTEGER, AT(member), 0, INT32_MAX}
#define AMOUNT(member, maximum) {FIELD_REAL, AT(member), 0, maximum}
#define FACTOR(member) {FIELD_REAL, AT(member), 1e-6, 1e6}
#define OTHER(kind, member) {kind, AT(member), 0, 0}
#define EXTENSION(name) BOOLEAN(processing.name.enabled), \
                        OTHER(FIELD_EXTEND_POSITION, processing.name.position)
#define SIZE COUNT(processing.width), COUNT(processing.height), BOOLEAN(processing.enlarge), \
             EXTENSION(extend)

#define COMPASS "ce, no, so, ea, we, noea, nowe, soea or sowe"
#define PIXELS "a whole number of pixels, or 0"
#define SWITCH "1 or 0"
#define SIGMA "a sigma from 0 to 300"

static const Option TABLE[] = {
    {{"resize", "rs"}, "type:width:height:enlarge:extend, as in fill:300:200",
     .fields = {OTHER(FIELD_RESIZING, processing.resizing), SIZE}},
    {{"size", "s"}, "width:height:enlarge:extend, as in 300:200", .fields = {SIZE}},
    {{"resizing_type", "rt"}, "fit, fill, fill-down, force or auto",
     .fields = {OTHER(FIELD_RESIZING, processing.resizing)}},
    {{"width", "w"}, PIXELS, .fields = {COUNT(processing.width)}},
    {{"height", "h"}, PIXELS, .fields = {COUNT(processing.height)}},
    {{"min-width", "mw", "min_width"}, PIXELS, .fields = {COUNT(processing.min_width)}},
    {{"min-height", "mh", "min_height"}, PIXELS, .fields = {COUNT(processing.min_height)}},
    {{"zoom", "z"}, "one or two positive numbers",
     .fields = {FACTOR(processing.zoom_x), FACTOR(processing.zoom_y)}, finish_zoom},
    {{"dpr"}, "a positive number", .fields = {FACTOR(processing.dpr)}},
    {{"enlarge", "el"}, SWITCH, .fields = {BOOLEAN(processing.enlarge)}},
    {{"extend", "ex"}, SWITCH ", then a gravity other than sm", .fields = {EXTENSION(extend)}},
    {{"extend_aspect_ratio", "exar", "extend_ar"}, SWITCH ", then a gravity other than sm",
     .fields = {EXTENSION(extend_to_aspect)}},
    {{"gravity", "g"}, COMPASS " and then :x:y; or sm; or fp:x:y with each from 0 to 1",
     .fields = {OTHER(FIELD_CROP_POSITION, processing.position)}},
    {{"crop", "c"}, "width:height and then a gravity, as in 300:200:nowe:10:10",
     .fields = {AMOUNT(processing.crop_width, INT32_MAX), AMOUNT(processing.crop_height, INT32_MAX),
                OTHER(FIELD_CROP_POSITION, processing.crop_position)}},
    {{"trim", "t"}, "threshold:hex colour:equal_hor:equal_ver, as in 10:ffffff",
     .fields = {AMOUNT(processing.trim.threshold, INT32_MAX),
                OTHER(FIELD_COLOUR, processing.trim.colour), BOOLEAN(processing.trim.equal_across),
                BOOLEAN(processing.trim.equal_down)}, finish_trim},
    {{"padding", "pd"}, "top:right:bottom:left in whole pixels",
     .fields = {COUNT(processing.padding.top), COUNT(processing.padding.right),
                COUNT(processing.padding.bottom), COUNT(processing.padding.left)}, finish_padding},
    {{"auto_rotate", "ar"}, SWITCH, .fields = {BOOLEAN(processing.auto_rotate)}},
    {{"rotate", "rot"}, "a multiple of 90",
     .fields = {{FIELD_INTEGER, AT(processing.degrees), INT32_MIN, INT32_MAX}}, finish_rotate},
    {{"flip", "fl"}, "horizontal:vertical, each " SWITCH,
     .fields = {BOOLEAN(processing.flips_across), BOOLEAN(processing.flips_down)}},
    {{"background", "bg"}, "red:green:blue from 0 to 255, or 3 or 6 hex digits",
     .read = read_background},
    {{"blur", "bl"}, SIGMA, .fields = {AMOUNT(processing.blur, FILTERS_MAX_SIGMA)}},
    {{"sharpen", "sh"}, SIGMA, .fields = {AMOUNT(processing.sharpen, FILTERS_MAX_SIGMA)}},
    {{"pixelate", "pix"}, PIXELS, .fields = {COUNT(processing.pixelate)}},
    {{"watermark", "wm"}, "an opacity from 0 to 1; re, " COMPASS "; x; y; and a scale up to 10",
     .fields = {AMOUNT(processing.watermark.opacity, 1),
                OTHER(FIELD_MARK_POSITION, processing.watermark.position),
                AMOUNT(processing.watermark.scale, 10)}},
    {{"strip_metadata", "sm"}, SWITCH, .fields = {BOOLEAN(strips_metadata)}},
    {{"keep_copyright", "kcr"}, SWITCH, .fields = {BOOLEAN(keeps_copyright)}},
    {{"strip_color_profile", "scp"}, SWITCH, .fields = {BOOLEAN(strips_profile)}},
    {{"preserve_hdr", "ph"}, SWITCH, .fields = {BOOLEAN(processing.keeps_depth)}},
    {{"enforce_thumbnail", "eth"}, SWITCH, .fields = {BOOLEAN(enforces_thumbnail)}},
    {{"quality", "q"}, "a whole number from 0 to 100",
     .fields = {{FIELD_INTEGER, AT(quality), 0, 100}}},
    {{"format_quality", "fq"}, "pairs of format and quality, as in jpeg:80:webp:70",
     .read = read_qualities},
    {{"max_bytes", "mb"}, "a number of bytes, or 0", .fields = {COUNT(max_bytes)}},
    {{"format", "f", "ext"}, "jpg, png, webp, avif, jxl or tiff",
     .fields = {OTHER(FIELD_FORMAT, format)}},
    {{"skip_processing", "skp"}, "formats, as in gif:webp", .read = read_skips},
    {{"raw"}, SWITCH, .fields = {BOOLEAN(raw)}},
    {{"cachebuster", "cb"}, "one word", .read = read_cachebuster},
    {{"expires", "exp"}, "a time in Unix seconds",
     .fields = {{FIELD_INTEGER, AT(expires), -0x1p62, 0x1p62}}},
    {{"filename", "fn"}, "a percent-encoded name, or one in base64url and then :1",
     .read = read_file_name},
    {{"return_attachment", "att"}, SWITCH, .fields = {BOOLEAN(is_attachment)}},
    {{"preset", "pr"}, .takes = "names"},
    {{"native"}, "the name of one of [presets]", .read = read_native},
    {{"max_src_resolution", "msr"}, "megapixels",
     .fields = {AMOUNT(max_source_megapixels, INT32_MAX)}, .is_limit = true},
    {{"max_src_file_size", "msfs"}, "a number of bytes, or 0",
     .fields = {{FIELD_INTEGER, AT(max_source_bytes), 0, 0x1p62}}, .is_limit = true},
    {{"max_animation_frames", "maf"}, "a positive whole number",
     .fields = {{FIELD_INTEGER, AT(max_frames), 1, INT32_MAX}}, .is_limit = true},
    {{"max_animation_frame_resolution", "mafr"}, "megapixels",
     .fields = {AMOUNT(max_frame_megapixels, INT32_MAX)}, .is_limit = true},
    {{"max_result_dimension", "mrd"}, PIXELS,
     .fields = {COUNT(processing.max_side)}, .is_limit = true},
};
/* clang-format on */

const char *const *option_names(size_t index) {
    return index < G_N_ELEMENTS(TABLE) ? TABLE[index].names : NULL;
}

static const Option *find_option(const char *name) {
    for (const Option *option = TABLE; option < TABLE + G_N_ELEMENTS(TABLE); option++) {
        if (g_strv_contains(option->names, name))
            return option;
    }
    return NULL;
}

static uint64_t bit_of(const Option *option) {
    G_STATIC_ASSERT(G_N_ELEMENTS(TABLE) <= 64);
    return UINT64_C(1) << (option - TABLE);
}

bool grammar_allow_only(Grammar *grammar, const char *list, GError **error) {
    g_autofree char *lower = g_ascii_strdown(list, -1);
    g_auto(GStrv) names = g_strsplit_set(lower, ", \t", -1);
    grammar->forbidden = UINT64_MAX;
    for (char **name = names; *name; name++) {
        const Option *option = find_option(*name);
        if (option)
            grammar->forbidden &= ~bit_of(option);
        else if (**name)
            return fail(error, ERROR_BAD_SETTING,
                        "imgproxy-allow-options takes options' names, such as rs, q, preset, and "
                        "\"%.60s\" is none",
                        *name);
    }
    return true;
}

typedef struct {
    UrlOptions *options;
    const Grammar *grammar;
    GSList *open_presets; /* the names of those being applied, innermost first */
    int32_t preset_uses;  /* bounded, since presets that name each other multiply */
} Reader;

static bool apply_option(Reader *reader, const char *text, GError **error);

static bool apply_preset(Reader *reader, const char *name, GError **error) {
    char **texts = g_hash_table_lookup(reader->grammar->presets, name);
    if (!texts)
        return fail(error, ERROR_BAD_PIPELINE,
                    "unknown preset \"%.60s\"; define it under [imgproxy-presets] in prismd.conf",
                    name);
    if (g_slist_find_custom(reader->open_presets, name, (GCompareFunc)strcmp))
        return true;
    if (++reader->preset_uses > MOST_PRESET_USES)
        return fail(error, ERROR_BAD_PIPELINE, "an option leads to over %d presets; name fewer",
                    MOST_PRESET_USES);
    reader->open_presets = g_slist_prepend(reader->open_presets, (char *)name);
    while (*texts && apply_option(reader, *texts, error))
        texts++;
    reader->open_presets = g_slist_delete_link(reader->open_presets, reader->open_presets);
    return !*texts;
}

static bool apply_option(Reader *reader, const char *text, GError **error) {
    g_auto(GStrv) words = g_strsplit(text, reader->grammar->separator, -1);
    if (g_strv_length(words) < 2)
        return fail(error, ERROR_BAD_PIPELINE, "\"%.60s\" is no option; write name%sargument", text,
                    reader->grammar->separator);
    const Option *option = find_option(words[0]);
    char **arguments = words + 1;
    if (!option)
        return fail(error, ERROR_BAD_PIPELINE,
                    "unknown option \"%.60s\"; prismd has those of imgproxy's open-source edition",
                    words[0]);
    if (option->read == read_native && !reader->open_presets)
        return fail(error, ERROR_FORBIDDEN_URL,
                    "a URL may not set native; put it in a preset under [imgproxy-presets]");
    if ((reader->grammar->forbidden & bit_of(option)) && !reader->open_presets)
        return fail(error, ERROR_BAD_PIPELINE,
                    "a URL may not set %s; put it in a preset, or add it to imgproxy-allow-options",
                    option->names[0]);
    if (option->is_limit && !reader->grammar->allows_limits && !reader->open_presets)
        return fail(error, ERROR_FORBIDDEN_URL,
                    "a URL may not set %s; put it in a preset, or set imgproxy-allow-limits",
                    option->names[0]);
    const bool has_fields = option->fields[0].kind != FIELD_END;
    if (!has_fields && !option->read) {
        while (*arguments && apply_preset(reader, *arguments, error))
            arguments++;
        return !*arguments;
    }
    return ((!has_fields || fields_read(option->fields, arguments, reader->options)) &&
            (!option->read || option->read(reader->options, arguments))) ||
           fail(error, ERROR_BAD_PIPELINE, "%s takes %s, not \"%.80s\"", option->names[0],
                option->takes, text + strlen(words[0]) + strlen(reader->grammar->separator));
}

bool options_apply(UrlOptions *options, const Grammar *grammar, const char *text, GError **error) {
    return apply_option(&(Reader){.options = options, .grammar = grammar}, text, error);
}

bool options_apply_preset(UrlOptions *options, const Grammar *grammar, const char *name,
                          GError **error) {
    return apply_preset(&(Reader){.options = options, .grammar = grammar}, name, error);
}
