/* The argument tables, and parsed pipelines, as JSON. */
#include "ops/watermark.h"
#include "pipeline/encoding.h"
#include "pipeline/parsed.h"
#include "pipeline/quality.h"

#include <string.h>

static const char *const TYPE_NAMES[] = {
    [ARGUMENT_NUMBER] = "number",   [ARGUMENT_INTEGER] = "integer", [ARGUMENT_BOOLEAN] = "boolean",
    [ARGUMENT_KEYWORD] = "keyword", [ARGUMENT_COLOUR] = "color",    [ARGUMENT_KERNEL] = "kernel",
    [ARGUMENT_NUMBERS] = "numbers", [ARGUMENT_IMAGE] = "image",     [ARGUMENT_POINT] = "point",
    [ARGUMENT_TEXT] = "text",
};

/* Reals print with 17 digits, so whole numbers go as integers. */
static json_t *describe_number(double number) {
    bool whole = fabs(number) <= INT32_MAX && number == floor(number);
    return whole ? json_integer((json_int_t)number) : json_real(number);
}

static json_t *describe_default(const Argument *argument) {
    bool is_text = argument->type == ARGUMENT_KEYWORD || argument->type == ARGUMENT_COLOUR;
    json_t *literal = is_text ? NULL : json_loads(argument->fallback, JSON_DECODE_ANY, NULL);
    return literal ? literal : json_string(argument->fallback);
}

static json_t *describe_keywords(const Argument *argument) {
    json_t *list = json_array();
    for (size_t i = 0; argument->keywords[i]; i++)
        json_array_append_new(list, json_string(argument->keywords[i]));
    return list;
}

static json_t *describe_argument(const Argument *argument) {
    bool numeric = argument->type == ARGUMENT_NUMBER || argument->type == ARGUMENT_INTEGER;
    g_autofree char *range = argument_range(argument);
    const char *type = TYPE_NAMES[argument->type];
    /* A form offers its keywords first. */
    const bool is_choice = argument->keywords && !numeric && argument->type != ARGUMENT_KEYWORD;
    json_t *description =
        json_pack("{ss ss ss* ss ss sb}", "name", argument->name, "type",
                  is_choice ? "keyword" : type, "or", is_choice ? type : NULL, "summary",
                  argument->summary, "takes", range, "required", argument_is_required(argument));
    if (argument->fallback)
        json_object_set_new(description, "default", describe_default(argument));
    if (numeric) {
        json_object_set_new(description, "minimum", describe_number(argument->minimum));
        json_object_set_new(description, "maximum", describe_number(argument->maximum));
    }
    if (argument->keywords)
        json_object_set_new(description, "keywords", describe_keywords(argument));
    return description;
}

static json_t *describe_arguments(Arguments arguments) {
    json_t *list = json_array();
    for (int32_t i = 0; i < arguments.count; i++)
        json_array_append_new(list, describe_argument(&arguments.items[i]));
    return list;
}

static json_t *describe_operation(const Operation *operation) {
    return json_pack("{ss ss ss* ss* so}", "name", operation->name, "summary", operation->summary,
                     "details", operation->details, "example", operation->example, "args",
                     describe_arguments(operation->arguments));
}

/* The values of `format` that heed the key, or one keyword of it. */
static json_t *describe_heeding(int32_t key, int32_t keyword) {
    json_t *names = json_array();
    bool is_negotiable = false;
    for (Format format = 0; format < FORMAT_COUNT; format++) {
        if (!FORMATS[format].is_written || !output_key_applies(format, key, keyword))
            continue;
        json_array_append_new(names, json_string(FORMATS[format].name));
        /* auto never chooses TIFF or npy. */
        is_negotiable |= !FORMATS[format].has_pages;
    }
    if (is_negotiable)
        json_array_append_new(names, json_string("auto"));
    return names;
}

static void describe_key_scope(json_t *description, int32_t key) {
    const char *const *keywords = OUTPUT_KEYS.items[key].keywords;
    json_t *whole = describe_heeding(key, NO_KEYWORD);
    json_auto_t *narrower = json_object();
    for (int32_t keyword = 0; keywords && keywords[keyword]; keyword++) {
        json_auto_t *own = describe_heeding(key, keyword);
        if (!json_equal(own, whole))
            json_object_set(narrower, keywords[keyword], own);
    }
    json_object_set_new(description, "applies_to", whole);
    if (json_object_size(narrower) > 0)
        json_object_set(description, "keywords_apply_to", narrower);
}

/* A key's `formats` are those for which it may also be given as FORMAT.KEY. */
static json_t *describe_output_keys(void) {
    json_t *list = describe_arguments(OUTPUT_PLAIN_KEYS), *description;
    size_t key;
    json_array_foreach(list, key, description) {
        json_t *formats = json_array();
        for (Format format = 0; format < FORMAT_COUNT; format++) {
            if (output_key_for(format, (int32_t)key) != (int32_t)key)
                json_array_append_new(formats, json_string(FORMATS[format].name));
        }
        json_object_set_new(description, "formats", formats);
        describe_key_scope(description, (int32_t)key);
    }
    return list;
}

static json_t *describe_input_formats(void) {
    static const Value NO_KEYS[OUTPUT_KEY_COUNT];
    json_t *list = json_array();
    for (Format format = 0; format < FORMAT_COUNT; format++) {
        const FormatInfo *info = &FORMATS[format];
        if (!info->is_read)
            continue;
        const Format still = format_written_as(format);
        const Format frames = encoding_format_for_frames(NO_KEYS, &(Acceptance){0}, format);
        json_array_append_new(list, json_pack("{ss ss* sb ss ss*}", "name", info->name, "alias",
                                              info->alias, "has_pages", info->has_pages, "result",
                                              FORMATS[still].name, "result_of_frames",
                                              info->has_frames ? FORMATS[frames].name : NULL));
    }
    return list;
}

json_t *pipeline_describe_operations(const Site *site) {
    json_t *list = json_array();
    for (const Operation *const *operation = site_operations(site); *operation; operation++)
        json_array_append_new(list, describe_operation(*operation));
    return json_pack("{so so so}", "ops", list, "output", describe_output_keys(), "formats",
                     describe_input_formats());
}

/* Parsed pipelines. `digest` takes what decides the result and yet is not in their JSON. */

enum { DIGEST_DIGITS = 32 };

static void digest_text(GChecksum *digest, const char *text) {
    g_checksum_update(digest, (const guchar *)text, (gssize)strlen(text) + 1);
}

static json_t *describe_numbers(const double *numbers, int32_t count) {
    json_t *list = json_array();
    for (int32_t i = 0; i < count; i++)
        json_array_append_new(list, describe_number(numbers[i]));
    return list;
}

static json_t *describe_kernel(const Kernel *kernel) {
    json_t *rows = json_array();
    for (int32_t y = 0; y < kernel->height; y++)
        json_array_append_new(
            rows, describe_numbers(kernel->weights + (ptrdiff_t)y * kernel->width, kernel->width));
    return rows;
}

static json_t *describe_value(const Argument *argument, const Value *value) {
    if (value_is_keyword(argument, value))
        return json_string(argument->keywords[value->keyword]);
    switch (argument->type) {
    case ARGUMENT_NUMBER:
        return describe_number(value->number);
    case ARGUMENT_INTEGER:
        return json_integer(value->integer);
    case ARGUMENT_BOOLEAN:
        return json_boolean(value->boolean);
    case ARGUMENT_COLOUR:
        return json_sprintf("%02x%02x%02x%02x", value->colour[0], value->colour[1],
                            value->colour[2], value->colour[3]);
    case ARGUMENT_KERNEL:
        return describe_kernel(value->kernel);
    case ARGUMENT_TEXT:
        return json_string(value->text);
    case ARGUMENT_POINT:
    case ARGUMENT_NUMBERS:
        return describe_numbers(value->numbers.items, value->numbers.count);
    case ARGUMENT_IMAGE:
        return json_string(value->name);
    case ARGUMENT_KEYWORD:
        break;
    }
    g_assert_not_reached();
}

/* Defaults are not written out, since giving one can differ from leaving it out, as with crop's x.
 */
static void describe_values(json_t *object, Arguments arguments, const Value *values,
                            GChecksum *digest) {
    for (int32_t i = 0; i < arguments.count; i++) {
        const Argument *argument = &arguments.items[i];
        if (values[i].given)
            json_object_set_new(object, argument->name, describe_value(argument, &values[i]));
        else if (argument->fallback)
            digest_text(digest, argument->fallback);
    }
}

static json_t *describe_call(const Call *call, const Site *site, GChecksum *digest) {
    const Operation *operation = call->operation;
    const FilterEntry *filter = site_find_filter(site, operation->name);
    if (filter && filter->operation)
        digest_text(digest, filter->operation->code);
    if (site && operation == site_watermarks(site))
        digest_text(digest, watermark_digest(operation, call->values));
    json_t *description = json_pack("{ss}", "op", operation->name);
    describe_values(description, operation->arguments, call->values, digest);
    return description;
}

static json_t *describe_pipeline(const Pipeline *pipeline, GChecksum *digest) {
    json_t *calls = json_array(), *description = json_pack("{so}", "ops", calls);
    for (int32_t i = 0; i < pipeline->call_count; i++)
        json_array_append_new(calls, describe_call(&pipeline->calls[i], pipeline->site, digest));
    describe_values(description, OUTPUT_KEYS, pipeline->output, digest);
    const Second *second;
    for (int32_t index = 0; !pipeline->is_rendition && (second = pipeline_second(pipeline, index));
         index++) {
        g_autofree char *key = g_strconcat("with.", second->name, NULL);
        if (second->url)
            json_object_set_new(description, key, json_string(second->url));
    }
    if (!pipeline->renditions)
        return description;
    json_t *renditions = json_object();
    for (guint index = 0; index < pipeline->renditions->len; index++) {
        const Rendition *rendition = pipeline_rendition(pipeline, index);
        json_object_set_new(renditions, rendition->name,
                            describe_pipeline(rendition->pipeline, digest));
    }
    json_object_set_new(description, "renditions", renditions);
    return description;
}

static void digest_default_qualities(GChecksum *digest) {
    for (Format format = 0; format < FORMAT_COUNT; format++) {
        for (int32_t effort = 1; FORMATS[format].is_lossy && effort <= CODEC_MAX_EFFORT; effort++) {
            const guchar quality = (guchar)quality_like_jpeg(format, effort, DEFAULT_JPEG_QUALITY);
            g_checksum_update(digest, &quality, 1);
        }
    }
}

json_t *pipeline_describe(const Pipeline *pipeline) {
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
    json_t *description = describe_pipeline(pipeline, digest);
    g_autofree char *text = json_dumps(description, JSON_COMPACT);
    digest_text(digest, text);
    digest_default_qualities(digest);
    return json_pack("{so ss#}", "pipeline", description, "digest", g_checksum_get_string(digest),
                     DIGEST_DIGITS);
}
