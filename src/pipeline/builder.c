#include "pipeline/builder.h"

#include "base/suggest.h"
#include "pipeline/output.h"
#include "pipeline/parsed.h"

static Value keyword(int32_t index) {
    return (Value){.given = true, .keyword = index};
}

static Value integer(int32_t number) {
    return (Value){.given = true, .keyword = NO_KEYWORD, .integer = number};
}

int32_t pipeline_given_quality(const Pipeline *pipeline, Format format) {
    return output_value(pipeline->output, format, OUTPUT_QUALITY)->integer;
}

Format pipeline_given_format(const Pipeline *pipeline) {
    return output_named_format(pipeline->output);
}

bool pipeline_check_sequel(const Pipeline *pipeline, GError **error) {
    const char *flaw = pipeline->renditions                              ? "renditions"
                       : pipeline->second_count > 0                      ? "a second image"
                       : pipeline->output[OUTPUT_PAGE].given             ? "page"
                       : pipeline_given_format(pipeline) == FORMAT_NPY   ? "format=npy"
                       : pipeline->call_count == PIPELINE_MAX_OPERATIONS ? "so many operations"
                                                                         : NULL;
    return !flaw || fail(error, ERROR_BAD_PIPELINE,
                         "a native preset with %s cannot follow another server's options; use it "
                         "in a signed URL of /v1/process",
                         flaw);
}

static void make_lenient(Pipeline *pipeline, int32_t max_frames) {
    pipeline->is_lenient = true;
    pipeline->max_frames = max_frames;
    pipeline->output[OUTPUT_PARTIAL] =
        (Value){.given = true, .keyword = NO_KEYWORD, .boolean = true};
}

static void add_sequel(Pipeline *pipeline, const PipelineParts *parts) {
    const Pipeline *sequel = parts->sequel;
    for (const Call *call = sequel->calls; call < sequel->calls + sequel->call_count; call++) {
        Call *copy = memcpy(&pipeline->calls[pipeline->call_count++], call, sizeof *call);
        arguments_ref_values(copy->operation->arguments, copy->values);
    }
    const int32_t quality = output_key_for(parts->format, OUTPUT_QUALITY);
    for (int32_t key = 0; key < OUTPUT_KEY_COUNT; key++) {
        if (sequel->output[key].given && key != OUTPUT_FORMAT && key != quality &&
            (key != OUTPUT_MAX_BYTES || parts->limit.bytes == 0))
            pipeline->output[key] = sequel->output[key];
    }
}

Pipeline *pipeline_build(const PipelineParts *parts) {
    Pipeline *pipeline = pipeline_new(NULL);
    Value *output = memcpy(pipeline->output, parts->defaults->output, sizeof pipeline->output);
    output[OUTPUT_FORMAT] =
        keyword(find_word(OUTPUT_KEYS.items[OUTPUT_FORMAT].keywords, FORMATS[parts->format].name));
    output[output_key_for(parts->format, OUTPUT_QUALITY)] = integer(parts->quality);
    output[OUTPUT_SUBSAMPLING] = keyword((int32_t)parts->subsampling);
    output[OUTPUT_METADATA] = keyword(parts->keeps_tags ? CHOICE_KEEP : 0);
    if (!parts->keeps_tags)
        output[OUTPUT_DPI] = integer(0);
    output[OUTPUT_COLORSPACE] = keyword(parts->keeps_profile ? CHOICE_KEEP : 0);
    if (parts->colours > 0 && !output_value(output, FORMAT_PNG, OUTPUT_PALETTE)->given &&
        !output_value(output, FORMAT_PNG, OUTPUT_COLORS)->given)
        output[output_key_for(FORMAT_PNG, OUTPUT_COLORS)] = integer(parts->colours);
    output[OUTPUT_PAGE] = (Value){0};
    make_lenient(pipeline, parts->max_frames);
    output[OUTPUT_MAX_BYTES] = integer((int32_t)MIN(parts->limit.bytes, INT32_MAX));
    pipeline->shrink = parts->limit.shrink;
    pipeline->keeps_copyright = parts->keeps_copyright;
    pipeline->adopted = parts->operation;
    pipeline->calls[pipeline->call_count++] = (Call){.operation = parts->operation};
    if (parts->sequel)
        add_sequel(pipeline, parts);
    return pipeline;
}

/* It has watermark, but no filter that could take the place of a built-in operation. */
static void *make_empty_site(void *unused G_GNUC_UNUSED) {
    return site_new();
}

Pipeline *pipeline_build_from_json(const json_t *form, GError **error) {
    static GOnce once = G_ONCE_INIT;
    const Site *site = g_once(&once, make_empty_site, NULL);
    g_autofree char *text = json_dumps(form, JSON_COMPACT);
    Pipeline *pipeline = pipeline_parse(NULL, text, strlen(text), site, error);
    if (pipeline)
        make_lenient(pipeline, 1);
    return pipeline;
}
